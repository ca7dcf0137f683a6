//! Reads the consents that an agent records, without which it ignores our wiring in silence.

use std::path::Path;

use ctx_base::placeholders::Placeholders;
use ctx_base::text::sha256;
use ctx_plugin_api::wiring::{Approval, Expect, OtherConsent};
use ctx_runtime::wiring::{
    Content, Document, Location, Scope, Step, Surveyed, System, format_of, keys, read_document,
};
use regex::regex;
use serde_json::Value;

use super::{Finding, edit};

pub fn check(approval: &Approval, location: &Location, wired: &[&Surveyed]) -> Option<Finding> {
    let files = match approval.expect {
        Expect::Not(_) => location.machine.candidates(&approval.file, &location.root),
        _ => vec![location.machine.choose(&approval.file, &location.root)?],
    };
    let finding = files.iter().find_map(|file| check_file(approval, file, location, wired))?;
    let is_lacking = |other: &OtherConsent| {
        let OtherConsent { file, at, expect } = other.clone();
        let other = Approval { file, at, expect, or: Vec::new(), ..approval.clone() };
        location.machine.choose(&other.file, &location.root).is_none()
            || check(&other, location, wired).is_some()
    };
    approval.or.iter().all(is_lacking).then_some(finding)
}

fn check_file(
    approval: &Approval,
    file: &Path,
    location: &Location,
    wired: &[&Surveyed],
) -> Option<Finding> {
    let shown = location.show(file);
    let fix = approval.fix.clone().unwrap_or_else(|| edit(&shown));
    let records = match read_document(file, format_of(file), &shown) {
        Ok(records) => records,
        Err(error) => return Some(Finding::from_error("broken_file", error, edit(shown))),
    };
    let record = |placeholders: &Placeholders| {
        records.get(&keys(approval.at.iter().map(|key| placeholders.fill_text(key))))
    };
    let mut roots =
        location.root.ancestors().chain([location.main_root.as_path()]).map(root_placeholders);
    let is_approved = match &approval.expect {
        Expect::Equals(value) => {
            roots.any(|placeholders| record(&placeholders) == Some(&placeholders.fill(value)))
        }
        Expect::Contains(value) => roots.any(|placeholders| {
            record(&placeholders).is_some_and(|list| lists(list, &placeholders.fill(value)))
        }),
        Expect::Not(value) => {
            let is_off = |found: &Value| found == value || lists(found, value);
            let line = records.line_of(&keys(&approval.at));
            let message = format!("{shown}:{line}: {}", approval.problem);
            return (!wired.is_empty()
                && roots.any(|placeholders| record(&placeholders).is_some_and(is_off)))
            .then(|| Finding::error("switched_off", message, fix));
        }
        Expect::HookHash(template) => {
            let is_windows = location.machine.system == System::Windows;
            let command_key = approval.windows_command.as_deref().filter(|_| is_windows);
            let untrusted = wired.iter().flat_map(|file| hooks_in(file, command_key)).filter(
                |(_, placeholders)| {
                    record(placeholders).and_then(Value::as_str)
                        != Some(&hash(placeholders.clone().or(&approval.defaults).fill(template)))
                },
            );
            let events: Vec<_> = untrusted.map(|(event, _)| event).collect();
            let message = format!("untrusted hooks ({}). {}", events.join(", "), approval.problem);
            return (!events.is_empty()).then(|| Finding::error("hooks_untrusted", message, fix));
        }
    };
    let is_needed = wired.iter().any(|file| file.status.scope == Scope::Project);
    (is_needed && !is_approved).then(|| Finding::error("folder_untrusted", &approval.problem, fix))
}

fn lists(list: &Value, item: &Value) -> bool {
    list.as_array().is_some_and(|list| list.contains(item))
}

fn root_placeholders(root: &Path) -> Placeholders {
    Placeholders::default().with("root", root.to_string_lossy())
}

fn hash(mut value: Value) -> String {
    value.sort_all_objects();
    sha256(value.to_string())
}

/// Each hook of ours in a file, with the placeholders that name it.
fn hooks_in<'a>(file: &'a Surveyed, command_key: Option<&str>) -> Vec<(&'a str, Placeholders)> {
    let mut hooks = Vec::new();
    for (entry, found) in &file.entries {
        if let (Content::Hook { at, event, .. }, Some(document)) = (&entry.content, &file.document)
        {
            let placeholders = Placeholders::default()
                .with("file", file.path.to_string_lossy())
                .with("event", event.as_str())
                .with("event_snake", snake_case(event));
            for found in found {
                let named = with_handler(
                    placeholders.clone(),
                    document,
                    &found.path,
                    at.len(),
                    command_key,
                );
                hooks.push((event.as_str(), named));
            }
        }
    }
    hooks
}

fn with_handler(
    placeholders: Placeholders,
    document: &Document,
    handler: &[Step],
    list_depth: usize,
    command_key: Option<&str>,
) -> Placeholders {
    let group = &handler[..=list_depth];
    let field = |path, key: &str| document.get(path).and_then(|value| value.get(key)).cloned();
    let position = |path: &[Step]| match path.last() {
        Some(Step::Index(index)) => *index,
        _ => 0,
    };
    placeholders
        .with("group", position(group))
        .with("handler", position(&handler[group.len()..]))
        .with("matcher", field(group, "matcher"))
        .with(
            "command",
            command_key.and_then(|key| field(handler, key)).or_else(|| field(handler, "command")),
        )
        .with("timeout", field(handler, "timeout"))
}

fn snake_case(name: &str) -> String {
    regex!(r"\B[A-Z]").replace_all(name, "_$0").to_ascii_lowercase()
}
