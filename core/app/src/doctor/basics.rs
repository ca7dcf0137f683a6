//! What must work whichever agent is used: the programs, the project, the adapters.

use ctx_base::paths::resolve_links;
use ctx_base::text;
use ctx_base::time::Time;
use ctx_knowledge::cache::Cache;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::project::refuse_other_owner;
use ctx_knowledge::{Project, sync};
use ctx_rules::gate;
use ctx_runtime::hook_log;
use ctx_runtime::registry::Registry;
use ctx_runtime::wiring::{IgnoreLines, Location, add_to_path};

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
            "git is not on the PATH, so pages cannot be shared. Install git, then check with",
            "git --version",
        )
    });
    std::iter::once(on_path).chain(git).collect()
}

/// The rules that do not apply as their authors meant.
pub fn rules(project: &Project) -> Vec<Finding> {
    let problems = gate::refresh(project).and_then(|()| gate::problems(project));
    let finding = |problem| Finding::warning("invalid_rule", problem, "ctx check");
    problems.unwrap_or_default().into_iter().map(finding).collect()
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
    let owner = refuse_other_owner(project.root()).err();
    let owner = owner.map(|error| Finding::from_error("other_owner", error, "git status"));
    let unknown = project.unknown_settings().into_iter().map(|warning| {
        Finding::warning(warning.code, warning.message, edit(warning.paths.concat()))
    });
    let found = owner.into_iter().chain(settings).chain(unknown);
    found.chain([private_folder(project)]).chain(journal).collect()
}

/// The lines that keep pages out of packages, as when a Dockerfile was added after `ctx init`.
pub fn ignore_lines(project: &Project, location: &Location) -> Option<Finding> {
    let mode = project.config().ok()?.mode;
    let lacking = IgnoreLines::Add(mode).apply(location, project.root(), true);
    let names: Vec<_> = lacking.into_iter().map(|file| file.path).collect();
    let message = format!(
        "ctx's lines are missing from {}, so its files may be packaged or reformatted",
        names.join(" and ")
    );
    (!names.is_empty()).then(|| Finding::warning("ignore_lines", message, "ctx init"))
}

fn private_folder(project: &Project) -> Finding {
    let folder = project.local_dir();
    if let Err(error) = tempfile::tempfile_in(&folder) {
        let message = format!(
            "{} cannot be written ({error}), so nothing is captured. In a sandbox, allow writes there",
            folder.display()
        );
        return Finding::warning(
            "private_folder",
            message,
            format!("ls -ld {}", path_word(folder.display())),
        );
    }
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let index = Cache::SearchIndex.path(project).metadata().map_or(0, |index| index.len());
    let kept = match project.config().ok().and_then(|config| config.keep_turns_days) {
        Some(days) => {
            format!("Conversations are kept for {}", text::count(days.get() as usize, "day"))
        }
        None => {
            "Conversations are kept forever, unless you set keep_turns_days in settings.json there"
                .to_owned()
        }
    };
    let (folder, journal, index) =
        (folder.display(), megabytes(Journal::size(project)), megabytes(index));
    let message = format!(
        "private files are in {folder}; the journal takes {journal} and the search index {index}. {kept}"
    );
    Finding::ok("private_folder", message)
}

fn remote(project: &Project) -> Finding {
    match sync::check_remote(project) {
        Ok(()) => Finding::ok("remote", "the remote answers"),
        Err(error) => Finding::from_error("remote", error, "ctx remote set <url>"),
    }
}

/// External adapters that cannot be loaded, and those whose reader does not answer.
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
