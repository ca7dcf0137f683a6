//! A private record of each call that a rule stopped or asked about. It holds neither the command
//! nor the file, and is a plain file so that it costs a hook one write.

use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Result, records};
use ctx_knowledge::Project;
use ctx_knowledge::page::{Action, PagePath};
use serde::{Deserialize, Serialize};

use super::Hit;

/// Some thousands of stops. Past this, the older half is dropped.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Stop {
    pub time: Time,
    /// `None` for the rules that `ctx` brings itself.
    pub page: Option<PagePath>,
    /// The rule's id.
    pub rule: String,
    /// `ask` or `block`.
    pub action: Action,
}

pub fn record(project: &Project, hit: &Hit) -> Result<()> {
    let stop = Stop {
        time: Time::now(),
        page: hit.page.clone(),
        rule: hit.id.clone(),
        action: hit.action,
    };
    records::append(&file(project), &stop, MAX_BYTES)
}

/// Oldest first.
pub fn all(project: &Project) -> Vec<Stop> {
    records::read(&file(project), MAX_BYTES)
}

fn file(project: &Project) -> PathBuf {
    project.local_dir().join("stops.log")
}
