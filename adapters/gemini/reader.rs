//! Gemini CLI keeps a file of JSON lines for each session, and kept one JSON document before that.
//! A message is written again as its tool calls go on. Records that patch the history are passed
//! over, since it also drops messages that way when it compresses or resumes.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use ctx_plugin_api::json;
use ctx_plugin_api::lines::{self, LineFilter};
use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::message::{Arguments, Content, has_ending, parsed, written};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Session {
    session_id: Option<String>,
    project_hash: String,
    kind: String,
    messages: Vec<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<String>,
    timestamp: Option<String>,
    r#type: String,
    content: Content,
    /// The prompt without the files that `@name` pulled in.
    display_content: Option<Content>,
    tool_calls: Vec<ToolCall>,
    /// In a record of its own: the first message that was taken back.
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolCall {
    id: Option<String>,
    name: String,
    args: Option<Arguments>,
    status: Option<String>,
    result_display: Option<Arguments>,
}

#[derive(Default)]
struct State {
    /// The ids of the messages and calls that were read, since each may be written again.
    seen: HashSet<String>,
    /// The last Markdown file that was written. A plan is such a file.
    draft: String,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    let is_document = has_ending(&reading.path, "json");
    let session: Session = if is_document {
        reading.document()?
    } else {
        lines::first(&reading.path, 1, |line| json::parse(line).ok())?.unwrap_or_default()
    };
    if session.kind == "subagent" {
        return Ok(Batch::default());
    }
    let folder = folder(reading, &session.project_hash);
    let mut state = State::default();
    if is_document {
        let mut turns = Turns::default();
        session.messages.into_iter().for_each(|message| state.note(message, &mut turns));
        return Ok(turns.into_batch(session.session_id, folder));
    }
    let has_message = LineFilter::new(&["\"user\"", "\"gemini\"", "\"$rewindTo\""]);
    reading.lines(session.session_id, folder, |line, turns| {
        if has_message.matches(line)
            && let Ok(message) = json::parse(line)
        {
            state.note(message, turns);
        }
    })
}

impl State {
    fn note(&mut self, message: Message, turns: &mut Turns) {
        let text = message.display_content.unwrap_or(message.content).text();
        let at = message.timestamp.as_deref().and_then(seconds);
        let repeated = turns.current().is_some_and(|turn| Some(&turn.id) == message.id.as_ref());
        if let Some(first) = message.rewind_to {
            let index = turns.all().iter().rposition(|turn| turn.id == first);
            return turns.rewind(index.unwrap_or(usize::MAX));
        }
        match message.r#type.as_str() {
            // A tool's result is a user message without text.
            "user" if !text.is_empty() && !repeated => {
                if let Some(hint) = text.strip_prefix("User steering update:\n<user_input>") {
                    let typed = hint.split("</user_input>").next();
                    return turns.interject(message.id, at, typed.unwrap_or_default());
                }
                let typed = text.split("--- Content from referenced files ---").next();
                turns.prompt(message.id, at, typed.unwrap_or_default().to_owned());
            }
            "gemini" => {
                if message.id.is_none_or(|id| self.seen.insert(format!("{id} {}", text.len()))) {
                    turns.answer(text);
                }
                message.tool_calls.into_iter().for_each(|call| self.note_call(call, at, turns));
            }
            _ => {}
        }
    }

    fn note_call(&mut self, call: ToolCall, at: Option<i64>, turns: &mut Turns) {
        let has_failed = matches!(call.status.as_deref(), Some("error" | "cancelled"));
        let files = written(
            &["write_file", "replace"],
            &call.name,
            call.args.as_ref().filter(|_| !has_failed),
        );
        if call.name == "write_file" && files.iter().any(|file| file.ends_with(".md")) {
            self.draft = parsed(call.args.as_ref())["content"].as_str().unwrap_or_default().into();
        }
        turns.tool(files);
        let asks = matches!(call.name.as_str(), "ask_user" | "exit_plan_mode")
            && call.result_display.is_some();
        if !asks || !call.id.clone().is_none_or(|id| self.seen.insert(id)) {
            return;
        }
        let shown = parsed(call.result_display.as_ref());
        let shown = shown.as_str().unwrap_or_default();
        if let Some(words) =
            shown.strip_prefix("**User answered:**").or(shown.strip_prefix("Feedback: "))
        {
            turns.interject(call.id, at, words);
        } else if shown.starts_with("Plan approved") {
            turns.plan(&self.draft);
        }
    }
}

/// The store names the folder in a file beside `chats/`. Older versions kept only its hash.
fn folder(reading: &Reading, hash: &str) -> Option<PathBuf> {
    let marker = reading.path.ancestors().nth(2).map(|store| store.join(".project_root"));
    let named = marker.and_then(|marker| std::fs::read_to_string(marker).ok());
    let has_hash =
        |root: &&Path| hex::encode(Sha256::digest(root.as_os_str().as_encoded_bytes())) == hash;
    let hashed = || reading.within.iter().map(PathBuf::as_path).find(has_hash).map(Path::to_owned);
    named.map(|name| name.trim().into()).or_else(hashed)
}
