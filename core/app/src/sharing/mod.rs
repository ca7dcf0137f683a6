//! What gets pages to and from the team while nobody thinks of it. Hooks call this, so nothing here
//! waits for the network: that is left to a process of its own.

pub(crate) mod arrivals;
pub mod auto;
pub(crate) mod notice;
pub(crate) mod offer;

use std::fs;
use std::time::{Duration, SystemTime};

use ctx_base::{IoContext, Logged, Result, files};
use ctx_knowledge::page::PagePath;
use ctx_knowledge::sync::has_remote;
use ctx_knowledge::{Project, sync};

/// A text for an agent, and the pages that it names.
pub(crate) struct AgentNote {
    pub text: String,
    pub pages: Vec<PagePath>,
}

const PULL_INTERVAL: Duration = Duration::from_secs(10 * 60);

/// Held by a background pull. Its modification time is when the last one began.
const PULL_LOCK: &str = "background-pull.lock";

/// For a conversation that goes on: starts a pull, unless one was started lately.
pub(crate) fn pull_now_and_then(project: &Project) {
    let is_recent =
        files::age(&project.local_dir().join(PULL_LOCK)).is_some_and(|age| age < PULL_INTERVAL);
    if !is_recent && sync::pull_in_background(project).is_some() {
        note_pull(project).logged();
    }
}

pub(crate) fn note_pull(project: &Project) -> Result<fs::File> {
    let path = project.local_dir().join(PULL_LOCK);
    let file = files::open_private(&path)?;
    file.set_modified(SystemTime::now()).at(&path).map(|()| file)
}
