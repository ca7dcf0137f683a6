//! Devin keeps live sessions in SQLite and writes an ATIF document when one ends. Cascade, the agent
//! of older installs, keeps a file of JSON lines.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use ctx_plugin_api::{json, lines};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;

use crate::database;
use crate::message::{Arguments, Content, has_ending, written};

#[derive(Deserialize)]
struct Trajectory {
    session_id: Option<String>,
    steps: Vec<Message>,
}

/// A step of a trajectory, or a row of the database.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    message_id: Option<String>,
    #[serde(alias = "source")]
    role: String,
    #[serde(alias = "message")]
    content: Content,
    timestamp: Option<String>,
    metadata: Value,
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    #[serde(alias = "function_name")]
    name: String,
    arguments: Option<Arguments>,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    if has_ending(&reading.path, "db") {
        let sessions =
            "SELECT rowid, id, working_directory FROM sessions WHERE rowid >= ?1 ORDER BY rowid";
        return database::next_session(reading, sessions, read_rows);
    }
    let folder = mentioned_folder(reading)?;
    if !has_ending(&reading.path, "json") {
        return reading.lines(None, folder, note_cascade_step);
    }
    let trajectory: Trajectory = reading.document()?;
    let mut turns = Turns::default();
    trajectory.steps.into_iter().for_each(|step| note(step, &mut turns));
    Ok(turns.into_batch(trajectory.session_id, folder))
}

fn read_rows(database: &Connection, session: &str, turns: &mut Turns) -> rusqlite::Result<()> {
    let mut statement = database
        .prepare("SELECT chat_message FROM message_nodes WHERE session_id = ?1 ORDER BY node_id")?;
    let mut rows = statement.query([session])?;
    // The rows form a tree whose branches repeat earlier messages. Only the newest one still grows.
    let (mut seen, mut newest) = (HashSet::new(), None);
    while let Some(row) = rows.next()? {
        let message: Message =
            json::parse(row.get_ref(0)?.as_bytes().unwrap_or_default()).unwrap_or_default();
        let grows = message.role == "assistant" && message.message_id == newest;
        if grows || message.message_id.as_ref().is_none_or(|id| seen.insert(id.clone())) {
            newest.clone_from(&message.message_id);
            note(message, turns);
        }
    }
    Ok(())
}

fn note(message: Message, turns: &mut Turns) {
    match message.role.as_str() {
        "user" if message.metadata["is_user_input"] != false => {
            let time = message.timestamp.as_deref().or(message.metadata["created_at"].as_str());
            turns.prompt(message.message_id, time.and_then(seconds), message.content.text());
        }
        "assistant" | "agent" => {
            turns.answer(message.content.text());
            for call in message.tool_calls.unwrap_or_default() {
                turns.tool(written(
                    &["write", "edit", "apply_patch"],
                    &call.name,
                    call.arguments.as_ref(),
                ));
            }
        }
        _ => {}
    }
}

fn note_cascade_step(line: &[u8], turns: &mut Turns) {
    let step: Value = json::parse(line).unwrap_or_default();
    let text = |path: &str| step.pointer(path).and_then(Value::as_str).map(str::to_owned);
    if let Some(prompt) = text("/user_input/user_response") {
        turns.prompt(None, None, prompt);
    } else if let Some(answer) = text("/planner_response/response") {
        turns.answer(answer);
    } else if let Some(file) = text("/code_action/path") {
        turns.tool([file.trim_start_matches("file://").to_owned()]);
    }
}

/// These files name no folder, so one counts as a project's when a step works on a path in it.
fn mentioned_folder(reading: &Reading) -> io::Result<Option<PathBuf>> {
    let as_json = |root: &PathBuf| Value::from(root.to_string_lossy()).to_string();
    let mut roots: Vec<_> = reading.within.iter().map(|root| (root, as_json(root))).collect();
    if cfg!(windows) {
        roots.extend(reading.within.iter().map(|root| (root, as_json(root).replace(r"\\", "/"))));
    }
    let limit = if roots.is_empty() { 1 } else { usize::MAX };
    lines::first(&reading.path, limit, |line| {
        let mentioned = roots.iter().find(|(_, quoted)| {
            let path = quoted.trim_matches('"').as_bytes();
            memchr::memmem::find_iter(line, path).any(|start| {
                let whole_value =
                    line[..start].ends_with(b"\"") || line[..start].ends_with(b"\"file://");
                whole_value && matches!(line.get(start + path.len()), Some(b'"' | b'/' | b'\\'))
            })
        });
        mentioned.map(|(root, _)| (*root).clone())
    })
}
