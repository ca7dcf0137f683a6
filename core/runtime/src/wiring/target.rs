//! Reads from a manifest which files an agent has here, and what each should hold.

use std::path::{Path, PathBuf};

use ctx_base::paths::destination;
use ctx_base::placeholders::Placeholders;
use ctx_base::{Error, Result};
use ctx_plugin_api::command::Lines;
use ctx_plugin_api::events::Event;
use ctx_plugin_api::wiring::{Format, HookFile, McpFile, Place};
use serde_json::{Map, Value};

use super::command::SCRIPT_MARK;
use super::entry::{Content, Entry, Former, Part};
use super::ignore;
use super::location::{Location, Scope};
use super::receipt::Receipts;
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
    /// What was wired into the file on this machine counts as former too.
    pub fn remember(&mut self, receipts: &Receipts) {
        let receipt = receipts.files.iter().find(|receipt| receipt.path == self.path);
        for wired in receipt.iter().flat_map(|receipt| &receipt.entries) {
            self.entries.iter_mut().for_each(|entry| entry.remember(wired));
        }
    }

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
        former: Former,
    ) -> Target {
        Target {
            format: format.unwrap_or_else(|| format_of(&path)),
            requires: requires.clone(),
            entries: vec![Entry { agent: self.adapter.id.clone(), content, former }],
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
        let placeholders = Placeholders::default().with("root", root);
        let server =
            |entry| Content::Server { at: file.at.clone(), value: placeholders.fill(entry) };
        let former =
            Former { contents: file.former.iter().map(server).collect(), ..Former::default() };
        let paths =
            self.paths(self.location.scope.pick(&file.project, &file.user), file.only_if.as_ref());
        paths
            .into_iter()
            .map(|path| {
                self.target(path, file.format, &file.requires, server(&file.entry), former.clone())
            })
            .collect()
    }

    fn hooks(&self, file: &HookFile) -> Result<Vec<Target>> {
        let paths =
            self.paths(self.location.scope.pick(&file.project, &file.user), file.only_if.as_ref());
        let events = self.adapter.manifest.events_in(file);
        let mut targets: Vec<Target> = Vec::new();
        for (event, path) in events.flat_map(|event| paths.iter().map(move |path| (event, path))) {
            let placeholders = self.placeholders(file, event, event.matcher.as_deref());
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
                None => hook(event, &file.at, &file.entry, &placeholders),
            };
            targets.push(self.target(
                path,
                file.format,
                &file.requires,
                content,
                self.former(file, event),
            ));
        }
        let personal =
            paths.iter().filter(|_| file.personal && self.location.scope == Scope::Project);
        for (list, pattern) in
            personal.filter_map(|path| ignore::list_and_pattern(&self.location.root, path))
        {
            targets.push(self.target(
                list,
                None,
                &Map::new(),
                Content::Ignore(pattern),
                Former::default(),
            ));
        }
        Ok(targets)
    }

    fn placeholders(&self, file: &HookFile, event: &Event, matcher: Option<&str>) -> Placeholders {
        let placeholders = Placeholders::default()
            .with("event", event.name.as_str())
            .with("key", event.key.as_deref().unwrap_or(&event.name))
            .with("matcher", matcher);
        let lines = Lines::of(&self.adapter.id, event).named(file.windows_shell);
        lines.into_iter().fold(placeholders, |all, (name, line)| all.with(name, line))
    }

    /// Each earlier shape of the entry, with each matcher that the event has had.
    fn former(&self, file: &HookFile, event: &Event) -> Former {
        let earlier = file.former.iter().map(|former| {
            (former.at.as_ref().unwrap_or(&file.at), former.entry.as_ref().unwrap_or(&file.entry))
        });
        let mut contents = Vec::new();
        for (at, entry) in earlier.chain([(&file.at, &file.entry)]) {
            let matchers = event.former_matchers.iter().map(|matcher| Some(matcher.as_str()));
            for matcher in matchers.chain([event.matcher.as_deref()]) {
                contents.push(hook(event, at, entry, &self.placeholders(file, event, matcher)));
            }
        }
        // The last is the current one.
        contents.pop();
        let script_hashes = file.former.iter().filter_map(|former| former.script.clone()).collect();
        Former { contents, script_hashes }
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

fn hook(event: &Event, at: &[String], entry: &Value, placeholders: &Placeholders) -> Content {
    Content::Hook {
        at: at.iter().map(|key| placeholders.fill_text(key)).collect(),
        event: event.name.clone(),
        value: placeholders.fill(entry),
    }
}
