//! A clone whose wiring and config were committed needs no `ctx init`: an agent's first start gets
//! the pages. What cannot be set up that way, the agent is told, so that it tells the person.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use ctx_base::{IoContext, Logged, Result, files};
use ctx_knowledge::config::Mode;
use ctx_knowledge::consent;
use ctx_knowledge::{Project, sync};
use ctx_runtime::registry::Adapter;
use ctx_runtime::wiring::{self, Location, Part, Scope};

const LONGEST_WAIT: Duration = Duration::from_secs(3);
const NO_PROJECT: &str = "ctx is wired in this repository but not set up in this clone, so the \
    team's pages and rules are missing. Tell the user to run `ctx init`.";
const NO_CONSENT: &str = "The team's ctx pages are on a remote that the user has not agreed to, so \
    they are not pulled. Tell the user to run `ctx init`, which shows the remote and asks.";
const NOT_FOLLOWED: &str = "This project follows the ctx pages of a remote that the user has not \
    agreed to, so they are missing. Tell the user to run `ctx init`, which shows it and asks.";
const FAILED: &str = "ctx could not get the team's pages, so their rules are not in force. Tell \
    the user; `ctx pull` shows the cause.";
const SLOW: &str = "ctx is still getting the team's pages. Search again in a moment.";

/// Starts the pull of an agent's start, and waits for a clone's first one. Gives a notice if the
/// pages are not there afterwards.
pub fn pull_at_start(project: &Project) -> Result<Option<&'static str>> {
    let notice = pull_and_wait(project)?;
    Ok(notice.or((!consent::unagreed_follows(project)?.is_empty()).then_some(NOT_FOLLOWED)))
}

fn pull_and_wait(project: &Project) -> Result<Option<&'static str>> {
    let (config, pull) = (project.config()?, sync::pull_in_background(project));
    let Some(remote) = config.remote.filter(|_| config.mode == Mode::Branch) else {
        return Ok(None);
    };
    if !consent::allows_remote(project, &remote.url)? {
        return Ok(Some(NO_CONSENT));
    }
    let Some(mut pull) = pull else { return Ok(None) };
    let waited = project.local_dir().join("first-start");
    if waited.exists() || !sync::awaits_first_pull(project) {
        return Ok(None);
    }
    files::write_derived(&waited, "").logged();
    let started = Instant::now();
    while started.elapsed() < LONGEST_WAIT {
        match pull.try_wait().at("ctx")? {
            Some(status) if !status.success() => return Ok(Some(FAILED)),
            // Ours ends at once if another pull is already running.
            Some(_) if !sync::awaits_first_pull(project) => return Ok(None),
            _ => thread::sleep(Duration::from_millis(5)),
        }
    }
    Ok(Some(SLOW))
}

/// For a start outside any project. Hooks in the user's own files run everywhere, and stay silent.
pub fn notice_without_project(adapter: &Adapter, folder: &Path) -> Option<&'static str> {
    let location = Location::around(folder, Scope::Project).logged().filter(|it| !it.is_home())?;
    wiring::is_wired(adapter, &location, &[Part::Hooks]).then_some(NO_PROJECT)
}
