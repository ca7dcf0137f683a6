//! The record of the rules that this machine's user has silenced.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Result, files};
use ctx_knowledge::Project;

use super::Hit;

/// When each rule applies again, by its id.
pub type Ends = BTreeMap<String, Time>;

/// A file that cannot be read silences nothing.
pub fn running(project: &Project) -> Ends {
    let mut ends: Ends = files::read_json(&file(project)).unwrap_or_default();
    ends.retain(|_, until| *until > Time::now());
    ends
}

pub fn change(project: &Project, edit: impl FnOnce(&mut Ends)) -> Result<()> {
    files::update_json(&file(project), || Ok(running(project)), edit)
}

pub(super) fn take_snoozed(project: &Project, hits: &mut Vec<Hit>) -> Vec<Hit> {
    let running = running(project);
    hits.extract_if(.., |hit| running.contains_key(&hit.id)).collect()
}

fn file(project: &Project) -> PathBuf {
    project.local_dir().join("snoozes.json")
}
