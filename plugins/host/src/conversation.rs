//! Drives any reader to the end of a transcript, and turns what it found into real turns.

use std::io;
use std::process::ExitStatus;

use ctx_plugin_api::protocol::VERSION;
use ctx_plugin_api::transcript::{Batch, Reading, Turn, is_explanation};
use ctx_plugin_api::wording::Wording;

/// A built-in reader, or a call to an external one.
pub type Read<'a> = &'a dyn Fn(&Reading) -> Result<Batch, ReadError>;

/// Why a reader gave no batch. Its text completes a sentence that starts with "the reader".
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The reader works, and says that it cannot read this file. Every other kind is its own fault.
    #[error("reported: {0:.200}")]
    BadFile(String),
    /// It could not be started, ran too long or printed too much.
    #[error("{0}")]
    Process(io::Error),
    #[error("failed ({status}){}", last_line(.stderr))]
    Exited { status: ExitStatus, stderr: String },
    /// Only the place is kept, since the parser's message could quote a conversation.
    #[error("printed no valid response (line {line}, column {column})")]
    Malformed { line: usize, column: usize },
    #[error("speaks protocol {0}, and this ctx speaks {VERSION}")]
    OtherProtocol(u32),
    #[error("did not move on from position {0}")]
    StuckAt(u64),
}

fn last_line(stderr: &str) -> String {
    stderr.trim_end().lines().last().map(|line| format!(": {line:.200}")).unwrap_or_default()
}

/// The batches of one transcript, with only what people typed and agents answered.
pub struct Batches<'a> {
    read: Read<'a>,
    wording: &'a Wording,
    reading: Option<Reading>,
    /// The last turn so far, which a made-up prompt at the start of the next batch would continue.
    held: Option<Batch>,
}

impl<'a> Batches<'a> {
    pub fn new(read: Read<'a>, wording: &'a Wording, reading: Reading) -> Self {
        Self { read, wording, reading: Some(reading), held: None }
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(reading) = self.reading.take() {
            let mut batch = match (self.read)(&reading) {
                Ok(Batch { next: Some(next), .. }) if next <= reading.position => {
                    return Some(Err(ReadError::StuckAt(reading.position)));
                }
                Ok(batch) => batch,
                Err(error) => return Some(Err(error)),
            };
            self.reading = batch.next.map(|position| Reading { position, ..reading });
            let same = self.held.as_mut().filter(|held| held.session == batch.session);
            let carried = same.and_then(|held| held.turns.pop());
            batch.turns = real_turns(carried, batch.turns, self.wording);
            batch.rewound = real_turns(None, batch.rewound, self.wording);
            if let Some(finished) = self.held.replace(batch) {
                return Some(Ok(finished));
            }
        }
        self.held.take().map(Ok)
    }
}

/// What an agent says after a prompt that nobody typed, such as a notice, belongs to the turn before.
fn real_turns(carried: Option<Turn>, read: Vec<Turn>, wording: &Wording) -> Vec<Turn> {
    let mut turns = Vec::from_iter(carried);
    for turn in read {
        let (user, assistant) = (wording.typed(&turn.user), wording.answered(&turn.assistant));
        if !user.is_empty() {
            turns.push(Turn { user, assistant, ..turn });
        } else if let Some(earlier) = turns.last_mut() {
            if !assistant.is_empty() {
                let said = std::mem::take(&mut earlier.assistant);
                let keep = is_explanation(&said) || (!earlier.working && !said.is_empty());
                earlier.assistant = if keep { format!("{said}\n\n{assistant}") } else { assistant };
                earlier.working = turn.working;
            }
            earlier.files.extend(turn.files);
            earlier.delegated.extend(turn.delegated);
        }
    }
    turns
}
