//! What a decision record says about itself in its text: as `Status:` lines, list items or table
//! rows near the top, or in a section of that name.

use std::sync::LazyLock;

use ctx_base::text;
use ctx_knowledge::page::Status;
use regex::Regex;

/// A record speaks of itself at its start and its end. The patterns below can take quadratic
/// time, so they see no more of it than this.
const MAX_BYTES: usize = 24 << 10;

/// `* Status: accepted`, `**Status:** accepted` or `| Status | accepted |`, without emphasis.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\s>|*+-]*([A-Za-z][A-Za-z -]{1,20}?)\s*[:|：]\s*(.*?)[\s|]*$"));
/// adr-tools long spelled it with a c.
static REPLACES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^[\s>|*+-]*(?:\w+[.,;]\s+|\w+\s+\()?(?:super[sc]edes|replaces)\b(.*)")
});
static REPLACED_BY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:super[sc]eded|replaced)[ _-]by\b(.*)"));
static IN_PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:partial(?:ly)?|partly|in part)\b"));
static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[\[([^\]|#]+)[^\]]*\]\]|\[[^\]]*\]\(([^)#\s]+)[^)]*\)"));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[\s:|]*((?:adr[ -]?)?#?\d[\w.-]*)(?:\s*(?:,|&|and)\s*)*"));
/// Struck-out text and comments, which hold an earlier status or a template's choices.
static VOID: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)~~[^\n]*?~~|<!--.*?-->|\*\*|__"));
static CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)```.*?```"));

/// What may stand before a status when the record itself is its subject.
const SELF_WORDS: [&str; 15] = [
    "accepted",
    "adr",
    "been",
    "but",
    "decision",
    "deprecated",
    "has",
    "is",
    "later",
    "note",
    "now",
    "record",
    "then",
    "this",
    "was",
];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Debug, Default)]
pub struct Record {
    fields: Vec<(String, String)>,
    /// Every line that speaks of the status, oldest first.
    status_lines: Vec<String>,
    /// The lines that may name a predecessor or a successor.
    link_lines: Vec<String>,
}

impl Record {
    pub fn read(body: &str) -> Self {
        let mut record = Self::default();
        let mut section = String::new();
        let mut headings = 0;
        let body = text::cut_middle(body, MAX_BYTES);
        // Some records fence their header. Further down, a fence holds an example.
        let (top, rest) = body.split_at(body.find("\n## ").unwrap_or(0));
        let body = format!("{top}{}", CODE.replace_all(rest, ""));
        let body = VOID.replace_all(&body, "");
        let mut lines = body.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        while let Some(line) = lines.next() {
            let underlined =
                lines.next_if(|next| next.len() > 2 && next.chars().all(|c| c == '-' || c == '='));
            let is_heading =
                line.starts_with('#') || (underlined.is_some() && !FIELD.is_match(line));
            let line = line.trim_start_matches(['#', ' ']);
            if is_heading {
                headings += 1;
                section = line.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
            }
            let is_header = headings <= 1
                || matches!(words(&section).next(), Some("status" | "metadata" | "document"));
            let field = FIELD.captures(line).filter(|_| is_header);
            let field = field.map(|found| (found[1].to_lowercase(), found[2].to_owned()));
            match &field {
                Some((name, value)) if name == "status" => record.status_lines.push(value.clone()),
                _ if section == "status" && !is_heading => {
                    record.status_lines.push(line.to_owned())
                }
                _ if is_heading => {}
                _ if is_header || matches!(section.as_str(), "links" | "more information") => {
                    record.link_lines.push(line.to_owned());
                }
                _ => {}
            }
            record.fields.extend(field);
        }
        record
    }

    /// Puts the status of the front matter in the place of the text's.
    pub fn with_status(mut self, status: Option<String>) -> Self {
        if let Some(status) = status {
            self.link_lines.append(&mut self.status_lines);
            self.status_lines.extend(status.lines().map(str::to_owned));
        }
        self
    }

