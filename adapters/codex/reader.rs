//! Codex keeps a "rollout" of JSON lines for each session. Its messages have had three forms: bare
//! messages, then `user_message` and `agent_message` events, then `item_completed` events. Since
//! the second, `response_item` records repeat them among messages that Codex made up.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ctx_plugin_api::json;
use ctx_plugin_api::lines::{self, LineFilter};
use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::message::{Arguments, Content, answers, items, parsed, written};

#[derive(Deserialize)]
struct Record {
    timestamp: Option<String>,
    payload: Option<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: String,
    turn_id: Option<String>,
    role: Option<String>,
    #[serde(alias = "message")]
    content: Content,
    item: Option<Box<Item>>,
    changes: Option<BTreeMap<String, IgnoredAny>>,
    name: Option<String>,
    #[serde(alias = "arguments")]
    input: Option<Arguments>,
    call_id: Option<String>,
    output: Option<Arguments>,
    status: Option<String>,
    /// Of a plan.
    text: Option<String>,
    /// How many turns were rolled back.
    num_turns: usize,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    let path = &reading.path;
    let header: Value = lines::first(path, 1, |line| json::parse(line).ok())?.unwrap_or_default();
    let meta = header.get("payload").unwrap_or(&header);
    let folder = match meta["cwd"].as_str() {
        Some(folder) => Some(folder.into()),
        None => folder_in_context(path)?,
    };
    if meta["source"].get("subagent").is_some() || !reading.wants(folder.as_deref()) {
        return Ok(Batch::default());
    }
    let prompt_event = LineFilter::new(&["\"UserMessage\"", "\"user_message\""]);
    let has_events =
        lines::first(path, 200, |line| prompt_event.matches(line).then_some(()))?.is_some();
    let has_message = if has_events {
        LineFilter::new(&[
            "Message\"",
            "_message\"",
            "\"FileChange\"",
            "\"apply_patch\"",
            "\"task_started\"",
            "\"Plan\"",
            "\"thread_rolled_back\"",
            "\"request_user_input\"",
            "\\\"answers\\\"",
        ])
    } else {
        LineFilter::new(&["\"message\"", "\"apply_patch\""])
    };
    let (mut key, mut questions) = (None, BTreeMap::new());
    reading.lines(meta["id"].as_str().map(str::to_owned), folder, |line, turns| {
        if !has_message.matches(line) {
            return;
        }
        let Ok(Record { timestamp, payload }) = json::parse(line) else { return };
        let Some(mut item) = payload.or_else(|| json::parse(line).ok()) else { return };
        key = item.turn_id.take().or(key.take());
        let item = item.item.take().map_or(item, |inner| *inner);
        let at = timestamp.as_deref().and_then(seconds);
        if (item.r#type != "message" || !has_events) && !is_replayed(&header, key.as_deref(), at) {
            note(item, at, key.as_deref(), &mut questions, turns);
        }
    })
}

/// A fork starts with its parent's records, all stamped with the time of the fork. Ids of version 7
/// start with the time at which they were made, which tells exactly.
fn is_replayed(header: &Value, turn: Option<&str>, at: Option<i64>) -> bool {
    fn made(id: &str) -> Option<&str> {
        id.get(..15).filter(|start| start.ends_with("-7"))
    }
    let meta = &header["payload"];
    meta["forked_from_id"].is_string()
        && match (turn.and_then(made), meta["id"].as_str().and_then(made)) {
            (Some(turn), Some(fork)) => turn < fork,
            _ => at
                .zip(header["timestamp"].as_str().and_then(seconds))
                .is_some_and(|(at, fork)| at <= fork + 1),
        }
}

/// `questions` holds those that wait for an answer, by the id of their call.
fn note(
    item: Item,
    at: Option<i64>,
    key: Option<&str>,
    questions: &mut BTreeMap<Option<String>, Value>,
    turns: &mut Turns,
) {
    match (item.r#type.as_str(), item.role.as_deref()) {
        ("UserMessage" | "user_message", _) | ("message", Some("user")) => {
            turns.prompt(None, at, item.content.text()).key = key.map(str::to_owned);
        }
        ("AgentMessage" | "agent_message", _) | ("message", Some("assistant")) => {
            turns.answer(item.content.text());
        }
        ("Plan", _) => turns.plan(&item.text.unwrap_or_default()),
        ("FileChange", _) if matches!(item.status.as_deref(), Some("failed" | "declined")) => {}
        ("FileChange", _) => turns.tool(item.changes.unwrap_or_default().into_keys()),
        ("function_call" | "custom_tool_call", _) => {
            let tool = item.name.unwrap_or_default();
            turns.tool(written(&["apply_patch"], &tool, item.input.as_ref()));
            if tool == "request_user_input" {
                questions.insert(item.call_id, parsed(item.input.as_ref()));
            }
        }
        ("function_call_output", _) => {
            let Some(asked) = questions.remove(&item.call_id) else { return };
            let output = parsed(item.output.as_ref());
            let open = items(&asked["questions"]).filter(|question| question["isSecret"] != true);
            let answered = open.map(|question| {
                let parts = json::strings_in(
                    &output["answers"][question["id"].as_str().unwrap_or_default()],
                );
                (
                    &question["question"],
                    parts.iter().map(|part| part.trim_start_matches("user_note: ")).collect(),
                )
            });
            turns.interject(item.call_id, at, &answers(answered));
        }
        ("thread_rolled_back", _) if item.num_turns > 0 => {
            let prompts = turns.all().iter().enumerate().rev().filter(|(_, turn)| !turn.mid_turn);
            let first = prompts.map(|(index, _)| index).nth(item.num_turns - 1);
            turns.rewind(first.unwrap_or(0));
        }
        _ => {}
    }
}

/// The oldest rollouts name their folder only to the model.
fn folder_in_context(path: &Path) -> io::Result<Option<PathBuf>> {
    lines::first(path, 10, |line| {
        let text = json::parse::<Item>(line).ok()?.content.text();
        let (_, rest) = text.split_once("<cwd>").or(text.split_once("working directory: "))?;
        rest.split(['<', '\n']).next().map(PathBuf::from)
    })
}
