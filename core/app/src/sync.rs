//! Choosing the remote, and the commands that mend or inspect what was synced with it.

use ctx_base::Result;
pub use ctx_knowledge::sync::{describe_remote, purge, repair, resolve, show};
use ctx_knowledge::{Project, sync};

/// `url` may also name one of the project's git remotes.
pub fn set_remote(project: &Project, url: &str, branch: Option<&str>) -> Result<()> {
    sync::set_remote(project, &sync::choose_remote(project, url, branch)?).map(drop)
}
