//! The `[wiring]` table of a manifest: how to find an agent, and what goes into which of its files.
//!
//! These types only describe. One engine in the runtime plans, applies and undoes them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use smart_default::SmartDefault;
use strum::Display;

/// Everything that `ctx init`, `ctx detach` and `ctx doctor` know about an agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wiring {
    /// Where the facts in this manifest come from.
    pub evidence: Evidence,
    /// The agent counts as installed when one of these programs is on the PATH.
    pub programs: Vec<String>,
    /// It also counts as installed when one of these files or folders exists.
    pub markers: Vec<Place>,
    /// Wire this agent when none is found, because many others read its project files too.
    pub when_none_found: bool,
    /// What the user must still do after wiring, one sentence each.
    pub next_steps: Vec<String>,
    /// Further steps that apply only when the project's files were wired.
    pub project_steps: Vec<String>,
    /// The files that list the agent's MCP servers.
    pub mcp: Vec<McpFile>,
    /// The files that list the agent's hooks.
    pub hooks: Vec<HookFile>,
    /// A hook that is wired for both the project and the user runs once, so that is no fault.
    pub merges_equal_hooks: bool,
    /// Consents without which the agent ignores its wiring, and settings that turn it off.
    pub approvals: Vec<Approval>,
    /// The instruction and rule files that the agent reads.
    pub instructions: Instructions,
}

/// Where a manifest's facts come from.
#[derive(Debug, Display, Clone, Copy, Default, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The real agent was run with this wiring.
    Run,
    /// The manifest follows the agent's documentation.
    #[default]
    Documented,
}

/// The place of one file.
///
/// A relative path starts at the project's root. A path may instead start with `~`, `{config}`
/// (`$XDG_CONFIG_HOME`, else `~/.config`), `{data}` (the system's folder for application settings),
/// `${NAME}` or `${NAME:-default}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Place {
    /// The same path on every system.
    Path(String),
    /// Alternative names: the first that exists, else the first whose folder exists, else the first.
    AnyOf(Vec<String>),
    /// A place for each system.
    PerSystem(Box<PerSystem>),
}

/// A place that differs between systems. A system that has none does not get the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PerSystem {
    /// For Linux and macOS, unless they have their own.
    pub unix: Option<Place>,
    pub linux: Option<Place>,
    pub macos: Option<Place>,
    pub windows: Option<Place>,
}

/// The syntax of a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// JSON, with or without comments and trailing commas.
    Json,
    Json5,
    Toml,
    Yaml,
}

/// A file that lists MCP servers by name. Ours is named `contexo`.
#[derive(Debug, Clone, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpFile {
    /// The file in the project.
    pub project: Option<Place>,
    /// The file that `--user` changes.
    pub user: Option<Place>,
    /// Needed only where the file's ending does not say it.
    pub format: Option<Format>,
    /// The keys that lead to the table of servers.
    #[default(vec!["mcpServers".into()])]
    pub at: Vec<String>,
    /// Our server. The placeholder `{root}`, the project's absolute path, is for user files only.
    #[default(json!({"command": "ctx", "args": ["mcp"]}))]
    pub entry: Value,
    /// The entries that earlier versions of the adapter wrote. `ctx init` renews them.
    pub former: Vec<Value>,
    /// Top-level keys that the file must have. They are added where they are missing.
    pub requires: Map<String, Value>,
    /// Wire the file only if this exists, as for an older generation of the agent.
    pub only_if: Option<Place>,
}

/// A file that lists hooks, or a script that is wholly ours.
///
/// Placeholders: `{event}`, `{key}` and `{matcher}` come from the manifest's event, and a key whose placeholder has no
/// value is left out. `{command}` is one command line for both a POSIX shell and
/// `windows_shell`; `{posix}`, `{powershell}`, `{cmd}` and `{plain}` are the lines for one [`Shell`] each.
#[derive(Debug, Clone, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookFile {
    /// The file in the project. With `{event}` in the path there is one file for each event.
    pub project: Option<Place>,
    /// The file that `--user` changes.
    pub user: Option<Place>,
    /// Needed only where the file's ending does not say it.
    pub format: Option<Format>,
    /// The keys that lead to the list which gets an event's entry.
    #[default(vec!["hooks".into(), "{key}".into()])]
    pub at: Vec<String>,
    /// The entry for one event.
    #[default(json!({
        "matcher": "{matcher}",
        "hooks": [{"type": "command", "command": "{command}", "timeout": 10}],
    }))]
    pub entry: Value,
    /// Top-level keys that the file must have. They are added where they are missing.
    pub requires: Map<String, Value>,
    /// Instead of `at` and `entry`: a file beside the manifest that is copied exactly. Only where
    /// there is one file for each event are its placeholders filled. It must contain the words
    /// `ctx hooks run`, by which it is known as ours. One that starts with `#!` is made executable.
    pub script: Option<String>,
    /// The native events that go into this file. Empty means all of the manifest's.
    pub events: Vec<String>,
    /// The shell that runs `{command}` on Windows. The line for `cmd` works in PowerShell too.
    #[default(Shell::Posix)]
    pub windows_shell: Shell,
    /// Each way in which the agent starts a hook's line. `ctx adapter check` tries them all.
    pub wrappers: Vec<Wrapper>,
    /// What earlier versions of the adapter wrote. `ctx init` renews it.
    pub former: Vec<FormerHook>,
    /// The project file is one person's own, so git is told to ignore it.
    pub personal: bool,
    /// Wire the file only if this exists, as for an older generation of the agent.
    pub only_if: Option<Place>,
}

