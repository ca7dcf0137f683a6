//! Agents that write their transcript after the turn-end hook has started.

use serde_json::json;

use crate::support::hooks::{captured, hook};
use crate::support::{Person, World, files_below};

const TRANSCRIPT: &str = "~/events.jsonl";
const NOTES: &str = "~private/awaited";

/// Prompts and answers in turn.
fn write_transcript(person: &Person, messages: &[&str]) {
    let kinds = ["user.message", "assistant.message"].into_iter().cycle();
    let event = |(kind, text)| json!({"type": kind, "id": text, "data": {"content": text}});
    let lines = kinds.zip(messages).map(|message| event(message).to_string() + "\n");
    person.write(TRANSCRIPT, lines.collect::<String>());
}

fn ask(person: &Person, prompt: &str) {
    hook(person, "copilot", "userPromptSubmitted", &json!({"sessionId": "s", "prompt": prompt}));
}

fn after_a_turn(written: Option<&[&str]>) -> Person {
    let ana = World::new().member("ana");
    ask(&ana, "Why cents?");
    written.inspect(|messages| write_transcript(&ana, messages));
    let sent = json!({"sessionId": "s", "transcriptPath": ana.path(TRANSCRIPT)});
    hook(&ana, "copilot", "agentStop", &sent);
    ana
}

#[test]
fn an_answer_is_captured_however_little_was_written_when_the_hooks_ended() {
    for written in [None, Some(&[][..]), Some(&["Why cents?"][..])] {
        let ana = after_a_turn(written);
        hook(&ana, "copilot", "sessionEnd", &json!({"sessionId": "s"}));
        assert_eq!(captured(&ana), ["copilot: Why cents? -> "]);
        write_transcript(&ana, &["Why cents?", "Floats drift."]);
        assert_eq!(captured(&ana), ["copilot: Why cents? -> Floats drift."]);
        assert!(files_below(&ana.path(NOTES)).is_empty());
        assert!(!ana.path("~private/hook.log").exists());
    }
}

#[test]
fn the_sessions_end_keeps_an_answer_whose_transcript_then_goes() {
    let ana = after_a_turn(None);
    write_transcript(&ana, &["Why cents?", "Floats drift."]);
    hook(&ana, "copilot", "sessionEnd", &json!({"sessionId": "s"}));
    std::fs::remove_file(ana.path(TRANSCRIPT)).unwrap();
    assert_eq!(captured(&ana), ["copilot: Why cents? -> Floats drift."]);
}

#[test]
fn the_next_agent_is_handed_a_late_answer() {
    let ana = after_a_turn(None);
    write_transcript(&ana, &["Why cents?", "Floats drift."]);
    let sent = json!({"session_id": "next", "cwd": ana.dir, "source": "startup"});
    assert!(hook(&ana, "claude", "SessionStart", &sent).to_string().contains("Floats drift."));
}

#[test]
fn a_running_server_shows_a_late_answer_for_distilling() {
    let ana = after_a_turn(None);
    ana.save_page("prices", "# Prices are cents\n");
    let mut mcp = ana.mcp();
    write_transcript(&ana, &["Why cents?", "Floats drift."]);
    assert!(mcp.call("ctx_push", json!({})).contains("Floats drift."));
}

#[test]
fn a_late_answer_goes_to_its_own_turn_while_the_next_runs() {
    let ana = after_a_turn(None);
    ask(&ana, "And taxes?");
    write_transcript(&ana, &["Why cents?", "Floats drift.", "And taxes?"]);
    let expected = ["copilot: Why cents? -> Floats drift.", "copilot: And taxes? -> "];
    assert_eq!(captured(&ana), expected);
}

#[test]
fn a_late_answer_does_not_bring_back_a_forgotten_turn() {
    let ana = after_a_turn(None);
    ana.json(&["capture", "forget", "--yes"]);
    write_transcript(&ana, &["Why cents?", "Floats drift."]);
    assert_eq!(captured(&ana), [""; 0]);
    assert!(files_below(&ana.path(NOTES)).is_empty());
}

#[test]
fn a_transcript_that_never_comes_is_reported_and_given_up() {
    let ana = after_a_turn(None);
    let note = format!("{NOTES}/1.awaited");
    let mut awaited: serde_json::Value = serde_json::from_str(&ana.read(&note)).unwrap();
    awaited["since"] = json!(0);
    ana.write(&note, awaited.to_string());
    assert_eq!(captured(&ana), ["copilot: Why cents? -> "]);
    assert!(ana.read("~private/hook.log").contains("events.jsonl"));
    assert!(!ana.path(&note).exists());
}
