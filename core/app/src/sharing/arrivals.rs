//! Tells a running conversation, once, of the constraints that a pull brought or changed.

use std::path::PathBuf;
use std::time::Duration;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, files, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Meta, PagePath};
use ctx_knowledge::{Project, store};
use ctx_rules::gate;
use serde::{Deserialize, Serialize};

use super::AgentNote;

const ARRIVED: &str = include_str!("../../../../templates/sync/arrived.md");
const KEPT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_TOLD: usize = 5;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Arrivals {
    /// The number of the latest pull that brought any.
    last: u64,
    pages: Vec<Arrival>,
}

#[derive(Serialize, Deserialize)]
struct Arrival {
    path: PagePath,
    pull: u64,
    at: Time,
}

fn is_constraint(meta: &Meta) -> bool {
    meta.kind.as_deref() == Some("constraint") || !meta.rules.is_empty()
}

/// Notes the constraints among the pages that a pull wrote.
pub fn record<'a>(
    project: &Project,
    written: impl ExactSizeIterator<Item = &'a PagePath>,
) -> Result<()> {
    if written.len() == 0 {
        return Ok(());
    }
    let catalog = Catalog::as_last_scanned(project)?;
    let in_force: Vec<_> = catalog.in_force_where(|_| true).map(|entry| &entry.path).collect();
    let is_due = |path: &&PagePath| {
        in_force.binary_search(path).is_ok()
            && catalog
                .get(path)
                .and_then(|entry| entry.summary())
                .is_some_and(|page| is_constraint(&page.meta))
    };
    let new: Vec<_> = written.filter(is_due).collect();
    if new.is_empty() {
        return Ok(());
    }
    let mut arrivals: Arrivals = files::read_json(&file(project)).unwrap_or_default();
    arrivals.last += 1;
    arrivals.pages.retain(|old| is_recent(old) && !new.contains(&&old.path));
    let (pull, at) = (arrivals.last, Time::now());
    arrivals.pages.extend(new.into_iter().map(|path| Arrival { path: path.clone(), pull, at }));
    for marker in files::entries(markers(project)) {
        if files::age(&marker.path()).is_some_and(|age| age > 2 * KEPT) {
            files::remove(&marker.path()).logged();
        }
    }
    files::write_derived(&file(project), serde_json::to_vec(&arrivals)?)
}

/// A conversation that starts is briefed on the pages as they are, so nothing so far is news to it.
pub fn skip_all(project: &Project, session: &str) -> Result<()> {
    take(project, session).map(drop)
}

/// What the conversation has not been told yet, in at most `room` bytes.
pub fn news(project: &Project, session: &str, room: usize) -> Result<Option<AgentNote>> {
    const LINE_CHARS: usize = 400;
    let most = MAX_TOLD.min(room.saturating_sub(ARRIVED.len() + 100) / (2 * LINE_CHARS));
    if most == 0 || !file(project).exists() || !project.config()?.inject.prompt {
        return Ok(None);
    }
    let paths = take(project, session)?;
    let line = |path: &PagePath| {
        let page = store::read(project, path).logged()?;
        let rules: String = page
            .meta
            .rules
            .iter()
            .map(|rule| format!(" Rule: {}.", gate::describe(rule)))
            .collect();
        let line = format!(
            "- {} ({}): {}{rules}",
            page.title,
            if path.is_own() { path.slug() } else { path.as_str() },
            page.lead()
        );
        Some(text::one_line(&line, LINE_CHARS))
    };
    let mut lines: Vec<_> = paths.iter().rev().filter_map(line).take(most).collect();
    if lines.is_empty() {
        return Ok(None);
    }
    lines.extend(
        (paths.len() > most)
            .then(|| format!("- and {} more; ctx_brief has them", paths.len() - most)),
    );
    let text = text::fill(ARRIVED.trim_end(), &[("pages", &lines.join("\n"))]);
    Ok(Some(AgentNote { text, pages: paths }))
}

fn take(project: &Project, session: &str) -> Result<Vec<PagePath>> {
    let Arrivals { last, pages } = files::read_json(&file(project))?;
    let marker = markers(project).join(text::short_hash(session, 16));
    let mut pages: Vec<_> = pages.into_iter().filter(is_recent).collect();
    if !pages.is_empty() {
        let told: u64 = files::read_json(&marker).unwrap_or_default();
        pages.retain(|page| page.pull > told);
    }
    if !pages.is_empty() {
        files::write_derived(&marker, last.to_string())?;
    }
    Ok(pages.into_iter().map(|page| page.path).collect())
}

fn is_recent(arrival: &Arrival) -> bool {
    Time::now().seconds() - arrival.at.seconds() < KEPT.as_secs() as i64
}

fn file(project: &Project) -> PathBuf {
    project.local_dir().join("arrivals.json")
}

/// For each conversation, the number of the last pull that it was told of.
fn markers(project: &Project) -> PathBuf {
    project.local_dir().join("arrivals-told")
}
