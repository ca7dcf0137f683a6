//! The side of the contract that ctx holds: it loads external adapters, speaks the protocol to
//! their readers, and checks any adapter's conformance. It does not decide what may run.

pub mod conformance;
pub mod conversation;
pub mod library;
pub mod program;

use ctx_plugin_api::Manifest;

/// Parses an `adapter.toml`. An error starts with its line.
pub fn parse_manifest(text: &str) -> Result<Manifest, String> {
    toml_edit::de::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })
}
