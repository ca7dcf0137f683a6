//! Copilot CLI keeps a log of events for each session, and kept one JSON document before that.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use ctx_plugin_api::json;
use ctx_plugin_api::lines::{self, LineFilter};
use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use serde::Deserialize;
use serde_json::Value;

use crate::message::{Arguments, Content, Present, answers, has_ending, parsed, written};

/// Of both engines that write this log.
const EDIT_TOOLS: &[&str] = &[
    "create",
    "edit",
    "apply_patch",
    "create_file",
    "replace_string_in_file",
    "insert_edit_into_file",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    r#type: String,
    id: Option<String>,
    timestamp: Option<String>,
    /// The subagent that the event belongs to.
    agent_id: Present,
    data: Message,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    content: Content,
    /// What wrote a user message, where it was not the person.
    source: Option<String>,
    parent_tool_call_id: Present,
    tool_requests: Vec<ToolRequest>,
    /// These four are in the event that ends a tool call.
    tool_call_id: String,
    success: Option<bool>,
    result: Option<Arguments>,
    error: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolRequest {
    tool_call_id: Option<String>,
    name: String,
    arguments: Option<Arguments>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    session_id: Option<String>,
    start_time: Option<String>,
    chat_messages: Vec<Message>,
}

#[derive(Default)]
struct State {
    /// The name and arguments of each running call that waits for the person or for a subagent.
    waiting: HashMap<String, (String, Value)>,
    /// VS Code logs a write that was denied as a success, so its log cannot tell what was written.
    ignores_writes: bool,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    if !has_ending(&reading.path, "json") {
        return read_events(reading, None);
    }
    let document: Document = reading.document()?;
    let at = document.start_time.as_deref().and_then(seconds);
    let (mut turns, mut state) = (Turns::default(), State::default());
    for message in document.chat_messages {
        state.note(&message.role.clone(), message, None, at, &mut turns);
    }
    Ok(turns.into_batch(document.session_id, None))
}

/// Reads a log of events. `folder` is for a log that does not name its own.
pub fn read_events(reading: &Reading, folder: Option<PathBuf>) -> io::Result<Batch> {
    let start = lines::first(&reading.path, 1, |line| json::parse::<Value>(line).ok())?;
    let start = &start.unwrap_or_default()["data"];
    let named = start["context"]["cwd"].as_str().map(PathBuf::from);
    let folder = named.or(folder).or_else(|| folder_beside(&reading.path));
    let own_folder = reading.path.parent().filter(|_| reading.path.ends_with("events.jsonl"));
    let session = start["sessionId"].as_str().or_else(|| own_folder?.file_name()?.to_str());

    let has_message = LineFilter::new(&["\"user.message\"", "\"assistant.message\""]);
    let ending = LineFilter::new(&["\"tool.execution_complete\""]);
    let failure = LineFilter::new(&["\"success\":false", "\"success\": false"]);
    let mut state =
        State { ignores_writes: start["vscodeVersion"].is_string(), ..State::default() };
    reading.lines(session.map(str::to_owned), folder, |line, turns| {
        let ends_call =
            ending.matches(line) && (!state.waiting.is_empty() || failure.matches(line));
        if (ends_call || has_message.matches(line))
            && let Ok(event @ Event { agent_id: None, .. }) = json::parse(line)
        {
            let at = event.timestamp.as_deref().and_then(seconds);
            state.note(event.r#type.trim_end_matches(".message"), event.data, event.id, at, turns);
        }
    })
}

impl State {
    fn note(
        &mut self,
        kind: &str,
        message: Message,
        id: Option<String>,
        at: Option<i64>,
        turns: &mut Turns,
    ) {
        // VS Code logs a subagent's messages like the main ones, while the call that started it runs.
        let mut subagents = self.waiting.values().filter(|(tool, _)| tool == "runSubagent");
        match kind {
            _ if message.parent_tool_call_id.is_some() => {}
            "user" if message.source.as_ref().is_none_or(|source| source == "user") => {
                let text = message.content.text();
                if !subagents.any(|(_, arguments)| arguments["prompt"] == text) {
                    self.waiting.clear();
                    turns.prompt(id, at, text);
                }
            }
            "assistant" => {
                if subagents.next().is_none() {
                    turns.answer(message.content.text());
                }
                message.tool_requests.into_iter().for_each(|call| self.start_call(call, turns));
            }
            "tool.execution_complete" => self.end_call(&message, id, at, turns),
            _ => {}
        }
    }

    fn start_call(
        &mut self,
        ToolRequest { tool_call_id, name, arguments }: ToolRequest,
        turns: &mut Turns,
    ) {
        let edit_tools = if self.ignores_writes { &[] } else { EDIT_TOOLS };
        turns.call(tool_call_id.as_deref(), written(edit_tools, &name, arguments.as_ref()));
        if let (Some(id), "ask_user" | "exit_plan_mode" | "runSubagent") =
            (tool_call_id, name.as_str())
        {
            let arguments = parsed(arguments.as_ref());
            if let Some((turn, prompt)) = turns.current().zip(arguments["prompt"].as_str()) {
                turn.delegated.push(prompt.to_owned());
            }
            self.waiting.insert(id, (name, arguments));
        }
    }

    fn end_call(&mut self, end: &Message, id: Option<String>, at: Option<i64>, turns: &mut Turns) {
        let (tool, arguments) = self.waiting.remove(&end.tool_call_id).unwrap_or_default();
        let result = parsed(end.result.as_ref().filter(|_| !tool.is_empty()));
        let result = result["content"].as_str().unwrap_or_default();
        if end.success == Some(false) {
            turns.failed(&end.tool_call_id);
            let error = end.error["message"].as_str().unwrap_or_default();
            let words = error.strip_prefix("The user rejected this tool call. User feedback: ");
            turns.interject(id, at, words.unwrap_or_default());
        } else if tool == "ask_user" {
            let answer =
                result.strip_prefix("User responded:").or(result.strip_prefix("User selected:"));
            let question = arguments.get("question").unwrap_or(&arguments["message"]);
            turns.interject(id, at, &answers([(question, Vec::from_iter(answer.map(str::trim)))]));
        } else if tool == "exit_plan_mode" && result.starts_with("Plan approved") {
            turns.plan(arguments["summary"].as_str().unwrap_or_default());
        }
    }
}

fn folder_beside(log: &Path) -> Option<PathBuf> {
    let workspace = std::fs::read_to_string(log.with_file_name("workspace.yaml")).ok()?;
    let folder = workspace.lines().find_map(|line| line.strip_prefix("cwd:"))?;
    Some(folder.trim().trim_matches(['"', '\'']).into())
}
