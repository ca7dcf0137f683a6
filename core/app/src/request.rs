//! What surrounds every request in a project, whether it comes from the CLI, MCP or the dashboard.

use ctx_base::{Logged, Result, files};
use ctx_knowledge::catalog::Scan;
use ctx_knowledge::git::Repo;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::{Project, sync};
use ctx_plugin_api::BuiltIn;
use ctx_runtime::capture;
use ctx_runtime::wiring::{IgnoreLines, Location, Scope};

use crate::{import, retention};

/// Runs `work` on pages and a journal that are up to date. It repairs the journal if `work` finds
/// it damaged, and keeps a copy of the pages that are unpushed afterwards.
pub fn serve<T>(
    adapters: &'static [BuiltIn],
    project: &Project,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    sync::restore_copies(project).logged();
    finish_upgrade(project).logged();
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

/// Closes the two ways in which a project of 0.9 gives its pages away, for people who never run
/// `ctx init` again. It happens once, so lines that someone takes out stay out.
pub(crate) fn finish_upgrade(project: &Project) -> Result<()> {
    if !project.upgrade_mark().exists() {
        return Ok(());
    }
    // Opening it takes the pages' history out of the code's repository.
    Repo::of(project)?;
    if IgnoreLines::are_urgent(project.root()) {
        let location = Location::of(project, Scope::Project)?;
        IgnoreLines::Add(project.config()?.mode).apply(&location, project.root(), false);
    }
    files::remove(&project.upgrade_mark())
}
