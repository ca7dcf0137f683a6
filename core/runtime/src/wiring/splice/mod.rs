//! Edits a config file's text without reformatting it.
//!
//! An insertion only adds bytes, and a removal takes the same bytes out again. Every edit is parsed
//! before it is accepted, and must mean the old value with that one change. So a layout that the
//! editors here misjudge is refused, never damaged.

mod flow;
mod json;
pub mod lines;
mod outline;
mod toml;
mod yaml;

use std::ops::Range;

use ctx_base::{Error, Logged, text};
use ctx_plugin_api::wiring::Format;
use outline::{Node, Shape};
pub use outline::{Step, keys};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each value takes some hundred bytes of memory, however short it is.
const MAX_VALUES: usize = 500_000;

/// Why a text cannot be read or edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub fn in_file(&self, file: &str) -> Error {
        let error = Error::usage(format!("{file}:{}: {}", self.line, self.message));
        error.detail("file", file).detail("line", self.line)
    }

    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        Self { line: text::line_of(text, offset), message: message.into() }
    }
}

/// A table or list that was empty before we put something into it, and so must outlive our entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EmptyContainer {
    pub path: Vec<Step>,
    /// The white space between its brackets.
    pub filling: String,
}

/// A config file's text, with its meaning and the places of its parts.
#[derive(Clone, Debug)]
pub struct Document {
    format: Format,
    text: String,
    value: Value,
    root: Node,
}

impl Document {
    pub fn parse(format: Format, text: String) -> Result<Self, Problem> {
        let marks = memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).nth(MAX_VALUES);
        let lines = || memchr::memchr_iter(b'\n', text.as_bytes()).nth(MAX_VALUES);
        if let Some(offset) = marks.or_else(lines) {
            let message = format!("it is past the limit of {MAX_VALUES} values or lines");
            return Err(Problem::at(&text, offset, message));
        }
        let (value, root) = match format {
            Format::Json | Format::Json5 => json::parse(&text, format == Format::Json5)?,
            Format::Toml => toml::parse(&text)?,
            Format::Yaml => yaml::parse(&text)?,
        };
        Ok(Self { format, text, value, root })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn get(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(&self.value, |value, step| step.of(value))
    }

    /// The line of what `path` leads to, or of as much of the path as exists.
    pub fn line_of(&self, path: &[Step]) -> usize {
        let (node, rest) = self.root.descend(path);
        let statement = node.members_under(rest).next().filter(|_| !rest.is_empty());
        text::line_of(&self.text, statement.map_or(node.span.start, |member| member.start))
    }

    /// Whether the text holds only comments and white space.
    pub fn is_blank(&self) -> bool {
        self.root.members.is_empty() && matches!(self.root.shape, Shape::Blank | Shape::Sections)
    }

    /// Whether removing `path` would take a comment with it.
    pub fn has_comment_in(&self, path: &[Step]) -> bool {
        let (holder, rest) = self.root.holder_of(path);
        holder.members_under(rest).any(|member| {
            let Range { start, end } = member.span();
            let end =
                if holder.shape == Shape::Flow { end } else { lines::end_of(&self.text, end) };
            let mut marks = self.text[start..end].match_indices(['#', '/']);
            marks.any(|(offset, _)| !member.node.has_scalar_at(start + offset))
        })
    }

    /// The empty container that an insertion at `path` would go into.
    pub fn empty_container_on(&self, path: &[Step]) -> Option<EmptyContainer> {
        let mut prefixes = (0..path.len()).rev().map(|length| &path[..length]);
        let path = prefixes.find(|prefix| self.get(prefix).is_some())?;
        let filling = self.filling_of(path).map_or("", |range| &self.text[range]);
        let is_empty = self.get(path).is_some_and(is_empty) && !self.is_blank();
        is_empty.then(|| EmptyContainer { path: path.to_vec(), filling: filling.to_owned() })
    }

    /// Checks that nothing of the wrong kind, such as a list in place of a table, is in the way.
    pub fn has_room_at(&self, path: &[Step]) -> Result<(), Problem> {
        self.value_with(path, &Value::Null).map(drop)
    }

    /// Adds a key that does not exist, or an item at the end of a list, with all that leads to it.
    pub fn insert(&mut self, path: &[Step], value: &Value) -> Result<(), Problem> {
        let expected = self.value_with(path, value)?;
        let (node, rest) = self.root.descend(path);
        let nested = outline::nest(rest, value);
        let text = self.text.as_str();
        let candidates = match (self.format, node.shape) {
            (_, Shape::Scalar | Shape::Header) => Vec::new(),
            (Format::Toml, Shape::Flow) => vec![toml::insert_inline(text, node, rest, value)],
            (Format::Toml, _) => vec![toml::insert_section(text, rest, value)],
            (Format::Yaml, _) => yaml::insert(text, node, rest.len() == path.len(), &nested),
            (Format::Json | Format::Json5, _) => {
                vec![json::insert(text, &self.root, node, &nested)]
            }
        };
        self.accept(candidates, path, |found| *found == expected)
    }

