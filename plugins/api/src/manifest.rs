//! `adapter.toml`: everything about one agent that data can say.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::events::{Borrowed, Event, Moment, Replies};
use crate::payload::{Fields, Tools};
use crate::wiring::{HookFile, Place, Wiring};
use crate::wording::Wording;

/// The facts about one agent. The name of the folder that holds the manifest is the adapter's id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The agent's name as people write it.
    pub name: String,
    /// Other words that `--tool` takes for it.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The command line that answers one prompt on stdout. The prompt is added as its last word.
    #[serde(default)]
    pub headless: Vec<String>,
    /// Without that word it reads the prompt from stdin, which `ctx learn` then uses.
    #[serde(default)]
    pub headless_reads_stdin: bool,
    /// How to find the agent, and what goes into which of its files.
    #[serde(default)]
    pub wiring: Wiring,
    /// The agent's hook events. An agent without hooks has none.
    #[serde(default)]
    pub events: Vec<Event>,
    /// Where a hook's payload keeps each field.
    #[serde(default)]
    pub payload: Fields,
    /// What the agent calls its tools.
    #[serde(default)]
    pub tools: Tools,
    /// What a hook prints.
    #[serde(default)]
    pub replies: Replies,
    /// What the agent adds to the words of a conversation.
    #[serde(default)]
    pub wording: Wording,
    /// Other agents' hooks that this one runs too.
    #[serde(default)]
    pub borrows: Vec<Borrowed>,
    /// Where the agent keeps its conversations, and what reads them.
    #[serde(default)]
    pub transcripts: Transcripts,
}

/// Where an agent keeps its conversations, and what reads them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Transcripts {
    /// The files that `ctx capture import` looks at. `*` stands for any part of one name.
    pub files: Vec<Place>,
    /// How long the turn-end hook waits for the transcript to exist and hold the answer. If this is
    /// set, an answer that comes later still is fetched by the next command or agent start.
    pub delay_ms: u64,
    /// Adapters that can report the very same session, because they share an engine.
    pub shared_with: Vec<String>,
    /// The reader as a command line. A first word with a `/` starts at the manifest's folder.
    pub executable: Vec<String>,
    /// The reader as a dynamic library: its path from the manifest's folder. The system's prefix
    /// and ending may be left out, so `reader` also finds `libreader.so` and `reader.dll`.
    pub library: Option<String>,
}

impl Manifest {
    pub const FILE: &str = "adapter.toml";

    /// The event of this native name.
    pub fn event(&self, name: &str) -> Option<&Event> {
        self.events.iter().find(|event| event.name == name)
    }

    /// The events that stand for one of our moments.
    pub fn events_at(&self, moment: Moment) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.is == moment)
    }

    /// The events that get an entry in the agent's hook files.
    pub fn wired_events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(|event| event.wired)
    }

    /// The events that get an entry in one of those files.
    pub fn events_in<'a>(&'a self, file: &'a HookFile) -> impl Iterator<Item = &'a Event> {
        self.wired_events()
            .filter(|event| file.events.is_empty() || file.events.contains(&event.name))
    }
}

/// Whether a word can name an adapter or an event. It goes into command lines unquoted.
pub fn is_plain_name(word: &str) -> bool {
    word.len() <= 64
        && word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
