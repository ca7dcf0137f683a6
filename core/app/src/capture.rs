//! `ctx capture status`, `show` and `forget`.

use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, Result, Warning};
use ctx_knowledge::journal::{Journal, Session, SetAside};
use ctx_knowledge::{Project, search};
use ctx_rules::review;
pub use ctx_runtime::capture::{Imported, Source, chosen_sources, import, sources};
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
    pub sessions: Vec<Summary>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Summary {
    pub session_id: String,
    pub agent: String,
    pub updated_at: Time,
    pub turns: u32,
    pub pending: u32,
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
    pub turns: Vec<ShownTurn>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ShownTurn {
    pub at: Time,
    pub user: String,
    /// Empty while the turn runs, and if it was interrupted.
    pub assistant: String,
    /// The files that the agent wrote, from the project's root.
    pub files: Vec<String>,
    pub imported: bool,
    pub distilled: bool,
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
    fn sessions(&self, journal: Option<&Journal>) -> Result<Vec<Session>> {
        let mut sessions = journal.map(Journal::sessions).transpose()?.unwrap_or_default();
        sessions.retain(|session| {
            self.agent.as_ref().is_none_or(|agent| session.agent == *agent)
                && self.before.is_none_or(|before| session.updated_at < before)
        });
        let Some(wanted) = &self.session else { return Ok(sessions) };
        let is_whole = sessions.iter().any(|session| session.session_id == *wanted);
        sessions.retain(|Session { session_id, .. }| {
            if is_whole {
                session_id == wanted
            } else {
                !wanted.is_empty() && session_id.starts_with(wanted)
            }
        });
        let error = match sessions.len() {
            0 => {
                Error::new(Code::NotFound, format!("no captured conversation is called `{wanted}`"))
            }
            several @ 2.. if !is_whole => {
                Error::usage(format!("{several} sessions start with `{wanted}`"))
            }
            _ => return Ok(sessions),
        };
        Err(error.advise("ctx capture status"))
    }
}

pub fn status(project: &Project, selection: &Selection) -> Result<Status> {
    let sessions = selection.sessions(Journal::open_existing(project)?.as_ref())?;
    let summary = |Session { session_id, agent, updated_at, turns, pending, .. }| Summary {
        session_id,
        agent,
        updated_at,
        turns,
        pending,
    };
    Ok(Status {
        turns: sessions.iter().map(|session| session.turns).sum(),
        pending: sessions.iter().map(|session| session.pending).sum(),
        sessions: sessions.into_iter().map(summary).collect(),
    })
}

/// The turns of the newest `limit` sessions.
pub fn show(project: &Project, selection: &Selection, limit: usize) -> Result<Shown> {
    let journal = Journal::open_existing(project)?;
    let mut sessions = Vec::new();
    for Session { id, session_id, agent, updated_at, .. } in
        selection.sessions(journal.as_ref())?.into_iter().take(limit)
    {
        let turns =
            journal.as_ref().map(|journal| journal.turns(id)).transpose()?.into_iter().flatten();
        let turns = turns.map(|turn| ShownTurn {
            at: turn.at,
            user: turn.user,
            assistant: turn.assistant,
            files: turn.files,
            imported: turn.imported,
            distilled: turn.distilled,
        });
        sessions.push(ShownSession { session_id, agent, updated_at, turns: turns.collect() });
    }
    Ok(Shown { sessions })
}

/// Deletes conversations so that no file of the journal holds their text.
pub fn forget(project: &Project, selection: &Selection, dry_run: bool) -> Result<Forgotten> {
    let journal = Journal::open_existing(project)?;
    let sessions = selection.sessions(journal.as_ref())?;
    let means_all = *selection == Selection::default();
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
