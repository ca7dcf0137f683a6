//! OpenCode keeps sessions, messages and their parts: in SQLite, and before that as one JSON file
//! each under `storage/`. `opencode export` gives a session as one document. OpenCode 2 has tables
//! of its own, beside those that OpenCode 1 may have left.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ctx_plugin_api::json;
use ctx_plugin_api::transcript::{Batch, Reading, Turns};
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::database;
use crate::message::{Arguments, Present, answers, has_ending, items, parsed, written};

const EDIT_TOOLS: &[&str] = &["write", "edit", "multiedit", "patch", "apply_patch"];

/// An export, or a session's own file, which is an export's `info` alone.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Session {
    id: Option<String>,
    directory: Option<PathBuf>,
    #[serde(rename = "parentID")]
    parent: Present,
    info: Option<Box<Session>>,
    messages: Vec<Message>,
}

/// OpenCode 1 has `info` and `parts`, and OpenCode 2 the rest.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    info: Option<Info>,
    #[serde(alias = "content")]
    parts: Vec<Part>,
    id: String,
    r#type: String,
    time: Value,
    text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    id: String,
    role: String,
    time: Value,
    /// `true` in the summary that a compaction writes.
    summary: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    r#type: String,
    text: String,
    synthetic: bool,
    ignored: bool,
    #[serde(alias = "name")]
    tool: String,
    state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    status: String,
    input: Option<Arguments>,
    metadata: Option<Arguments>,
    error: Value,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    if has_ending(&reading.path, "db") {
        let sessions = database::open(&reading.path).and_then(|opened| sessions_query(&opened));
        return database::next_session(reading, &sessions.map_err(io::Error::other)?, read_rows);
    }
    let mut file: Session = reading.document()?;
    let exported = std::mem::take(&mut file.messages);
    let session = file.info.take().map_or(file, |info| *info);
    let mut turns = Turns::default();
    if session.parent.is_none() && reading.wants(session.directory.as_deref()) {
        exported.into_iter().for_each(|message| note(message, &mut turns));
        if let (Some(storage), Some(id)) = (reading.path.ancestors().nth(3), &session.id) {
            for info in files_in::<Info>(&storage.join("message").join(id)) {
                let parts = files_in(&storage.join("part").join(&info.id)).collect();
                note(Message { info: Some(info), parts, ..Message::default() }, &mut turns);
            }
        }
    }
    Ok(turns.into_batch(session.id, session.directory))
}

/// A position is a row of either table: even for OpenCode 1, and odd for OpenCode 2.
fn sessions_query(database: &Connection) -> rusqlite::Result<String> {
    let first = "SELECT 2 * rowid AS place, id, directory, parent_id FROM session";
    let second = "SELECT 2 * rowid + 1 AS place, id, directory, parent_id FROM session_v2";
    let has = |table| database.table_exists(None, table);
    let rows = match (has("session")?, has("session_v2")?) {
        (true, true) => {
            format!("{second} UNION ALL {first} WHERE id NOT IN (SELECT id FROM session_v2)")
        }
        (false, true) => second.to_owned(),
        _ => first.to_owned(),
    };
    Ok(format!("SELECT * FROM ({rows}) WHERE place >= ?1 AND parent_id IS NULL ORDER BY place"))
}

fn read_rows(database: &Connection, session: &str, turns: &mut Turns) -> rusqlite::Result<()> {
    if database.table_exists(None, "session_v2")?
        && database.prepare("SELECT 1 FROM session_v2 WHERE id = ?1")?.exists([session])?
    {
        return read_entries(database, session, turns);
    }
    let mut messages = database
        .prepare("SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id")?;
    let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    let mut rows = messages.query([session])?;
    while let Some(row) = rows.next()? {
        let info = Info { id: row.get(0)?, ..column(row, 1)? };
        let parts = parts.query_map([&info.id], |row| column(row, 0))?.collect::<Result<_, _>>()?;
        note(Message { info: Some(info), parts, ..Message::default() }, turns);
    }
    Ok(())
}

fn read_entries(database: &Connection, session: &str, turns: &mut Turns) -> rusqlite::Result<()> {
    let mut entries = database
        .prepare("SELECT id, type, data FROM session_message WHERE session_id = ?1 ORDER BY seq")?;
    let mut rows = entries.query([session])?;
    while let Some(row) = rows.next()? {
        note(Message { id: row.get(0)?, r#type: row.get(1)?, ..column(row, 2)? }, turns);
    }
    Ok(())
}

fn column<T: DeserializeOwned + Default>(
    row: &rusqlite::Row<'_>,
    index: usize,
) -> rusqlite::Result<T> {
    Ok(json::parse(row.get_ref(index)?.as_bytes().unwrap_or_default()).unwrap_or_default())
}

/// The files of a folder in the order of their names, which is the order of their ids.
fn files_in<T: DeserializeOwned>(folder: &Path) -> impl Iterator<Item = T> + use<T> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().filter_map(|path| json::parse(&fs::read(path).ok()?).ok())
}

fn note(Message { info, mut parts, id, r#type, time, text }: Message, turns: &mut Turns) {
    let info = info.unwrap_or(Info { id, role: r#type, time, summary: Value::Null });
    parts.extend(text.map(|text| Part { r#type: "text".into(), text, ..Part::default() }));
    let spoken =
        parts.iter().filter(|part| part.r#type == "text" && !part.synthetic && !part.ignored);
    let text = spoken.map(|part| part.text.as_str()).collect::<Vec<_>>().join("\n");
    let at = info.time["created"].as_i64().map(|milliseconds| milliseconds / 1000);
    match info.role.as_str() {
        "user" => {
            let id = Some(info.id);
            turns.prompt(id.clone(), at, text).key.clone_from(&id);
        }
        "assistant" if info.summary != true => {
            turns.answer(text);
            for (index, call) in parts.iter().filter(|part| part.r#type == "tool").enumerate() {
                let input = call.state.input.as_ref().filter(|_| call.state.status != "error");
                turns.tool(written(EDIT_TOOLS, &call.tool, input));
                turns.interject(Some(format!("{} {index}", info.id)), at, &reply(call));
            }
        }
        _ => {}
    }
}

/// What the person answered to a question, or said as they refused a call.
fn reply(Part { tool, state, .. }: &Part) -> String {
    if tool == "question" {
        let (input, metadata) = (parsed(state.input.as_ref()), parsed(state.metadata.as_ref()));
        let questions = items(&input["questions"]).map(|asked| &asked["question"]);
        return answers(questions.zip(items(&metadata["answers"]).map(json::strings_in)));
    }
    let before = "permission to use this specific tool call with the following feedback: ";
    let words =
        json::strings_in(&state.error).into_iter().find_map(|error| error.split_once(before));
    words.map(|(_, words)| words.to_owned()).unwrap_or_default()
}