/// The script that an agent makes of a hook's line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wrapper {
    pub shell: Shell,
    /// It has the placeholder of the line, such as `{command}`, and may have `{payload}` or
    /// `{payload_file}`. With neither, the payload comes on stdin.
    pub script: String,
}

/// How an earlier version of a hook file differed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FormerHook {
    pub at: Option<Vec<String>>,
    pub entry: Option<Value>,
    /// The hash of a script as it was installed, with LF line endings: `sha256:` and 64 digits.
    pub script: Option<String>,
}

/// What runs a hook's command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shell {
    Posix,
    Powershell,
    Cmd,
    /// No shell: the line is split into words, so it cannot check that `ctx` is installed.
    Plain,
}

/// A consent that the agent records in a file of its own. `ctx doctor` reads it and never writes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// The file that records the consent.
    pub file: Place,
    /// The keys that lead to the record. `{root}` is the project or a folder above it.
    pub at: Vec<String>,
    /// What the record must be.
    pub expect: Expect,
    /// Other records, each of which gives the same consent.
    #[serde(default)]
    pub or: Vec<OtherConsent>,
    /// For `hook_hash`: the agent's own values for the placeholders that a hook leaves out.
    #[serde(default)]
    pub defaults: Map<String, Value>,
    /// For `hook_hash`: the key that the agent takes `{command}` from on Windows, if a hook has it.
    #[serde(default)]
    pub windows_command: Option<String>,
    /// What goes wrong without the consent.
    pub problem: String,
    /// The command that lets the user give it. The default opens the file in their editor.
    #[serde(default)]
    pub fix: Option<String>,
}

/// Another record that makes a consent needless, such as a setting that trusts every folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OtherConsent {
    pub file: Place,
    /// The keys that lead to the record. `{root}` is the project or a folder above it.
    pub at: Vec<String>,
    pub expect: Expect,
}

/// What the record of a consent must be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    /// For the project's files: this value.
    Equals(Value),
    /// For the project's files: a list that has this value.
    Contains(Value),
    /// Neither this value nor a list that has it, in any of the files that `file` lists.
    Not(Value),
    /// For each wired hook: `sha256:` and the hash of this value as compact JSON with sorted keys.
    /// Here and in `at`, the placeholders are `{file}`, `{event}`, `{event_snake}`, `{group}` and
    /// `{handler}` (its positions), and `{command}`, `{matcher}` and `{timeout}` as the file has them.
    HookHash(Value),
}

/// The instruction and rule files that an agent reads, relative to the project's root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Instructions {
    /// Shared instruction files, in the order in which the agent reads them.
    pub files: Vec<String>,
    /// Only the first of `files` that exists is read, so an earlier one hides the later ones.
    pub first_only: bool,
    /// Read only while none of `files` exists, so creating one of those hides these.
    pub fallback: Vec<String>,
    /// The file to create when none exists. The default is the first of `files`.
    pub create: Option<String>,
    /// A line that makes the agent read another file too, with the placeholder `{path}`.
    pub include: Option<String>,
    /// Files of the same names in subfolders are read as well.
    pub nested: bool,
    /// The agent cuts an instruction file at this many bytes.
    pub max_bytes: Option<usize>,
    /// The user's own instruction files, which apply to every project.
    pub user: Vec<Place>,
    /// Folders of Markdown notes that the agent writes for itself, which `ctx init` offers to
    /// import. `{project}` is the project's path, with `-` for all but ASCII letters and digits.
    pub memory: Vec<String>,
    /// Folders that hold one rule a file.
    pub rules: Vec<RuleFiles>,
}

/// A folder that holds one rule a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleFiles {
    /// The folder. Its subfolders count too.
    pub folder: String,
    /// How a rule file's name ends, such as `.md`.
    pub ending: String,
    /// The front matter of a rule that always applies.
    #[serde(default)]
    pub always: Map<String, Value>,
    /// The front matter of a rule for some paths, with the placeholder `{globs}` (a list) or
    /// `{globs_csv}` (one string, with commas). Empty if the agent has no such rules.
    #[serde(default)]
    pub scoped: Map<String, Value>,
    /// The agent cuts a rule file at this many bytes.
    pub max_bytes: Option<usize>,
}