    pub fn field(&self, names: &[&str]) -> Option<String> {
        let mut fields = self.fields.iter();
        let (_, value) =
            fields.find(|(name, value)| names.contains(&name.as_str()) && !value.is_empty())?;
        Some(value.clone())
    }

    pub fn status(&self) -> Option<Status> {
        let later = self.status_lines.iter().skip(1).filter(|line| is_entry(line));
        let entries = self.status_lines.iter().take(1).chain(later);
        let stated: Vec<Status> = entries.filter_map(|line| status_of(line)).collect();
        let replaced = self.lines().any(|line| !successors_in(line).is_empty());
        let retired = replaced || stated.contains(&Status::Superseded);
        if retired { Some(Status::Superseded) } else { stated.last().copied() }
    }

    /// The records that this one replaces, as it names them.
    pub fn predecessors(&self) -> Vec<String> {
        let whole = self.lines().filter(|line| !is_about_a_part(line));
        whole
            .filter_map(|line| REPLACES.captures(line))
            .flat_map(|found| references(&found[1]))
            .collect()
    }

    pub fn successors(&self) -> Vec<String> {
        self.lines().flat_map(|line| successors_in(line)).collect()
    }

    fn lines(&self) -> impl Iterator<Item = &String> {
        self.status_lines.iter().chain(&self.link_lines)
    }
}

fn is_about_a_part(line: &str) -> bool {
    IN_PART.is_match(&LINK.replace_all(line, ""))
}

