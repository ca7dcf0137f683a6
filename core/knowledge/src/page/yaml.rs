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
    let mut offset = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        offset += line.len();
        (line.trim_end(), offset - line.len()..offset)
    });
    let Some(("---", opening)) = lines.find(|(line, _)| !line.is_empty()) else {
        return Ok(Layout { front_matter: None, body_start: 0 });
    };
    let (_, closing) = lines.find(|(line, _)| matches!(*line, "---" | "...")).ok_or_else(|| {
        let line = crate::text::line_of(text, opening.start);
        Invalid::new(
            Stage::Parse,
            line,
            "the front matter is never closed; end it with a line `---`",
        )
    })?;
    Ok(Layout { front_matter: Some(opening.end..closing.start), body_start: closing.end })
}

#[derive(Debug)]
pub enum Node {
    Empty,
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

#[derive(Debug)]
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
        Source { lines_before: crate::text::line_of(text, range.start) - 1, yaml: &text[range] };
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
        Raw::Map(entries) => Ok(source.fields(entries)),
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
        let has_second_colon =
            self.yaml.lines().nth(line - 1).is_some_and(|text| text.matches(": ").count() > 1);
        let cause = if error.budget_breach().is_some() {
            format!(
                "the front matter is past the limit of {MAX_DEPTH} levels or {MAX_NODES} values"
            )
        } else if has_second_colon {
            format!("the front matter is not YAML: {what}; put a value that holds `: ` in quotes")
        } else {
            format!("the front matter is not YAML: {what}")
        };
        Invalid::new(Stage::Parse, self.lines_before + line, cause)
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
