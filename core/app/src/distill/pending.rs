//! The captured turns that no source page covers yet.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, files};
use ctx_knowledge::Project;
pub(crate) use ctx_knowledge::journal::Pending;
use ctx_knowledge::journal::{Journal, is_fresh};
use ctx_knowledge::page::PagePath;
use serde::{Deserialize, Serialize};

/// As [`Journal::undistilled`] gives them.
pub(crate) fn pending(project: &Project, named: Option<&str>) -> Result<Vec<Pending>> {
    let Some(journal) = Journal::open_existing(project)? else { return Ok(Vec::new()) };
    journal.undistilled(named)
}

pub(crate) fn fresh(project: &Project) -> Result<Vec<Pending>> {
    Ok(pending(project, None)?.into_iter().filter(|pending| pending.fresh).collect())
}

/// How far an agent was shown each conversation. It is a file, since the second call of the
/// handshake may reach another process.
#[derive(Default, Serialize, Deserialize)]
struct Shown {
    at: Option<Time>,
    last_turns: BTreeMap<i64, i64>,
    /// The pages of the paused push. None if the agent asked for the turns.
    #[serde(default)]
    pages: Vec<PagePath>,
}

impl Shown {
    fn file(project: &Project) -> PathBuf {
        project.local_dir().join("shown-turns.json")
    }

    fn load(project: &Project) -> Option<Self> {
        let shown: Self = files::read_json(&Self::file(project)).logged()?;
        shown.at.is_some_and(is_fresh).then_some(shown)
    }
}

fn last_turns(conversations: &[&Pending]) -> BTreeMap<i64, i64> {
    conversations.iter().map(|pending| (pending.id, pending.last_turn)).collect()
}

pub(crate) fn note_shown(
    project: &Project,
    conversations: &[&Pending],
    pages: &[PagePath],
) -> Result<()> {
    let shown =
        Shown { at: Some(Time::now()), last_turns: last_turns(conversations), pages: pages.into() };
    files::write_derived(&Shown::file(project), serde_json::to_vec(&shown)?)
}

/// Marks the turns that were last shown for these pages, and not those that came after. An agent
/// that was shown none vouches for the conversations that wrote the pages.
pub(crate) fn mark_distilled(
    project: &Project,
    pages: &[PagePath],
    authors: &[&Pending],
) -> Result<()> {
    let Some(journal) = Journal::open_existing(project)? else { return Ok(()) };
    let is_for_these =
        |shown: &Shown| shown.pages.is_empty() || shown.pages.iter().any(|it| pages.contains(it));
    match Shown::load(project).filter(is_for_these) {
        Some(shown) => {
            journal.mark_distilled(shown.last_turns)?;
            files::remove(&Shown::file(project))
        }
        None => journal.mark_distilled(last_turns(authors)),
    }
}
