//! `ctx doctor`: finds why `ctx` is not working for an agent, and the command that mends it.
//! It changes none of the agents' files.

mod agent;
mod approval;
mod basics;
mod server;

use ctx_base::{Code, Error, Result, text};
use ctx_runtime::registry::Registry;
use ctx_runtime::wiring::Location;
use schemars::JsonSchema;
use serde::Serialize;

use crate::wiring::Agents;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// It may be as the user wants it.
    Warning,
    /// Something does not work.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Finding {
    pub level: Level,
    /// What was checked, such as `path` or `hooks_untrusted`.
    pub code: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub message: String,
    /// The commands that mend it. Only a finding that is `ok` has none.
    pub advice: Vec<String>,
}

impl Finding {
    fn ok(code: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Ok, code, agent: None, message: message.into(), advice: Vec::new() }
    }

    fn warning(code: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Warning, advice: vec![fix.into()], ..Self::ok(code, message) }
    }

    fn error(code: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Error, ..Self::warning(code, message, fix) }
    }

    fn about(self, agent: &str) -> Self {
        Self { agent: Some(agent.to_owned()), ..self }
    }

    /// An error's own advice is preferred to `fix`.
    fn from_error(code: &'static str, error: Error, fix: impl Into<String>) -> Self {
        let finding = Self::error(code, error.message, fix);
        if error.advice.is_empty() { finding } else { Self { advice: error.advice, ..finding } }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DoctorDoc {
    /// Whether no finding is an error.
    pub ok: bool,
    pub findings: Vec<Finding>,
}

impl DoctorDoc {
    pub fn verdict(&self) -> Result<()> {
        match self.findings.iter().filter(|finding| finding.level == Level::Error).count() {
            0 => Ok(()),
            errors => Err(Error::new(
                Code::CheckFailed,
                format!("{} to fix", text::count(errors, "problem")),
            )),
        }
    }
}

pub struct Doctor<'a> {
    pub location: Location,
    pub registry: &'a Registry,
    /// Do not contact the remote.
    pub offline: bool,
}

impl Doctor<'_> {
    /// Checks the agents with these names, or else all that are wired or installed.
    pub fn examine(&self, names: &[String]) -> Result<DoctorDoc> {
        let is_asked_for = !names.is_empty();
        let adapters =
            Agents { registry: self.registry, location: &self.location, names }.or_all()?;
        let project = self.location.project();
        let mut findings = basics::programs();
        findings.extend(basics::project(project.as_ref(), self.offline));
        findings.extend(project.iter().flat_map(|it| basics::ignore_lines(it, &self.location)));
        findings.extend(project.iter().flat_map(basics::rules));
        findings.extend(basics::adapters(self.registry));

        let mut agents = agent::AgentChecks::new(&self.location, project.as_ref());
        findings
            .extend(adapters.into_iter().flat_map(|adapter| agents.examine(adapter, is_asked_for)));
        if !agents.found_wiring && !is_asked_for && project.is_some() {
            findings.push(Finding::error("no_agent", "no agent is wired", "ctx init"));
        }
        findings.extend(project.iter().flat_map(basics::hook_failures));
        let ok = findings.iter().all(|finding| finding.level != Level::Error);
        Ok(DoctorDoc { ok, findings })
    }
}

/// The command that opens a file in the user's editor.
fn edit(path: impl std::fmt::Display) -> String {
    format!("${{EDITOR:-vi}} {}", path_word(path))
}

/// A path for a shell command. `~` must stay outside the quotes.
fn path_word(path: impl std::fmt::Display) -> String {
    let path = path.to_string();
    match path.strip_prefix("~/") {
        Some(rest) => format!("~/{}", text::shell_word(rest)),
        None => text::shell_word(&path).into_owned(),
    }
}
