//! Reads from a manifest which files an agent has here, and what each should hold.

use std::path::{Path, PathBuf};

use ctx_base::paths::destination;
use ctx_base::placeholders::Placeholders;
use ctx_base::{Error, Result};
use ctx_plugin_api::events::Event;
use ctx_plugin_api::wiring::{Format, HookFile, McpFile, Place, Shell};
use serde_json::{Map, Value};

use super::command::{SCRIPT_MARK, SHELLS, hook_line, two_shell_line};
use super::entry::{Content, Entry, Part};
use super::location::{Location, Scope};
use super::{System, ignore};
use crate::registry::Adapter;

/// One file, with the entries that belong in it.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: PathBuf,
    pub format: Format,
    pub requires: Map<String, Value>,
    pub entries: Vec<Entry>,
}

impl Target {
    /// One target for each real file that has entries, however many agents and links lead to it.
    pub fn merge(targets: Vec<Self>) -> Vec<Self> {
        let mut merged: Vec<(PathBuf, Self)> = Vec::new();
        for target in targets.into_iter().filter(|target| !target.entries.is_empty()) {
            let real = destination(&target.path);
            match merged.iter_mut().find(|(other, _)| *other == real) {
                Some((_, first)) => {
                    first.entries.extend(target.entries);
                    first.requires.extend(target.requires);
                }
                None => merged.push((real, target)),
            }
        }
        merged.into_iter().map(|(_, target)| target).collect()
    }
}

/// Which of a manifest's alternative files to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileChoice {
    /// Those that an install would write.
    Preferred,
    /// All that an earlier install may have written.
    Everywhere,
}

pub fn targets(
    adapter: &Adapter,
    part: Part,
    location: &Location,
    choice: FileChoice,
) -> Result<Vec<Target>> {
    let reader = Reader { adapter, location, choice };
    let wiring = &adapter.manifest.wiring;
    match part {
        Part::Mcp => Ok(wiring.mcp.iter().flat_map(|file| reader.servers(file)).collect()),
        Part::Hooks => {
            let files: Result<Vec<_>> =
                wiring.hooks.iter().map(|file| reader.hooks(file)).collect();
            Ok(files?.concat())
        }
    }
}

/// The places of a part's files in one scope.
pub fn places(adapter: &Adapter, part: Part, scope: Scope) -> Vec<&Place> {
    let wiring = &adapter.manifest.wiring;
    match part {
        Part::Mcp => {
            wiring.mcp.iter().filter_map(|file| scope.pick(&file.project, &file.user)).collect()
        }
        Part::Hooks => {
            wiring.hooks.iter().filter_map(|file| scope.pick(&file.project, &file.user)).collect()
        }
    }
}

pub fn format_of(path: &Path) -> Format {
    match path
        .extension()
        .map(|ending| ending.to_ascii_lowercase())
        .as_ref()
        .and_then(|ending| ending.to_str())
    {
        Some("json5") => Format::Json5,
        Some("toml") => Format::Toml,
        Some("yaml" | "yml") => Format::Yaml,
        _ => Format::Json,
    }
}

struct Reader<'a> {
    adapter: &'a Adapter,
    location: &'a Location,
    choice: FileChoice,
}

