//! Reads the end of a transcript for what a conversation's hooks did not say.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use ctx_base::time::Time;
use ctx_base::{IoContext, Result};
use ctx_knowledge::journal::Recorded;
use ctx_plugin_api::transcript::{Reading, Turn};
use ctx_plugin_host::conversation::Batches;

use super::Live;
use super::merge::{self, ReadTurn, Transcript};

/// How much of a transcript's end is read: the first of these that holds a prompt.
const WINDOWS: [u64; 4] = [128 << 10, 1 << 20, 8 << 20, 96 << 20];
/// How long an outside reader may keep the agent waiting.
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
                let found = self.read_once(path, turn, may_add, is_last_try)?;
                if is_last_try || found.as_ref().is_some_and(ReadTurn::is_answered) {
                    return Ok(found);
                }
            }
            seen = size;
            std::thread::sleep(POLL);
        }
    }

    /// Merges the end of the transcript, and gives `turn` as it is there, or else the last turn.
    pub(super) fn read_once(
        &self,
        path: &Path,
        turn: Option<&Recorded>,
        may_add: bool,
        is_last_try: bool,
    ) -> Result<Option<ReadTurn>> {
        let mut turns = self.tail(path)?;
        if let Some(own) = turns.iter().rposition(|turn| turn.key.is_some() && turn.key == self.key)
        {
            turns.truncate(own + 1);
        }
        let time = Time::now().seconds();
        let transcript = Transcript { project: self.project, path, folder: self.cwd, time };
        let recent = turns.split_off(turns.len().saturating_sub(RECENT_TURNS as usize));
        let mut found = transcript.prepare(recent);
        let is_own = |found: &ReadTurn| {
            turn.is_none_or(|turn| found.known.as_ref().is_some_and(|known| known.id == turn.id))
        };
        self.record(|recorder| {
            let mut candidates = recorder.latest(RECENT_TURNS)?;
            candidates.retain(|candidate| candidate.fingerprint.is_none());
            merge::recognise(recorder, &mut found, &mut candidates)?;
            // An agent may write a prompt down in other words than it gave to the hook.
            if is_last_try
                && !found.iter().any(is_own)
                && let Some(last) = found.last_mut()
            {
                let is_new =
                    |turn: &&Recorded| turn.fingerprint.is_none() && last.turn.at >= turn.at - 5;
                last.known = last.known.take().or(turn.filter(is_new).cloned());
            }
            // What precedes all known turns is history, or was forgotten, and is left to an import.
            let last_known = found.iter().rposition(|found| found.known.is_some());
            let first_new = last_known.unwrap_or(found.len().saturating_sub(1));
            found.iter_mut().skip(first_new).for_each(|new| new.turn.at = time);
            merge::apply(recorder, &mut found, |index| may_add && index >= first_new)
        })?;
        Ok(found.into_iter().rfind(is_own))
    }

    fn tail(&self, path: &Path) -> Result<Vec<Turn>> {
        let size = self.size(path)?;
        if size == 0 {
            return Ok(Vec::new());
        }
        let read = |reading: &Reading| self.adapter.read(reading, TIMEOUT);
        let mut turns = Vec::new();
        for window in WINDOWS {
            let position = size.saturating_sub(window);
            let reading =
                Reading { path: path.to_owned(), position, budget: window, within: Vec::new() };
            // A window is one batch, unless the file has grown or the reader takes its own steps.
            for batch in Batches::new(&read, &self.adapter.manifest.wording, reading).take(64) {
                turns.extend(batch.map_err(|error| self.adapter.reader_failed(error))?.turns);
            }
            if position == 0 || !turns.is_empty() {
                break;
            }
        }
        Ok(turns)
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
