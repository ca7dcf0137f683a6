//! Plays an agent's part: sends payloads to hooks, and reads back what was captured.

use std::fs;

use serde_json::{Value, json};

use super::{Person, Run, repo_file};

/// Sends a payload to a hook, which must succeed in silence on stderr. Gives its reply, or null.
#[track_caller]
pub fn hook(person: &Person, adapter: &str, event: &str, payload: &Value) -> Value {
    reply(&person.ctx_with_input(&["hooks", "run", adapter, event], payload.to_string()))
}

#[track_caller]
pub fn reply(run: &Run) -> Value {
    let stdout = run.ok();
    assert_eq!(run.stderr, "", "{run:?}");
    if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() }
}

/// One whole turn of Claude Code.
pub fn talk(person: &Person, session: &str, turn: &str, prompt: &str, answer: &str) {
    let payload = json!({
        "session_id": session, "prompt_id": turn, "cwd": person.dir,
        "prompt": prompt,
    });
    hook(person, "claude", "UserPromptSubmit", &payload);
    let payload = json!({
        "session_id": session, "prompt_id": turn, "cwd": person.dir,
        "last_assistant_message": answer,
    });
    hook(person, "claude", "Stop", &payload);
}

/// Every captured turn as `agent: prompt -> answer [files]`, the oldest session first.
#[track_caller]
pub fn captured(person: &Person) -> Vec<String> {
    let mut lines = Vec::new();
    for session in person.json(&["capture", "show"])["sessions"].as_array().unwrap().iter().rev() {
        for turn in session["turns"].as_array().unwrap() {
            let [agent, user, assistant] = [&session["agent"], &turn["user"], &turn["assistant"]]
                .map(|text| text.as_str().unwrap());
            let files = turn["files"]
                .as_array()
                .unwrap()
                .iter()
                .map(|file| format!(" [{}]", file.as_str().unwrap()));
            lines.push(format!("{agent}: {user} -> {assistant}{}", files.collect::<String>()));
        }
    }
    lines
}

/// An adapter's sample file, moved to this person's folders.
pub fn fixture(person: &Person, adapter: &str, name: &str) -> String {
    let text =
        fs::read_to_string(repo_file(&format!("adapters/{adapter}/fixtures/{name}"))).unwrap();
    // A backslash would need escaping, and twice in JSON that lies inside a string.
    let [dir, home] =
        [&person.dir, &person.home].map(|path| path.to_str().unwrap().replace('\\', "/"));
    text.replace("/home/dev/project", &dir).replace("/home/dev", &home)
}

/// The events of an adapter's `hooks.jsonl`, with their payloads.
pub fn recorded_hooks(person: &Person, adapter: &str) -> Vec<(String, Value)> {
    let sample = |line: &str| {
        let mut sample: Value = serde_json::from_str(line).unwrap();
        (sample["event"].as_str().unwrap().to_owned(), sample["payload"].take())
    };
    fixture(person, adapter, "hooks.jsonl").lines().map(sample).collect()
}

/// The two turns that the rig's recordings hold.
pub fn recorded_turns(agent: &str) -> [String; 2] {
    [
        format!(
            "{agent}: Run the checks and write a note. -> The checks fail with status 3. I wrote note.txt. [note.txt]"
        ),
        format!("{agent}: Now call the echo tool. -> The tool answered."),
    ]
}

/// A line of a Claude Code transcript.
pub fn claude_line(role: &str, id: &str, text: &str) -> String {
    json!({"type": role, "uuid": id, "message": {"role": role, "content": text}}).to_string() + "\n"
}

/// The bytes of all private files, as text.
pub fn private_files(person: &Person) -> String {
    let entries = fs::read_dir(person.path("~private")).unwrap().flatten();
    let contents = entries.filter_map(|entry| fs::read(entry.path()).ok());
    contents.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
