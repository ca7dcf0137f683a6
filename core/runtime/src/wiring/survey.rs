//! What is wired now, read from the files alone.

use std::path::{Path, PathBuf};

use ctx_base::{Error, Logged, Result, text};
use ctx_plugin_api::wiring::Format;
use schemars::JsonSchema;
use serde::Serialize;

use super::command::SCRIPT_MARK;
use super::entry::{Content, Entry, Found, Part};
use super::location::{Location, Scope};
use super::receipt::Receipts;
use super::splice::Document;
use super::target::{FileChoice, Target, targets};
use super::{disk, edit};
use crate::registry::Adapter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Wired,
    /// Wired, with changes by the user.
    Tuned,
    /// Wired by an earlier version. `ctx init` renews it.
    Outdated,
    /// Some events have no hook.
    Partial,
    NotWired,
    /// The file cannot be read, or cannot take the entry.
    Broken,
}

impl State {
    pub fn holds_ours(self) -> bool {
        matches!(self, Self::Wired | Self::Tuned | Self::Outdated | Self::Partial)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FileStatus {
    pub part: Part,
    pub scope: Scope,
    pub path: String,
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AgentStatus {
    pub agent: String,
    pub name: String,
    pub detected: bool,
    pub files: Vec<FileStatus>,
}

/// One of an agent's files, and what it holds of ours.
pub struct Surveyed {
    pub status: FileStatus,
    pub path: PathBuf,
    /// `None` for a script, and for a file that is broken.
    pub document: Option<Document>,
    pub entries: Vec<(Entry, Vec<Found>)>,
}

pub fn status(
    adapter: &Adapter,
    location: &Location,
    parts: &[Part],
    scopes: &[Scope],
) -> Result<AgentStatus> {
    Ok(AgentStatus {
        agent: adapter.id.clone(),
        name: adapter.manifest.name.clone(),
        detected: location.detects(adapter),
        files: survey(adapter, location, parts, scopes)?
            .into_iter()
            .map(|file| file.status)
            .collect(),
    })
}

/// Whether the files of the location's own scope wire one of these parts of an agent.
pub fn is_wired(adapter: &Adapter, location: &Location, parts: &[Part]) -> bool {
    let files = survey(adapter, location, parts, &[location.scope]).logged();
    files.is_some_and(|files| files.iter().any(|file| file.status.state.holds_ours()))
}

pub fn survey(
    adapter: &Adapter,
    location: &Location,
    parts: &[Part],
    scopes: &[Scope],
) -> Result<Vec<Surveyed>> {
    let mut surveyed = Vec::new();
    for (&scope, &part) in
        scopes.iter().flat_map(|scope| parts.iter().map(move |part| (scope, part)))
    {
        let location = location.in_scope(scope);
        let mut files = Target::merge(targets(adapter, part, &location, FileChoice::Preferred)?);
        let receipts = Receipts::load(&location)?;
        files.iter_mut().for_each(|file| file.remember(&receipts));
        let is_agents = |target: &Target| !matches!(target.entries[0].content, Content::Ignore(_));
        surveyed.extend(
            files.into_iter().filter(is_agents).map(|target| look_at(&location, part, target)),
        );
    }
    Ok(surveyed)
}

fn look_at(location: &Location, part: Part, target: Target) -> Surveyed {
    let shown = location.show(&target.path);
    let status = FileStatus {
        part,
        scope: location.scope,
        path: shown.clone(),
        state: State::Broken,
        error: None,
    };
    let mut file =
        Surveyed { status, path: target.path.clone(), document: None, entries: Vec::new() };
    let state = match target.entries[0].content {
        Content::Script(_) => script_state(&target, &shown),
        _ => read_document(&target.path, target.format, &shown).and_then(|document| {
            file.entries =
                target.entries.iter().map(|entry| (entry.clone(), entry.find(&document))).collect();
            entries_state(&file.entries, file.document.insert(document), &shown)
        }),
    };
    match state {
        Ok(state) => file.status.state = state,
        Err(error) => file.status.error = Some(error),
    }
    file
}

/// A config file. One that does not exist reads as empty.
pub fn read_document(path: &Path, format: Format, shown: &str) -> Result<Document> {
    let bytes = disk::read(path, shown)?.unwrap_or_default();
    Document::parse(format, text::decode(&bytes).text.into_owned())
        .map_err(|problem| problem.in_file(shown))
}

fn script_state(target: &Target, shown: &str) -> Result<State> {
    let bytes = disk::read(&target.path, shown)?.unwrap_or_default();
    Ok(match text::decode(&bytes).text {
        script if target.entries.iter().any(|entry| entry.is_script(&script)) => State::Wired,
        script if edit::has_script(&target.entries, &script) => State::Outdated,
        script if script.contains(SCRIPT_MARK) => State::Tuned,
        _ => State::NotWired,
    })
}

fn entries_state(
    entries: &[(Entry, Vec<Found>)],
    document: &Document,
    shown: &str,
) -> Result<State> {
    let missing: Vec<_> = entries.iter().filter(|(_, found)| found.is_empty()).collect();
    for (path, _) in missing.iter().filter_map(|(entry, _)| entry.insertion(document)) {
        document.has_room_at(&path).map_err(|problem| problem.in_file(shown))?;
    }
    let found = || entries.iter().flat_map(|(_, found)| found);
    Ok(match missing.len() {
        _ if found().any(|found| found.renewal.is_some()) => State::Outdated,
        0 if found().any(|found| found.removable.is_none()) => State::Tuned,
        0 => State::Wired,
        all if all == entries.len() => State::NotWired,
        _ => State::Partial,
    })
}
