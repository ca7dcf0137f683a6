//! Tells the person, when a turn ends and not too often, of unshared pages and waiting proposals.

use std::collections::BTreeSet;

use ctx_base::time::Time;
use ctx_base::{Result, files, text};
use ctx_knowledge::catalog::{self, Catalog, Scan};
use ctx_knowledge::page::PageType;
use ctx_knowledge::sync::Bases;
use ctx_knowledge::{Project, search};
use ctx_rules::review;
use serde::{Deserialize, Serialize};

use super::{auto, has_remote};

/// The least time between two notices.
const PAUSE_SECONDS: i64 = 30 * 60;
/// After this long, what is still waiting is named again.
const REPEAT_SECONDS: i64 = 24 * 60 * 60;
/// While the stamp stays the same, the pages are read only this often.
const SCAN_SECONDS: i64 = 10 * 60;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    told_at: i64,
    /// Hashes of what was waiting then, and still is.
    told: BTreeSet<String>,
    scanned_at: i64,
    stamp: String,
}

pub fn due(project: &Project) -> Result<Option<String>> {
    let file = project.local_dir().join("notice.json");
    let state: State = files::read_json(&file).unwrap_or_default();
    let now = Time::now().seconds();
    let within = |since: i64, seconds| (0..seconds).contains(&(now - since));
    if within(state.told_at, PAUSE_SECONDS) {
        return Ok(None);
    }
    let stamp = stamp(project)?;
    if state.stamp == stamp && within(state.scanned_at, SCAN_SECONDS) {
        return Ok(None);
    }
    let (pages, proposals) = (unshared(project)?, review::list(project)?.proposals);
    let waiting =
        pages.iter().cloned().chain(proposals.iter().map(|it| format!("proposal {}", it.path)));
    let waiting: BTreeSet<_> = waiting.map(|name| text::short_hash(name, 8)).collect();
    let is_known = waiting.is_subset(&state.told) && within(state.told_at, REPEAT_SECONDS);
    let is_due = !waiting.is_empty() && !is_known;
    let told_at = if is_due { now } else { state.told_at };
    // Where this cannot be saved, the notice would come after every turn.
    files::write_derived(
        &file,
        serde_json::to_vec(&State { told_at, told: waiting, scanned_at: now, stamp })?,
    )?;
    Ok(is_due.then(|| wording(&pages, proposals.len())))
}

/// Changes with the pages and the proposals. Among many pages, an edit in place shows only once
/// something else has scanned them.
fn stamp(project: &Project) -> Result<String> {
    if !search::has_many_pages(project) {
        Scan::of(project)?;
    }
    let proposals = PageType::ALL.map(|page_type| {
        files::modified(&project.local_dir().join("proposals").join(page_type.folder()))
    });
    let pages = (catalog::last_fingerprint(project), catalog::folders_stamp(project));
    Ok(text::short_hash(format!("{pages:?} {proposals:?}"), 16))
}

/// The slugs of what a push would send or remove.
fn unshared(project: &Project) -> Result<Vec<String>> {
    if !has_remote(project) {
        return Ok(Vec::new());
    }
    let (catalog, bases) = (Catalog::load(project)?, Bases::load(project)?);
    let automatic = auto::on_their_way(project, &catalog, &bases)?;
    let paths =
        bases.unshared(&catalog).into_iter().map(|entry| &entry.path).chain(bases.removals());
    Ok(paths.filter(|path| !automatic.contains(path)).map(|path| path.slug().to_owned()).collect())
}

fn wording(pages: &[String], proposals: usize) -> String {
    let to_share = (!pages.is_empty()).then(|| {
        let (count, names) = (text::count(pages.len(), "page"), text::one_line(&pages.join(", "), 80));
        format!("You have not shared your changes to {count} ({names}). Ask your agent to share them, or run ctx push.")
    });
    let to_review = (proposals > 0).then(|| {
        format!("You have {} waiting. Run ctx review.", text::count(proposals, "proposal"))
    });
    format!("ctx: {}", to_share.into_iter().chain(to_review).collect::<Vec<_>>().join(" "))
}
