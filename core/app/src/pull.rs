//! Pulling teammates' pages: when asked, and in the background when an agent starts.

use ctx_base::{Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::git::Timeout;
use ctx_knowledge::sync;
pub use ctx_knowledge::sync::{PullRequest, pull};

/// Does nothing while another such pull runs.
pub fn run_in_background(project: &Project) -> Result<()> {
    let alone = files::open_private(&project.local_dir().join("background-pull.lock"))?;
    if alone.try_lock().is_err() {
        return Ok(());
    }
    // The slow part comes before the sync lock, so that a remote that hangs keeps nobody waiting.
    sync::connect(project, &project.config()?, Timeout::syncing(false))?.fetch()?;
    pull(project, &PullRequest::default()).map(drop)
}
