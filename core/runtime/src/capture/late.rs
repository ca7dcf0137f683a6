//! Answers that reach a transcript after the turn-end hook has stopped waiting. The hook leaves a
//! note, and whatever may read the turn next fetches the answer first.

use std::path::{Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{IoContext, Logged, Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Journal, Recorded};
use ctx_plugin_api::BuiltIn;
use serde::{Deserialize, Serialize};

use super::Live;
use super::tail::RECENT_TURNS;
use crate::{hook_log, registry};

/// An interrupted turn never gets an answer, so the first look after this long is the last.
const AWAITED_SECONDS: u64 = 10 * 60;
/// Only files with this extension are read or deleted, in case a clone made the folder a link.
const EXTENSION: &str = "awaited";
const MAX_NOTE_BYTES: u64 = 64 << 10;

/// A file, so that a command need not open the journal to learn that nothing is awaited.
#[derive(Serialize, Deserialize)]
struct Awaited {
    agent: String,
    session_id: String,
    turn: i64,
    cwd: PathBuf,
    since: i64,
}

fn notes_dir(project: &Project) -> PathBuf {
    project.local_dir().join("awaited")
}

pub(super) fn await_answer(live: &Live<'_>, turn: &Recorded) -> Result<()> {
    let awaited = Awaited {
        agent: live.adapter.id.clone(),
        session_id: live.conversation.session_id.to_owned(),
        turn: turn.id,
        cwd: live.cwd.to_owned(),
        since: Time::now().seconds(),
    };
    let note = notes_dir(live.project).join(format!("{}.{EXTENSION}", turn.id));
    files::write_derived(&note, serde_json::to_vec(&awaited)?)
}

/// Completes the turns whose answers have arrived since. A failure goes to the hook log.
pub fn collect_late_answers(built_in: &'static [BuiltIn], project: &Project) {
    let notes = files::entries(notes_dir(project));
    for note in notes.map(|note| note.path()) {
        let Some(awaited) = Awaited::read(&note) else { continue };
        let is_last_try = Time::now().seconds().abs_diff(awaited.since) > AWAITED_SECONDS;
        let is_done = match awaited.collect(built_in, project, is_last_try) {
            Err(error) if is_last_try => {
                hook_log::failure(project, &awaited.agent, "late answer", &error);
                true
            }
            outcome => is_last_try || outcome.unwrap_or(false),
        };
        if is_done {
            files::remove(&note).logged();
        }
    }
}

impl Awaited {
    fn read(note: &Path) -> Option<Self> {
        let is_note = note.extension()? == EXTENSION && note.is_file();
        let bytes = is_note.then(|| files::read(note, MAX_NOTE_BYTES))?.logged()??;
        serde_json::from_slice(&bytes).ok()
    }

    /// Whether the turn needs nothing more. One that was forgotten is not brought back.
    fn collect(&self, all: &'static [BuiltIn], project: &Project, is_last: bool) -> Result<bool> {
        let Some(journal) = Journal::open_existing(project)? else { return Ok(true) };
        let adapter = registry::find(all, Some(project), &self.agent)?;
        let conversation = adapter.conversation(&self.session_id);
        let (cwd, adapter) = (&self.cwd, &adapter);
        let live = Live { journal, project, cwd, adapter, conversation, key: None, stamp: None };
        let (latest, transcript) = live
            .record(|recorder| Ok((recorder.latest(RECENT_TURNS)?, recorder.transcript.clone())))?;
        let turn = latest.into_iter().find(|turn| turn.id == self.turn);
        let (Some(turn), Some(transcript)) = (turn, transcript) else { return Ok(true) };
        let path = Path::new(&transcript);
        if is_last {
            path.metadata().at(path)?;
        }
        let live = Live { key: turn.key.clone(), ..live };
        Ok(live
            .merge(path, live.tail(path)?, Some(&turn), false, true)?
            .is_some_and(|found| found.is_answered()))
    }
}
