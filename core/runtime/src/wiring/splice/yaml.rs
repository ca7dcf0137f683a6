//! YAML, read from the parser's events so that every node has its place. Aliases are not followed.

use std::iter::Peekable;
use std::ops::Range;
use std::vec::IntoIter;

use ctx_knowledge::page::yaml::scalar;
use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use super::outline::{Member, Node, Shape, Step};
use super::{Problem, flow, json, lines};

const MAX_DEPTH: usize = 128;

pub fn parse(text: &str) -> Result<(Value, Node), Problem> {
    let mut events = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event
            .map_err(|error| Problem { line: error.marker().line(), message: error.info() })?;
        let starts = matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. });
        if starts || ends(&event) || matches!(event, Event::Scalar { .. } | Event::Alias { .. }) {
            events.push((event, span.byte_range().unwrap_or_default()));
        }
    }
    let mut reader = Reader { text, events: events.into_iter().peekable() };
    let root = reader.node(0)?;
    match reader.events.next() {
        Some((_, span)) => {
            Err(Problem::at(text, span.start, "a config file holds one YAML document"))
        }
        None => Ok(root),
    }
}

fn ends(event: &Event) -> bool {
    matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. })
}

struct Reader<'a> {
    text: &'a str,
    events: Peekable<IntoIter<(Event<'a>, Range<usize>)>>,
}

impl Reader<'_> {
    fn node(&mut self, depth: usize) -> Result<(Value, Node), Problem> {
        let Some((event, span)) = self.events.next() else {
            return Ok((Value::Null, Node::leaf(Shape::Blank, 0..0)));
        };
        if depth > MAX_DEPTH {
            return Err(Problem::at(
                self.text,
                span.start,
                format!("nested more than {MAX_DEPTH} deep"),
            ));
        }
        let written = self.text[span.clone()].trim_end();
        let leaf = |shape| Node::leaf(shape, span.start..span.start + written.len());
        Ok(match event {
            Event::MappingStart { style, .. } => {
                self.container(Map::new().into(), style, span.start, depth)?
            }
            Event::SequenceStart { style, .. } => {
                self.container(Value::Array(Vec::new()), style, span.start, depth)?
            }
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } => {
                if value.is_empty() || (value == "~" && written != "~") {
                    (Value::Null, leaf(Shape::Blank))
                } else {
                    (
                        serde_json::from_str(&value).unwrap_or_else(|_| value.into()),
                        leaf(Shape::Scalar),
                    )
                }
            }
            Event::Scalar { value, .. } => (value.into(), leaf(Shape::Scalar)),
            _ => (written.into(), leaf(Shape::Scalar)),
        })
    }

    fn container(
        &mut self,
        mut value: Value,
        style: StructureStyle,
        start: usize,
        depth: usize,
    ) -> Result<(Value, Node), Problem> {
        let is_block = style == StructureStyle::Block;
        let mut members: Vec<Member> = Vec::new();
        while self.events.peek().is_some_and(|(event, _)| !ends(event)) {
            let (first, mut node) = self.node(depth + 1)?;
            let (step, item, start) = if value.is_object() {
                let key = first.as_str().map_or_else(|| first.to_string(), str::to_owned);
                let key_span = node.span.clone();
                let item;
                (item, node) = self.node(depth + 1)?;
                if node.shape == Shape::Blank {
                    node.span = key_span.clone();
                }
                (Step::Key(key), item, key_span.start)
            } else {
                let dash =
                    self.text[..node.span.start].trim_end().strip_suffix('-').filter(|_| is_block);
                (Step::Index(members.len()), first, dash.map_or(node.span.start, str::len))
            };
            if let Some(slot) = step.slot_in(&mut value) {
                *slot = item;
            }
            members.push(Member { path: vec![step], start, node });
        }
        let closer = self.events.next().map_or(start, |(_, span)| span.start);
        let is_bracketed = !is_block
            && self.text[start..].starts_with(['{', '['])
            && self.text[closer..].starts_with(['}', ']']);
        let last_end = members.last().map_or(start, |last| last.node.span.end);
        let (shape, span) = match members.first() {
            _ if is_bracketed => (Shape::Flow, start..closer + 1),
            Some(first) if is_block => (Shape::Block, first.start..last_end),
            // A single pair in a flow list has no brackets to insert between.
            _ => (Shape::Scalar, start..last_end),
        };
        Ok((value, Node { shape, span, members }))
    }
}

/// The ways to add the one member of `addition`, best first.
pub fn insert(text: &str, container: &Node, is_root: bool, addition: &Value) -> Vec<String> {
    if hides_merged_keys(container, addition) {
        return Vec::new();
    }
    let column = container.span.start - lines::start_of(text, container.span.start);
    let block = |column: usize| render(addition, &" ".repeat(column)).join("\n");
    match container.shape {
        Shape::Flow => {
            vec![flow::insert(text, container, "  ", false, |_| json::member_inline(addition))]
        }
        Shape::Blank if is_root => vec![lines::append(text, &block(0))],
        Shape::Blank => vec![lines::insert_below(text, container.span.end, &block(column + 2))],
        _ => {
            let block = block(column);
            let at_end = is_root.then(|| lines::append(text, &block));
            let below = lines::insert_below(text, container.span.end, &block);
            // A line below a block scalar can become part of it.
            let above = lines::insert_above(text, container.span.start, &block);
            at_end.into_iter().chain([below, above]).collect()
        }
    }
}

/// A new table or list would replace one of the same name that `<<` brings in.
fn hides_merged_keys(container: &Node, addition: &Value) -> bool {
    let merges = container.members.iter().any(|member| member.path == [Step::Key("<<".to_owned())]);
    merges && addition.get(crate::wiring::SERVER_NAME).is_none()
}

fn render(container: &Value, indent: &str) -> Vec<String> {
    let deeper = format!("{indent}  ");
    let mut lines = Vec::new();
    for (key, value) in container.as_object().into_iter().flatten() {
        let key = scalar(key);
        match one_line(value) {
            Some(value) => lines.push(format!("{indent}{key}: {value}")),
            None => {
                lines.push(format!("{indent}{key}:"));
                lines.extend(render(value, &deeper));
            }
        }
    }
    for item in container.as_array().into_iter().flatten() {
        let item = one_line(item).unwrap_or_else(|| render(item, &deeper).join("\n"));
        lines.push(format!("{indent}- {}", item.trim_start()));
    }
    lines
}

fn one_line(value: &Value) -> Option<String> {
    match value {
        Value::Object(pairs) => pairs.is_empty().then(|| "{}".to_owned()),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(one_line).collect::<Option<_>>()?;
            Some(format!("[{}]", items.join(", ")))
        }
        Value::String(text) => Some(scalar(text)),
        value => Some(value.to_string()),
    }
}
