//! One adapter, wherever it comes from, and the calls to its reader.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Error, Logged, Result, files, system};
use ctx_plugin_api::protocol::Call;
use ctx_plugin_api::transcript::{Batch, Reading};
use ctx_plugin_api::{BuiltIn, Manifest};
use ctx_plugin_host::conformance::{self, Outcome, Subject};
use ctx_plugin_host::conversation::Read;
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
    /// How long an outside reader may take for one call, where no agent waits for it.
    pub const TIMEOUT: Duration = Duration::from_secs(5);

    pub(super) fn built_in(entry: &'static BuiltIn) -> Result<Self> {
        let manifest = serde_json::from_str(entry.manifest)
            .map_err(|error| Error::from(error).within(entry.id))?;
        Ok(Self {
            id: entry.id.into(),
            manifest,
            origin: Origin::BuiltIn,
            folder: None,
            compiled: Some(entry),
        })
    }

    pub(super) fn in_folder(
        id: &str,
        folder: &Path,
        origin: Origin,
        built_in: &'static [BuiltIn],
    ) -> Result<Self> {
        let text = files::read_text(&folder.join(Manifest::FILE), MAX_FILE_BYTES)?
            .ok_or_else(|| broken(id, folder, "no such file".into()))?;
        let manifest = ctx_plugin_host::parse_manifest(&text)
            .map_err(|problem| broken(id, folder, problem))?;
        let compiled = built_in.iter().find(|entry| entry.id == id);
        Ok(Self { id: id.into(), manifest, origin, folder: Some(folder.into()), compiled })
    }

    /// A manifest that breaks a law would be wired, and then do nothing or harm.
    pub(super) fn validated(self) -> Result<Self> {
        let outcomes = self.checked(conformance::check_manifest);
        let breaches: Vec<_> = outcomes.into_iter().flat_map(|outcome| outcome.breaches).collect();
        match self.folder.as_ref().filter(|_| !breaches.is_empty()) {
            Some(folder) => Err(broken(&self.id, folder, breaches.join("; "))),
            None => Ok(self),
        }
    }

    pub(super) fn checked(&self, check: fn(&Subject<'_>) -> Vec<Outcome>) -> Vec<Outcome> {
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

    pub fn has_reader(&self) -> bool {
        self.program().is_some() || self.compiled.is_some_and(|entry| entry.reader.is_some())
    }

    /// One call to the reader. The problem reads on from "its reader".
    pub fn read(&self, reading: &Reading, timeout: Duration) -> Result<Batch, String> {
        match (self.program(), self.compiled.and_then(|entry| entry.reader)) {
            (Some(program), _) => call(program, Call::Read(reading.clone()), timeout),
            (None, Some(reader)) => reader(reading).map_err(program::reported),
            (None, None) => Err("does not exist".into()),
        }
    }

    /// Starts an outside reader, to see that it answers in our protocol.
    pub fn probe(&self) -> Result<()> {
        let answer = self.program().map(|program| call(program, Call::Hello, Self::TIMEOUT));
        answer.transpose().map(drop).map_err(|problem| self.failure(&problem))
    }

    /// The error for a problem of its reader.
    pub fn failure(&self, problem: &str) -> Error {
        Error::internal(format!("the reader of the adapter `{}` {problem}", self.id))
            .advise(format!("ctx adapter check {}", self.id))
    }

    fn program(&self) -> Option<Command> {
        let folder = self.folder.as_ref()?;
        let host = std::env::current_exe().and_then(|path| system::canonical(&path));
        program::command(folder, &self.manifest.transcripts, &host.unwrap_or_else(|_| "ctx".into()))
    }
}

fn broken(id: &str, folder: &Path, problem: String) -> Error {
    let file = folder.join(Manifest::FILE);
    Error::usage(problem).within(file.display()).advise(format!("ctx adapter check {id}"))
}

fn call(mut program: Command, call: Call, time: Duration) -> Result<Batch, String> {
    let limits = Limits { time, output_bytes: MAX_RESPONSE_BYTES, may_prompt: false };
    let output = process::run(&mut program, &program::request(call)?, limits);
    program::result(&output.map_err(|failure| failure.to_string())?)
}