impl Reader<'_> {
    fn paths(&self, place: Option<&Place>, only_if: Option<&Place>) -> Vec<PathBuf> {
        let Location { machine, root, .. } = self.location;
        let paths = match (place, self.choice) {
            (Some(place), FileChoice::Everywhere) => machine.candidates(place, root),
            (Some(place), FileChoice::Preferred)
                if only_if.is_none_or(|needed| machine.has(needed, root)) =>
            {
                machine.choose(place, root).into_iter().collect()
            }
            _ => Vec::new(),
        };
        paths.into_iter().filter(|path| self.location.covers(path)).collect()
    }

    fn target(
        &self,
        path: PathBuf,
        format: Option<Format>,
        requires: &Map<String, Value>,
        content: Content,
    ) -> Target {
        Target {
            format: format.unwrap_or_else(|| format_of(&path)),
            requires: requires.clone(),
            entries: vec![Entry { agent: self.adapter.id.clone(), content }],
            path,
        }
    }

    fn servers(&self, file: &McpFile) -> Vec<Target> {
        // A committed file must not hold an absolute path.
        let root = if self.location.scope == Scope::User {
            self.location.root.to_string_lossy()
        } else {
            ".".into()
        };
        let value = Placeholders::default().with("root", root).fill(&file.entry);
        let content = Content::Server { at: file.at.clone(), value };
        let paths =
            self.paths(self.location.scope.pick(&file.project, &file.user), file.only_if.as_ref());
        paths
            .into_iter()
            .map(|path| self.target(path, file.format, &file.requires, content.clone()))
            .collect()
    }

    fn hooks(&self, file: &HookFile) -> Result<Vec<Target>> {
        let paths =
            self.paths(self.location.scope.pick(&file.project, &file.user), file.only_if.as_ref());
        let is_listed = |name: &String| file.events.is_empty() || file.events.contains(name);
        let events = self.adapter.manifest.wired_events().filter(|event| is_listed(&event.name));
        let mut targets: Vec<Target> = Vec::new();
        for (event, path) in events.flat_map(|event| paths.iter().map(move |path| (event, path))) {
            let placeholders = self.placeholders(file, event);
            let is_per_event = path.to_string_lossy().contains("{event}");
            let path = match path.file_name().and_then(|name| name.to_str()) {
                Some(name) => path.with_file_name(placeholders.fill_text(name)),
                None => continue,
            };
            let content = match &file.script {
                Some(_) if targets.iter().any(|target| target.path == path) => continue,
                Some(name) if is_per_event => {
                    Content::Script(placeholders.fill_text(&self.script(name)?))
                }
                // In a plugin's own code, `{event}` and `{command}` are ordinary syntax.
                Some(name) => Content::Script(self.script(name)?),
                None => Content::Hook {
                    at: file.at.iter().map(|key| placeholders.fill_text(key)).collect(),
                    event: event.name.clone(),
                    value: placeholders.fill(&file.entry),
                },
            };
            targets.push(self.target(path, file.format, &file.requires, content));
        }
        let personal =
            paths.iter().filter(|_| file.personal && self.location.scope == Scope::Project);
        for (list, pattern) in
            personal.filter_map(|path| ignore::list_and_pattern(&self.location.root, path))
        {
            targets.push(self.target(list, None, &Map::new(), Content::Ignore(pattern)));
        }
        Ok(targets)
    }

    fn placeholders(&self, file: &HookFile, event: &Event) -> Placeholders {
        let (id, keep_exit_code) = (&self.adapter.id, event.deny_exit.is_some());
        let line = |shell| hook_line(shell, id, &event.name, keep_exit_code);
        let command = match (self.location.machine.system, file.windows_shell) {
            (System::Windows, Shell::Powershell) => two_shell_line(id, &event.name, keep_exit_code),
            (System::Windows, shell) => line(shell),
            _ => line(Shell::Posix),
        };
        let placeholders = Placeholders::default()
            .with("event", event.name.as_str())
            .with("matcher", event.matcher.clone())
            .with("command", command);
        SHELLS
            .into_iter()
            .fold(placeholders, |placeholders, (name, shell)| placeholders.with(name, line(shell)))
    }

    fn script(&self, name: &str) -> Result<String> {
        self.adapter.file(name).filter(|script| script.contains(SCRIPT_MARK)).ok_or_else(|| {
            let message = format!(
                "{name} must lie beside the manifest and contain the words `{SCRIPT_MARK}`"
            );
            Error::usage(message).within(format!("adapter {}", self.adapter.id))
        })
    }
}
