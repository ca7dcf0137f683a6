//! The difference between two versions of a page, by front-matter key and by section.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::Commit;
use super::outline::{Outline, PREAMBLE, Part};

/// For all sections together. After it, a diff is still right, but may not be the shortest.
const MAX_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PageDiff {
    pub frontmatter: FieldsDiff,
    /// What stands before the first `##` heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preamble: Option<SectionDiff>,
    /// In the order of the newer version, then those that were removed.
    pub sections: Vec<SectionDiff>,
}

/// A list counts as a set: each item that came or went is an entry of its own.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct FieldsDiff {
    pub changed: Vec<FieldChange>,
    pub added: Vec<FieldChange>,
    pub removed: Vec<FieldChange>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct FieldChange {
    pub field: String,
    pub from: Option<Value>,
    pub to: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Unchanged,
    Added,
    Removed,
    Modified,
    Renamed,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct SectionDiff {
    /// Such as `## Decision`, or `_preamble`.
    pub heading: String,
    pub status: Change,
    pub old_heading: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The section's lines, each behind `+ `, `- ` or two spaces.
    pub line_diff: Option<String>,
    pub introduced_by: Option<Commit>,
}

/// Both texts have LF line endings. An empty one stands for a page that does not exist.
pub fn diff(old: &str, new: &str) -> PageDiff {
    let old = Outline::of(old);
    let new = old.later(new, |text| !text.is_empty());
    let mut sections = diff_sections(&old.sections, &new.sections);
    let preamble = sections.iter().position(|section| section.heading == PREAMBLE);
    let preamble = preamble.map(|index| sections.remove(index));
    PageDiff { frontmatter: diff_fields(&old.fields, &new.fields), preamble, sections }
}

impl PageDiff {
    pub fn changed_sections(&self) -> impl Iterator<Item = &SectionDiff> {
        let sections = self.preamble.iter().chain(&self.sections);
        sections.filter(|section| section.status != Change::Unchanged)
    }

    /// Such as `frontmatter, ~ Decision, + Limits`. Empty when nothing differs.
    pub fn summary(&self) -> String {
        let fields = self.frontmatter.all().next().map(|_| "frontmatter".to_owned());
        let sections = self
            .changed_sections()
            .map(|section| format!("{} {}", section.status.sign(), section.title()));
        fields.into_iter().chain(sections).collect::<Vec<_>>().join(", ")
    }
}

impl FieldsDiff {
    pub fn all(&self) -> impl Iterator<Item = &FieldChange> {
        self.changed.iter().chain(&self.added).chain(&self.removed)
    }
}

impl Change {
    pub fn sign(self) -> char {
        match self {
            Self::Unchanged => '=',
            Self::Added => '+',
            Self::Removed => '-',
            Self::Modified => '~',
            Self::Renamed => '>',
        }
    }
}

impl SectionDiff {
    /// The heading without its marks.
    pub fn title(&self) -> &str {
        self.heading.strip_prefix("## ").unwrap_or("opening text")
    }

    fn between(old: Option<&Part>, new: Option<&Part>, deadline: Instant) -> Option<Self> {
        let (from, to) = (old.map(Part::content), new.map(Part::content));
        let status = match (old, new) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            (Some(old), Some(new)) if old.name != new.name => Change::Renamed,
            _ if from == to => Change::Unchanged,
            _ => Change::Modified,
        };
        let shown = |text: Option<&str>| text.filter(|_| from != to).map(str::to_owned);
        Some(Self {
            heading: new.or(old)?.name.clone(),
            status,
            old_heading: old.filter(|_| status == Change::Renamed).map(|old| old.name.clone()),
            from: shown(from),
            to: shown(to),
            line_diff: (from != to)
                .then(|| line_diff(from.unwrap_or(""), to.unwrap_or(""), deadline)),
            introduced_by: None,
        })
    }
}

fn diff_sections(old: &[Part], new: &[Part]) -> Vec<SectionDiff> {
    let mut unpaired: HashMap<_, _> = old.iter().map(|part| (part.key(), part)).collect();
    let pairs: Vec<_> = new.iter().map(|part| (unpaired.remove(&part.key()), part)).collect();
    let removed = old.iter().filter(|part| unpaired.contains_key(&part.key()));
    let pairs = pairs.into_iter().map(|(before, part)| (before, Some(part)));
    let pairs = pairs.chain(removed.map(|part| (Some(part), None)));
    let deadline = Instant::now() + MAX_TIME;
    pairs.filter_map(|(old, new)| SectionDiff::between(old, new, deadline)).collect()
}

fn line_diff(old: &str, new: &str, deadline: Instant) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure().deadline(deadline).diff_slices(&old, &new);
    let lines = diff.iter_all_changes().map(|change| match change.tag() {
        ChangeTag::Equal => format!("  {}", change.value()),
        ChangeTag::Delete => format!("- {}", change.value()),
        ChangeTag::Insert => format!("+ {}", change.value()),
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn diff_fields(old: &[Part], new: &[Part]) -> FieldsDiff {
    let values = |parts: &[Part]| -> serde_json::Map<String, Value> {
        parts.iter().filter_map(|part| Some((part.name.clone(), part.value.clone()?))).collect()
    };
    let (old, new) = (values(old), values(new));
    let mut diff = FieldsDiff::default();
    for field in new.keys().chain(old.keys().filter(|field| !new.contains_key(*field))) {
        let change = |from: Option<&Value>, to: Option<&Value>| FieldChange {
            field: field.clone(),
            from: from.cloned(),
            to: to.cloned(),
        };
        match (old.get(field), new.get(field)) {
            (from, to) if from == to => {}
            (Some(Value::Array(from)), Some(Value::Array(to))) => {
                let [had, has] = [from, to].map(HashSet::<&Value>::from_iter);
                let came = to.iter().filter(|item| !had.contains(item));
                diff.added.extend(came.map(|item| change(None, Some(item))));
                let went = from.iter().filter(|item| !has.contains(item));
                diff.removed.extend(went.map(|item| change(Some(item), None)));
            }
            (None, to) => diff.added.push(change(None, to)),
            (from, None) => diff.removed.push(change(from, None)),
            (from, to) => diff.changed.push(change(from, to)),
        }
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_change_is_named() {
        let old = "---\ntags: [a, b]\nkind: howto\n---\n# T\n\n## Same\nx\n\n## Old\ny\n\n## Edit\n1\n2\n\n## Gone\nz\n";
        let new = "---\ntags: [b, c]\nkind: decision\n---\n# T\n\n## Same\nx\n## New\ny\n\n## Edit\n1\n3\n\n## More\nw\n";
        let diff = diff(old, new);
        assert_eq!(diff.summary(), "frontmatter, > New, ~ Edit, + More, - Gone");
        assert_eq!(diff.sections[2].line_diff.as_deref(), Some("  1\n- 2\n+ 3"));
        assert_eq!(
            serde_json::to_string(&diff.frontmatter).unwrap(),
            r#"{"changed":[{"field":"kind","from":"howto","to":"decision"}],"added":[{"field":"tags","to":"c"}],"removed":[{"field":"tags","from":"a"}]}"#
        );
    }

    #[test]
    fn a_heading_in_code_starts_no_section_and_twins_pair_in_order() {
        let page = |last: &str| format!("## A\n```\n## Not\n```\n## A\n{last}\n");
        let statuses: Vec<_> =
            diff(&page("1"), &page("2")).sections.iter().map(|s| s.status).collect();
        assert_eq!(statuses, [Change::Unchanged, Change::Modified]);
    }
}
