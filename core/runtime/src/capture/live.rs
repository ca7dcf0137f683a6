//! Captures a conversation as its hooks fire. A prompt opens a turn and the turn's end gives it its
//! answer. The transcript is read only for what the hooks did not say, and only at its end.

use std::path::Path;
use std::time::{Duration, Instant};

use ctx_knowledge::journal::{Conversation, Journal, Recorded, Recorder};
use ctx_knowledge::time::Time;
use ctx_knowledge::{IoContext, Project, Result, text};
use ctx_plugin_api::transcript::{Reading, Turn};
use ctx_plugin_host::conversation::Batches;

use super::merge::{self, Found, Transcript};
use super::{MAX_TEXT_BYTES, pairing, storable};
use crate::registry::Adapter;

/// How much of a transcript's end is read: the first of these that holds a prompt.
const WINDOWS: [u64; 4] = [128 << 10, 1 << 20, 8 << 20, 96 << 20];
/// How long an outside reader may keep the agent waiting.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);
/// How many turns back an event or a transcript's end is matched.
const RECENT_TURNS: u32 = 16;

pub struct Live<'a> {
    pub journal: Journal,
    pub project: &'a Project,
    pub cwd: &'a Path,
    pub adapter: &'a Adapter,
    pub conversation: Conversation<'a>,
    /// The agent's id of the turn.
    pub key: Option<String>,
    /// The agent's time of the event.
    pub stamp: Option<String>,
}

