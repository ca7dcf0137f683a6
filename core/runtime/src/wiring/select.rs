//! Which agents a command is about, and what their users must still do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ctx_base::{Result, system, text};
use ctx_knowledge::git::work_tree;
use ctx_plugin_api::command::CALL;
use schemars::JsonSchema;
use serde::Serialize;

use super::entry::Part;
use super::location::{Location, Scope};
use super::target::places;
use crate::registry::{self, Adapter, Registry};

/// The agents that `--tool` names, or without it those that are found here.
pub fn select<'a>(
    registry: &'a Registry,
    tools: &[String],
    location: &Location,
) -> Result<Vec<&'a Adapter>> {
    let every = || registry.all().iter();
    let mut chosen = named(registry, tools)?;
    if chosen.is_empty() {
        chosen.extend(every().filter(|adapter| location.detects(adapter)));
    }
    if chosen.is_empty() && location.scope == Scope::Project {
        chosen.extend(every().filter(|adapter| adapter.manifest.wiring.when_none_found));
    }
    chosen.sort_by_key(|adapter| &adapter.id);
    chosen.dedup_by_key(|adapter| &adapter.id);
    Ok(chosen)
}

/// The agents that `--tool` names. An empty name is none, as in Contexo.
pub fn named<'a>(registry: &'a Registry, tools: &[String]) -> Result<Vec<&'a Adapter>> {
    let is_all = |tool: &String| tool.eq_ignore_ascii_case("all");
    let names = tools.iter().filter(|tool| !tool.is_empty() && !is_all(tool));
    let named = names.map(|tool| registry.get(tool)).collect::<Result<_>>()?;
    Ok(if tools.iter().any(is_all) { registry.all().iter().collect() } else { named })
}

/// Those of the selected agents that this person uses. The others were found by the files that a
/// teammate committed.
pub fn in_use<'a>(
    selected: &[&'a Adapter],
    tools: &[String],
    location: &Location,
) -> Vec<&'a Adapter> {
    let installed: Vec<_> =
        selected.iter().copied().filter(|adapter| location.has_installed(adapter)).collect();
    if tools.iter().all(String::is_empty) && !installed.is_empty() {
        installed
    } else {
        selected.to_vec()
    }
}

/// Something that only the user can do.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct NextStep {
    pub agent: Option<String>,
    pub text: String,
    pub command: Option<String>,
}

impl NextStep {
    pub fn run(text: impl Into<String>, command: impl Into<String>) -> Self {
        Self { agent: None, text: text.into(), command: Some(command.into()) }
    }
}

/// What is left to do once these parts of these agents are wired at `location`.
pub fn next_steps(
    registry: &Registry,
    adapters: &[&Adapter],
    parts: &[Part],
    location: &Location,
) -> Vec<NextStep> {
    let mut steps = Vec::new();
    // npx and `npm run` put such a folder on the PATH for one command only.
    let lasts = |program: PathBuf| !program.with_file_name("").ends_with("node_modules/.bin");
    if !which::which_all("ctx").is_ok_and(|mut found| found.any(lasts)) {
        let command = system::npm_install_command().unwrap_or_else(add_to_path);
        steps.push(NextStep::run("Put ctx on the PATH, where agents look for it:", command));
    }
    for (id, why) in location.project().iter().flat_map(registry::untrusted) {
        let text = format!("The team's rules do not apply to one agent: {why}. Review it:");
        steps.push(NextStep::run(text, format!("ctx trust {id}")));
    }
    let is_known = |id: &String| {
        registry.get(id).is_ok() || registry.problems().iter().any(|it| it.adapter == *id)
    };
    for id in committed_adapters(location).iter().filter(|id| !is_known(id)) {
        steps.push(NextStep { agent: None, text: registry::missing_notice(id), command: None });
    }
    for adapter in adapters {
        let wiring = &adapter.manifest.wiring;
        let has_files = |part: Part, scope| {
            places(adapter, part, scope)
                .iter()
                .any(|place| !location.machine.system.paths_of(place).is_empty())
        };
        let other = if location.scope == Scope::User { Scope::Project } else { Scope::User };
        let (here, lacking): (Vec<Part>, Vec<Part>) =
            parts.iter().partition(|part| has_files(**part, location.scope));
        let elsewhere: Vec<_> =
            lacking.into_iter().filter(|part| has_files(*part, other)).collect();

        let project_steps =
            wiring.project_steps.iter().filter(|_| location.scope == Scope::Project);
        let sentences = wiring.next_steps.iter().chain(project_steps).filter(|_| !here.is_empty());
        let own = sentences.map(|text| NextStep { agent: None, text: text.clone(), command: None });
        let own = own.chain(wire_elsewhere(
            adapter,
            &elsewhere,
            here.is_empty() && parts.len() > 1,
            other,
        ));
        steps.extend(own.map(|step| NextStep { agent: Some(adapter.id.clone()), ..step }));
    }
    steps
}

/// The adapters that committed hooks call. Agents keep those in hidden files and folders.
fn committed_adapters(location: &Location) -> BTreeSet<String> {
    let call = format!("{CALL} [a-z0-9]([a-z0-9._-]{{0,62}}[a-z0-9])?");
    let search = ["grep", "-Iho", "--no-color", "--no-line-number", "--no-column", "-E", &call];
    let places = ["--", ":(glob).*", ":(glob).*/**", ":!.contexo", ":!*.md"];
    let found = work_tree::ask(&location.root, &[&search[..], &places].concat());
    let id = |line: &str| Some(line.strip_prefix(CALL)?.trim().to_owned());
    found.unwrap_or_default().lines().filter_map(id).collect()
}

fn wire_elsewhere(
    adapter: &Adapter,
    parts: &[Part],
    is_whole: bool,
    scope: Scope,
) -> Option<NextStep> {
    let (what, words) = match parts.first()? {
        _ if is_whole => ("settings", "init".to_owned()),
        part => (part.noun(), format!("{} install", part.command())),
    };
    let place = if scope == Scope::User { "in your home folder" } else { "in the project" };
    let text =
        format!("{} keeps its {what} only {place}. To wire it there:", adapter.manifest.name);
    Some(NextStep::run(text, scope.command(&words, &adapter.id)))
}

/// The command that puts this program's folder first on the PATH.
pub fn add_to_path() -> String {
    let program = std::env::current_exe().unwrap_or_default();
    let folder = program.parent().unwrap_or(&program).to_string_lossy();
    match super::System::current() {
        super::System::Windows => format!("$env:Path = \"{folder};$env:Path\""),
        _ => format!("export PATH={}:\"$PATH\"", text::shell_word(&folder)),
    }
}
