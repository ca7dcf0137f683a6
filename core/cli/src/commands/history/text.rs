//! Commits and differences, for people and agents.

use ctx_app::history::{DiffDoc, EvolutionDoc, EvolutionEntry, HistoryDoc, LogDoc, RevertDoc};
use ctx_base::text;
use ctx_knowledge::history::{Change, Commit, FieldChange, PageDiff, SectionDiff};
use serde_json::Value;

use crate::lines::{backup_line, diff_line, warnings};
use crate::report::Report;
use crate::style;

const NO_HISTORY: &str = "No commit to show.\n";

fn commit_line(commit: &Commit) -> String {
    let Commit { sha, author, time, message, .. } = commit;
    format!("{}  {}  {author}  {message}\n", style::accent(sha.short()), style::dim(time.date()))
}

fn or_no_history(lines: impl Iterator<Item = String>) -> String {
    Some(lines.collect::<String>()).filter(|text| !text.is_empty()).unwrap_or(NO_HISTORY.to_owned())
}

/// Every changed key and line, and with blame every section.
pub fn changes(diff: &PageDiff, indent: &str) -> String {
    let fields = diff.frontmatter.all().map(field_line);
    let sections = diff.preamble.iter().chain(&diff.sections);
    let sections =
        sections.filter(|it| it.status != Change::Unchanged || it.introduced_by.is_some());
    fields.chain(sections.flat_map(section_lines)).map(|line| format!("{indent}{line}\n")).collect()
}

fn field_line(FieldChange { field, from, to }: &FieldChange) -> String {
    let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (from.as_ref().map(shown), to.as_ref().map(shown)) {
        (Some(from), Some(to)) => style::caution(format!("~ {field}: {from} -> {to}")),
        (Some(from), None) => style::bad(format!("- {field}: {from}")),
        (_, to) => style::good(format!("+ {field}: {}", to.unwrap_or_default())),
    }
}

fn section_lines(section: &SectionDiff) -> Vec<String> {
    let mut heading = style::bold(format!("{} {}", section.status.sign(), section.title()));
    if let Some(old) = &section.old_heading {
        heading += &format!(" (was {})", old.trim_start_matches("## "));
    }
    if let Some(Commit { sha, author, time, .. }) = &section.introduced_by {
        heading +=
            &style::dim(format!("  introduced by {author} in {}, {}", sha.short(), time.date()));
    }
    let lines = section.line_diff.iter().flat_map(|diff| diff.lines());
    let lines = lines.map(|line| format!("    {}", diff_line(line)));
    std::iter::once(heading).chain(lines).collect()
}

impl Report for LogDoc {
    fn human(&self) -> String {
        let entries = self.commits.iter().map(|entry| {
            let paths: Vec<_> = entry.paths.iter().map(|path| path.as_str()).collect();
            format!(
                "{}    {}\n",
                commit_line(&entry.commit),
                text::one_line(&paths.join(", "), 300)
            )
        });
        or_no_history(entries) + &warnings(&self.warnings)
    }
}

impl Report for HistoryDoc {
    fn human(&self) -> String {
        let commits = or_no_history(self.commits.iter().map(commit_line));
        format!("{}\n{commits}{}", style::bold(&self.path), warnings(&self.warnings))
    }
}

impl Report for DiffDoc {
    fn human(&self) -> String {
        let from = self.from_sha.map_or("nothing".to_owned(), |sha| sha.short());
        let to = self.to_sha.map_or("your file".to_owned(), |sha| sha.short());
        let same = if self.diff.summary().is_empty() { "No key or section differs.\n" } else { "" };
        let (changes, warnings) = (changes(&self.diff, ""), warnings(&self.warnings));
        format!("{}: {from} -> {to}\n{same}{changes}{warnings}", style::bold(&self.path))
    }
}

impl Report for EvolutionDoc {
    fn human(&self) -> String {
        evolution_with(self, |diff| format!("    {}\n", diff.summary()))
    }
}

/// With the changed lines.
pub fn evolution_text(document: &EvolutionDoc) -> String {
    evolution_with(document, |diff| changes(diff, "    "))
}

fn evolution_with(document: &EvolutionDoc, detail: fn(&PageDiff) -> String) -> String {
    let entry =
        |EvolutionEntry { commit, diff }: &EvolutionEntry| commit_line(commit) + &detail(diff);
    let entries = or_no_history(document.entries.iter().map(entry));
    format!("{}\n{entries}{}", style::bold(&document.path), warnings(&document.warnings))
}

impl Report for RevertDoc {
    fn human(&self) -> String {
        let (path, sha) = (&self.path, self.sha.short());
        let heading = if self.file_written {
            style::done(format!("{path} has its text of {sha} again, as an edit for you to share"))
        } else {
            format!("{path} already has its text of {sha}")
        };
        format!("{heading}\n{}{}", backup_line(self.backup_file.as_ref()), warnings(&self.warnings))
    }
}
