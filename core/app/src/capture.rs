//! `ctx capture status`, `show`, `import` and `forget`.

use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, Result, Warning};
use ctx_knowledge::journal::{Journal, Session, SetAside, Turn};
use ctx_knowledge::{Project, search};
use ctx_rules::review;
use ctx_runtime::capture;
pub use ctx_runtime::capture::Imported;
use ctx_runtime::registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;

/// Which conversations are meant. The default means all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// A session's id, or the start of one.
    pub session: Option<String>,
    pub agent: Option<String>,
    /// Those that were last written to before this time.
    pub before: Option<Time>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub turns: u32,
    /// The turns that hooks captured and no source page has distilled yet.
    pub pending: u32,
    /// Newest first.
    pub sessions: Vec<Session>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    /// Newest first.
    pub sessions: Vec<ShownSession>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ShownSession {
    pub session_id: String,
    pub agent: String,
    pub updated_at: Time,
    /// In order.
    pub turns: Vec<Turn>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Forgotten {
    pub dry_run: bool,
    pub sessions: usize,
    pub turns: u32,
    /// The journals that were set aside, if everything is forgotten. They cannot be edited, so they
    /// go whole or not at all.
    pub damaged_journals: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn sessions(&self, journal: Option<&Journal>) -> Result<Vec<Session>> {
        let mut sessions = journal.map(Journal::sessions).transpose()?.unwrap_or_default();
        sessions.retain(|session| {
            self.agent.as_ref().is_none_or(|agent| session.agent == *agent)
                && self.before.is_none_or(|before| session.updated_at < before)
        });
        let Some(wanted) = &self.session else { return Ok(sessions) };
        let is_whole = sessions.iter().any(|session| session.session_id == *wanted);
        sessions.retain(|Session { session_id, .. }| {
            session_id == wanted
                || (!is_whole && !wanted.is_empty() && session_id.starts_with(wanted))
        });
        let (code, message) = match sessions.len() {
            0 => (Code::NotFound, format!("no captured conversation is called `{wanted}`")),
            several @ 2.. if !is_whole => {
                (Code::Usage, format!("{several} sessions start with `{wanted}`"))
            }
            _ => return Ok(sessions),
        };
        Err(Error::new(code, message).advise("ctx capture status"))
    }
}

pub fn status(project: &Project, selection: &Selection) -> Result<Status> {
    let sessions = selection.sessions(Journal::open_existing(project)?.as_ref())?;
    Ok(Status {
        turns: sessions.iter().map(|session| session.turns).sum(),
        pending: sessions.iter().map(|session| session.pending).sum(),
        sessions,
    })
}

/// The turns of the newest `limit` sessions.
pub fn show(project: &Project, selection: &Selection, limit: usize) -> Result<Shown> {
    let journal = Journal::open_existing(project)?;
    let shown = |Session { id, session_id, agent, updated_at, .. }| {
        let turns = journal.as_ref().map_or(Ok(Vec::new()), |journal| journal.turns(id))?;
        Ok(ShownSession { session_id, agent, updated_at, turns })
    };
    let sessions = selection.sessions(journal.as_ref())?.into_iter().take(limit);
    Ok(Shown { sessions: sessions.map(shown).collect::<Result<_>>()? })
}

/// Imports the named files, or else the stored conversations of one agent or of all. `progress` is
/// told how many more bytes are done, and how many there are in all.
pub fn import(
    project: &Project,
    registry: &Registry,
    agent: Option<&str>,
    files: &[PathBuf],
    dry_run: bool,
    progress: impl Fn(u64, u64),
) -> Result<Imported> {
    let sources = capture::chosen_sources(registry, agent, files)?;
    let total = sources.iter().map(|source| source.bytes).sum();
    let imported = capture::import(project, &sources, dry_run, |bytes| progress(bytes, total))?;
    if !dry_run {
        crate::inject::upkeep::index_records(project, "");
    }
    Ok(imported)
}

/// Deletes conversations so that no file of the journal holds their text.
pub fn forget(project: &Project, selection: &Selection, dry_run: bool) -> Result<Forgotten> {
    let journal = Journal::open_existing(project)?;
    let sessions = selection.sessions(journal.as_ref())?;
    let means_all = selection.is_everything();
    let (damaged, kept): (Vec<_>, _) = SetAside::all(project).into_iter().partition(|_| means_all);
    let suspects =
        kept.iter().filter(|aside| sessions.iter().any(|session| aside.may_hold(session)));
    let warnings = suspects.map(|aside| {
        let message = format!(
            "{} may hold these turns too, beside others that exist nowhere else; delete it and its side files to be rid of them",
            aside.file.display()
        );
        Warning::new("damaged_journal_kept", message)
    });
    let warnings = warnings.collect();
    if !dry_run {
        damaged.iter().try_for_each(SetAside::delete)?;
    }
    if let Some(journal) = journal.filter(|_| !dry_run) {
        journal.forget(&sessions)?;
        if means_all {
            // Commands also fail in sessions that have no captured turn.
            review::forget_runs(project, None)?;
        } else {
            sessions
                .iter()
                .try_for_each(|session| review::forget_runs(project, Some(&session.session_id)))?;
        }
        // Where pages are committed with the code, each worktree has an index of its own.
        let mut projects =
            project.checkouts().into_iter().filter_map(|root| Project::open(&root).logged());
        projects.try_for_each(|project| search::discard(&project))?;
        journal.checkpoint()?;
    }
    Ok(Forgotten {
        dry_run,
        damaged_journals: damaged.into_iter().map(|aside| aside.file).collect(),
        sessions: sessions.len(),
        turns: sessions.iter().map(|session| session.turns).sum(),
        warnings,
    })
}
