//! Finds a page's front matter and reads it as a tree of texts with their lines. A scalar keeps
//! its spelling, so that the tag `1.10` and the commit `12e45` do not turn into numbers.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{NonFiniteFloatPolicy, Spanned};

use super::{Invalid, Stage};

pub const MAX_DEPTH: usize = 32;
pub const MAX_NODES: usize = 50_000;

/// Where the parts of a text with LF line endings lie.
pub struct Layout {
    /// Between the two `---` lines.
    pub front_matter: Option<Range<usize>>,
    pub body_start: usize,
}

pub fn layout(text: &str) -> Result<Layout, Invalid> {
    const ALL_BODY: Layout = Layout { front_matter: None, body_start: 0 };
    let (before, rest) = text.split_at(text.len() - skip_invisible(text).len());
    let indent = before.rsplit('\n').next().unwrap_or_default();
    let mut offset = before.len();
    let mut lines = rest.split_inclusive('\n').map(|line| {
        offset += line.len();
        (line.strip_prefix(indent).unwrap_or(line).trim_end(), offset - line.len()..offset)
    });
    let is_rule = |line: &str| line.len() >= 3 && line.bytes().all(|byte| byte == b'-');
    let Some((fence, opening)) =
        lines.next().filter(|(line, _)| is_rule(line.trim_end_matches("yaml")))
    else {
        return Ok(ALL_BODY);
    };
    // Any other opening may be a horizontal rule, so it counts only if closed, and above a key.
    let is_standard = fence == "---" && indent.is_empty() && before.trim().is_empty();
    if !is_standard && !starts_with_key(&text[opening.end..]) {
        return Ok(ALL_BODY);
    }
    match lines.find(|(line, _)| is_rule(line) || *line == "...") {
        Some((_, closing)) => {
            Ok(Layout { front_matter: Some(opening.end..closing.start), body_start: closing.end })
        }
        None if is_standard => Err(Invalid::new(
            Stage::Parse,
            ctx_base::text::line_of(text, opening.start),
            "the front matter is never closed; end it with a line `---`",
        )),
        None => Ok(ALL_BODY),
    }
}

/// The front matter, without its `---` lines, and the body.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let Layout { front_matter, body_start } = layout(text).ok()?;
    Some((&text[front_matter?], &text[body_start..]))
}

/// A text without the spaces, invisible marks and HTML comments that it starts with.
fn skip_invisible(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
        });
        match text.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
            Some((_, after)) => text = after,
            None => return text,
        }
    }
}

/// Only lower case counts, since `Note: …` is prose.
fn starts_with_key(text: &str) -> bool {
    let after_name = text
        .trim_start_matches(' ')
        .trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
    after_name.starts_with(": ") || after_name.starts_with(":\n")
}

#[derive(Clone, Debug)]
pub enum Node {
    Empty,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    /// In lower case, with `_` for `-`.
    pub key: String,
    /// The line in the page.
    pub line: usize,
    pub value: Node,
}

/// The top-level keys of the front matter at `range`.
pub fn fields(text: &str, range: Range<usize>) -> Result<Vec<Field>, Invalid> {
    let source =
        Source { lines_before: ctx_base::text::line_of(text, range.start) - 1, yaml: &text[range] };
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_NODES },
    };
    let root = serde_saphyr::from_str_with_options(source.yaml, options)
        .map_err(|error| source.explain(&error))?;
    match root {
        Raw::Empty => Ok(Vec::new()),
        Raw::Map(entries) => {
            let mut fields = source.fields(entries);
            if let Some(tags) = fields.iter_mut().find(|field| field.key == "tags") {
                source.restore_hashtags(tags);
            }
            Ok(fields)
        }
        _ => Err(Invalid::new(
            Stage::Parse,
            source.lines_before + 1,
            "the front matter must be lines of `key: value`",
        )),
    }
}

/// Plain where every YAML reader takes it for the same text or time, and quoted otherwise.
pub fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_word = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " ._-/@()+".contains(c))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    let is_time = || text.parse::<jiff::Timestamp>().is_ok_and(|time| time.to_string() == text);
    if is_word || is_time() {
        return text.to_owned();
    }
    // JSON's quoting is YAML's, except that YAML also wants these escaped.
    let needs_escape = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let quoted = serde_json::Value::from(text).to_string();
    quoted
        .chars()
        .map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

struct Source<'a> {
    yaml: &'a str,
    lines_before: usize,
}

