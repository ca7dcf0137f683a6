//! Changes single keys of a page, or its body. Other keys, comments, the encoding and the line
//! endings stay as they were.

use std::collections::HashSet;

use ctx_base::{Logged, text};
use serde::Serialize;
use serde_json::Value;
use yaml_edit::SyntaxKind;

use super::yaml::{self, Field, scalar};
use super::{Invalid, Stage};

/// A list of changes, applied to a page's bytes at once.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    keys: Vec<(String, Value)>,
    body: Option<String>,
}

impl Edit {
    /// Sets a key for each field of `keys` that has a value. A blank text removes its key.
    #[must_use]
    pub fn set_fields(self, keys: &impl Serialize) -> Self {
        let Ok(Value::Object(fields)) = serde_json::to_value(keys) else { return self };
        fields.into_iter().fold(self, |edit, (key, value)| match value {
            Value::Null => edit,
            Value::String(text) if text.trim().is_empty() => edit.set(&key, ()),
            value => edit.set(&key, value),
        })
    }

    /// Sets a key. `None` and an empty list remove it.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Serialize) -> Self {
        self.keys.push((key.to_owned(), serde_json::to_value(value).unwrap_or_default()));
        self
    }

    /// Sets a key if there is a value, and leaves it alone otherwise.
    #[must_use]
    pub fn set_some(self, key: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.set(key, value),
            None => self,
        }
    }

    pub fn sets(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, _)| name == key)
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Replaces all that follows the front matter.
    #[must_use]
    pub fn body(mut self, body: &str) -> Self {
        self.body = Some(text::with_lf(body).into_owned());
        self
    }

    /// The edited page. Empty bytes give a new one.
    pub fn apply(&self, bytes: &[u8]) -> Result<Vec<u8>, Invalid> {
        let saved = super::decode(bytes)?;
        let mut page = text::with_lf(&saved.text).into_owned();
        if page.is_empty() {
            page = self.new_front_matter();
        } else {
            for (key, value) in &self.keys {
                page = set_key(&page, key, value)?;
            }
        }
        if let Some(body) = &self.body {
            page.truncate(yaml::layout(&page)?.body_start);
            if !page.is_empty() && !page.ends_with('\n') {
                page.push('\n');
            }
            page.push_str(body);
        }
        Ok(saved.encode_with_endings(&page))
    }

    /// With nothing to keep, the page need not be parsed again for each key.
    fn new_front_matter(&self) -> String {
        let last_values: serde_json::Map<_, _> = self.keys.iter().cloned().collect();
        let given = last_values.iter().filter(|(_, value)| !is_nothing(value));
        let lines: String = given.map(|(key, value)| entry("", key, value, &[])).collect();
        if lines.is_empty() { lines } else { format!("---\n{lines}---\n") }
    }
}

/// `new`, with the lines of each key that only `old` has. Both have LF line endings. `None` unless
/// both have front matter that can be read, with each key at the start of a line.
pub fn with_keys_of(old: &str, new: &str) -> Option<String> {
    let keys = |page: &str| {
        let range = yaml::layout(page).logged()?.front_matter?;
        let fields = yaml::fields(page, range.clone()).logged()?;
        let is_plain = !page[range.clone()].starts_with([' ', '{']);
        (is_plain && fields.is_sorted_by(|a, b| a.line < b.line)).then_some((fields, range.end))
    };
    let ((old_fields, old_end), (new_fields, new_end)) = (keys(old)?, keys(new)?);
    let lines: Vec<&str> = old[..old_end].split_inclusive('\n').collect();
    let given: HashSet<_> = new_fields.iter().map(|field| &field.key).collect();
    let kept = (0..old_fields.len())
        .filter(|at| !given.contains(&old_fields[*at].key))
        .map(|at| lines[lines_of(&old_fields[at..], &lines, "")].concat());
    Some([&new[..new_end], &kept.collect::<String>(), &new[new_end..]].concat())
}

