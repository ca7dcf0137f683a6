//! Hooks read what an earlier run compiled, which misses a page that was edited in place. So a start
//! or a prompt scans the pages. Where they are many it only requests a scan, which a background
//! process runs, or else the next tool call before it is judged.

use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use ctx_base::{IoContext, Logged, Result, files, system};
use ctx_knowledge::cache::Cache;
use ctx_knowledge::catalog::Scan;
use ctx_knowledge::recall::{governing, start};
use ctx_knowledge::{Project, search};

use super::Recipient;
use super::switches::Kind;

const PAUSE_BETWEEN_RUNS: Duration = Duration::from_secs(1);

/// Runs `answer` on the pages as they are now, as far as a hook can afford to know.
pub fn with_fresh_pages<T>(project: &Project, answer: impl FnOnce() -> Result<T>) -> Result<T> {
    if !search::has_many_pages(project) {
        Scan::of(project)?;
        return answer();
    }
    // The answer comes first, so that it does not share the processor with the background.
    let answer = answer();
    // A read-only project keeps nothing compiled, so there is nothing to bring up to date.
    request_scan(project).logged();
    answer
}

/// Runs the scan that a prompt requested, unless that is done. Then it costs two `stat`s.
pub fn catch_up(project: &Project) -> Result<()> {
    match SCAN_REQUESTED.get(project) {
        Some(asked) if SCAN_DONE.get(project) != Some(asked) => {
            Scan::of(project)?;
            // If this fails, the scan is only repeated.
            SCAN_DONE.set(project, asked).logged();
            Ok(())
        }
        _ => Ok(()),
    }
}

pub(super) fn index_records_for(recipient: &Recipient) {
    let is_wanted = |kind| recipient.wants(kind).unwrap_or(false);
    // Among many pages, the background is started in any case.
    if (is_wanted(Kind::Conversation) || is_wanted(Kind::Commit))
        && !search::has_many_pages(recipient.project)
    {
        index_records(recipient.project, recipient.session);
    }
}

/// Indexes the new commits, and the new turns of conversations other than `own`. If they are many,
/// that is left to the background.
pub fn index_records(project: &Project, own: &str) {
    if search::index_new_records(project, own).logged() != Some(true) {
        reindex_in_background(project).logged();
    }
}

/// Compiles all that hooks read, so that none of them has to.
pub fn reindex(project: &Project) -> Result<()> {
    catch_up(project)?;
    ctx_rules::gate::refresh(project)?;
    governing::of_files(project, &[])?;
    search::refresh(project)?;
    start::refresh(project)
}

fn request_scan(project: &Project) -> Result<()> {
    SCAN_REQUESTED.set(project, SystemTime::now())?;
    reindex_in_background(project)
}

pub fn reindex_in_background(project: &Project) -> Result<()> {
    let now = SystemTime::now();
    let since_last_run =
        REINDEX_STARTED.get(project).and_then(|time| now.duration_since(time).ok());
    if since_last_run.is_some_and(|age| age < PAUSE_BETWEEN_RUNS) {
        return Ok(());
    }
    REINDEX_STARTED.set(project, now)?;
    let program = env::current_exe().at("ctx")?;
    system::spawn_detached(Command::new(&program).arg("reindex").arg("--root").arg(project.root()))
        .map(drop)
        .at(program)
}

/// A time, stored as the modification time of an empty file.
struct Timestamp(Cache);

const SCAN_REQUESTED: Timestamp = Timestamp(Cache::ScanRequested);
/// The time of the request that the latest scan served.
const SCAN_DONE: Timestamp = Timestamp(Cache::ScanDone);
const REINDEX_STARTED: Timestamp = Timestamp(Cache::ReindexStarted);

impl Timestamp {
    fn get(&self, project: &Project) -> Option<SystemTime> {
        fs::metadata(self.0.path(project)).ok()?.modified().ok()
    }

    fn set(&self, project: &Project, time: SystemTime) -> Result<()> {
        let file = self.0.path(project);
        files::open_private(&file)?.set_modified(time).at(file)
    }
}
