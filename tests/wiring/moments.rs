//! Subagents, forks, and what VS Code tells only to its log.

use serde_json::{Value, json};

use crate::support::hooks::{hook, talk};
use crate::support::{Person, World};

const TITLE: &str = "Prices are integer cents";

fn with_page() -> Person {
    let ana = World::new().member("ana");
    ana.save_page("prices", format!("# {TITLE}\n"));
    ana
}

#[test]
fn a_subagent_and_a_fork_get_the_pages_and_no_handoff() {
    let ana = with_page();
    talk(&ana, "first", "1", "Write the mailer", "The quokka mailer is left to do.");
    let given = |event: &str, payload: Value| hook(&ana, "claude", event, &payload).to_string();
    for text in [
        given("SubagentStart", json!({"session_id": "first", "agent_id": "a1"})),
        given("SessionStart", json!({"session_id": "second", "source": "fork"})),
    ] {
        assert!(text.contains(TITLE) && !text.contains("quokka"), "{text}");
    }
    let new = given("SessionStart", json!({"session_id": "third", "source": "startup"}));
    assert!(new.contains("quokka"), "{new}");
}

/// Sends an event of a chat whose saved log holds these lines.
fn vscode(ana: &Person, event: &str, mut payload: Value, log: &[Value]) -> String {
    let lines: String = log.iter().map(|line| format!("{line}\n")).collect();
    ana.write("~/chats/chatSessions/s.jsonl", lines);
    let transcript = "~/chats/GitHub.copilot-chat/transcripts/s.jsonl";
    ana.write(transcript, "");
    payload["session_id"] = json!("s");
    payload["transcript_path"] = json!(ana.path(transcript));
    hook(ana, "vscode", event, &payload).to_string()
}

#[test]
fn vs_codes_failures_count_once_each_when_its_log_has_them() {
    let ana = with_page();
    let failed = |call: u32| {
        let terminal = json!({
            "commandLine": {"original": "make dist"},
            "terminalCommandState": {"exitCode": 2},
            "terminalCommandOutput": {"text": "No rule to make target"},
        });
        json!({"kind": 2, "v": [{"toolCallId": call, "toolSpecificData": terminal}]})
    };
    let ran = json!({"tool_name": "run_in_terminal", "tool_input": {"command": "make dist"}});
    for log in [vec![], vec![failed(1), failed(1)], vec![failed(1), failed(1), failed(2)]] {
        vscode(&ana, "PostToolUse", ran.clone(), &log);
    }
    assert_eq!(ana.proposals(), [Value::Null; 0]);
    vscode(&ana, "UserPromptSubmit", json!({"prompt": "Why?"}), &[1, 2, 3].map(failed));
    assert_eq!(ana.proposals()[0]["title"], "make dist keeps failing");
}

#[test]
fn the_brief_returns_once_after_vs_codes_compact() {
    let ana = with_page();
    for (typed, saved, is_briefed) in [
        ("Begin", &["Begin"][..], false),
        ("Go on", &["Begin", "/compact the tests"], true),
        ("And on", &["Begin", "/compact", "Go on"], false),
        ("Again", &["/compact", "Again"], true),
        ("More", &["/compactness"], false),
    ] {
        let request =
            |text| json!({"kind": 2, "k": ["requests"], "v": [{"message": {"text": text}}]});
        let log: Vec<_> = saved.iter().map(request).collect();
        let given = vscode(&ana, "UserPromptSubmit", json!({"prompt": typed}), &log);
        assert_eq!(given.contains(TITLE), is_briefed, "{typed}: {given}");
    }
}

#[test]
fn cursor_is_warned_before_an_edit_and_after_a_command() {
    let ana = World::new().member("ana");
    let rules = "[{command: mkfifo, action: warn}, {path: db/**, action: warn}]";
    ana.save_page("careful", format!("---\nrules: {rules}\n---\n# Careful"));
    for (event, tool, input) in [
        ("preToolUse", "Write", json!({"file_path": "db/1.sql"})),
        ("postToolUse", "Shell", json!({"command": "mkfifo a"})),
        ("postToolUseFailure", "Shell", json!({"command": "mkfifo b"})),
    ] {
        let call = json!({"conversation_id": event, "tool_name": tool, "tool_input": input});
        let reply = hook(&ana, "cursor", event, &call);
        assert!(reply["additional_context"].to_string().contains("careful"), "{event}: {reply}");
    }
}
