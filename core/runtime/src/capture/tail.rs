//! Reads the end of a transcript for what a conversation's hooks did not say.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use ctx_base::time::Time;
use ctx_base::{IoContext, Logged, Result};
use ctx_knowledge::journal::Recorded;
use ctx_plugin_api::events::Moment;
use ctx_plugin_api::transcript::{Batch, Reading};
use ctx_plugin_host::conversation::Batches;

use super::Live;
use super::merge::{self, ReadTurn, Transcript};
use crate::registry::Adapter;

/// How much of a transcript's end is read: the first of these that holds a prompt.
const WINDOWS: [u64; 5] = [128 << 10, 384 << 10, 1 << 20, 8 << 20, 96 << 20];
/// Up to this window, the prompt before the last is looked for too, in case it was rewound.
const REWIND_WINDOW: u64 = 1 << 20;
/// How long an external reader may keep the agent waiting.
const TIMEOUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);
/// How many turns back an event or a transcript's end is matched.
pub(super) const RECENT_TURNS: u32 = 16;

impl Live<'_> {
    /// Reads the transcript until the turn has its answer, or the agent's delay is over.
    pub(super) fn catch_up(
        &self,
        path: &Path,
        turn: Option<&Recorded>,
        may_add: bool,
    ) -> Result<Option<ReadTurn>> {
        let delay = Duration::from_millis(self.adapter.manifest.transcripts.delay_ms).min(TIMEOUT);
        let (started, mut seen) = (Instant::now(), None);
        loop {
            let size = Some(self.size(path)?);
            let is_last_try = started.elapsed() >= delay;
            if size != seen || is_last_try {
                let found = self.merge(path, self.tail(path)?, turn, may_add, is_last_try)?;
                if is_last_try || found.as_ref().is_some_and(ReadTurn::is_answered) {
                    return Ok(found);
                }
            }
            seen = size;
            std::thread::sleep(POLL);
        }
    }

    /// Merges the end of the transcript. Gives `turn` as it is there, or else the last turn; if the
    /// person spoke while it ran, gives the last such part.
    pub(super) fn merge(
        &self,
        path: &Path,
        tail: Batch,
        turn: Option<&Recorded>,
        may_add: bool,
        is_last_try: bool,
    ) -> Result<Option<ReadTurn>> {
        let Batch { mut turns, rewound, .. } = tail;
        if let Some(own) = turns.iter().rposition(|turn| turn.key.is_some() && turn.key == self.key)
        {
            let parts = turns[own + 1..].iter().take_while(|turn| turn.mid_turn).count();
            turns.truncate(own + 1 + parts);
        }
        let time = Time::now().seconds();
        let transcript = Transcript { project: self.project, path, folder: self.cwd, time };
        let last_prompt = turns.iter().rposition(|turn| !turn.mid_turn).unwrap_or(0);
        let recent =
            turns.split_off(turns.len().saturating_sub(RECENT_TURNS as usize).min(last_prompt));
        let (mut found, rewound) = (transcript.prepare(recent), transcript.prepare(rewound));
        // Hooks know better than a transcript which writes really happened.
        if turn.is_some() && self.adapter.manifest.events_at(Moment::AfterTool).next().is_some() {
            found.iter_mut().for_each(|found| found.files.clear());
        }
        let is_own = |found: &ReadTurn| {
            turn.is_none_or(|turn| found.known.as_ref().is_some_and(|known| known.id == turn.id))
        };
        self.record(|recorder| {
            merge::delete_rewound(recorder, &rewound)?;
            let mut candidates = recorder.latest(RECENT_TURNS)?;
            candidates.retain(|candidate| candidate.fingerprint.is_none());
            merge::recognise(recorder, &mut found, &mut candidates)?;
            let last_prompt = found.iter().rposition(|found| !found.mid_turn);
            // An agent may write a prompt down in other words than it gave to the hook.
            if is_last_try
                && !found.iter().any(is_own)
                && let Some(last) = last_prompt.map(|index| &mut found[index])
            {
                let is_new =
                    |turn: &&Recorded| turn.fingerprint.is_none() && last.turn.at >= turn.at - 5;
                last.known = last.known.take().or(turn.filter(is_new).cloned());
            }
            // What precedes all known turns is history, or was forgotten, and is left to an import.
            let last_known = found.iter().rposition(|found| found.known.is_some());
            let first_new = last_known.or(last_prompt).unwrap_or(0);
            found.iter_mut().skip(first_new).for_each(|new| new.turn.at = time);
            let mut follows_known = false;
            let is_wanted = |(index, found): (usize, &ReadTurn)| {
                follows_known = found.known.is_some() || (follows_known && found.mid_turn);
                follows_known || (may_add && index >= first_new)
            };
            let wanted: Vec<_> = found.iter().enumerate().map(is_wanted).collect();
            merge::apply(recorder, &mut found, |index| wanted[index])
        })?;
        let Some(own) = found.iter().rposition(is_own) else { return Ok(None) };
        let parts = found[own + 1..].iter().take_while(|found| found.mid_turn).count();
        Ok(Some(found.swap_remove(own + parts)))
    }

    pub(super) fn tail(&self, path: &Path) -> Result<Batch> {
        let (size, mut tail) = (self.size(path)?, Batch::default());
        for window in WINDOWS.into_iter().filter(|_| size > 0) {
            tail = read_end(self.adapter, path, size, window)?;
            let prompts = tail.turns.iter().filter(|turn| !turn.mid_turn).count();
            if window >= size || prompts > usize::from(window < REWIND_WINDOW) {
                break;
            }
        }
        Ok(tail)
    }

    /// An agent that writes late may not have created the file yet.
    fn size(&self, path: &Path) -> Result<u64> {
        match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound && self.writes_late() => Ok(0),
            found => Ok(found.at(path)?.len()),
        }
    }

    pub(super) fn writes_late(&self) -> bool {
        self.adapter.manifest.transcripts.delay_ms > 0
    }
}

/// Whether the person has just spoken in the middle of the running turn. This is asked after each
/// tool call, so it reads little and starts no external reader.
pub fn was_interjected(adapter: &Adapter, path: &Path) -> bool {
    let size = path.metadata().ok().filter(|_| adapter.folder.is_none()).map(|file| file.len());
    let tail = size.and_then(|size| read_end(adapter, path, size, 32 << 10).logged());
    tail.is_some_and(|tail| tail.turns.last().is_some_and(|turn| turn.mid_turn))
}

fn read_end(adapter: &Adapter, path: &Path, size: u64, window: u64) -> Result<Batch> {
    let read = |reading: &Reading| adapter.read(reading, TIMEOUT);
    let position = size.saturating_sub(window);
    let reading = Reading { path: path.to_owned(), position, budget: window, within: Vec::new() };
    let mut end = Batch::default();
    // A window is one batch, unless the file has grown or the reader takes its own steps.
    for batch in Batches::new(&read, &adapter.manifest.wording, reading).take(64) {
        let Batch { turns, rewound, .. } = batch.map_err(|error| adapter.reader_failed(error))?;
        end.turns.extend(turns);
        end.rewound.extend(rewound);
    }
    Ok(end)
}
