//! The contract between ctx and an agent's adapter: the manifest, the transcript reader and the
//! protocol that an external reader speaks. An adapter only describes and reads. Whatever writes to
//! a disk or decides on a verdict is in the core.

pub mod command;
pub mod events;
pub mod json;
pub mod lines;
pub mod manifest;
pub mod payload;
pub mod protocol;
pub mod transcript;
pub mod wiring;
pub mod wording;

pub use manifest::Manifest;

/// An adapter that is compiled into the binary.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// The name of its folder, which `--tool` takes.
    pub id: &'static str,
    /// Its `adapter.toml` as JSON, which a hook parses ten times faster.
    pub manifest: &'static str,
    /// The manifest's `borrows` list alone, so that a hook finds its caller without parsing all.
    pub borrows: &'static str,
    /// The other text files of its folder, by name.
    pub files: &'static [(&'static str, &'static str)],
    pub reader: Option<transcript::Reader>,
}

/// A name, and how to generate its JSON Schema.
pub type NamedSchema = (&'static str, fn() -> schemars::Schema);

pub const SCHEMAS: [NamedSchema; 3] = [
    ("ctx.adapter.v1", || schemars::schema_for!(Manifest)),
    ("ctx.adapter.request.v1", || schemars::schema_for!(protocol::Request)),
    ("ctx.adapter.response.v1", || schemars::schema_for!(protocol::Response)),
];
