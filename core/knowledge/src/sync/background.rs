//! The pull that an agent's start sets off, and whether it is a clone's first.

use std::path::PathBuf;

use ctx_base::{Logged, system};

use super::ledger::Ledger;
use crate::Project;
use crate::config::Mode;

/// Whether the project's own pages are synced through a remote.
pub fn has_remote(project: &Project) -> bool {
    project.config().is_ok_and(|config| config.mode == Mode::Branch && config.remote.is_some())
}

/// Whether there is a remote, and no pull from it has ended here yet.
pub fn awaits_first_pull(project: &Project) -> bool {
    has_remote(project) && !empty_pull_mark(project).exists() && {
        let header = Ledger::header(project);
        header.last_pull.is_none() || !header.writes.is_empty()
    }
}

/// Left by a pull from a remote without pages, which gives the ledger no commit to record.
pub(super) fn empty_pull_mark(project: &Project) -> PathBuf {
    project.local_dir().join("pulled-nothing")
}

/// Starts `ctx pull --background`, unless `CONTEXO_AUTO_PULL=0` or there is no remote to pull from.
pub fn pull_in_background(project: &Project) -> Option<system::Detached> {
    let has_any_remote = || {
        has_remote(project)
            || project.config().is_ok_and(|config| !config.follow.is_empty())
            || Project::existing_personal().as_ref().is_some_and(has_remote)
    };
    if system::env_switch("CONTEXO_AUTO_PULL") == Some(false) || !has_any_remote() {
        return None;
    }
    system::spawn_self(&["pull", "--background"], Some(project.checkout())).logged()
}