/// A line counts only if this record is its subject, so "X was superseded by Y" does not.
fn successors_in(line: &str) -> Vec<String> {
    let Some(found) = REPLACED_BY.captures(line).filter(|_| !is_about_a_part(line)) else {
        return Vec::new();
    };
    let before = line[..found.get_match().start()].to_lowercase();
    let names_another = before.contains("adr") && !before.contains("this");
    let about_itself = words(&before).all(|word| SELF_WORDS.contains(&word)) && !names_another;
    if about_itself { references(&found[1]) } else { Vec::new() }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The status that a line opens with, after any date or emoji.
fn status_of(line: &str) -> Option<Status> {
    let line = line.to_lowercase();
    // `Superseded by: none`, and a template's `proposed | accepted | superseded`, say nothing.
    let blank_field = line.split_once("by:").is_some_and(|(_, value)| references(value).is_empty());
    if blank_field || line.matches('|').count() > 1 {
        return None;
    }
    let ends_a_part = |status: &Status| *status == Status::Superseded && is_about_a_part(&line);
    // `Accepted, later reverted`. What replaced a record is read by `successors_in`.
    let clauses = line
        .split([',', ';', '.', '(', '>', '→', '—', '–'])
        .filter(|it| words(it).next().is_some());
    let later = clauses.skip(1).take(1).map(|clause| {
        words(clause)
            .skip_while(|word| SELF_WORDS.contains(word) && *word != "deprecated")
            .collect::<Vec<_>>()
            .join(" ")
    });
    let later = later.filter(|clause| is_entry(clause) && !REPLACED_BY.is_match(clause));
    let undone = later
        .filter_map(|clause| Status::from_word(&clause))
        .filter(|it| *it == Status::Superseded);
    undone.chain(Status::from_word(&line)).find(|status| !ends_a_part(status))
}

/// Tells `Rejected on 3 May` from prose such as `Rejected options are…`.
fn is_entry(line: &str) -> bool {
    let goes_on = ["after", "back", "by", "hold", "in", "on", "since", "until"];
    words(line).nth(1).is_none_or(|word| goes_on.contains(&word.to_lowercase().as_str()))
}

/// The targets of a text's links, or else the numbers and names that it starts with.
pub fn references(text: &str) -> Vec<String> {
    let targets = LINK.captures_iter(text).filter_map(|link| link.get(1).or(link.get(2)));
    let mut references: Vec<String> = targets.map(|target| target.as_str().to_owned()).collect();
    if references.is_empty() {
        let plain = text.replace(['`', '[', ']'], "");
        let mut rest = plain.as_str();
        while let Some(found) = NAME.captures(rest) {
            references.push(found[1].trim_end_matches('.').to_owned());
            rest = &rest[found[0].len()..];
        }
    }
    references
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(middle: &str) -> Record {
        Record::read(&format!(
            "# 3. Queue\n\n{middle}\n\n## Context\n\nStatus: rejected is an HTTP word.\n"
        ))
    }

    #[test]
    fn a_superseded_record_in_each_style() {
        for (text, successor) in [
            ("Date: 2024-01-02\n\n## Status\n\nSuperceded by [9. Bus](0009-bus.md)", "0009-bus.md"),
            ("* Status: superseded by [ADR-0009](0009-bus.md)", "0009-bus.md"),
            ("**Status:** Superseded by 0009 (2026-10-01)", "0009"),
            ("- **Status**: ~~Accepted~~ Superseded by ADR-9", "ADR-9"),
            ("| Field | Value |\n|---|---|\n| Status | Superseded by ADR 9 |", "ADR 9"),
            (
                "Status\n------\n\n- 2024-05-24: Accepted\n- 2025-03-03: Superseded by [[bus]]",
                "bus",
            ),
            ("## Status: Superseded by `0009`", "0009"),
            ("- Status: accepted\n- Superseded by: 9", "9"),
            ("```\nStatus: Superseded by 9\n```", "9"),
            ("## Status\n\nAccepted, now superseded by ADR-0009.", "ADR-0009"),
        ] {
            let record = read(text);
            assert_eq!(record.status(), Some(Status::Superseded), "{text}");
            assert_eq!(record.successors(), [successor], "{text}");
        }
    }

    #[test]
    fn a_record_that_was_undone_or_put_aside_is_not_in_force() {
        for (text, status) in [
            (
                "## Status\n\nReverted by [a discussion](https://example.test/1).",
                Status::Superseded,
            ),
            ("## Status\n\nAccepted\n\nRolled back in May.", Status::Superseded),
            ("Status: Accepted (2024-01-02), later reverted", Status::Superseded),
            ("Status: Accepted → Deprecated", Status::Superseded),
            ("**Status: shelved 2026-09-30.**", Status::Rejected),
            ("- Status: ⏸ On hold", Status::Rejected),
            ("| Status | Not accepted |", Status::Rejected),
        ] {
            assert_eq!(read(text).status(), Some(status), "{text}");
        }
    }

    #[test]
    fn look_alikes_stay_active() {
        for text in [
            "## Status\n\nAccepted\n\nSupersedes [1. Cron](0001-cron.md)",
            "## Status\n\nAccepted; item 10 partially superseded by ADR-13",
            "## Status\n\nAccepted\n\nSuperseded by: none",
            "## Status\n\nAccepted\n\nRejected options are listed below.",
            "- Status: accepted <!-- or superseded by ADR-5 -->\n- Superseded by: -",
            "Status: Accepted, deprecated endpoints go in May",
            "Status: Accepted (reverted in part)",
            "Status: Accepted\n\nADR-1 was superseded by ADR-3.",
        ] {
            assert_eq!(read(text).status(), Some(Status::Active), "{text}");
        }
    }

    #[test]
    fn predecessors_are_named_by_link_or_number() {
        assert_eq!(read("- Supersedes: 0001, ADR-2 and 4").predecessors(), ["0001", "ADR-2", "4"]);
        assert_eq!(
            read("## Links\n\n- Supersedes [Cron](20200101-cron.md)").predecessors(),
            ["20200101-cron.md"]
        );
        assert_eq!(read("Status: Accepted (supersedes ADR-1)").predecessors(), ["ADR-1"]);
        assert!(read("- Supersedes: ADR-1 in part").predecessors().is_empty());
    }
}
