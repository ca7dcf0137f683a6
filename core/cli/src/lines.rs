//! Lines that read the same in every command.

use std::fmt::Display;

use ctx_base::{Warning, text};
use ctx_knowledge::project::FOLDER;

use crate::style;

/// A first push or pull may move thousands of pages. `--json` lists them all.
pub const MAX_LISTED: usize = 50;

pub const NOT_PULLED: &str = "The team's pages have not been pulled yet. `ctx pull` gets them.\n";

/// One row for each item, up to a screenful.
pub fn listing<T, const N: usize>(items: &[T], row: impl Fn(&T) -> [String; N]) -> String {
    let more = and_more(items.len().saturating_sub(MAX_LISTED));
    style::table(items.iter().take(MAX_LISTED).map(row)) + &more
}

pub fn and_more(rest: usize) -> String {
    if rest > 0 { format!("  and {rest} more\n") } else { String::new() }
}

/// A line each, with the paths that its message does not name.
pub fn warnings(warnings: &[Warning]) -> String {
    let line = |Warning { message, paths, .. }: &Warning| {
        let unnamed = paths.iter().map(String::as_str).filter(|path| !message.contains(path));
        let paths = text::one_line(&unnamed.collect::<Vec<_>>().join(", "), 200);
        let paths = if paths.is_empty() { paths } else { format!(" ({paths})") };
        style::warning(format!("{}{paths}\n", message.trim_end()))
    };
    warnings.iter().map(line).collect()
}

/// A line for each command that the reader may run, after a label such as `try`.
pub fn commands(label: &str, commands: impl IntoIterator<Item = impl Display>) -> String {
    let line = |command| format!("{}  {}\n", style::dim(label), style::accent(command));
    commands.into_iter().map(line).collect()
}

/// One line of a unified diff, in its colour.
pub fn diff_line(line: &str) -> String {
    match line.bytes().next() {
        Some(b'+') => style::good(line),
        Some(b'-') => style::bad(line),
        _ => line.to_owned(),
    }
}

pub fn backup_line(backup_file: Option<&String>) -> String {
    let line = |file: &String| match std::path::Path::new(file).is_absolute() {
        true => format!("Your earlier text is in {file}\n"),
        false => format!("Your earlier text is in {FOLDER}/{file}\n"),
    };
    backup_file.map(line).unwrap_or_default()
}
