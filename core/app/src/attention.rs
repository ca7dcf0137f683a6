//! What waits for a person in a project: pages that are out of step or stale, and proposals.

use std::collections::BTreeMap;

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_knowledge::sync::{self, Network, State};

use crate::review::{self, Proposal};

#[derive(Default)]
pub struct Attention {
    /// The pages in any sync state but `unchanged`, as of the last fetch.
    pub states: BTreeMap<String, State>,
    /// The pages that may be out of date, each with a message.
    pub stale: BTreeMap<String, String>,
    pub proposals: Vec<Proposal>,
}

pub fn attention(project: &Project) -> Result<Attention> {
    let status = sync::status(project, Network::Offline)?;
    Ok(Attention {
        states: status.changed.into_iter().map(|page| (page.path, page.state)).collect(),
        stale: status.stale.into_iter().map(|page| (page.path.to_string(), page.message)).collect(),
        proposals: review::list(project)?.proposals,
    })
}