fn set_key(page: &str, key: &str, value: &Value) -> Result<String, Invalid> {
    let removes = is_nothing(value);
    let Some(front_matter) = yaml::layout(page)?.front_matter else {
        return Ok(if removes {
            page.to_owned()
        } else {
            format!("---\n{}---\n{page}", entry("", key, value, &[]))
        });
    };
    let fields = yaml::fields(page, front_matter.clone())?;
    let lines: Vec<&str> = page.split_inclusive('\n').collect();
    let closing = text::line_of(page, front_matter.end) - 1;
    let first_line = fields.first().map_or("", |field| lines[field.line - 1]);
    let indent = &first_line[..first_line.len() - first_line.trim_start().len()];
    if first_line.trim_start().starts_with('{') || !fields.is_sorted_by(|a, b| a.line < b.line) {
        let cause = "ctx can edit front matter only where each key starts a line of its own";
        return Err(Invalid::new(Stage::Parse, fields.first().map(|field| field.line), cause));
    }
    let position = fields.iter().position(|field| field.key == key);
    let replaced = position.map_or(closing..closing, |position| {
        lines_of(&fields[position..], &lines[..closing], indent)
    });
    let old = lines[replaced.clone()].concat();
    let comments: Vec<_> = comments_in(&old).collect();
    let new =
        if removes { own_lines(indent, &comments) } else { entry(indent, key, value, &comments) };
    Ok([lines[..replaced.start].concat(), new, lines[replaced.end..].concat()].concat())
}

/// The comments in some lines of YAML.
pub fn comments_in(yaml: &str) -> impl Iterator<Item = &str> {
    let tokens = yaml_edit::lex(yaml).into_iter();
    tokens.filter(|(kind, _)| *kind == SyntaxKind::COMMENT).map(|(_, text)| text)
}

fn is_nothing(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

/// The lines of the first field, without the blank lines and comments that lead to the next.
fn lines_of(fields: &[Field], lines: &[&str], indent: &str) -> std::ops::Range<usize> {
    let start = fields[0].line - 1;
    let mut end = fields.get(1).map_or(lines.len(), |next| next.line - 1);
    let leads_on = |line: &str| {
        line.trim().is_empty()
            || line.strip_prefix(indent).is_some_and(|rest| rest.starts_with('#'))
    };
    while end > start + 1 && leads_on(lines[end - 1]) {
        end -= 1;
    }
    start..end
}

fn entry(indent: &str, key: &str, value: &Value, comments: &[&str]) -> String {
    let (beside, below) = match comments {
        [first, rest @ ..] => (format!(" {first}"), own_lines(indent, rest)),
        [] => Default::default(),
    };
    match value {
        // One record a line, so that rules read well and merge by line.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let items: String =
                items.iter().map(|item| format!("{indent}  - {}\n", flow(item))).collect();
            format!("{indent}{key}:{beside}\n{items}{below}")
        }
        _ => format!("{indent}{key}: {}{beside}\n{below}", flow(value)),
    }
}

fn own_lines(indent: &str, comments: &[&str]) -> String {
    comments.iter().map(|comment| format!("{indent}{comment}\n")).collect()
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(keys) => {
            let given = keys.iter().filter(|(_, value)| !is_nothing(value));
            let pairs: Vec<_> =
                given.map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::page::Page;

    #[test]
    fn other_keys_comments_and_line_endings_stay() {
        let before = "\u{feff}---\r\n# mine\r\nTags:  # why\r\n  - a # old\r\n\r\n# next\r\ncssclass:   wide\r\nkind: x\r\n---\r\nBody\r\n";
        let edit = Edit::default()
            .set("tags", ["a", "1.10"])
            .set("kind", None::<&str>)
            .set("author", "dev");
        let after = "\u{feff}---\r\n# mine\r\ntags: [a, \"1.10\"] # why\r\n# old\r\n\r\n# next\r\ncssclass:   wide\r\nauthor: dev\r\n---\r\nBody\r\n";
        assert_eq!(String::from_utf8(edit.apply(before.as_bytes()).unwrap()).unwrap(), after);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_stays_one_value(text in r"(\PC|[\n\t\x7f\x{85}:#'\x22-]|---){1,20}") {
            // Reading trims a value, and takes a blank one for none.
            let text = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("-").to_owned();
            let edit = Edit::default().set("title", &text).set("paths", [&text]).set("title", &text);
            let bytes = edit.apply(b"---\nauthor: dev\n---\nBody\n").unwrap();
            let page = Page::parse(&"wiki/concepts/a.md".parse().unwrap(), &bytes).unwrap();
            prop_assert_eq!(page.body(), "Body\n");
            prop_assert_eq!(page.meta.title.as_ref(), Some(&text));
            prop_assert_eq!(page.meta.paths, [text]);
        }

        #[test]
        fn no_front_matter_panics(yaml in r"([a-c]{1,2}:|tags:|rules:|<<:|[ \n]{1,2}|- |[\[\]{},#&*|>?'é]|a|1){0,30}") {
            let bytes = format!("---\n{yaml}\n---\nBody\n");
            let _ = Page::parse(&"wiki/concepts/a.md".parse().unwrap(), bytes.as_bytes());
            if let Ok(edited) = Edit::default().set("tags", ["x"]).apply(bytes.as_bytes()) {
                prop_assert!(edited.ends_with(b"---\nBody\n"));
            }
        }
    }
}
