//! `<MERGE_REQUIRED>` and `<DRIFT_NOTICE>`: how an agent hears of a teammate's change.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use ctx_base::threads::lock;
use ctx_base::{Logged, Result, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::history::{self, PageDiff};
use ctx_knowledge::page::PagePath;
use ctx_knowledge::sync::{self, ConflictTexts, Skip, State};

const MERGE_REQUIRED: &str = include_str!("../../../templates/sync/merge-required.md");
const MERGE_PAGE: &str = include_str!("../../../templates/sync/merge-page.md");
const DRIFT_NOTICE: &str = include_str!("../../../templates/sync/drift-notice.md");

const REMOVED: &str = "(This side removed the page. Ask the user whether it should stay. `ctx resolve PAGE --theirs` takes the teammate's side.)";
const RENAMED: &str = "(The page was {{rename}}. Skip the steps above for it: write the merged text to {{to}}, then run `ctx resolve {{path}} --{{side}}`.)";

const PAGES_AT_ONCE: usize = 3;
const MAX_VERSION_BYTES: usize = 16_000;

/// Takes the conflicts out of `skipped`: an agent merges them, so it needs no command for people.
pub fn take_conflicts(skipped: &mut Vec<Skip>) -> Vec<PagePath> {
    let conflicts = skipped.extract_if(.., |skip| skip.reason == State::Conflict.into());
    conflicts.map(|skip| skip.path).collect()
}

/// Empty without conflicts.
pub fn merge_required(project: &Project, conflicts: &[PagePath]) -> Result<String> {
    if conflicts.is_empty() {
        return Ok(String::new());
    }
    let (now, later) = conflicts.split_at(conflicts.len().min(PAGES_AT_ONCE));
    let mut pages: String = sync::show_conflicts(project, now)?.iter().map(page_to_merge).collect();
    if !later.is_empty() {
        pages +=
            &format!("The next ctx_push shows the other {}.", text::count(later.len(), "page"));
    }
    let (count, paths) = (text::count(conflicts.len(), "page"), serde_json::to_string(now)?);
    Ok(text::fill(
        MERGE_REQUIRED,
        &[("count", &count), ("paths", &paths), ("pages", pages.trim_end())],
    ))
}

fn page_to_merge(
    ConflictTexts { path, ancestor, ours, theirs, their_commit, renamed }: &ConflictTexts,
) -> String {
    let absent = renamed.as_ref().map_or(REMOVED.to_owned(), |rename| {
        let (what, to) = (rename.to_string(), rename.to.as_str());
        let values =
            [("rename", &*what), ("to", to), ("path", path.as_str()), ("side", rename.side())];
        text::fill(RENAMED, &values)
    });
    let version =
        |whole: &str, how_to_read: String| match text::cut_middle(whole, MAX_VERSION_BYTES) {
            cut if cut.len() < whole.len() => {
                format!("{cut}\n(Cut. Before you merge, read all of it: {how_to_read})")
            }
            _ if whole.is_empty() => absent.clone(),
            _ => whole.trim_end().to_owned(),
        };
    let base = ancestor.as_deref().unwrap_or_default();
    let changed = |side: &str| sections_of(&history::diff(base, side));
    let (mine, others) = (changed(ours), changed(theirs));
    let both: Vec<_> = mine.into_iter().filter(|part| others.contains(part)).collect();
    let base = ancestor.as_deref().unwrap_or("(none: the two versions share no ancestor)");
    let values = [
        ("path", path.to_string()),
        ("slug", path.slug().to_owned()),
        ("type", path.page_type().to_string()),
        ("clashes", if both.is_empty() { "no section".to_owned() } else { both.join(", ") }),
        ("ancestor", version(base, format!("ctx show {path} --at base"))),
        ("ours", version(ours, format!("ctx read {path}"))),
        ("theirs", version(theirs, format!("ctx show {path} --at {their_commit}"))),
        ("sha", their_commit.to_string()),
    ];
    text::fill(MERGE_PAGE, &values.each_ref().map(|(name, value)| (*name, value.as_str())))
}

fn sections_of(diff: &PageDiff) -> Vec<String> {
    diff.changed_sections().map(|section| section.title().to_owned()).collect()
}

/// What goes before a page that has changed on the remote. A read never fails for it.
pub fn remote_change_notice(project: &Project, path: &PagePath) -> Option<String> {
    if system::env_switch("CONTEXO_DRIFT_DISABLE") == Some(true) {
        return None;
    }
    let change =
        with_fetch_throttled(|fetch| sync::remote_change(project, path, fetch)).logged()??;
    let commits = change.commits.iter().take(5).map(|commit| {
        format!(
            "- {} {} {}: {}",
            commit.sha.short(),
            commit.time.date(),
            commit.author,
            commit.message
        )
    });
    let advice = if change.edited_here {
        "It has local edits too, so it is in conflict. ctx_pull shows both versions to merge."
    } else {
        "Call ctx_pull before you rely on it or edit it."
    };
    let (commits, summary) =
        (commits.collect::<Vec<_>>().join("\n"), text::one_line(&change.diff.summary(), 500));
    let values =
        [("path", path.as_str()), ("summary", &summary), ("commits", &commits), ("advice", advice)];
    Some(text::fill(DRIFT_NOTICE, &values))
}

/// A remote that answers at once is asked on every read. A slower one is then left alone for a
/// minute, so that an agent that reads ten pages waits for it once.
fn with_fetch_throttled<T>(compare: impl FnOnce(bool) -> T) -> T {
    const SLOW: Duration = Duration::from_millis(400);
    const PAUSE: Duration = Duration::from_secs(60);
    static LAST_SLOW_FETCH: Mutex<Option<Instant>> = Mutex::new(None);
    let is_throttled = lock(&LAST_SLOW_FETCH).is_some_and(|last| last.elapsed() < PAUSE);
    let started = Instant::now();
    let seen = compare(!is_throttled);
    if !is_throttled && started.elapsed() > SLOW {
        *lock(&LAST_SLOW_FETCH) = Some(Instant::now());
    }
    seen
}
