//! Hooks read what an earlier run compiled, which misses a page that was edited in place. So a start
//! or a prompt scans the pages. Where they are too many it only requests a scan, which a background
//! process runs, or else the next tool call before it is judged.

use std::time::{Duration, SystemTime};

use ctx_base::{IoContext, Logged, Result, files, system, threads};
use ctx_knowledge::cache::Cache;
use ctx_knowledge::catalog::{self, Scan};
use ctx_knowledge::recall::{governing, start};
use ctx_knowledge::{Project, search};
use ctx_plugin_api::events::Moment;

use super::Recipient;
use super::switches::Kind;

const PAUSE_BETWEEN_RUNS: Duration = Duration::from_secs(1);
/// Another core scans this many pages in about the time that a prompt takes for its answer.
const SCANNED_MEANWHILE: u64 = 4000;

/// Runs `answer` on the pages as they are now, as far as a hook can afford to know.
pub fn with_fresh_pages<T>(
    project: &Project,
    moment: Moment,
    answer: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if !search::has_many_pages(project) {
        Scan::of(project)?;
        return answer();
    }
    // A read-only project keeps nothing compiled, so there is nothing to bring up to date.
    if mark(project, Cache::ScanRequested, SystemTime::now()).logged().is_none() {
        return answer();
    }
    // After a start, a prompt comes before any tool call.
    let scans_meanwhile = moment == Moment::Prompt
        && catalog::last_count(project).is_some_and(|count| count <= SCANNED_MEANWHILE);
    let answer = if scans_meanwhile {
        threads::both(answer, || catch_up(project).logged()).0
    } else {
        answer()
    };
    // This comes last, so that the answer does not share the processor with it.
    reindex_in_background(project).logged();
    answer
}

/// Runs the scan that a prompt requested, unless that is done. Then it costs two `stat`s.
pub fn catch_up(project: &Project) -> Result<()> {
    match marked(project, Cache::ScanRequested) {
        Some(asked) if marked(project, Cache::ScanDone) != Some(asked) => {
            serve_request(project).map(drop)
        }
        _ => Ok(()),
    }
}

fn serve_request(project: &Project) -> Result<Scan> {
    let asked = marked(project, Cache::ScanRequested);
    let scan = Scan::of(project)?;
    // If this fails, the scan is only repeated.
    asked.and_then(|asked| mark(project, Cache::ScanDone, asked).logged());
    Ok(scan)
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
    let scan = serve_request(project)?;
    ctx_rules::gate::compile_rules(project)?;
    governing::of_files(project, &[])?;
    search::refresh(project, scan)?;
    start::refresh(project)
}

pub fn reindex_in_background(project: &Project) -> Result<()> {
    let now = SystemTime::now();
    let since_last_run =
        marked(project, Cache::ReindexStarted).and_then(|time| now.duration_since(time).ok());
    if since_last_run.is_some_and(|age| age < PAUSE_BETWEEN_RUNS) {
        return Ok(());
    }
    mark(project, Cache::ReindexStarted, now)?;
    system::spawn_self(&["reindex"], Some(project.root())).map(drop)
}

/// A marker is an empty file that holds a time as its modification time.
fn marked(project: &Project, marker: Cache) -> Option<SystemTime> {
    files::modified(&marker.path(project))
}

fn mark(project: &Project, marker: Cache, time: SystemTime) -> Result<()> {
    let file = marker.path(project);
    files::open_private(&file)?.set_modified(time).at(file)
}
