//! What breaks similar tools: a hook returns 0, says nothing and keeps what can be kept.

use std::fs;
use std::io::Write;

use ctx_runtime::capture::MAX_TEXT_BYTES;
use ctx_runtime::hook_log;
use serde_json::{Value, json};

use crate::support::hooks::{captured, claude_line, hook, private_files, reply, talk};
use crate::support::{Person, World};

fn stop(person: &Person, transcript: impl AsRef<[u8]>) {
    person.write("~/t.jsonl", transcript);
    hook(
        person,
        "claude",
        "Stop",
        &json!({"session_id": "s", "transcript_path": person.path("~/t.jsonl")}),
    );
}

fn failures(person: &Person) -> Vec<hook_log::Failure> {
    hook_log::failures(&person.project())
}

#[test]
fn a_huge_line_a_torn_line_and_half_a_surrogate_cost_no_turn() {
    let ana = World::new().member("ana");
    let result = json!([{"type": "tool_result", "tool_use_id": "t", "content": "HUGE"}]);
    let result = json!({"type": "user", "message": {"content": result}}).to_string();
    let transcript = [
        claude_line("user", "1", "cut HALF here").replace("HALF", "\\ud83d"),
        result.replace("HUGE", &"x".repeat(15 << 20)) + "\n",
        claude_line("assistant", "2", "Read it."),
        r#"{"type":"assistant","message":{"content":"to"#.into(),
    ];
    stop(&ana, transcript.concat());
    assert_eq!(captured(&ana), ["claude: cut \u{fffd} here -> Read it."]);
}

#[test]
fn a_turn_end_reads_only_the_end_of_the_transcript() {
    let ana = World::new().member("ana");
    // A terabyte of nothing, which no hook could read in time.
    let mut file = fs::File::create(ana.path("~/t.jsonl")).unwrap();
    write!(file, "{}", json!({"cwd": ana.dir})).and_then(|()| writeln!(file)).unwrap();
    std::io::Seek::seek(&mut file, std::io::SeekFrom::Start(1 << 40)).unwrap();
    write!(file, "\n{}{}", claude_line("user", "1", "q"), claude_line("assistant", "2", "a"))
        .unwrap();
    hook(
        &ana,
        "claude",
        "Stop",
        &json!({"session_id": "s", "transcript_path": ana.path("~/t.jsonl")}),
    );
    assert_eq!(captured(&ana), ["claude: q -> a"]);
}

#[test]
fn megabytes_of_emoji_are_cut_in_the_middle() {
    let ana = World::new().member("ana");
    talk(&ana, "s", "1", &format!("start {} end", "🦀".repeat(500_000)), "ok");
    let shown = ana.json(&["capture", "show"]);
    let user = shown["sessions"][0]["turns"][0]["user"].as_str().unwrap();
    assert!(user.starts_with("start 🦀") && user.ends_with("🦀 end") && user.contains("bytes cut"));
    assert!(user.len() <= MAX_TEXT_BYTES && !user.contains('\u{fffd}'));
}

#[test]
fn nonsense_is_logged_and_answered_with_nothing() {
    let ana = World::new().member("ana");
    let deep = "[".repeat(100_000);
    let inputs: [&[u8]; 5] =
        [b"", b"\xff\xfe\0garbage", b"[1]", b"{\"prompt\":\"private", deep.as_bytes()];
    for input in inputs {
        assert_eq!(
            reply(&ana.ctx_with_input(&["hooks", "run", "claude", "Stop"], input)),
            Value::Null
        );
    }
    assert_eq!(
        reply(&ana.ctx_with_input(&["hooks", "run", "cursor", "preToolUse"], "?")),
        json!({})
    );
    for arguments in
        [&["hooks", "run", "nobody", "Stop"][..], &["hooks", "run", "claude", "Nothing", "--new"]]
    {
        assert_eq!(reply(&ana.ctx_with_input(arguments, "{}")), Value::Null);
    }
    hook(&ana, "claude", "Stop", &json!({"session_id": [], "cwd": 7, "transcript_path": ana.dir}));
    // On Windows a folder has no size, so it passes for a transcript that is still empty.
    assert_eq!(failures(&ana).len(), if cfg!(windows) { 8 } else { 9 });
    assert!(!private_files(&ana).contains("private"));
    assert_eq!(captured(&ana), [""; 0]);
}

#[test]
fn the_log_stays_small_and_firings_are_known() {
    let ana = World::new().member("ana");
    ana.write("~private/hook.log", "an old line\n".repeat(10_000));
    hook(&ana, "codex", "Nothing", &json!({}));
    assert!(ana.read("~private/hook.log").len() < 40_000);
    assert!(failures(&ana)[0].message.contains("Nothing"));
    hook(
        &ana,
        "codex",
        "PreToolUse",
        &json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}),
    );
    let firings = hook_log::firings(&ana.project());
    assert_eq!(
        (firings.len(), &*firings[0].adapter, &*firings[0].event),
        (1, "codex", "PreToolUse")
    );
    assert!(!ana.path("~private/journal.db").exists(), "a pre-tool hook opened the journal");
}

#[test]
fn a_stdin_that_never_closes_is_not_waited_for() {
    let ana = World::new().member("ana");
    for input in [r#"{"session_id":"s","prompt":"q"}"#, r#"{"session_id":"#] {
        let mut command = ana.ctx_command(&["hooks", "run", "claude", "UserPromptSubmit"]);
        let (stdin, mut held_open) = std::io::pipe().unwrap();
        held_open.write_all(input.as_bytes()).unwrap();
        assert!(command.stdin(stdin).status().unwrap().success());
    }
    assert_eq!(captured(&ana), ["claude: q -> "]);
}

#[test]
fn payloads_are_read_as_windows_and_javascript_write_them() {
    let ana = World::new().member("ana");
    let payload = |turn: u8| {
        format!("{{\"session_id\":\"s\",\"prompt_id\":{turn},\"prompt\":\"é\n\\ud83d\"}}\r\n")
    };
    let wide = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let marked = |turn: u8| format!("\u{feff}{}", payload(turn));
    for input in [
        payload(1).into_bytes(),
        format!("\u{feff}{}", marked(2)).into_bytes(),
        wide(marked(3)),
        wide(payload(4)),
    ] {
        reply(&ana.ctx_with_input(&["hooks", "run", "claude", "UserPromptSubmit"], input));
    }
    assert_eq!(captured(&ana), ["claude: é\n\u{fffd} -> "; 4]);
}

#[test]
fn an_unusable_journal_does_not_harm_the_agent() {
    let ana = World::new().member("ana");
    fs::create_dir_all(ana.path("~private/journal.db")).unwrap();
    talk(&ana, "s", "1", "q", "a");
    assert!(failures(&ana)[0].message.contains("journal.db"));
}
