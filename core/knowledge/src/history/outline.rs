//! A page cut into the parts that diffs and merges pair up: front-matter keys, and `##` sections.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::ops::Range;

use ctx_base::Logged;
use serde_json::Value;

use crate::page::yaml::{self, Layout, Node};
use crate::page::{self, Meta, split_list};

pub(super) const PREAMBLE: &str = "_preamble";
pub(super) const FRONT_MATTER: &str = "front matter";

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
    /// The same for the versions of one part: its first name, and a number that tells twins apart.
    identity: (String, usize),
    /// Whole lines, with the key or the heading.
    pub text: &'a str,
    content_start: usize,
    /// Of a key that has one.
    pub value: Option<Value>,
}

pub(super) type PartKey<'a> = (&'a str, usize);

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let Ok(Layout { front_matter: Some(range), body_start }) = yaml::layout(text) else {
            return Self { opening: "", fields: Vec::new(), closing: "", sections: sections(text) };
        };
        // Front matter that cannot be cut into keys is one part, so that nothing is left out.
        let (start, fields) = fields(text, range.clone()).unwrap_or_else(|| {
            let whole = &text[range.clone()];
            let part = Part::new(FRONT_MATTER.to_owned(), whole, 0);
            (range.start, vec![Part { value: Some(whole.trim_end().into()), ..part }])
        });
        let lines = text[body_start..].split_inclusive('\n');
        let blank: usize = lines.take_while(|line| line.trim().is_empty()).map(str::len).sum();
        Self {
            opening: &text[..start],
            fields,
            closing: &text[range.end..body_start + blank],
            sections: sections(&text[body_start + blank..]),
        }
    }

    /// A later version of this page. Each of its sections has the key of the one that it was: the
    /// one with its text, else with its heading, else with its text under another heading.
    pub fn later<'b>(&self, text: &'b str, shows_rename: fn(&str) -> bool) -> Outline<'b> {
        let mut later = Outline::of(text);
        let mut old: Vec<_> = self.sections.iter().collect();
        let mut new: Vec<_> = later.sections.iter_mut().collect();
        pair(&mut old, &mut new, |part| Some((part.name.clone(), part.content().to_owned())));
        // Where a repeated heading came or went, nothing tells which of the others was edited.
        let mut surplus = HashMap::new();
        old.iter().for_each(|part| *surplus.entry(part.name.clone()).or_insert(0) -= 1);
        new.iter().for_each(|part| *surplus.entry(part.name.clone()).or_insert(0) += 1);
        pair(&mut old, &mut new, |part| (surplus[&part.name] == 0).then(|| part.name.clone()));
        pair(&mut old, &mut new, |part| {
            let is_telling = part.name != PREAMBLE && shows_rename(part.content());
            is_telling.then(|| part.content().to_owned())
        });
        new.into_iter().for_each(|added| added.identity.1 += self.sections.len());
        later
    }
}

/// Takes the parts that are alike out of both lists, in order, and gives the new ones the old keys.
fn pair<T: Hash + Eq>(
    old: &mut Vec<&Part>,
    new: &mut Vec<&mut Part>,
    likeness: impl Fn(&Part) -> Option<T>,
) {
    let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
    for (likeness, part) in old.iter().filter_map(|part| Some((likeness(part)?, *part))) {
        waiting.entry(likeness).or_default().push_back(part);
    }
    let mut paired = HashSet::new();
    new.retain_mut(|part| {
        let was = likeness(part).and_then(|likeness| waiting.get_mut(&likeness)?.pop_front());
        paired.extend(was.map(Part::key));
        was.map(|was| part.identity.clone_from(&was.identity)).is_none()
    });
    old.retain(|part| !paired.contains(&part.key()));
}

/// Where the first key starts, and each key's lines. `None` unless each starts a line of its own.
fn fields(text: &str, range: Range<usize>) -> Option<(usize, Vec<Part<'_>>)> {
    let fields = yaml::fields(text, range.clone()).logged()?;
    let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[..range.end]);
    let line_starts: Vec<_> = std::iter::once(0).chain(breaks.map(|at| at + 1)).collect();
    let starts = fields.iter().map(|field| line_starts.get(field.line.checked_sub(1)?).copied());
    let starts: Vec<_> = starts.chain([Some(range.end)]).collect::<Option<_>>()?;
    if !starts.is_sorted_by(|a, b| a < b) || text[range].trim_start().starts_with('{') {
        return None;
    }
    let parts = fields.into_iter().zip(starts.windows(2)).map(|(field, bounds)| Part {
        value: field_value(&field.key, field.value),
        ..Part::new(field.key, &text[bounds[0]..bounds[1]], 0)
    });
    Some((starts[0], numbered(parts.collect())))
}

impl<'a> Part<'a> {
    fn new(name: String, text: &'a str, content_start: usize) -> Self {
        Self { identity: (name.clone(), 0), name, text, content_start, value: None }
    }

    /// Stands for a list on a side that removed its key, which is how an edit empties one.
    pub fn emptied(&self) -> Option<Self> {
        self.value.as_ref()?.is_array().then(|| Self::new(self.name.clone(), "", 0))
    }

    pub fn key(&self) -> PartKey<'_> {
        (&self.identity.0, self.identity.1)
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
        part.identity.1 =
            *seen.entry(part.name.clone()).and_modify(|count| *count += 1).or_default();
    }
    parts
}

fn field_value(key: &str, node: Node) -> Option<Value> {
    match node {
        Node::Text(text) if Meta::default().list(key).is_some() => Some(split_list(&text).into()),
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