impl Live<'_> {
    pub fn prompt(&self, typed: &str) -> Result<()> {
        let mut turn = Recorded { open: true, prompted: true, ..self.said(typed, "") };
        self.record(|recorder| match recorder.latest(1)?.pop() {
            Some(last) if pairing::repeats(&last, &turn) => Ok(()),
            last => {
                // The clock may have been set back.
                turn.at = last.map_or(turn.at, |last| turn.at.max(last.at));
                recorder.save(&mut turn)
            }
        })
    }

    pub fn wrote(&self, files: &[String]) -> Result<()> {
        self.record(|recorder| match pairing::turn_of(&recorder.latest(2)?, &self.said("", "")) {
            Some(turn) => recorder.touch(turn.id, files),
            None => Ok(()),
        })
    }

    /// Takes the prompt and the answer as the payload has them, which may be not at all.
    pub fn turn_end(&self, prompt: &str, answer: &str) -> Result<()> {
        let wording = &self.adapter.manifest.wording;
        let said = self.said(&wording.typed(prompt), &wording.answered(answer));
        let transcript =
            self.conversation.transcript.as_deref().filter(|_| self.adapter.has_reader());
        if let Some(path) = transcript.filter(|_| said.user.is_empty()) {
            let has_prompt = |turn: &Recorded| turn.prompted;
            let mut turn = self.record(|recorder| self.close(recorder, &said, has_prompt))?;
            if turn.as_ref().is_some_and(|turn| turn.settled && !said.assistant.is_empty()) {
                return Ok(());
            }
            let read = self.catch_up(Path::new(path), turn.as_ref(), turn.is_none());
            turn = turn.or(read.clone().ok().flatten());
            self.record(|recorder| match turn {
                Some(turn) if !said.assistant.is_empty() => {
                    recorder.save(&mut ended(turn, &said.assistant))
                }
                Some(_) => Ok(()),
                None => self.close_or_add(recorder, said),
            })?;
            return read.map(drop);
        }
        self.record(|recorder| self.close_or_add(recorder, said))
    }

    pub fn session_end(&self) -> Result<()> {
        let (last, named) =
            self.record(|recorder| Ok((recorder.latest(1)?.pop(), recorder.transcript.clone())))?;
        let path =
            self.conversation.transcript.clone().or(named).filter(|_| self.adapter.has_reader());
        let turn = last.filter(|last| last.prompted);
        match path {
            Some(path) if !turn.as_ref().is_some_and(|turn| turn.settled) => {
                self.read_once(Path::new(&path), turn.as_ref(), turn.is_none(), true).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn said(&self, user: &str, assistant: &str) -> Recorded {
        Recorded {
            at: Time::now().seconds(),
            key: self.key.clone(),
            stamp: self.stamp.clone(),
            user: storable(user),
            assistant: storable(assistant),
            ..Recorded::default()
        }
    }

    /// Ends the turn that an event belongs to, if it is recorded and `accept`ed.
    fn close(
        &self,
        recorder: &mut Recorder<'_>,
        said: &Recorded,
        accept: fn(&Recorded) -> bool,
    ) -> Result<Option<Recorded>> {
        let latest = recorder.latest(2)?;
        let Some(known) = pairing::turn_of(&latest, said).filter(|turn| accept(turn)) else {
            return Ok(None);
        };
        let mut turn = ended(known.clone(), &said.assistant);
        if turn != *known {
            recorder.save(&mut turn)?;
        }
        Ok(Some(turn))
    }

    fn close_or_add(&self, recorder: &mut Recorder<'_>, said: Recorded) -> Result<()> {
        let is_empty = said.user.is_empty() && said.assistant.is_empty();
        if self.close(recorder, &said, |_| true)?.is_some() || is_empty {
            return Ok(());
        }
        recorder.save(&mut Recorded { settled: !said.assistant.is_empty(), ..said })
    }

    /// Reads the transcript until the turn has its answer, or the agent's delay is over.
    fn catch_up(
        &self,
        path: &Path,
        turn: Option<&Recorded>,
        may_add: bool,
    ) -> Result<Option<Recorded>> {
        let delay = Duration::from_millis(self.adapter.manifest.transcripts.delay_ms).min(PATIENCE);
        let (started, mut seen) = (Instant::now(), None);
        loop {
            let size = Some(path.metadata().at(path)?.len());
            let is_last_try = started.elapsed() >= delay;
            if size != seen || is_last_try {
                let found = self.read_once(path, turn, may_add, is_last_try)?;
                let is_answered = |found: &Found| {
                    !found.working
                        && found.known.as_ref().is_some_and(|turn| !turn.assistant.is_empty())
                };
                if is_last_try || found.as_ref().is_some_and(is_answered) {
                    return Ok(found.and_then(|found| found.known));
                }
            }
            seen = size;
            std::thread::sleep(POLL);
        }
    }

    /// Merges the end of the transcript, and gives `turn` as it is there, or else the last turn.
    fn read_once(
        &self,
        path: &Path,
        turn: Option<&Recorded>,
        may_add: bool,
        is_last_try: bool,
    ) -> Result<Option<Found>> {
        let mut turns = self.tail(path)?;
        if let Some(own) = turns.iter().rposition(|turn| turn.key.is_some() && turn.key == self.key)
        {
            turns.truncate(own + 1);
        }
        let transcript = Transcript {
            project: self.project,
            path,
            folder: self.cwd,
            time: Time::now().seconds(),
        };
        let mut found =
            transcript.prepare(turns.split_off(turns.len().saturating_sub(RECENT_TURNS as usize)));
        let is_own = |found: &Found| {
            turn.is_none_or(|turn| found.known.as_ref().is_some_and(|known| known.id == turn.id))
        };
        self.record(|recorder| {
            let mut candidates = recorder.latest(RECENT_TURNS)?;
            candidates.retain(|candidate| candidate.mark.is_none());
            merge::recognise(recorder, &mut found, &mut candidates)?;
            // An agent may write a prompt down in other words than it gave to the hook.
            if is_last_try
                && !found.iter().any(is_own)
                && let Some(last) = found.last_mut()
            {
                let is_new = |turn: &&Recorded| turn.mark.is_none() && last.turn.at >= turn.at - 5;
                last.known = last.known.take().or(turn.filter(is_new).cloned());
            }
            // What precedes all known turns is history, or was forgotten, and is left to an import.
            let first_new = found
                .iter()
                .rposition(|found| found.known.is_some())
                .unwrap_or(found.len().saturating_sub(1));
            for new in found.iter_mut().skip(first_new) {
                new.turn.at = transcript.time;
            }
            merge::apply(recorder, &mut found, |index| may_add && index >= first_new)
        })?;
        Ok(found.into_iter().rfind(is_own))
    }

    fn tail(&self, path: &Path) -> Result<Vec<Turn>> {
        let size = path.metadata().at(path)?.len();
        let read = |reading: &Reading| self.adapter.read(reading, PATIENCE);
        let mut turns = Vec::new();
        for window in WINDOWS {
            let position = size.saturating_sub(window);
            let reading =
                Reading { path: path.to_owned(), position, budget: window, within: Vec::new() };
            // A window is one batch, unless the file has grown or the reader takes its own steps.
            for batch in Batches::new(&read, &self.adapter.manifest.wording, reading).take(64) {
                turns.extend(batch.map_err(|problem| self.adapter.failure(&problem))?.turns);
            }
            if position == 0 || !turns.is_empty() {
                break;
            }
        }
        Ok(turns)
    }

    fn record<T>(&self, work: impl FnOnce(&mut Recorder<'_>) -> Result<T>) -> Result<T> {
        self.journal.write(|transaction| {
            let mut recorder = Recorder::new(transaction, &self.conversation)?;
            let result = work(&mut recorder)?;
            recorder.finish().map(|()| result)
        })
    }
}

/// A turn can end twice with different words: another hook may send the agent back to work.
fn ended(turn: Recorded, answer: &str) -> Recorded {
    let assistant = match &turn.assistant {
        said if said.ends_with(answer) => said.clone(),
        said if turn.settled => {
            text::cut_middle(&format!("{said}\n\n{answer}"), MAX_TEXT_BYTES).into_owned()
        }
        _ => answer.to_owned(),
    };
    Recorded { open: false, settled: turn.settled || !answer.is_empty(), assistant, ..turn }
}
