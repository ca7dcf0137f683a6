//! VS Code's hooks name a log of events in Copilot CLI's form. The editor itself keeps every chat in
//! `chatSessions/`: as one JSON document, or in newer versions as a log of changes to one.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ctx_plugin_api::transcript::{Batch, Reading, Turns};
use ctx_plugin_api::{json, lines};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::message::{answers, has_ending, items};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Chat {
    session_id: Option<String>,
    requests: Vec<Request>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    request_id: Option<String>,
    timestamp: Option<i64>,
    message: Value,
    /// The editor wrote the message, as when a terminal command has ended.
    is_system_initiated: bool,
    response: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Part {
    kind: Option<String>,
    value: Value,
    uri: Value,
    inline_reference: Value,
    /// The agent's questions, and the answers by the id of each.
    questions: Value,
    data: Value,
}

/// Kind 0 is the whole chat. Kind 1 sets the value at the keys `k`, and kind 2 adds to the list
/// there, after cutting it to `i` items.
#[derive(Deserialize)]
struct Change {
    kind: u8,
    #[serde(default)]
    k: Vec<Value>,
    v: Option<Box<RawValue>>,
    i: Option<usize>,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    let folder = workspace_folder(&reading.path).or_else(|| served_folder(reading));
    if !reading.wants(folder.as_deref()) {
        return Ok(Batch::default());
    }
    let is_change = |line: &[u8]| json::parse::<Change>(line).ok();
    let chat = if has_ending(&reading.path, "json") {
        reading.document()?
    } else if lines::first(&reading.path, 1, is_change)?.is_some() {
        replay(&reading.path)?
    } else {
        return crate::copilot::read_events(reading, folder);
    };
    let mut turns = Turns::default();
    for request in chat.requests {
        let typed = request.message["text"].as_str().or(request.message.as_str());
        if typed.is_some_and(|typed| typed.split_whitespace().next() == Some("/compact")) {
            continue;
        }
        let typed = typed.filter(|_| !request.is_system_initiated);
        let at = request.timestamp.map(|milliseconds| milliseconds / 1000);
        turns.prompt(request.request_id, at, typed.unwrap_or_default().to_owned());
        note_response(&request.response, at, &mut turns);
    }
    Ok(turns.into_batch(chat.session_id, folder))
}

fn note_response(parts: &[Part], at: Option<i64>, turns: &mut Turns) {
    let mut words = String::new();
    // An edit is shown inside a code fence, whose two lines are in the text around it.
    let mut in_edit = false;
    for part in parts {
        match part.kind.as_deref() {
            None => {
                let text = part.value.as_str().unwrap_or_default();
                let closes = std::mem::take(&mut in_edit) && text.trim_start().starts_with("```");
                words += if closes { text.trim_start().trim_start_matches('`') } else { text };
            }
            Some("questionCarousel") => {
                turns.answer(std::mem::take(&mut words));
                let answered = items(&part.questions).map(|asked| {
                    let answer = &part.data[asked["id"].as_str().unwrap_or_default()];
                    let question = Some(&asked["message"]).filter(|text| text.is_string());
                    (question.unwrap_or(&asked["title"]), json::strings_in(answer))
                });
                turns.interject(None, at, &answers(answered));
            }
            Some("inlineReference") => {
                let target = &part.inline_reference;
                let name = target["name"].as_str().or(target["path"].as_str());
                words += name.and_then(|name| name.rsplit('/').next()).unwrap_or_default();
            }
            Some("toolInvocationSerialized" | "textEditGroup") => {
                let fences = words.lines().filter(|line| line.starts_with("```")).count();
                if let Some((before, _)) = words.rsplit_once("```").filter(|_| fences % 2 == 1) {
                    words.truncate(before.trim_end_matches('`').len());
                    in_edit = true;
                }
                turns.answer(std::mem::take(&mut words));
                turns.tool(part.uri["path"].as_str().map(str::to_owned));
            }
            Some(_) => {}
        }
    }
    turns.answer(words);
}

fn replay(path: &Path) -> io::Result<Chat> {
    let mut chat = Chat::default();
    lines::each(path, 0, |_, line| {
        if let Ok(change) = json::parse::<Change>(line) {
            change.apply(&mut chat);
        }
        ControlFlow::Continue(())
    })?;
    Ok(chat)
}

impl Change {
    fn apply(&self, chat: &mut Chat) {
        match &self.k[..] {
            [] if self.kind == 0 => *chat = self.value(),
            [list] if list == "requests" => self.change_list(&mut chat.requests),
            [list, index, field] if list == "requests" && field == "response" => {
                let request =
                    index.as_u64().and_then(|index| chat.requests.get_mut(index as usize));
                if let Some(request) = request {
                    self.change_list(&mut request.response);
                }
            }
            _ => {}
        }
    }

    fn change_list<T: DeserializeOwned>(&self, list: &mut Vec<T>) {
        list.truncate(if self.kind == 2 { self.i.unwrap_or(usize::MAX) } else { 0 });
        list.extend(self.value::<Vec<T>>());
    }

    fn value<T: DeserializeOwned + Default>(&self) -> T {
        self.v.as_ref().and_then(|raw| json::parse(raw.get().as_bytes()).ok()).unwrap_or_default()
    }
}

/// `workspaceStorage/<hash>/workspace.json` names the folder that the chats below it belong to.
fn workspace_folder(chat: &Path) -> Option<PathBuf> {
    let mut above = chat.ancestors().skip(2).take(2);
    let bytes = above.find_map(|folder| std::fs::read(folder.join("workspace.json")).ok())?;
    let workspace: Value = json::parse(&bytes).ok()?;
    url::Url::parse(workspace["folder"].as_str()?).ok()?.to_file_path().ok()
}

/// code-server keeps only the last name of a workspace's folder, which two projects may share. The
/// chat itself has the whole path.
fn served_folder(reading: &Reading) -> Option<PathBuf> {
    let mut above = reading.path.ancestors().skip(2).take(2);
    let storage = above.find(|folder| folder.join("meta.json").is_file())?;
    let meta: Value = json::parse(&std::fs::read(storage.join("meta.json")).ok()?).ok()?;
    let name = meta["name"].as_str()?;
    let chat = storage.join("chatSessions").join(reading.path.file_name()?);
    let is_in_chat = |root: &&PathBuf| {
        let paths = ["\"", "/", "\\n", " "].map(|end| format!("{}{end}", root.display()));
        let found = lines::first(&chat, usize::MAX, |line| {
            let line = String::from_utf8_lossy(line);
            paths.iter().find(|path| line.contains(*path))
        });
        matches!(found, Ok(Some(_)))
    };
    reading.within.iter().filter(|root| root.ends_with(name)).find(is_in_chat).cloned()
}
