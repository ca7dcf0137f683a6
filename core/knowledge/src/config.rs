//! `.contexo/config.json`. It may have come with a clone, so it never holds a credential and
//! nothing in it runs before `ctx trust`.

use std::collections::BTreeMap;

use ctx_base::{Error, Result, files, text};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use crate::git::Remote;
use crate::project::INITIAL_CONFIG;
use crate::{Project, foreign_links};

const FORMAT_VERSION: u32 = 1;

/// A project's settings. Every key may be left out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    /// The format of this file.
    pub version: u32,
    /// Where pages are shared.
    pub mode: Mode,
    /// The git remote of the pages. Without one, pages stay on this machine.
    pub remote: Option<Remote>,
    /// The repository's id on a team server.
    pub repo_id: Option<String>,
    /// The dashboard of a team server.
    pub dashboard_url: Option<String>,
    /// The REST service of a project made by Contexo. It is never contacted.
    pub server_url: Option<String>,
    /// The longest brief, in bytes.
    pub brief_chars: usize,
    /// A page is flagged once its paths saw this many commits since it was confirmed.
    pub stale_after_commits: usize,
    /// What reaches an agent unasked.
    pub inject: Inject,
    /// Other places that search and brief also ask, by name. Each runs only after `ctx trust`.
    // Each is parsed when it is used, so that a mistyped one spoils nothing else.
    #[schemars(with = "BTreeMap<String, Source>")]
    pub sources: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// On a branch of their own, with `ctx push` and `ctx pull`.
    #[default]
    Branch,
    /// In the project's own commits.
    InRepo,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inject {
    /// A brief at the start of a conversation, and after compaction.
    pub start: bool,
    /// With that brief, where your last conversation stopped.
    pub handoff: bool,
    /// The pages that clearly fit a prompt.
    pub prompt: bool,
    /// The part of one of your earlier conversations that clearly bears on a prompt.
    pub conversation: bool,
    /// The commit messages that clearly bear on a prompt.
    pub commit: bool,
    /// The pages that govern a file, before its first edit.
    pub edit: bool,
    /// The instruction to write pages, with the brief, and a reminder now and then.
    pub reminder: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The program and its arguments. `{query}` in an argument stands for the question.
    pub command: Vec<String>,
    /// Makes the program an MCP server, and names the tool to call.
    pub tool: Option<String>,
    /// That tool's arguments. `{query}` in a string stands for the question.
    pub arguments: Option<Value>,
    /// How long to wait for it.
    pub timeout_ms: Option<u64>,
}

impl Default for Inject {
    fn default() -> Self {
        Self {
            start: true,
            handoff: true,
            prompt: true,
            conversation: true,
            commit: true,
            edit: true,
            reminder: true,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            mode: Mode::default(),
            remote: None,
            repo_id: None,
            dashboard_url: None,
            server_url: None,
            brief_chars: 8000,
            stale_after_commits: 20,
            inject: Inject::default(),
            sources: BTreeMap::new(),
        }
    }
}

impl Project {
    pub fn config(&self) -> Result<Config> {
        let file = self.config_file();
        let config: Config =
            files::read_json(&file).map_err(|error| error.advise("ctx schema config"))?;
        if config.version > FORMAT_VERSION {
            let message = format!("format {} is newer than this ctx", config.version);
            return Err(Error::internal(message).within(file.display()).advise("ctx update"));
        }
        Ok(config)
    }
}

impl Config {
    /// Sets a top-level key, or removes it for `None`. Comments and other keys stay.
    pub fn set(project: &Project, key: &str, value: impl Serialize) -> Result<()> {
        let file = project.config_file();
        foreign_links::refuse_in_project(project.root())?;
        let _lock = files::lock(&project.local_dir().join("config.lock"))?;
        project.config()?;
        let bytes = files::read(&file, files::MAX_CONFIG_BYTES)?;
        let bytes = bytes.unwrap_or_else(|| INITIAL_CONFIG.into());
        let saved = text::decode(&bytes);
        let root = CstRootNode::parse(&saved.text, &Default::default())
            .map_err(|error| Error::usage(error.to_string()).within(file.display()))?;
        let object = root.object_value_or_set();
        match (object.get(key), serde_json::to_value(value)?) {
            (Some(property), Value::Null) => property.remove(),
            (Some(property), value) => property.set_value(syntax_of(value)),
            (None, Value::Null) => return Ok(()),
            (None, value) => drop(object.append(key, syntax_of(value))),
        }
        files::write(&file, saved.encode(&root.to_string()))
    }
}

fn syntax_of(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(syntax_of).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.into_iter().map(|(key, value)| (key, syntax_of(value))).collect(),
        ),
    }
}
