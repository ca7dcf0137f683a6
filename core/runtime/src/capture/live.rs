//! Captures a conversation as its hooks fire. A prompt opens a turn and the turn's end gives it its
//! answer. The transcript's end is read for what hooks do not report, such as words in mid-turn.

use std::path::Path;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Conversation, Journal, Recorded, Recorder};
use ctx_plugin_api::transcript::is_explanation;

use super::merge::ReadTurn;
use super::{MAX_TEXT_BYTES, late, masked, pairing};
use crate::registry::Adapter;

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
        let mut turn = Recorded { open: true, prompted: true, ..self.turn(typed, "") };
        let running = self.record(|recorder| match recorder.latest(1)?.pop() {
            Some(last) if pairing::repeats(&last, &turn) => Ok(None),
            Some(last) if last.open && self.transcript().is_some() => Ok(Some(last)),
            last => add_after(recorder, last, &mut turn).map(|()| None),
        })?;
        let Some((running, path)) = running.zip(self.transcript()) else { return Ok(()) };
        // The turn before was interrupted or still runs, so nothing has read what was said in it.
        let tail = self.tail(path).logged().unwrap_or_default();
        if tail.turns.last().is_some_and(|last| last.delegated.iter().any(|it| it.trim() == typed))
        {
            return Ok(());
        }
        self.merge(path, tail, Some(&running), false, false).logged();
        self.record(|recorder| match recorder.latest(1)?.pop() {
            Some(last) if last.user == turn.user && last.id != running.id => Ok(()),
            last => add_after(recorder, last, &mut turn),
        })
    }

    pub fn wrote(&self, files: &[String]) -> Result<()> {
        self.record(|recorder| match pairing::turn_of(&recorder.latest(2)?, &self.turn("", "")) {
            Some(turn) => recorder.touch(turn.id, files),
            None => Ok(()),
        })
    }

    /// Takes the prompt and the answer as the payload has them, which may be not at all.
    pub fn turn_end(&self, prompt: &str, answer: &str) -> Result<()> {
        let wording = &self.adapter.manifest.wording;
        let sent = self.turn(&wording.typed(prompt), &wording.answered(answer));
        let Some(path) = self.transcript() else {
            return self.record(|recorder| self.close_or_add(recorder, sent));
        };
        let ending = Recorded { assistant: String::new(), ..sent.clone() };
        let turn = self.record(|recorder| self.close(recorder, &ending, |turn| turn.prompted))?;
        if let Some(turn) = turn.as_ref().filter(|_| !sent.assistant.is_empty()) {
            // The answer is safe in the payload, so the transcript is neither awaited nor needed.
            let found =
                self.tail(path).and_then(|tail| self.merge(path, tail, Some(turn), false, false));
            let last_part = found.logged().flatten().and_then(|found| found.known);
            let last_part = last_part.unwrap_or_else(|| turn.clone());
            return self.record(|recorder| recorder.save(&mut ended(last_part, &sent.assistant)));
        }
        if sent.user.is_empty() {
            let read = self.catch_up(path, turn.as_ref(), turn.is_none());
            let found = read.as_ref().logged().and_then(Option::as_ref);
            match turn.or_else(|| found?.known.clone()) {
                Some(turn) if !sent.assistant.is_empty() => {
                    self.record(|recorder| recorder.save(&mut ended(turn, &sent.assistant)))?;
                }
                Some(turn) if self.writes_late() && !found.is_some_and(ReadTurn::is_answered) => {
                    late::await_answer(self, &turn)?;
                }
                Some(_) => {}
                None => self.record(|recorder| self.close_or_add(recorder, sent))?,
            }
            return read.map(drop);
        }
        self.record(|recorder| self.close_or_add(recorder, sent))
    }

    pub fn session_end(&self) -> Result<()> {
        let (last, named) = self.record(|recorder| {
            let mut last = recorder.latest(1)?.pop();
            // A turn that was cut short is over too, and so may be handed on.
            if let Some(turn) = last.as_mut().filter(|turn| turn.open) {
                turn.open = false;
                recorder.save(turn)?;
            }
            Ok((last, recorder.transcript.clone()))
        })?;
        let path =
            self.conversation.transcript.clone().or(named).filter(|_| self.adapter.has_reader());
        let turn = last.filter(|last| last.prompted);
        match path {
            Some(path) if !turn.as_ref().is_some_and(|turn| turn.finished) => {
                let path = Path::new(&path);
                self.merge(path, self.tail(path)?, turn.as_ref(), turn.is_none(), true).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn transcript(&self) -> Option<&Path> {
        self.conversation.transcript.as_deref().filter(|_| self.adapter.has_reader()).map(Path::new)
    }

    fn turn(&self, user: &str, assistant: &str) -> Recorded {
        Recorded {
            at: Time::now().seconds(),
            key: self.key.clone(),
            event_time: self.stamp.clone(),
            user: masked(user),
            assistant: masked(assistant),
            ..Recorded::default()
        }
    }

    /// Ends the turn that an event belongs to, if it is recorded and `accept`ed.
    fn close(
        &self,
        recorder: &mut Recorder<'_>,
        sent: &Recorded,
        accept: fn(&Recorded) -> bool,
    ) -> Result<Option<Recorded>> {
        let latest = recorder.latest(2)?;
        let Some(known) = pairing::turn_of(&latest, sent).filter(|turn| accept(turn)) else {
            return Ok(None);
        };
        let mut turn = ended(known.clone(), &sent.assistant);
        if turn != *known {
            recorder.save(&mut turn)?;
        }
        Ok(Some(turn))
    }

    fn close_or_add(&self, recorder: &mut Recorder<'_>, sent: Recorded) -> Result<()> {
        let is_empty = sent.user.is_empty() && sent.assistant.is_empty();
        if self.close(recorder, &sent, |_| true)?.is_some() || is_empty {
            return Ok(());
        }
        recorder.save(&mut Recorded { finished: !sent.assistant.is_empty(), ..sent })
    }

    pub(super) fn record<T>(&self, work: impl FnOnce(&mut Recorder<'_>) -> Result<T>) -> Result<T> {
        self.journal.write(|transaction| {
            let mut recorder = Recorder::new(transaction, &self.conversation)?;
            let result = work(&mut recorder)?;
            recorder.finish().map(|()| result)
        })
    }
}

fn add_after(
    recorder: &mut Recorder<'_>,
    last: Option<Recorded>,
    turn: &mut Recorded,
) -> Result<()> {
    // The clock may have been set back.
    turn.at = last.map_or(turn.at, |last| turn.at.max(last.at));
    recorder.save(turn)
}

/// A turn can end twice with different words: another hook may send the agent back to work.
fn ended(turn: Recorded, answer: &str) -> Recorded {
    // Some agents report all that they said in the turn, not just the last message.
    let repeats = |old: &str| answer.contains(&old[..old.floor_char_boundary(100)]);
    let assistant = match &turn.assistant {
        old if old.ends_with(answer) => old.clone(),
        old if turn.finished || (is_explanation(old) && !repeats(old)) => {
            text::cut_middle(&format!("{old}\n\n{answer}"), MAX_TEXT_BYTES).into_owned()
        }
        _ => answer.to_owned(),
    };
    Recorded { open: false, finished: turn.finished || !answer.is_empty(), assistant, ..turn }
}
