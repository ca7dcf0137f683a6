//! What surrounds every request in a project, whether it comes from the CLI, MCP or the dashboard.

use ctx_base::{Logged, Result};
use ctx_knowledge::catalog::Scan;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::{Project, sync};
use ctx_plugin_api::BuiltIn;
use ctx_runtime::capture;

use crate::{import, retention};

/// Runs `work` on pages and a journal that are up to date. It repairs the journal if `work` finds
/// it damaged, and keeps a copy of the pages that are unpushed afterwards.
pub fn serve<T>(
    adapters: &'static [BuiltIn],
    project: &Project,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    sync::restore_copies(project).logged();
    capture::collect_late_answers(adapters, project);
    retention::delete_expired_turns(project).logged();
    import::follow_files(project, adapters);
    let outcome = work().map_err(|error| Journal::repair_if_damaged(project, error));
    // A hook cannot afford to look at every page, so each command does: a rule that was edited in
    // place then applies from the next hook on. After a detach there is nothing to look at.
    if project.local_dir().is_dir() {
        if !Scan::was_made() {
            Scan::of(project).logged();
        }
        sync::keep_copies(project).logged();
    }
    outcome
}
