//! What surrounds every request in a project, whether it comes from the CLI, MCP or the dashboard.

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_knowledge::journal::Journal;
use ctx_plugin_api::BuiltIn;
use ctx_runtime::capture;

/// Runs `work` on a journal that is up to date, and repairs the journal if `work` finds it damaged.
pub fn serve<T>(
    adapters: &'static [BuiltIn],
    project: &Project,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    capture::collect_late_answers(adapters, project);
    work().map_err(|error| Journal::repair_if_damaged(project, error))
}
