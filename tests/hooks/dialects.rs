//! Each agent is understood, and answered, in its own form, whichever agent's hooks it runs.

use serde_json::{Value, json};

use crate::support::hooks::{captured, fixture, hook, recorded_hooks};
use crate::support::{Person, World};

const TURN: &str = "Why does the build fail? -> A feature flag is missing.";

/// Someone whose project has a page, which forbids the samples' command.
fn with_rule(action: &str) -> Person {
    let ana = World::new().member("ana");
    let rules = format!(
        "[{{command: cargo build, action: {action}}}, {{path: Cargo.toml, action: {action}}}]"
    );
    ana.save_page("builds", format!("---\nrules: {rules}\n---\n# Build with just\n"));
    ana.json(&["read", "builds"]);
    ana
}

/// The sample payload of an event.
fn sample(person: &Person, adapter: &str, event: &str) -> Value {
    let text = recorded_hooks(person, adapter)
        .into_iter()
        .find(|(name, _)| name == event)
        .unwrap()
        .1
        .to_string();
    serde_json::from_str(&text.replace("echo checking", "cargo build")).unwrap()
}

#[test]
fn the_editors_samples_are_captured() {
    let world = World::new();
    for (adapter, sessions) in [("cursor", 1), ("vscode", 1), ("windsurf", 2)] {
        let ana = world.member(adapter);
        for (event, payload) in recorded_hooks(&ana, adapter) {
            if let Some(path) = payload["transcript_path"].as_str() {
                ana.write(path, fixture(&ana, adapter, "events.jsonl"));
            }
            hook(&ana, adapter, &event, &payload);
        }
        assert_eq!(captured(&ana), vec![format!("{adapter}: {TURN} [Cargo.toml]"); sessions]);
    }
}

#[test]
fn a_verdict_comes_in_each_agents_form_and_is_never_allow() {
    let nested = "/hookSpecificOutput/permissionDecision";
    let forms = [
        ("claude", "PreToolUse", nested, ["deny", "ask"]),
        ("codex", "PreToolUse", nested, ["deny", "deny"]),
        ("gemini", "BeforeTool", "/decision", ["deny", "deny"]),
        ("copilot", "preToolUse", "/permissionDecision", ["deny", "ask"]),
        ("cursor", "beforeShellExecution", "/permission", ["deny", "ask"]),
        ("cursor", "preToolUse", "/permission", ["deny", "deny"]),
        ("vscode", "PreToolUse", nested, ["deny", "ask"]),
        ("vscode", "PreToolUse", "/permissionDecision", ["deny", "ask"]),
        ("windsurf", "PreToolUse", "/decision", ["block", "block"]),
    ];
    for (index, action) in ["block", "ask", "warn"].into_iter().enumerate() {
        let ana = with_rule(action);
        for (adapter, event, decision, words) in forms {
            let answer = hook(&ana, adapter, event, &sample(&ana, adapter, event));
            assert_eq!(
                answer.pointer(decision).and_then(Value::as_str),
                words.get(index).copied(),
                "{adapter}: {answer}"
            );
        }
        let payload = sample(&ana, "windsurf", "pre_run_command").to_string();
        let cascade = ana.ctx_with_input(&["hooks", "run", "windsurf", "pre_run_command"], payload);
        let denied = action != "warn";
        assert_eq!(
            (cascade.code, cascade.stderr.contains("builds")),
            (2 * i32::from(denied), denied)
        );
    }
}

#[test]
fn a_warning_that_cannot_come_before_a_tool_comes_after_it() {
    let ana = with_rule("warn");
    let answer = hook(&ana, "gemini", "AfterTool", &sample(&ana, "gemini", "AfterTool"));
    assert!(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("builds"));
}

