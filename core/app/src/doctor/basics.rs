//! What must work whichever agent is used: the programs, the project, the adapters.

use ctx_base::paths::resolve_links;
use ctx_base::time::Time;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::{Project, sync};
use ctx_runtime::hook_log;
use ctx_runtime::registry::Registry;
use ctx_runtime::wiring::add_to_path;

use super::{Finding, edit, path_word};

/// How many failures of hooks are shown, and for how long.
const LAST_FAILURES: usize = 5;
const FAILURES_MATTER_SECONDS: i64 = 7 * 24 * 60 * 60;

pub fn programs() -> Vec<Finding> {
    let this = std::env::current_exe().map(|path| resolve_links(&path)).unwrap_or_default();
    let on_path = match which::which("ctx") {
        Ok(found) if resolve_links(&found) == this => {
            Finding::ok("path", format!("ctx is on the PATH: {}", found.display()))
        }
        Ok(found) => {
            let message = format!("agents run {}, which is not this ctx", found.display());
            Finding::warning("path", message, add_to_path())
        }
        Err(_) => {
            let message = "ctx is not on the PATH, so hooks do nothing and no server starts. Add this line to your shell's profile";
            Finding::error("path", message, add_to_path())
        }
    };
    let git = which::which("git").err().map(|_| {
        Finding::error(
            "git",
            "git is not on the PATH, so pages cannot be shared. Install it until this works",
            "git --version",
        )
    });
    std::iter::once(on_path).chain(git).collect()
}

pub fn project(project: Option<&Project>, offline: bool) -> Vec<Finding> {
    let Some(project) = project else {
        return vec![Finding::error("project", "this folder is not in a ctx project", "ctx init")];
    };
    let settings = match project.config() {
        Ok(config) => {
            let is_shared = config.remote.is_some() || config.server_url.is_some();
            let remote = (is_shared && config.mode == Default::default() && !offline)
                .then(|| remote(project));
            std::iter::once(Finding::ok(
                "project",
                format!("the project is {}", project.root().display()),
            ))
            .chain(remote)
            .collect()
        }
        Err(error) => {
            vec![Finding::from_error("project", error, edit(project.config_file().display()))]
        }
    };
    let journal = Journal::open_existing(project).err().map(|error| {
        let aside = format!(
            "cd {} && mkdir damaged && mv journal* damaged",
            path_word(project.local_dir().display())
        );
        Finding::from_error("journal", error, aside)
    });
    settings.into_iter().chain(journal).collect()
}

fn remote(project: &Project) -> Finding {
    match sync::check_remote(project) {
        Ok(()) => Finding::ok("remote", "the remote answers"),
        Err(error) => Finding::from_error("remote", error, "ctx remote set <url>"),
    }
}

/// Outside adapters that cannot be loaded, and those whose reader does not answer.
pub fn adapters(registry: &Registry) -> Vec<Finding> {
    let unloaded =
        registry.problems().iter().map(|problem| (&problem.adapter, problem.error.clone()));
    let silent =
        registry.all().iter().filter_map(|adapter| Some((&adapter.id, adapter.probe().err()?)));
    let finding = |(id, error)| {
        Finding::from_error("adapter", error, format!("ctx adapter check {id}"))
            .about(String::as_str(id))
    };
    unloaded.chain(silent).map(finding).collect()
}

pub fn hook_failures(project: &Project) -> Vec<Finding> {
    let mut failures = hook_log::failures(project);
    failures
        .retain(|failure| Time::now().seconds() - failure.at.seconds() < FAILURES_MATTER_SECONDS);
    failures.reverse();
    failures.dedup_by(|older, newer| {
        (&older.adapter, &older.message) == (&newer.adapter, &newer.message)
    });
    let findings = failures.into_iter().take(LAST_FAILURES).map(|failure| {
        let message = format!("{} failed at {}: {}", failure.event, failure.at, failure.message);
        let fix =
            failure.advice.into_iter().next().unwrap_or_else(|| {
                format!("cat {}", path_word(hook_log::log_file(project).display()))
            });
        Finding::warning("hook_errors", message, fix).about(&failure.adapter)
    });
    findings.collect()
}
