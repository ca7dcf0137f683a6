//! What each agent gets and where, for `ctx mcp guide` and the table in the docs.

use ctx_base::Logged;
use ctx_base::placeholders::Placeholders;
use ctx_plugin_api::events::Moment;
use ctx_plugin_api::wiring::{Evidence, McpFile};
use schemars::JsonSchema;
use serde::Serialize;

use super::entry::Part;
use super::location::Scope;
use super::splice::{Document, keys};
use super::target::{format_of, places};
use super::{SERVER_NAME, System};
use crate::registry::Adapter;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AgentGuide {
    /// What `--tool` takes.
    pub agent: String,
    pub name: String,
    pub evidence: Evidence,
    pub mcp: Files,
    pub hooks: Files,
    /// What its hooks do, of `capture`, `context` and `rules`.
    pub hooks_give: Vec<&'static str>,
    /// The command that wires it.
    pub command: String,
    /// The server's entry in the syntax of the agent's file, for adding it by hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

/// The usual paths, without the variables that can move them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Files {
    pub project: Vec<String>,
    pub user: Vec<String>,
}

pub fn describe(adapter: &Adapter, system: System) -> AgentGuide {
    let manifest = &adapter.manifest;
    let paths = |part, scope| {
        let first_names = places(adapter, part, scope)
            .into_iter()
            .filter_map(|place| system.paths_of(place).first());
        first_names.map(|path| system.usual_path(path)).collect()
    };
    let files =
        |part| Files { project: paths(part, Scope::Project), user: paths(part, Scope::User) };
    let (mcp, hooks) = (files(Part::Mcp), files(Part::Hooks));
    let scope = if mcp.project.is_empty() && hooks.project.is_empty() {
        Scope::User
    } else {
        Scope::Project
    };
    let gives = [
        ("capture", manifest.wired_events().any(|event| event.is == Moment::TurnEnd)),
        ("context", manifest.wired_events().any(|event| event.context > 0)),
        ("rules", manifest.wired_events().any(|event| event.deny)),
    ];
    AgentGuide {
        agent: adapter.id.clone(),
        name: manifest.name.clone(),
        evidence: manifest.wiring.evidence,
        hooks_give: gives
            .into_iter()
            .filter_map(|(name, is_given)| is_given.then_some(name))
            .collect(),
        command: scope.command("init", &adapter.id),
        snippet: manifest.wiring.mcp.first().and_then(|file| snippet(file, system)),
        mcp,
        hooks,
    }
}

fn snippet(file: &McpFile, system: System) -> Option<String> {
    let path = system.paths_of(file.project.as_ref().or(file.user.as_ref())?).first()?;
    let format = file.format.unwrap_or_else(|| format_of(path.as_ref()));
    let mut document = Document::parse(format, String::new()).ok()?;
    let entry = Placeholders::default().with("root", "/path/to/project").fill(&file.entry);
    document
        .insert(&keys(file.at.iter().map(String::as_str).chain([SERVER_NAME])), &entry)
        .logged()?;
    Some(document.text().to_owned())
}
