//! Claude Code keeps one file of JSON lines for each session.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;

use ctx_plugin_api::json;
use ctx_plugin_api::lines::{self, LineFilter};
use ctx_plugin_api::transcript::{Batch, Reading, Turns, seconds};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::message::{Block, Content, answers, items, parsed};

const EDIT_TOOLS: &[&str] = &["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// How the result of a call that the person refused begins, and what leads up to their words.
const REFUSALS: [&str; 2] = ["The user doesn't want to", "Permission for this tool use was denied"];
const BEFORE_WORDS: &str = "the user said:";
const AFTER_WORDS: &str = "\n\nNote: The user's next message";
const ANSWERED: [&str; 2] =
    ["User has answered your questions: ", "Your questions have been answered: "];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    prompt_id: Option<String>,
    timestamp: Option<String>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    tool_use_result: Option<Box<RawValue>>,
    message: Message,
    attachment: Attachment,
    /// What happened to the queue of messages, and to which one.
    operation: String,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    content: Content,
}

/// Newer versions also record a queued message as an attachment, when the model gets it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: String,
    prompt: Content,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    session_id: Option<String>,
    cwd: PathBuf,
}

/// What earlier records leave for later ones.
#[derive(Default)]
struct State {
    /// The message that the last words belong to: each of its blocks has its own record.
    speaking: Option<String>,
    /// The plan that waits for approval.
    plan: Option<String>,
    queue: VecDeque<String>,
    /// The index and the id of the prompt that followed a record, by that record's id.
    followers: HashMap<String, (usize, String)>,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    let has_cwd = LineFilter::new(&["\"cwd\""]);
    let header = |line: &[u8]| has_cwd.matches(line).then(|| json::parse::<Header>(line).ok())?;
    let (named, folder) = match lines::first(&reading.path, 500, header)? {
        Some(header) => (header.session_id, Some(header.cwd)),
        None => (None, None),
    };
    // A resumed session of older versions starts with copies that carry the earlier session's id.
    let stem = reading.path.file_stem().and_then(|stem| stem.to_str());
    let session = stem.filter(|stem| is_uuid(stem)).map(str::to_owned).or(named);

    let has_message = LineFilter::new(&[
        "\"user\"",
        "\"assistant\"",
        "\"queued_command\"",
        "\"queue-operation\"",
    ]);
    let result = LineFilter::new(&["\"tool_use_id\"", "\"api-request-blob\""]);
    let reply = LineFilter::new(&[
        "\"is_error\":true",
        "\"is_error\": true",
        "\"answers\"",
        "User has approved",
        ANSWERED[0],
        ANSWERED[1],
        "\"text\"",
    ]);
    let mut state = State::default();
    let mut batch = reading.lines(session, folder, |line, turns| {
        if (!result.matches(line) || reply.matches(line))
            && has_message.matches(line)
            && let Ok(record) = json::parse(line)
        {
            state.note(record, turns);
        }
    })?;
    // Commands such as /clear and /model never reach the model.
    batch.turns.retain(|turn| {
        !turn.user.starts_with('<') || !turn.assistant.is_empty() || command(&turn.user).is_none()
    });
    for turn in batch.turns.iter_mut().chain(&mut batch.rewound) {
        if let Some(typed) = command(&turn.user) {
            turn.user = typed;
        }
    }
    Ok(batch)
}

