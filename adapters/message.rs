//! The shape of a message that most agents share: a string, or a list of blocks.

use std::fmt;
use std::path::Path;

use ctx_plugin_api::json;
use ctx_plugin_api::payload::patched_files;
use ctx_plugin_api::transcript::Turns;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Content(pub Vec<Block>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    pub text: Option<String>,
    /// The model's reasoning, which is no part of its answer.
    pub thought: bool,
    /// The tool, in a block that calls one.
    pub name: Option<String>,
    #[serde(alias = "arguments")]
    pub input: Option<Arguments>,
    pub id: Option<String>,
    /// The call, in a block that holds its result.
    pub tool_use_id: Option<String>,
    pub is_error: Option<bool>,
    /// That result, unparsed.
    pub content: Option<Box<RawValue>>,
}

impl Content {
    pub fn text(self) -> String {
        let texts =
            self.0.into_iter().filter(|block| !block.thought).filter_map(|block| block.text);
        texts.reduce(|joined, next| joined + "\n" + &next).unwrap_or_default()
    }

    /// Notes a message of the agent, whose blocks may call tools.
    pub fn answer(self, turns: &mut Turns, edit_tools: &[&str]) {
        let calls_last = self.0.last().is_some_and(|block| block.name.is_some());
        for block in &self.0 {
            if let Some(name) = &block.name {
                turns.call(block.id.as_deref(), written(edit_tools, name, block.input.as_ref()));
            }
        }
        turns.answer(self.text());
        if calls_last {
            turns.tool([]);
        }
    }
}

// By hand, because an untagged enum would first copy every image and file in the message.
impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a text or a list of blocks")
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::default())
    }

    fn visit_str<E>(self, text: &str) -> Result<Content, E> {
        Ok(Content(vec![Block { text: Some(text.to_owned()), ..Block::default() }]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Content, A::Error> {
        let mut blocks = Vec::new();
        while let Some(Content(item)) = items.next_element()? {
            blocks.extend(item);
        }
        Ok(Content(blocks))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Content, A::Error> {
        let block = Block::deserialize(serde::de::value::MapAccessDeserializer::new(members))?;
        Ok(Content(vec![block]))
    }
}

/// A tool's arguments. They stay unparsed unless the tool writes files.
pub type Arguments = Box<RawValue>;

/// The files that a tool call writes.
pub fn written(edit_tools: &[&str], tool: &str, arguments: Option<&Arguments>) -> Vec<String> {
    arguments.filter(|_| edit_tools.contains(&tool)).map(|raw| named(raw.get())).unwrap_or_default()
}

/// Arguments as a value, also where they are JSON inside a string.
pub fn parsed(arguments: Option<&Arguments>) -> Value {
    match arguments.and_then(|raw| json::parse(raw.get().as_bytes()).ok()).unwrap_or_default() {
        Value::String(inner) => json::parse(inner.as_bytes()).unwrap_or(Value::String(inner)),
        value => value,
    }
}

/// The person's answers, each below its question, without which it would mean little.
pub fn answers<'a>(pairs: impl IntoIterator<Item = (&'a Value, Vec<&'a str>)>) -> String {
    let answered = pairs.into_iter().filter(|(_, parts)| !parts.concat().is_empty());
    let texts = answered.map(|(question, parts)| {
        format!("Q: {}\nA: {}", question.as_str().unwrap_or_default(), parts.join("; "))
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

/// The items of a list, or none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The files named in arguments, which are an object, a patch, or either inside a string.
fn named(arguments: &str) -> Vec<String> {
    #[derive(Deserialize)]
    struct Named {
        #[serde(
            alias = "filePath",
            alias = "path",
            alias = "notebook_path",
            alias = "target_file"
        )]
        file_path: Option<String>,
        #[serde(alias = "input", alias = "patchText")]
        patch: Option<String>,
    }
    if let Ok(inner) = serde_json::from_str::<String>(arguments) {
        return named(&inner);
    }
    let Named { file_path, patch } = serde_json::from_str(arguments)
        .unwrap_or_else(|_| Named { file_path: None, patch: Some(arguments.to_owned()) });
    let patched = patched_files(patch.as_deref().unwrap_or_default()).map(str::to_owned);
    file_path.into_iter().chain(patched).collect()
}

/// A field that matters only by being there.
pub type Present = Option<IgnoredAny>;

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}
