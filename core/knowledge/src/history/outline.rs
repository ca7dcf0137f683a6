//! A page cut into the parts that diffs and merges pair up: front-matter keys, and `##` sections.

use std::collections::HashMap;

use serde_json::Value;

use crate::page::yaml::{self, Node};
use crate::page::{self, split_list};

pub(super) const PREAMBLE: &str = "_preamble";

/// Keys whose value is a list even when it is written as one text.
pub(super) const LIST_KEYS: [&str; 5] = ["tags", "related", "sources", "paths", "supersedes"];

pub(super) struct Outline<'a> {
    /// All before the first key, with the opening `---`. Empty without front matter.
    pub opening: &'a str,
    pub fields: Vec<Part<'a>>,
    /// The closing `---`, with the blank lines after it.
    pub closing: &'a str,
    pub sections: Vec<Part<'a>>,
}

pub(super) struct Part<'a> {
    /// A key, a heading such as `## Decision`, or [`PREAMBLE`].
    pub name: String,
    /// Tells parts of the same name apart.
    occurrence: usize,
    /// Whole lines, with the key or the heading.
    pub text: &'a str,
    content_start: usize,
    /// Of a key that has one.
    pub value: Option<Value>,
}

pub(super) type PartKey<'a> = (&'a str, usize);

impl<'a> Outline<'a> {
    /// Front matter that cannot be read counts as text, so that nothing is left out.
    pub fn of(text: &'a str) -> Self {
        Self::with_front_matter(text).unwrap_or_else(|| Self {
            opening: "",
            fields: Vec::new(),
            closing: "",
            sections: sections(text),
        })
    }

    fn with_front_matter(text: &'a str) -> Option<Self> {
        let layout = yaml::layout(text).ok()?;
        let range = layout.front_matter?;
        let fields = yaml::fields(text, range.clone()).ok()?;
        let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[..range.end]);
        let line_starts: Vec<_> = std::iter::once(0).chain(breaks.map(|at| at + 1)).collect();
        let starts =
            fields.iter().map(|field| line_starts.get(field.line.checked_sub(1)?).copied());
        let starts: Vec<_> = starts.chain([Some(range.end)]).collect::<Option<_>>()?;
        if !starts.is_sorted() {
            return None;
        }
        let parts = fields.into_iter().zip(starts.windows(2)).map(|(field, bounds)| Part {
            value: field_value(&field.key, field.value),
            ..Part::new(field.key, &text[bounds[0]..bounds[1]], 0)
        });
        let lines = text[layout.body_start..].split_inclusive('\n');
        let blank: usize = lines.take_while(|line| line.trim().is_empty()).map(str::len).sum();
        let body_start = layout.body_start + blank;
        Some(Self {
            opening: &text[..starts[0]],
            fields: numbered(parts.collect()),
            closing: &text[range.end..body_start],
            sections: sections(&text[body_start..]),
        })
    }
}

impl<'a> Part<'a> {
    fn new(name: String, text: &'a str, content_start: usize) -> Self {
        Self { name, occurrence: 0, text, content_start, value: None }
    }

    /// Stands for a list on a side that removed its key, which is how an edit empties one.
    pub fn emptied(&self) -> Option<Self> {
        self.value.as_ref()?.is_array().then(|| Self::new(self.name.clone(), "", 0))
    }

    pub fn key(&self) -> PartKey<'_> {
        (&self.name, self.occurrence)
    }

    /// What stands under the heading, without the blank lines around it.
    pub fn content(&self) -> &'a str {
        self.text[self.content_start..].trim_start_matches('\n').trim_end()
    }
}

fn sections(body: &str) -> Vec<Part<'_>> {
    let headings: Vec<_> =
        page::sections(body).into_iter().filter(|found| found.level == 2).collect();
    let start_of = |index: usize| headings.get(index).map_or(body.len(), |found| found.range.start);
    let preamble = Some(&body[..start_of(0)]).filter(|text| !text.trim().is_empty());
    let preamble = preamble.map(|text| Part::new(PREAMBLE.to_owned(), text, 0));
    let parts = headings.iter().enumerate().map(|(index, found)| {
        let (start, end) = (found.range.start, start_of(index + 1));
        let content_start = found.content_start.min(end) - start;
        Part::new(format!("## {}", found.heading), &body[start..end], content_start)
    });
    numbered(preamble.into_iter().chain(parts).collect())
}

fn numbered(mut parts: Vec<Part>) -> Vec<Part> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for part in &mut parts {
        part.occurrence =
            *seen.entry(part.name.clone()).and_modify(|count| *count += 1).or_default();
    }
    parts
}

fn field_value(key: &str, node: Node) -> Option<Value> {
    match node {
        Node::Text(text) if LIST_KEYS.contains(&key) => Some(split_list(&text).into()),
        node => value(node),
    }
}

fn value(node: Node) -> Option<Value> {
    Some(match node {
        Node::Empty => return None,
        Node::Text(text) => text.into(),
        Node::List(items) => Value::Array(items.into_iter().filter_map(value).collect()),
        Node::Map(fields) => {
            let pairs =
                fields.into_iter().filter_map(|field| Some((field.key, value(field.value)?)));
            Value::Object(pairs.collect())
        }
    })
}