impl Source<'_> {
    fn fields(&self, entries: Vec<(Spanned<String>, Spanned<Raw>)>) -> Vec<Field> {
        let field = |(key, value): (Spanned<String>, _)| Field {
            key: key.value.to_lowercase().replace('-', "_"),
            line: self.lines_before + key.referenced.line() as usize,
            value: self.node(value),
        };
        entries.into_iter().map(field).collect()
    }

    /// `tags: #a #b` and `- #a` are comments to YAML, which would leave the page without its tags.
    fn restore_hashtags(&self, tags: &mut Field) {
        let is_empty = |node: &Node| matches!(node, Node::Empty);
        let mut lines = self.yaml.lines().skip(tags.line - self.lines_before - 1);
        let beside = lines.next().and_then(|line| line.split_once(':')).map(|(_, value)| value);
        let values: Vec<&str> = match &tags.value {
            Node::Empty => beside.into_iter().collect(),
            Node::List(items) if items.iter().all(is_empty) => {
                lines.map_while(|line| line.trim_start().strip_prefix('-')).collect()
            }
            _ => return,
        };
        let words = values.iter().flat_map(|value| value.split([' ', ',']));
        let names = words.filter(|word| !word.is_empty()).map(|word| {
            let name =
                word.strip_prefix('#').filter(|name| name.starts_with(char::is_alphanumeric));
            name.map(|name| Node::Text(name.to_owned()))
        });
        if let Some(names) = names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty()) {
            tags.value = Node::List(names);
        }
    }

    fn node(&self, raw: Spanned<Raw>) -> Node {
        match raw.value {
            Raw::Empty => Node::Empty,
            Raw::Text(text) => Node::Text(text),
            Raw::Literal(printed) => {
                let span = raw.defined.span();
                let spelled =
                    span.byte_offset().zip(span.byte_len()).and_then(|(start, length)| {
                        self.yaml.get(start as usize..(start + length) as usize)
                    });
                Node::Text(spelled.map_or(printed, str::to_owned))
            }
            Raw::List(items) => Node::List(items.into_iter().map(|item| self.node(item)).collect()),
            Raw::Map(entries) => Node::Map(self.fields(entries)),
        }
    }

    fn explain(&self, error: &serde_saphyr::Error) -> Invalid {
        let line = error
            .location()
            .map_or(1, |location| location.line() as usize)
            .clamp(1, self.yaml.lines().count().max(1));
        let rendered = error.to_string();
        let what = rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(what, _)| what);
        let cause = if error.budget_breach().is_some() {
            format!(
                "the front matter is past the limit of {MAX_DEPTH} levels or {MAX_NODES} values"
            )
        } else if self.yaml.lines().any(|line| line.starts_with("<<<<<<<")) {
            "the front matter holds a merge's conflict markers; keep one side".to_owned()
        } else if let Some((key, _)) =
            what.strip_prefix("duplicate mapping key: ").and_then(|rest| rest.rsplit_once(", set "))
        {
            format!("{key}: this key is given twice; keep one")
        } else {
            let hint = hint_for(self.yaml.lines().nth(line - 1).unwrap_or_default());
            format!("the front matter is not YAML: {what}{}", hint.unwrap_or_default())
        };
        Invalid::new(Stage::Parse, self.lines_before + line, cause)
    }
}

/// How to correct a line that YAML refused, for the usual mistakes.
fn hint_for(line: &str) -> Option<String> {
    let mut values = line.split([':', ',']).map(|value| value.trim_start_matches([' ', '-', '[']));
    let reserved = values.find_map(|value| value.chars().next().filter(|c| "*@`%#".contains(*c)));
    if line.matches(": ").count() > 1 && reserved.is_none() {
        Some("; put a value that holds `: ` in quotes".to_owned())
    } else if line.contains('\\') {
        Some("; put a value that holds `\\` in single quotes".to_owned())
    } else {
        reserved.map(|c| format!("; put a value that starts with `{c}` in quotes"))
    }
}

enum Raw {
    Empty,
    Text(String),
    /// A number or a boolean, as Rust prints it.
    Literal(String),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit_literals {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Raw, E> {
            Ok(Raw::Literal(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Raw;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_literals!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Empty)
    }

    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Empty)
    }

    fn visit_str<E>(self, text: &str) -> Result<Raw, E> {
        Ok(Raw::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::Map)
    }
}
