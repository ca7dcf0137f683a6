//! `ctx adapter list`, `new` and `check`.

mod check;
mod skeleton;

pub use check::{Checked, check};
use ctx_plugin_api::wiring::Evidence;
use ctx_runtime::registry::{Adapter, Origin, Problem, Registry};
use schemars::JsonSchema;
use serde::Serialize;
pub use skeleton::{Created, Skeleton, create};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listing {
    pub adapters: Vec<Listed>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub id: String,
    pub name: String,
    pub origin: Origin,
    pub evidence: Evidence,
    /// Of mcp, hooks, capture, context, deny, ask and history.
    pub capabilities: Vec<&'static str>,
}

pub fn list(registry: &Registry) -> Listing {
    let listed = |adapter: &Adapter| Listed {
        id: adapter.id.clone(),
        name: adapter.manifest.name.clone(),
        origin: adapter.origin,
        evidence: adapter.manifest.wiring.evidence,
        capabilities: adapter.capabilities(),
    };
    let adapters = registry.all().iter().map(listed).collect();
    Listing { adapters, problems: registry.problems().to_vec() }
}