impl State {
    fn note(&mut self, record: Record, turns: &mut Turns) {
        let made_up = record.is_meta
            || record.is_compact_summary
            || record.is_api_error_message
            || record.message.model.as_deref() == Some("<synthetic>");
        let at = record.timestamp.as_deref().and_then(seconds);
        let has_result = record.tool_use_result.is_some()
            || record.message.content.0.iter().any(|block| block.tool_use_id.is_some());
        match record.r#type.as_str() {
            _ if made_up || record.is_sidechain => {}
            "user" if has_result => self.result(record, at, turns),
            "user" => self.prompt(record, at, turns),
            "assistant" => self.answer(record.message, turns),
            "queue-operation" => self.change_queue(record, at, turns),
            "attachment" if record.attachment.r#type == "queued_command" => {
                self.deliver(record, at, turns)
            }
            _ => {}
        }
    }

    /// After a rewind, the new prompt follows the same record as the one that it replaces.
    fn prompt(&mut self, record: Record, at: Option<i64>, turns: &mut Turns) {
        let text = record.message.content.text();
        self.queue.retain(|queued| queued.trim() != text.trim());
        // A `remove` that names no message may have meant another one than this.
        if turns.current().is_some_and(|last| {
            last.mid_turn && last.assistant.is_empty() && last.user.trim() == text.trim()
        }) {
            let last = turns.all().len() - 1;
            turns.rewind(last);
        }
        let is_typed = !text.starts_with("[Request interrupted") && !is_element(&text);
        if let (true, Some(parent), Some(id)) = (is_typed, record.parent_uuid, &record.uuid) {
            if let Some((index, earlier)) =
                self.followers.get(&parent).filter(|(_, earlier)| earlier != id)
                && turns.all().get(*index).is_some_and(|turn| turn.id == *earlier)
            {
                turns.rewind(*index);
            }
            self.followers.insert(parent, (turns.all().len(), id.clone()));
        }
        turns.prompt(record.uuid, at, text).key = record.prompt_id;
    }

    fn answer(&mut self, Message { id, mut content, .. }: Message, turns: &mut Turns) {
        if let Some(text) = content.0.iter_mut().find_map(|block| block.text.as_mut()) {
            let is_working = turns.current().is_none_or(|turn| turn.working);
            if id.is_some()
                && id == self.speaking
                && !is_working
                && !turns.last_message().is_empty()
            {
                *text = format!("{}\n{text}", turns.last_message());
            }
            self.speaking = id;
        }
        if let Some(call) =
            content.0.iter().find(|block| block.name.as_deref() == Some("ExitPlanMode"))
        {
            self.plan = parsed(call.input.as_ref())["plan"].as_str().map(str::to_owned);
        }
        content.answer(turns, EDIT_TOOLS);
    }

    /// Text beside a result is what the person added as they allowed the call.
    fn result(&mut self, record: Record, at: Option<i64>, turns: &mut Turns) {
        let details = parsed(record.tool_use_result.as_ref());
        let mut words = Vec::new();
        for Block { text, tool_use_id, is_error, content, .. } in record.message.content.0 {
            let result = content.and_then(|raw| json::parse::<Content>(raw.get().as_bytes()).ok());
            let result = result.unwrap_or_default().text();
            if is_error == Some(true) {
                turns.failed(&tool_use_id.unwrap_or_default());
                words.extend(refusal(&result).map(str::to_owned));
            } else if let Some(pairs) = ANSWERED.iter().find_map(|start| result.strip_prefix(start))
            {
                // The details say the same more exactly, where they were recorded.
                let pairs = pairs.split(". You can now continue").next().map(str::to_owned);
                words.extend(pairs.filter(|_| details["questions"].is_null()));
            } else if result.starts_with("User has approved") {
                let proposed = self.plan.take();
                turns.plan(details["plan"].as_str().or(proposed.as_deref()).unwrap_or_default());
            }
            words.extend(text.filter(|text| text.trim() != "Tool loaded."));
        }
        let answered = items(&details["questions"]).map(|asked| {
            let question = asked["question"].as_str().unwrap_or_default();
            let parts = [&details["answers"][question], &details["annotations"][question]["notes"]];
            (&asked["question"], parts.into_iter().flat_map(json::strings_in).collect())
        });
        words.insert(0, answers(answered));
        turns.interject(record.uuid, at, &words.join("\n\n"));
    }

    /// A message leaves the queue as the next prompt (`dequeue`), back to the input box (`popAll`),
    /// or into the running turn (`remove`), where older versions keep no other record of it.
    fn change_queue(&mut self, record: Record, at: Option<i64>, turns: &mut Turns) {
        let text = record.content.text();
        match record.operation.as_str() {
            "enqueue" if is_message(&text) => self.queue.push_back(text),
            "dequeue" => drop(self.queue.pop_front()),
            "popAll" => self.queue.clear(),
            "remove" if text.is_empty() => {
                self.queue.drain(..).for_each(|queued| turns.interject(None, at, &queued))
            }
            "remove" if is_message(&text) => {
                self.queue.retain(|queued| *queued != text);
                if turns.current().is_none_or(|last| last.user.trim() != text.trim()) {
                    turns.interject(None, at, &text);
                }
            }
            _ => {}
        }
    }

    fn deliver(&mut self, record: Record, at: Option<i64>, turns: &mut Turns) {
        let text = record.attachment.prompt.text();
        self.queue.retain(|queued| queued.trim() != text.trim());
        let mut unanswered = turns
            .all()
            .iter_mut()
            .rev()
            .take_while(|turn| turn.mid_turn && turn.assistant.is_empty());
        match (unanswered.find(|turn| turn.user.trim() == text.trim()), record.uuid) {
            (Some(removed), Some(id)) => (removed.id, removed.at) = (id, at),
            (Some(_), None) => {}
            (None, id) => turns.interject(id, at, &text),
        }
    }
}

/// What the person said as they refused a call.
fn refusal(result: &str) -> Option<&str> {
    let is_refusal = REFUSALS.iter().any(|start| result.starts_with(start));
    let (_, words) = result.split_once(BEFORE_WORDS).filter(|_| is_refusal)?;
    let words = words.split(AFTER_WORDS).next()?.trim();
    if !words.starts_with("The user wants to clarify these questions") {
        return Some(words);
    }
    words
        .split_once("Questions asked:")
        .map(|(_, list)| list)
        .filter(|list| list.contains("Answer:"))
}

/// Claude Code's own messages, such as `<task-notification>`, are elements with a dash in the name.
fn is_element(text: &str) -> bool {
    let name = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    name.is_some_and(|name| name.contains('-') && !name.starts_with("command-"))
}

/// The queue also holds commands, and what Claude Code notes about its background tasks.
fn is_message(queued: &str) -> bool {
    let is_task = queued.starts_with("{\"task_id\":") && queued.contains("\"task_type\":");
    !is_task && !is_element(queued) && !is_slash_command(queued)
}

fn is_slash_command(text: &str) -> bool {
    let name = text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    name.is_some_and(|name| !name.contains(['/', '.']))
}

/// A slash command as it was typed.
fn command(prompt: &str) -> Option<String> {
    let inside = |tag: &str| {
        let (_, rest) = prompt.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
    };
    let name = prompt.starts_with("<command-").then(|| inside("command-name"))??;
    Some(format!(
        "/{} {}",
        name.trim_start_matches('/'),
        inside("command-args").unwrap_or_default()
    ))
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}
