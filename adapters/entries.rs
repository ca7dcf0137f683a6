//! A transcript of JSON lines: a header with the session's id and folder, then entries that each
//! hold a message.

use std::io;
use std::path::PathBuf;

use ctx_plugin_api::json;
use ctx_plugin_api::lines::{self, LineFilter};
use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use serde::Deserialize;

use crate::message::{Content, Present};

#[derive(Default, Deserialize)]
struct Header {
    id: Option<String>,
    cwd: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Entry {
    id: Option<String>,
    timestamp: Option<String>,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: Content,
    /// Marks a message for the model or the screen alone.
    visibility: Present,
}

pub fn read(reading: &Reading, edit_tools: &[&str]) -> io::Result<Batch> {
    let header: Header =
        lines::first(&reading.path, 1, |line| json::parse(line).ok())?.unwrap_or_default();
    let has_message = LineFilter::new(&["\"user\"", "\"assistant\""]);
    reading.lines(header.id, header.cwd, |line, turns| {
        if has_message.matches(line)
            && let Ok(entry) = json::parse(line)
        {
            note(entry, edit_tools, turns);
        }
    })
}

fn note(Entry { id, timestamp, message }: Entry, edit_tools: &[&str], turns: &mut Turns) {
    match message.role.as_str() {
        _ if message.visibility.is_some() => {}
        "assistant" => message.content.answer(turns, edit_tools),
        "user" => {
            let text = message.content.text();
            // A tool's result may be a user message without text.
            if !text.is_empty() {
                turns.prompt(id, timestamp.as_deref().and_then(seconds), text);
            }
        }
        _ => {}
    }
}
