//! How changes to files and the steps that follow them read, in every command that wires agents.

use ctx_runtime::wiring::{Action, FileChange, NextStep};

use crate::{lines, style};

/// One line for each file: what will be done to it, or what was.
pub fn files(changes: &[FileChange], is_done: bool) -> String {
    style::table(changes.iter().map(|change| {
        let link = change.link_to.iter().map(|target| format!(" -> {target}")).collect::<String>();
        let colon = if change.agents.is_empty() { "" } else { ": " };
        let note = change.note.iter().map(|note| format!("{colon}{note}")).collect::<String>();
        [
            verb(change.action, is_done),
            format!("{}{link}", change.path),
            style::dim(change.agents.join(", ")) + &note,
        ]
    }))
}

pub fn verb(action: Action, is_done: bool) -> String {
    match (action, is_done) {
        (Action::Create, false) => style::good("create"),
        (Action::Create, true) => style::good("created"),
        (Action::Edit, false) => style::good("edit"),
        (Action::Edit, true) => style::good("edited"),
        (Action::Delete, false) => style::caution("delete"),
        (Action::Delete, true) => style::caution("deleted"),
        (Action::Unchanged, _) => style::dim("unchanged"),
        (Action::Refused, _) => style::bad("refused"),
    }
}

pub fn diffs(changes: &[FileChange]) -> String {
    let paint = |line: &str| match line.bytes().next() {
        _ if line.starts_with("--- ") => format!("\n{}", style::bold(line)),
        _ if line.starts_with("+++ ") => style::bold(line),
        Some(b'@') => style::dim(line),
        _ => lines::diff_line(line),
    };
    let lines = changes.iter().filter_map(|change| change.diff.as_deref()).flat_map(str::lines);
    lines.map(|line| paint(line) + "\n").collect()
}

pub fn next_steps(steps: &[NextStep]) -> String {
    if steps.is_empty() {
        return String::new();
    }
    let line = |step: &NextStep| {
        let command = step.command.iter().map(|command| format!(" {}", style::accent(command)));
        format!("  {}{}\n", style::bullet(&step.text), command.collect::<String>())
    };
    format!("\n{}\n{}", style::bold("Still to do"), steps.iter().map(line).collect::<String>())
}
