//! The team's settings in `.contexo/config.json`, under the person's own in their private folder.
//! The team's file comes with a clone, so it never holds a credential, nothing in it runs before
//! `ctx trust`, and what it says about sharing needs the person's [consent](crate::consent).

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use ctx_base::{Error, Result, Warning, files, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use smart_default::SmartDefault;

pub use crate::git::Remote;
use crate::page::Slug;
use crate::project::{CONFIG_FILE, FOLDER, IGNORE_PAGES, INITIAL_CONFIG};
use crate::{Project, foreign_links};

const FORMAT_VERSION: u32 = 1;

/// A project's settings. Every key may be left out.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    /// The format of this file.
    #[default(FORMAT_VERSION)]
    pub version: u32,
    /// Where pages are shared.
    pub mode: Mode,
    /// The git remote of the pages. Without one, pages stay on this machine.
    pub remote: Option<Remote>,
    /// Other remotes whose pages hold here, by name. Each is read once you have agreed to it in
    /// `ctx init`.
    #[schemars(with = "BTreeMap<String, Remote>")]
    pub follow: BTreeMap<Slug, Remote>,
    /// Whether pages go to the team without a push being asked for. `auto` applies to each person
    /// who has agreed to it in `ctx init`.
    pub share: Share,
    /// Conversations are deleted from the journal this many days after their last turn. It counts
    /// only in your own settings.json. Without it, they are kept.
    pub keep_turns_days: Option<NonZeroU32>,
    /// The repository's id on a team server.
    pub repo_id: Option<String>,
    /// The dashboard of a team server.
    pub dashboard_url: Option<String>,
    /// The REST service of a project made by Contexo. It is never contacted.
    pub server_url: Option<String>,
    /// The longest brief, in bytes.
    #[default(8000)]
    pub brief_chars: usize,
    /// A page is flagged once its paths saw this many commits since it was confirmed.
    #[default(20)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Share {
    /// Pages are pushed when you ask.
    #[default]
    Ask,
    /// Pages that are safe to share are pushed when a turn ends.
    Auto,
}

#[derive(Clone, Copy, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inject {
    /// A brief at the start of a conversation, and after compaction.
    #[default(true)]
    pub start: bool,
    /// With that brief, where your last conversation stopped.
    #[default(true)]
    pub handoff: bool,
    /// The pages that clearly fit a prompt.
    #[default(true)]
    pub prompt: bool,
    /// The part of one of your earlier conversations that clearly bears on a prompt.
    #[default(true)]
    pub conversation: bool,
    /// The commit messages that clearly bear on a prompt.
    #[default(true)]
    pub commit: bool,
    /// The pages that govern a file, before its first edit.
    #[default(true)]
    pub edit: bool,
    /// The instruction to write pages, with the brief, and a reminder now and then.
    #[default(true)]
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

impl Project {
    /// The settings in force.
    pub fn config(&self) -> Result<Config> {
        let team = Config { keep_turns_days: None, ..read(&self.config_source())? };
        let own = self.settings_file();
        if !own.exists() {
            return Ok(team);
        }
        // Read on its own first, so that a mistake is named with its file and line.
        read(&own)?;
        let mut merged = serde_json::to_value(team)?;
        for (key, value) in files::read_json::<serde_json::Map<String, Value>>(&own)? {
            match (&mut merged[&key], value) {
                (Value::Object(under), Value::Object(over)) => under.extend(over),
                (under, over) => *under = over,
            }
        }
        Ok(serde_json::from_value(merged)?)
    }

    /// Whether the pages are committed with the code. Settings that cannot be read say no.
    pub fn is_in_repo(&self) -> bool {
        self.config().is_ok_and(|config| config.mode == Mode::InRepo)
    }

    /// The file that the team's settings are read from. A commit from before `ctx init` has none,
    /// so the private copy of the last one stands in.
    pub fn config_source(&self) -> PathBuf {
        let committed = [self.config_file(), self.checkout().join(FOLDER).join(CONFIG_FILE)];
        let found = committed.into_iter().find(|file| file.exists());
        found.unwrap_or_else(|| self.local_dir().join(CONFIG_FILE))
    }

    /// Creates what is missing of `.contexo/`. The config gets the settings that were last in force.
    pub fn set_up(&self) -> Result<()> {
        let last = files::read(&self.config_source(), files::MAX_CONFIG_BYTES)?;
        if self.config_file().symlink_metadata().is_err() {
            files::write(&self.config_file(), last.unwrap_or_else(|| INITIAL_CONFIG.into()))?;
        }
        // Up to 0.9, the config was ignored too.
        let ignore = self.dir().join(".gitignore");
        if files::read(&ignore, files::MAX_CONFIG_BYTES)?.is_some_and(|lines| lines == b"*\n") {
            files::write(&ignore, IGNORE_PAGES)?;
        }
        self.create_folders()
    }

    /// A warning for each key that has no effect, such as a mistyped one.
    pub fn unknown_settings(&self) -> Vec<Warning> {
        let in_file = |(file, is_own): (PathBuf, bool)| {
            let known = serde_json::to_value(read(&file).ok()?).ok()?;
            let written: Value = files::read_json(&file).ok()?;
            let unknown =
                unknown_keys(&written, &known).into_iter().map(|key| (key, "is not a setting"));
            let misplaced = (!is_own && !written["keep_turns_days"].is_null())
                .then(|| ("keep_turns_days".to_owned(), "belongs in your own settings.json"));
            let warning = |(key, problem): (String, &str)| {
                let (key, name) = (text::one_line(&key, 80), file.file_name().unwrap_or_default());
                let message =
                    format!("`{key}` in {} {problem}, so it has no effect", name.display());
                Warning::new("unknown_setting", message).about([file.display()])
            };
            Some(unknown.chain(misplaced).map(warning).collect::<Vec<_>>())
        };
        let both = [(self.config_source(), false), (self.settings_file(), true)];
        both.into_iter().filter_map(in_file).flatten().collect()
    }
}

fn read(file: &Path) -> Result<Config> {
    let config: Config =
        files::read_json(file).map_err(|error| error.advise("ctx schema config"))?;
    if config.version > FORMAT_VERSION {
        let message = format!("format {} is newer than this ctx", config.version);
        return Err(Error::internal(message).within(file.display()).advise("ctx update"));
    }
    Ok(config)
}

/// The keys, as `outer.inner`, that were lost on the way through [`Config`].
fn unknown_keys(written: &Value, known: &Value) -> Vec<String> {
    let keys = written.as_object().into_iter().flatten().filter(|(key, _)| *key != "$schema");
    let unknown = |(key, value): (&String, &Value)| match known.get(key) {
        Some(known) => {
            unknown_keys(value, known).iter().map(|inner| format!("{key}.{inner}")).collect()
        }
        None => vec![key.clone()],
    };
    keys.flat_map(unknown).collect()
}

impl Config {
    /// Sets a top-level key for the team, or removes it for `None`. Comments and other keys stay.
    pub fn set(project: &Project, key: &str, value: impl Serialize) -> Result<()> {
        foreign_links::refuse_in_project(project.root())?;
        project.set_up()?;
        set_in(project, &project.config_file(), key, value)
    }

    /// The same for this person alone.
    pub fn set_personal(project: &Project, key: &str, value: impl Serialize) -> Result<()> {
        set_in(project, &project.settings_file(), key, value)
    }
}

fn set_in(project: &Project, file: &Path, key: &str, value: impl Serialize) -> Result<()> {
    let _lock = files::lock(&project.local_dir().join("config.lock"))?;
    read(file)?;
    files::set_json_key(file, key, serde_json::to_value(value)?)
}
