//! The transcript reader: `(path, position, budget) → (turns, position)`.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{json, lines};

/// A transcript that is one JSON document is refused above this size.
const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
/// A message of this size is an explanation, not a remark between tool calls.
const EXPLANATION_BYTES: usize = 500;
/// A batch is read this many turns past its end, to see whether its last turns were rewound.
const LOOKAHEAD_TURNS: usize = 20;
/// Most of a transcript is tool output, so a batch may cover this many times its budget.
const BYTES_PER_BUDGET: u64 = 32;

pub type Reader = fn(&Reading) -> io::Result<Batch>;

/// What to read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub path: PathBuf,
    /// 0, or the `next` of an earlier batch. To read only the end of a file, a hook passes any byte
    /// offset: a reader of lines starts with the next whole line.
    pub position: u64,
    /// About how many bytes of turns to give. It is enough to stop at the first turn that starts
    /// this far after `position`.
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
    /// The turns that the person took back, which are not in `turns`. If hooks captured them, they
    /// are deleted.
    pub rewound: Vec<Turn>,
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
    /// The agent's last message, after any plan or long explanation that came before it. Short
    /// remarks between tool calls are left out.
    pub assistant: String,
    /// The files that the agent wrote.
    pub files: Vec<String>,
    /// The agent has called a tool since its last words, so an answer may still follow.
    pub working: bool,
    /// The person said this while the agent worked, so perhaps no prompt hook reported it: as they
    /// refused a tool call, answered a question or queued a message.
    pub mid_turn: bool,
    /// The prompts that the agent gave to subagents, if its prompt hook reports those too.
    pub delegated: Vec<String>,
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
        let limit = self.position.saturating_add(self.budget.saturating_mul(BYTES_PER_BUDGET));
        // The first turn of the next batch, as its index and offset.
        let (mut end, mut gathered) = (None::<(usize, u64)>, 0);
        if self.wants(folder.as_deref()) {
            lines::each(&self.path, self.position, |offset, line| {
                let started = turns.list.len() + turns.rewound.len();
                turns.place = offset;
                record(line, &mut turns);
                let has_started = turns.list.len() + turns.rewound.len() > started;
                let earlier = turns.list.len().saturating_sub(usize::from(has_started));
                end = end.filter(|(index, _)| *index < earlier);
                if let (true, [.., last, new]) = (has_started, &turns.list[..]) {
                    gathered += (last.user.len() + last.assistant.len()) as u64;
                    let is_full = gathered > self.budget || offset > limit;
                    end = end.or((is_full && !new.mid_turn).then_some((earlier, offset)));
                }
                match end {
                    Some((index, _)) if earlier > index + LOOKAHEAD_TURNS => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                }
            })?;
        }
        turns.list.truncate(end.map_or(usize::MAX, |(index, _)| index));
        Ok(Batch { next: end.map(|(_, offset)| offset), ..turns.into_batch(session, folder) })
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
    rewound: Vec<Turn>,
    place: u64,
    /// How many bytes of the current answer stay when the agent speaks again.
    kept: usize,
    /// The files that a tool call of the current turn was the first to write, by the call's id.
    writes: HashMap<String, Vec<String>>,
}

impl Turns {
    /// Starts a turn.
    pub fn prompt(&mut self, id: Option<String>, at: Option<i64>, text: String) -> &mut Turn {
        let id = id.unwrap_or_else(|| self.place.to_string());
        // In a document, where no offset moves on, the turns are simply counted.
        self.place += 1;
        self.kept = 0;
        self.writes.clear();
        self.list.push_mut(Turn { id, at, user: text, ..Turn::default() })
    }

    /// Notes what the person said while the agent worked. What the agent says next answers it.
    pub fn interject(&mut self, id: Option<String>, at: Option<i64>, text: &str) {
        if !text.trim().is_empty() {
            let writes = std::mem::take(&mut self.writes);
            self.prompt(id, at, text.to_owned()).mid_turn = true;
            self.writes = writes;
        }
    }

    /// Notes words of the agent. They replace its last message, unless that is an explanation.
    pub fn answer(&mut self, text: String) {
        let last = self.last_message();
        let stays = is_explanation(last) && !text.starts_with(last);
        let Some(turn) = self.list.last_mut().filter(|_| !text.trim().is_empty()) else { return };
        self.kept = if stays { turn.assistant.len() } else { self.kept };
        turn.assistant.truncate(self.kept);
        turn.assistant.extend([if self.kept > 0 { "\n\n" } else { "" }, &text]);
        turn.working = false;
    }

    /// Notes a plan, which stays whatever the agent says next.
    pub fn plan(&mut self, text: &str) {
        if self.current().is_some_and(|turn| !turn.assistant.contains(text.trim())) {
            self.answer(text.trim().to_owned());
            self.kept = self.current().map_or(0, |turn| turn.assistant.len());
            self.tool([]);
        }
    }

    /// What the next words of the agent would replace.
    pub fn last_message(&self) -> &str {
        let answer = self.list.last().and_then(|turn| turn.assistant.get(self.kept..));
        let answer = answer.unwrap_or_default();
        answer.strip_prefix("\n\n").filter(|_| self.kept > 0).unwrap_or(answer)
    }

    /// Takes back the turn at this index of [`Turns::all`], and all after it.
    pub fn rewind(&mut self, index: usize) {
        if index < self.list.len() {
            self.rewound.extend(self.list.drain(index..));
            self.kept = self.current().map_or(0, |turn| turn.assistant.len());
        }
    }

    /// Like [`Turns::tool`], for a call that may turn out to have [failed](Turns::failed).
    pub fn call(&mut self, id: Option<&str>, mut files: Vec<String>) {
        files.retain(|file| self.list.last().is_some_and(|turn| !turn.files.contains(file)));
        if let Some(id) = id.filter(|_| !files.is_empty()) {
            self.writes.insert(id.to_owned(), files.clone());
        }
        self.tool(files);
    }

    /// Notes that a call was refused or failed, and so wrote nothing.
    pub fn failed(&mut self, id: &str) {
        let Some(unwritten) = self.writes.remove(id) else { return };
        for turn in self.list.iter_mut().rev() {
            let before = turn.files.len();
            turn.files.retain(|file| !unwritten.contains(file));
            if turn.files.len() < before || !turn.mid_turn {
                break;
            }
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

    /// The turns so far.
    pub fn all(&mut self) -> &mut [Turn] {
        &mut self.list
    }

    pub fn into_batch(self, session: Option<String>, folder: Option<PathBuf>) -> Batch {
        Batch { session, folder, turns: self.list, rewound: self.rewound, next: None }
    }
}

/// Whether words of the agent are worth keeping though it says more afterwards.
pub fn is_explanation(message: &str) -> bool {
    message.len() >= EXPLANATION_BYTES
}

/// An RFC 3339 time in seconds since 1970.
pub fn seconds(time: &str) -> Option<i64> {
    time.parse().ok().map(jiff::Timestamp::as_second)
}