#[test]
fn an_agent_that_also_runs_claudes_hooks_is_captured_once_and_answered_in_its_own_form() {
    let ana = with_rule("block");
    ana.write("~/copilot-chat/t.jsonl", fixture(&ana, "vscode", "events.jsonl"));
    ana.write("~/session/events.jsonl", fixture(&ana, "copilot", "subagent.jsonl"));
    let nested = "/hookSpecificOutput/additionalContext";
    let claudes = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"];
    let cursors = ["sessionStart", "beforeSubmitPrompt", "preToolUse", "afterAgentResponse"];
    let copilots = ["sessionStart", "userPromptSubmitted", "preToolUse", "agentStop"];
    let logged = |path: &str| json!({"timestamp": "1", "transcript_path": ana.path(path)});
    let devin = ana.with("DEVIN_PROJECT_DIR", &ana.dir);
    let mut expected = Vec::new();
    for (agent, person, own_events, mut payload, shell, context, deny) in [
        (
            "cursor",
            &devin,
            cursors,
            json!({"cursor_version": "3"}),
            "Shell",
            "/additional_context",
            "/permission",
        ),
        (
            "copilot",
            &ana,
            copilots,
            logged("~/session/events.jsonl"),
            "Bash",
            "/additionalContext",
            "/permissionDecision",
        ),
        (
            "vscode",
            &ana,
            claudes,
            logged("~/copilot-chat/t.jsonl"),
            "run_in_terminal",
            nested,
            "/hookSpecificOutput/permissionDecision",
        ),
        ("windsurf", &devin, claudes, json!({}), "exec", nested, "/decision"),
    ] {
        payload["session_id"] = agent.into();
        let extras = [
            json!({}),
            json!({"prompt": "Why does the build fail?"}),
            json!({"tool_name": shell, "tool_input": {"command": "cargo build"}}),
            json!({"text": "A feature flag is missing.", "last_assistant_message": "A feature flag is missing."}),
        ];
        let mut answers = Vec::new();
        for ((borrowed, own), mut sent) in claudes.into_iter().zip(own_events).zip(extras) {
            sent.as_object_mut().unwrap().extend(payload.as_object().unwrap().clone());
            answers
                .push([hook(person, "claude", borrowed, &sent), hook(person, agent, own, &sent)]);
        }
        let given = answers[0].each_ref().map(|answer| answer.pointer(context).is_some());
        assert_eq!(given, [true, false], "{agent} gets its context once: {answers:?}");
        assert!(
            answers[2].iter().all(|answer| answer.pointer(deny).is_some()),
            "{agent}: {answers:?}"
        );
        expected.push(format!("{agent}: {TURN}"));
    }
    assert_eq!(
        captured(&ana)
            .iter()
            .map(|turn| turn.trim_end_matches(" [Cargo.toml]"))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn cursors_headless_run_is_captured_when_its_session_ends() {
    let ana = World::new().member("ana");
    ana.write("~/c-71.jsonl", fixture(&ana, "cursor", "conversation.jsonl"));
    let mut end = sample(&ana, "cursor", "sessionEnd");
    end["transcript_path"] = json!(ana.path("~/c-71.jsonl"));
    for _ in 0..2 {
        hook(&ana, "cursor", "sessionEnd", &end);
    }
    assert_eq!(captured(&ana), [format!("cursor: {TURN} [Cargo.toml]")]);
}

#[test]
fn an_agents_start_pulls_in_the_background() {
    let world = World::new();
    let (ana, bo) = (world.member("ana"), world.member("bo"));
    ana.save_page("prices", "# Prices are integer cents\n");
    ana.json(&["push", "--yes"]);
    hook(&bo.with("CONTEXO_AUTO_PULL", "1"), "codex", "SessionStart", &json!({"session_id": "s"}));
    crate::support::tools::wait_until("the page arrives", || {
        bo.path(".contexo/wiki/concepts/prices.md").exists()
    });
}

#[test]
fn a_borrowed_hook_leaves_the_asking_to_the_agents_own() {
    let ana = with_rule("ask");
    let call = json!({
        "cursor_version": "3", "hook_event_name": "preToolUse",
        "tool_name": "Shell", "tool_input": {"command": "cargo build"},
    });
    assert_eq!(hook(&ana, "claude", "PreToolUse", &call)["permission"], "deny");
    ana.json(&["hooks", "install", "--tool", "cursor"]);
    assert_eq!(hook(&ana, "claude", "PreToolUse", &call), json!({}));
}

#[test]
fn a_failed_command_is_known_in_every_agents_recording() {
    let world = World::new();
    for agent in crate::support::rig::AGENTS {
        let ana = world.member(agent);
        for (event, payload) in recorded_hooks(&ana, agent) {
            if agent == "codex" {
                ana.write(
                    payload["transcript_path"].as_str().unwrap(),
                    fixture(&ana, agent, "recorded.jsonl"),
                );
            }
            if event.to_lowercase().contains("tool") {
                let payload = payload
                    .to_string()
                    .replace("echo partial output; echo something broke >&2; exit 3", "make");
                hook(&ana, agent, &event, &serde_json::from_str(&payload).unwrap());
            }
        }
        let journal = rusqlite::Connection::open(ana.path("~private/journal.db")).unwrap();
        let query = "SELECT count(*), min(exit_code), min(output) FROM failures";
        let (count, exit_code, output): (i64, i64, String) =
            journal.query_row(query, [], |row| row.try_into()).unwrap();
        assert_eq!((count, exit_code), (1, 3), "{agent}");
        assert!(output.contains("something broke"), "{agent}: {output}");
    }
}