    /// Makes what `path` leads to equal to `value`, and changes only the parts that differ.
    pub fn update(&mut self, path: &[Step], value: &Value) -> Result<(), Problem> {
        let below = |step| [path, &[step]].concat();
        match (self.get(path).cloned(), value) {
            (Some(old), new) if old == *new => Ok(()),
            (None, new) => self.insert(path, new),
            (Some(Value::Object(old)), Value::Object(new)) => {
                for (key, value) in new {
                    self.update(&below(Step::Key(key.clone())), value)?;
                }
                let mut gone = old.into_iter().filter(|(key, _)| !new.contains_key(key));
                gone.try_for_each(|(key, _)| self.remove(&below(Step::Key(key))))
            }
            (Some(Value::Array(old)), Value::Array(new)) if old.len() == new.len() => {
                let mut items = new.iter().enumerate();
                items.try_for_each(|(index, item)| self.update(&below(Step::Index(index)), item))
            }
            // A string, a number or a list of them reads the same in all our formats.
            (Some(_), new) => {
                let expected = self.value_with(path, new)?;
                let mut edited = self.text.clone();
                edited.replace_range(self.root.descend(path).0.span.clone(), &new.to_string());
                self.accept([edited], path, |found| *found == expected)
            }
        }
    }

    /// Takes out what `path` leads to. The container around it stays, even if empty.
    pub fn remove(&mut self, path: &[Step]) -> Result<(), Problem> {
        let expected = value_without(&self.value, path);
        let (holder, rest) = self.root.holder_of(path);
        let edited = match (holder.shape, holder.members_under(rest).next_back()) {
            _ if path.is_empty() => Some(lines::remove(&self.text, self.root.span.clone())),
            (Shape::Sections, _) => Some(toml::remove(&self.text, holder.members_under(rest))),
            (Shape::Flow, Some(member)) => Some(flow::remove(&self.text, holder, member)),
            (_, member) => member.map(|member| lines::remove(&self.text, member.span())),
        };
        self.accept(edited, path, |found| without_empties(found) == expected)
    }

    /// Removes the containers around `path` that are empty now, short of the root, of one that
    /// holds a comment, and of one that was empty before, which gets its white space back.
    pub fn prune(&mut self, path: &[Step], were_empty: &[EmptyContainer]) {
        for path in (0..path.len()).rev().map(|length| &path[..length]) {
            match self.get(path) {
                // A TOML table that only its children named went with them.
                None => continue,
                Some(value) if !is_empty(value) => return,
                Some(_) => {}
            }
            let was_empty = were_empty.iter().find(|was_empty| was_empty.path == path);
            if let Some(range) = self.filling_of(path) {
                let mut edited = self.text.clone();
                edited.replace_range(range, was_empty.map_or("", |was_empty| &was_empty.filling));
                let value = self.value.clone();
                self.accept([edited], path, |found| *found == value).logged();
            }
            if was_empty.is_some()
                || path.is_empty()
                || self.has_comment_in(path)
                || self.remove(path).is_err()
            {
                return;
            }
        }
    }

    /// The text without an empty root, such as `{}`. `None` while the root holds anything.
    pub fn without_root(&self) -> Option<String> {
        if self.is_blank() {
            return Some(self.text.clone());
        }
        self.filling_of(&[])?;
        let mut rootless = self.clone();
        rootless.remove(&[]).logged().map(|()| rootless.text)
    }

    /// Where the white space between the brackets is, if there is nothing else between them.
    fn filling_of(&self, path: &[Step]) -> Option<Range<usize>> {
        let (node, rest) = self.root.descend(path);
        let inside = (rest.is_empty() && node.shape == Shape::Flow).then(|| node.inside())?;
        self.text[inside.clone()].trim().is_empty().then_some(inside)
    }

    fn value_with(&self, path: &[Step], value: &Value) -> Result<Value, Problem> {
        let mut whole = self.value.clone();
        let mut here = &mut whole;
        for (depth, step) in path.iter().enumerate() {
            let above = &path[..depth];
            let is_open =
                self.get(above).is_none() || self.root.descend(above).0.shape == Shape::Blank;
            if is_open {
                *here = step.empty_container();
            }
            here = step.slot_in(here).ok_or_else(|| {
                let kind = if matches!(step, Step::Key(_)) { "a table of keys" } else { "a list" };
                self.problem(above, format!("{} must be {kind}", outline::describe(above)))
            })?;
        }
        *here = value.clone();
        Ok(whole)
    }

    fn accept(
        &mut self,
        candidates: impl IntoIterator<Item = String>,
        path: &[Step],
        is_right: impl Fn(&Value) -> bool,
    ) -> Result<(), Problem> {
        let mut parsed =
            candidates.into_iter().filter_map(|text| Self::parse(self.format, text).ok());
        let edited = parsed.find(|edited| is_right(&edited.value));
        *self = edited.ok_or_else(|| {
            let name = outline::describe(path);
            self.problem(
                path,
                format!("{name} cannot be edited here without changing other settings"),
            )
        })?;
        Ok(())
    }

    fn problem(&self, path: &[Step], message: String) -> Problem {
        Problem { line: self.line_of(path), message }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.is_empty(),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    }
}

fn value_without(value: &Value, path: &[Step]) -> Value {
    let mut whole = value.clone();
    if let Some(slot) = path.iter().try_fold(&mut whole, |value, step| step.slot_in(value)) {
        *slot = Value::Null;
    }
    without_empties(&whole)
}

/// An emptied container reads as `{}`, as null or as absent, depending on the format.
fn without_empties(value: &Value) -> Value {
    let pruned = match value {
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| (key.clone(), without_empties(value)));
            Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
        }
        Value::Array(items) => {
            items.iter().map(without_empties).filter(|item| !item.is_null()).collect()
        }
        scalar => scalar.clone(),
    };
    if is_empty(&pruned) { Value::Null } else { pruned }
}

#[cfg(test)]
mod tests;
