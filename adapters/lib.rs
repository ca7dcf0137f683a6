//! The built-in adapters, as the list `ALL`. Each folder holds one agent: its `adapter.toml`, a
//! `reader.rs` if it has transcripts, and the `fixtures/` that the conformance checks run on.

use ctx_plugin_api::BuiltIn;

mod database;
mod entries;
mod message;

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// The adapter of a `ctx capture turn` that names none, as Contexo wires it.
pub const CAPTURE_TURN_DEFAULT: &str = "claude";
