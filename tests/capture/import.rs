//! `ctx capture import`.

use serde_json::{Value, json};

#[cfg(target_os = "linux")]
use crate::support::Person;
use crate::support::World;
use crate::support::hooks::{captured, claude_line, fixture, recorded_turns, talk};

const ANSWERED: &str = "Why does the build fail? -> A feature flag is missing.";

/// Puts a conversation of `held_by`'s folder into each of the agents' stores in `owner`'s HOME.
#[cfg(target_os = "linux")]
fn fill_stores(owner: &Person, held_by: &Person, name: &str) {
    let folder = held_by.dir.to_str().unwrap();
    let slug = folder.trim_start_matches('/').replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let code = format!(".config/Code/User/workspaceStorage/{name}");
    for (agent, sample, place) in [
        ("claude", "recorded.jsonl", format!(".claude/projects/-{slug}/{name}.jsonl")),
        (
            "codex",
            "bare-messages.jsonl",
            format!(".codex/sessions/2025/08/01/rollout-{name}.jsonl"),
        ),
        ("copilot", "recorded.jsonl", format!(".copilot/session-state/{name}/events.jsonl")),
        (
            "cursor",
            "conversation.jsonl",
            format!(".cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl"),
        ),
        ("gemini", "recorded.jsonl", format!(".gemini/tmp/{name}/chats/session-1.jsonl")),
        ("vscode", "changes.jsonl", format!("{code}/chatSessions/1.jsonl")),
        ("windsurf", "cascade.jsonl", format!(".windsurf/transcripts/{name}.jsonl")),
    ] {
        let text = fixture(held_by, agent, sample)
            .replace("Run the checks", &format!("Run the checks{name}"));
        owner.write(&format!("~/{place}"), text);
    }
    owner.write(&format!("~/.gemini/tmp/{name}/.project_root"), folder);
    owner.write(
        &format!("~/{code}/workspace.json"),
        json!({"folder": format!("file://{folder}")}).to_string(),
    );
}

#[test]
#[cfg(target_os = "linux")]
fn every_store_gives_this_projects_conversations_once() {
    let ana = World::new().member("ana");
    fill_stores(&ana, &ana.at("src"), "-ours");
    fill_stores(&ana, &ana.at(format!("{}-src2", ana.dir.display())), "-theirs");
    assert_eq!(ana.json(&["capture", "import", "--dry-run"])["added"], 10);
    let imported = ana.json(&["capture", "import"]);
    let expected = json!({"claude": 2, "codex": 1, "copilot": 2, "cursor": 1, "gemini": 2, "vscode": 1, "windsurf": 1});
    assert_eq!((&imported["agents"], &imported["warnings"]), (&expected, &json!([])));
    let turns = captured(&ana);
    assert!(turns.contains(&format!("cursor: {ANSWERED} [src/Cargo.toml]")), "{turns:?}");
    assert!(!turns.concat().contains("theirs"));
    assert_eq!(ana.json(&["capture", "import"])["added"], 0);
    assert_eq!(captured(&ana), turns);
    assert_eq!(
        ana.json(&["capture", "status"])["pending"],
        0,
        "imported turns would trip the distill guard"
    );
}

#[test]
fn databases_and_their_older_files_hold_one_conversation() {
    let ana = World::new().member("ana");
    let export: Value = serde_json::from_str(&fixture(&ana, "opencode", "recorded.json")).unwrap();
    let (store, id) =
        ("~/.local/share/opencode", |value: &Value| value["id"].as_str().unwrap().to_owned());
    let session = id(&export["info"]);
    ana.write(
        &format!("{store}/storage/session/global/{session}.json"),
        export["info"].to_string(),
    );
    for message in export["messages"].as_array().unwrap() {
        let name = id(&message["info"]);
        ana.write(
            &format!("{store}/storage/message/{session}/{name}.json"),
            message["info"].to_string(),
        );
        for part in message["parts"].as_array().unwrap() {
            ana.write(&format!("{store}/storage/part/{name}/{}.json", id(part)), part.to_string());
        }
    }
    ana.json(&["capture", "import"]);
    assert_eq!(captured(&ana), recorded_turns("opencode"));
    ana.json(&["capture", "forget", "--yes"]);

    let data = if cfg!(windows) { "~/AppData/Roaming" } else { "~/.local/share" };
    ana.write(
        &format!("{data}/devin/cli/transcripts/quiet-otter.json"),
        fixture(&ana, "windsurf", "trajectory.json"),
    );
    let database =
        rusqlite::Connection::open(ana.path(&format!("{data}/devin/cli/sessions.db"))).unwrap();
    let rows = r#"
        CREATE TABLE sessions (id, working_directory);
        INSERT INTO sessions VALUES ('elsewhere', '/srv'), ('quiet-otter', 'HERE');
        CREATE TABLE message_nodes (session_id, node_id, chat_message);
        INSERT INTO message_nodes VALUES
            ('elsewhere', 1, '{"message_id":"u","role":"user","content":"Not ours."}'),
            ('quiet-otter', 1, '{"message_id":"u","role":"user","content":"Why does the build fail?"}'),
            ('quiet-otter', 2, '{"message_id":"a","role":"assistant","content":"A feature"}'),
            ('quiet-otter', 3, '{"message_id":"a","role":"assistant","content":"A feature flag is missing."}'),
            ('quiet-otter', 4, '{"message_id":"u","role":"user","content":"Why does the build fail?"}')"#;
    database.execute_batch(&rows.replace("HERE", ana.dir.to_str().unwrap())).unwrap();
    for added in [1, 0] {
        let imported = ana.json(&["capture", "import", "--tool", "devin"]);
        assert_eq!((&imported["added"], &imported["known"]), (&json!(added), &json!(2 - added)));
    }
    assert_eq!(captured(&ana), [format!("windsurf: {ANSWERED} [Cargo.toml]")]);
}

