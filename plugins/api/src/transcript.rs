//! The transcript reader: `(path, position, budget) → (turns, position)`.

use std::io::{self, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{json, lines};

/// A transcript that is one JSON document is refused above this size.
const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

pub type Reader = fn(&Reading) -> io::Result<Batch>;

/// What to read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub path: PathBuf,
    /// 0, or the `next` of an earlier batch. To read only the end of a file, a hook passes any byte
    /// offset: a reader of lines starts with the next whole line.
    pub position: u64,
    /// Stop at the first turn that starts this many bytes after `position`.
    pub budget: u64,
    /// If not empty, only conversations held in or below one of these folders are wanted.
    #[serde(default)]
    pub within: Vec<PathBuf>,
}

/// What was read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Batch {
    /// The id of the conversation, as the agent's hooks give it. The default is the file's stem.
    pub session: Option<String>,
    /// The folder that it was held in. An import that searches the agent's store takes only
    /// conversations that name one of the project's folders here.
    pub folder: Option<PathBuf>,
    pub turns: Vec<Turn>,
    /// The position to go on from. Left out at the end.
    pub next: Option<u64>,
}

/// What the person typed, and what the agent answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Turn {
    /// Tells this turn from the others of its conversation, and is the same at every reading: the
    /// id of the prompt's record, or else its position.
    pub id: String,
    /// The turn's id as the agent's hooks give it, if the transcript has that.
    pub key: Option<String>,
    /// When the prompt was sent, in seconds since 1970.
    pub at: Option<i64>,
    pub user: String,
    /// The agent's last message, without its remarks between tool calls.
    pub assistant: String,
    /// The files that the agent wrote.
    pub files: Vec<String>,
    /// The agent has called a tool since its last words, so an answer may still follow.
    pub working: bool,
}

impl Reading {
    /// Whether a conversation that was held in this folder is wanted.
    pub fn wants(&self, folder: Option<&Path>) -> bool {
        let inside = |folder: &Path| self.within.iter().any(|root| folder.starts_with(root));
        // The agent may have been started through a link.
        let resolved = |folder: &Path| folder.canonicalize().is_ok_and(|real| inside(&real));
        self.within.is_empty() || folder.is_some_and(|folder| inside(folder) || resolved(folder))
    }

    /// Reads a transcript of JSON lines. `record` tells `Turns` what each line means.
    pub fn lines(
        &self,
        session: Option<String>,
        folder: Option<PathBuf>,
        mut record: impl FnMut(&[u8], &mut Turns),
    ) -> io::Result<Batch> {
        let mut turns = Turns::default();
        let mut next = None;
        if self.wants(folder.as_deref()) {
            let limit = self.position.saturating_add(self.budget);
            next = lines::each(&self.path, self.position, |offset, line| {
                let before = turns.list.len();
                turns.place = offset;
                record(line, &mut turns);
                if offset > limit && before > 0 && turns.list.len() > before {
                    turns.list.truncate(before);
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
        }
        Ok(Batch { next, ..turns.into_batch(session, folder) })
    }

    /// Reads a transcript that is one JSON document. What `T` leaves out takes no memory.
    pub fn document<T: DeserializeOwned>(&self) -> io::Result<T> {
        let file = lines::open(&self.path)?;
        if file.metadata()?.len() > MAX_DOCUMENT_BYTES {
            let megabytes = MAX_DOCUMENT_BYTES >> 20;
            return Err(io::Error::other(format!("larger than the limit of {megabytes} MiB")));
        }
        serde_json::from_reader(BufReader::new(file)).or_else(|_| {
            // An export that PowerShell redirected to a file is UTF-16.
            let bytes = std::fs::read(&self.path)?;
            Ok(json::parse(encoding_rs::UTF_8.decode(&bytes).0.as_bytes())?)
        })
    }
}

/// Gathers a conversation's messages into turns.
#[derive(Debug, Default)]
pub struct Turns {
    list: Vec<Turn>,
    place: u64,
}

impl Turns {
    /// Starts a turn.
    pub fn prompt(&mut self, id: Option<String>, at: Option<i64>, text: String) -> &mut Turn {
        let id = id.unwrap_or_else(|| self.place.to_string());
        // In a document, where no offset moves on, the turns are simply counted.
        self.place += 1;
        self.list.push_mut(Turn { id, at, user: text, ..Turn::default() })
    }

    /// Notes words of the agent. They replace what it said earlier in the turn.
    pub fn answer(&mut self, text: String) {
        if let Some(turn) = self.current().filter(|_| !text.trim().is_empty()) {
            (turn.assistant, turn.working) = (text, false);
        }
    }

    /// Notes a tool call, and the files that it writes.
    pub fn tool(&mut self, files: impl IntoIterator<Item = String>) {
        let Some(turn) = self.current() else { return };
        turn.working = true;
        for file in files {
            if !turn.files.contains(&file) {
                turn.files.push(file);
            }
        }
    }

    /// The turn that is under way.
    pub fn current(&mut self) -> Option<&mut Turn> {
        self.list.last_mut()
    }

    pub fn into_batch(self, session: Option<String>, folder: Option<PathBuf>) -> Batch {
        Batch { session, folder, turns: self.list, next: None }
    }
}

/// An RFC 3339 time in seconds since 1970.
pub fn seconds(time: &str) -> Option<i64> {
    time.parse().ok().map(jiff::Timestamp::as_second)
}
