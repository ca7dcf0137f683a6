//! One adapter, wherever it comes from, and the calls to its reader.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Error, Logged, Result, files, system};
use ctx_knowledge::journal::Conversation;
use ctx_plugin_api::events::Moment;
use ctx_plugin_api::protocol::Call;
use ctx_plugin_api::transcript::{Batch, Reading};
use ctx_plugin_api::{BuiltIn, Manifest};
use ctx_plugin_host::conformance::{self, Outcome, Subject};
use ctx_plugin_host::conversation::{Read, ReadError};
use ctx_plugin_host::program;
use schemars::JsonSchema;
use serde::Serialize;

/// For a manifest, and for each script beside it.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_RESPONSE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    BuiltIn,
    /// From the user's config folder.
    User,
    /// From `.contexo/adapters/`, so perhaps from someone else.
    Project,
}

#[derive(Clone, Debug)]
pub struct Adapter {
    /// What `--tool` takes, and the name under which its turns are captured.
    pub id: String,
    pub manifest: Manifest,
    pub origin: Origin,
    /// Where its manifest is, unless it is built in.
    pub folder: Option<PathBuf>,
    /// The built-in adapter of this id. A copy of its manifest keeps its reader and its scripts.
    compiled: Option<&'static BuiltIn>,
}

impl Adapter {
    /// How long an external reader may take for one call, where no agent waits for it.
    pub const TIMEOUT: Duration = Duration::from_secs(5);

    pub(super) fn built_in(entry: &'static BuiltIn) -> Result<Self> {
        let (id, manifest) = (entry.id.into(), serde_json::from_str(entry.manifest)?);
        Ok(Self { id, manifest, origin: Origin::BuiltIn, folder: None, compiled: Some(entry) })
    }

    pub(super) fn in_folder(
        id: &str,
        folder: &Path,
        origin: Origin,
        built_in: &'static [BuiltIn],
    ) -> Result<Self> {
        let text = files::read_text(&folder.join(Manifest::FILE), MAX_FILE_BYTES)?
            .ok_or_else(|| invalid_manifest(id, folder, "no such file".into()))?;
        let manifest = ctx_plugin_host::parse_manifest(&text)
            .map_err(|problem| invalid_manifest(id, folder, problem))?;
        let compiled = built_in.iter().find(|entry| entry.id == id);
        Ok(Self { id: id.into(), manifest, origin, folder: Some(folder.into()), compiled })
    }

    /// Refuses a manifest that fails a conformance check: once wired, it would do nothing or do harm.
    pub(super) fn validated(self) -> Result<Self> {
        let outcomes = self.run_checks(conformance::check_manifest);
        let failures: Vec<_> =
            outcomes.into_iter().flat_map(|outcome| outcome.failures.unwrap_or_default()).collect();
        match self.folder.as_ref().filter(|_| !failures.is_empty()) {
            Some(folder) => Err(invalid_manifest(&self.id, folder, failures.join("; "))),
            None => Ok(self),
        }
    }

    /// Runs every check, and with them the adapter's reader.
    pub fn check_conformance(&self) -> Vec<Outcome> {
        self.run_checks(conformance::check)
    }

    fn run_checks(&self, check: fn(&Subject<'_>) -> Vec<Outcome>) -> Vec<Outcome> {
        let read = |reading: &Reading| self.read(reading, Self::TIMEOUT);
        let fixtures = self.folder.as_ref().map(|folder| folder.join("fixtures"));
        check(&Subject {
            manifest: &self.manifest,
            file: &|name| self.file(name),
            reader: self.has_reader().then_some(&read as Read<'_>),
            fixtures: fixtures.as_deref(),
        })
    }

    /// The text of a file beside the manifest.
    pub fn file(&self, name: &str) -> Option<String> {
        let is_beside = Path::new(name).file_name().is_some_and(|plain| plain == name);
        let folder = self.folder.as_ref().filter(|_| is_beside);
        let own = folder
            .and_then(|folder| files::read_text(&folder.join(name), MAX_FILE_BYTES).logged()?);
        own.or_else(|| {
            Some(self.compiled?.files.iter().find(|(known, _)| *known == name)?.1.to_owned())
        })
    }

    /// What ctx can do with this agent.
    pub fn capabilities(&self) -> Vec<&'static str> {
        let Manifest { wiring, events, .. } = &self.manifest;
        let all = [
            ("mcp", !wiring.mcp.is_empty()),
            ("hooks", !wiring.hooks.is_empty()),
            ("capture", events.iter().any(|event| event.is == Moment::TurnEnd)),
            ("context", events.iter().any(|event| event.context > 0)),
            ("deny", events.iter().any(|event| event.deny)),
            ("ask", events.iter().any(|event| event.ask)),
            ("history", self.has_reader()),
        ];
        all.into_iter().filter_map(|(name, has)| has.then_some(name)).collect()
    }

    pub fn has_reader(&self) -> bool {
        self.program().is_some() || self.compiled.is_some_and(|entry| entry.reader.is_some())
    }

    /// One call to the reader. An adapter without one finds no turns.
    pub fn read(&self, reading: &Reading, timeout: Duration) -> Result<Batch, ReadError> {
        match (self.program(), self.compiled.and_then(|entry| entry.reader)) {
            (Some(program), _) => call(program, Call::Read(reading.clone()), timeout),
            (None, Some(reader)) => {
                reader(reading).map_err(|error| ReadError::BadFile(error.to_string()))
            }
            (None, None) => Ok(Batch::default()),
        }
    }

    /// Starts an external reader, to see that it answers in our protocol.
    pub fn probe(&self) -> Result<()> {
        let answer = self.program().map(|program| call(program, Call::Hello, Self::TIMEOUT));
        answer.transpose().map(drop).map_err(|error| self.reader_failed(error))
    }

    /// One of its conversations, as the journal names it.
    pub fn conversation<'a>(&'a self, session_id: &'a str) -> Conversation<'a> {
        let also_as = &self.manifest.transcripts.shared_with;
        Conversation { agent: &self.id, also_as, session_id, ..Conversation::default() }
    }

    pub fn reader_failed(&self, error: ReadError) -> Error {
        Error::internal(format!("the reader of the adapter `{}` {error}", self.id))
            .advise(format!("ctx adapter check {}", self.id))
            .caused_by(error)
    }

    fn program(&self) -> Option<Command> {
        let folder = self.folder.as_ref()?;
        let host = std::env::current_exe().and_then(|path| system::canonical(&path));
        program::command(folder, &self.manifest.transcripts, &host.unwrap_or_else(|_| "ctx".into()))
    }
}

fn invalid_manifest(id: &str, folder: &Path, problem: String) -> Error {
    let file = folder.join(Manifest::FILE);
    Error::usage(problem).within(file.display()).advise(format!("ctx adapter check {id}"))
}

fn call(mut program: Command, call: Call, time: Duration) -> Result<Batch, ReadError> {
    let limits = Limits { time, output_bytes: MAX_RESPONSE_BYTES, may_prompt: false };
    let output =
        process::run(&mut program, &program::request(call).map_err(ReadError::Process)?, limits);
    program::result(
        &output.map_err(|failure| ReadError::Process(io::Error::other(failure.to_string())))?,
    )
}