#[test]
fn an_import_fills_in_around_what_hooks_captured() {
    let ana = World::new().member("ana");
    talk(&ana, "s", "hooked", "go on", "two");
    let turn = |answer: &str| {
        claude_line("user", answer, "go on") + &claude_line("assistant", "a", answer)
    };
    ana.write("s.jsonl", ["one", "two", "three"].map(turn).concat());
    // A fork repeats the turns before it.
    ana.write("fork.jsonl", ["one", "other"].map(turn).concat());
    assert_eq!(
        ana.json(&["capture", "import", "--tool", "claude", "s.jsonl", "fork.jsonl"])["added"],
        3
    );
    let own = ana.json(&["capture", "show", "s"]);
    let answers =
        own["sessions"][0]["turns"].as_array().unwrap().iter().map(|turn| &turn["assistant"]);
    assert_eq!(answers.collect::<Vec<_>>(), ["one", "two", "three"]);
    assert_eq!(ana.json(&["capture", "status"])["pending"], 1);
}

#[test]
fn a_long_transcript_goes_in_batches_without_loss() {
    let ana = World::new().member("ana");
    let filler = json!({"type": "progress", "data": "x".repeat(1 << 20)}).to_string() + "\n";
    let turn = |number: u8| {
        let notice = claude_line("user", "n", "<task-notification>done</task-notification>");
        let prompt = claude_line("user", &number.to_string(), "same");
        [
            prompt,
            claude_line("assistant", "a", "first"),
            filler.clone(),
            notice,
            claude_line("assistant", "b", "second"),
        ]
        .concat()
    };
    ana.write("long.jsonl", (0..10).map(turn).collect::<String>());
    for added in [10, 0] {
        assert_eq!(
            ana.json(&["capture", "import", "--tool", "claude", "long.jsonl"])["added"],
            added
        );
    }
    assert_eq!(captured(&ana), ["claude: same -> first\n\nsecond"; 10]);
}

#[test]
fn the_wrong_file_is_named() {
    let ana = World::new().member("ana");
    ana.write("notes.jsonl", "not a transcript\n");
    let imported = ana.json(&["capture", "import", "--tool", "codex", "notes.jsonl"]);
    assert_eq!(imported["warnings"][0]["code"], "no_turns");
    let missing = ana
        .ctx(&["capture", "import", "--json", "--tool", "codex", "gone.jsonl"])
        .error("usage", 3);
    assert!(missing["message"].as_str().unwrap().contains("gone.jsonl"));
    ana.write("~/.gemini/tmp/x/chats/session-1.json", "{broken");
    assert_eq!(ana.json(&["capture", "import"])["warnings"][0]["code"], "unreadable");
}

#[test]
fn a_database_that_was_upgraded_gives_each_conversation_once() {
    let ana = World::new().member("ana");
    let store = "~/.local/share/opencode/opencode.db";
    ana.write(store, "");
    let rows = r#"
        CREATE TABLE session (id, directory, parent_id);
        INSERT INTO session VALUES ('left', 'HERE', NULL), ('moved', 'HERE', NULL);
        CREATE TABLE message (id, session_id, time_created, data);
        INSERT INTO message VALUES ('1', 'left', 1, '{"role":"user"}'), ('2', 'moved', 1, '{"role":"user"}');
        CREATE TABLE part (id, message_id, data);
        INSERT INTO part VALUES ('a', '1', '{"type":"text","text":"Old"}'), ('b', '2', '{"type":"text","text":"Stale"}');
        CREATE TABLE session_v2 (id, directory, parent_id);
        INSERT INTO session_v2 VALUES ('moved', 'HERE', NULL), ('child', 'HERE', 'moved');
        CREATE TABLE session_message (id, session_id, type, seq, data);
        INSERT INTO session_message VALUES
            ('3', 'moved', 'user', 1, '{"text":"New"}'),
            ('4', 'moved', 'synthetic', 2, '{"text":"A notice"}'),
            ('5', 'moved', 'assistant', 3, '{"content":[{"type":"reasoning","text":"Hm"},{"type":"text","text":"Done"}]}'),
            ('6', 'child', 'user', 1, '{"text":"A subagent"}')"#;
    let database = rusqlite::Connection::open(ana.path(store)).unwrap();
    database.execute_batch(&rows.replace("HERE", ana.dir.to_str().unwrap())).unwrap();
    ana.json(&["capture", "import"]);
    let mut turns = captured(&ana);
    turns.sort();
    assert_eq!(turns, ["opencode: New -> Done", "opencode: Old -> "]);
}
