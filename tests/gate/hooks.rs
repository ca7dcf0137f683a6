//! The gate as agents meet it.

use serde_json::{Value, json};

use super::{USE_PNPM, page_with, shell_call, under_pnpm_rule};
use crate::support::{Person, World};

fn hook(person: &Person, agent: &str, event: &str, payload: &Value) -> String {
    person.ctx_with_input(&["hooks", "run", agent, event], payload.to_string()).ok()
}

fn under_each_action() -> Person {
    let person = under_pnpm_rule();
    let rules = json!([{"command": "rm -rf", "action": "ask"}, {"command": "cargo update", "action": "warn"}, {"path": "db/**", "action": "block"}]);
    person.save_page("care", page_with(&rules));
    person
}

#[test]
fn each_action_has_its_answer_and_none_is_allow() {
    let person = under_each_action();
    let denied = person.before_command("npm i");
    assert_eq!(denied["permissionDecision"], "deny");
    insta::assert_snapshot!(denied["permissionDecisionReason"].as_str().unwrap(), @"
    ctx blocked this because of a team rule:
    - `npm i`: Use pnpm (.contexo/wiki/concepts/use-pnpm.md): A second lock file broke the build.
    Do what the reason says instead, and do not reach the same effect another way. If the rule is wrong here, tell the user: they can lift it for an hour with `ctx snooze use-pnpm:3a2dc0`.
    ");
    assert_eq!(person.before_command("rm -rf x")["permissionDecision"], "ask");
    let warned = person.before_command("cargo update");
    assert!(
        warned["permissionDecision"].is_null()
            && warned["additionalContext"].as_str().unwrap().contains("Because.")
    );
    assert_eq!(hook(&person, "claude", "PreToolUse", &shell_call("npm test")), "");
    assert!(!person.path("~private/journal.db").exists());
}

#[test]
fn where_an_agent_cannot_ask_the_denial_says_how_to_go_on() {
    let person = under_each_action();
    let reply = hook(&person, "codex", "PreToolUse", &shell_call("rm -rf x"));
    assert!(reply.contains(r#""permissionDecision":"deny""#), "{reply}");
    let id = reply.split("`ctx snooze ").nth(1).unwrap().split('`').next().unwrap();
    person.json(&["snooze", id]);
    assert_eq!(hook(&person, "codex", "PreToolUse", &shell_call("rm -rf x")), "");
}

#[test]
fn a_warning_comes_after_the_tool_where_it_cannot_come_before() {
    let payload =
        json!({"tool_name": "run_shell_command", "tool_input": {"command": "cargo update"}});
    assert!(hook(&under_each_action(), "gemini", "AfterTool", &payload).contains("Because."));
}

#[test]
fn edit_tools_and_patches_are_stopped() {
    let person = under_each_action();
    let write =
        |path: &str| json!({"tool_name": "Write", "tool_input": {"file_path": person.path(path)}});
    assert_eq!(
        person.tool_hook("PreToolUse", write("src/../db/1.sql"))["permissionDecision"],
        "deny"
    );
    assert_eq!(person.tool_hook("PreToolUse", write("src/db.rs")), Value::Null);
    let patch = "*** Begin Patch\n*** Update File: a.sql\n*** Move to: db/a.sql\n*** End Patch";
    let payload = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert!(hook(&person, "codex", "PreToolUse", &payload).contains("deny"));
}

#[test]
fn a_rule_edited_in_place_applies_from_the_next_prompt_or_command() {
    let person = under_pnpm_rule();
    let prompt = json!({"session_id": "talk", "prompt": "go on"});
    let next: [(&str, &dyn Fn() -> String); 2] = [
        ("yarn", &|| hook(&person, "claude", "UserPromptSubmit", &prompt)),
        ("bun", &|| person.ctx(&["read", "use-pnpm"]).ok()),
    ];
    for (program, next_step) in next {
        // A file this young is not trusted to be unchanged, which would hide what is tested.
        std::thread::sleep(std::time::Duration::from_millis(50));
        person.verdict("ls");
        assert_eq!(person.before_command(program), Value::Null);
        person.save_page("use-pnpm", USE_PNPM.replace("npm install", program));
        next_step();
        assert_eq!(person.before_command(program)["permissionDecision"], "deny", "{program}");
    }
}

#[test]
fn a_page_in_conflict_keeps_the_rules_of_both_sides() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    ana.save_page("use-pnpm", USE_PNPM);
    ana.json(&["push", "--yes"]);
    ben.json(&["pull"]);
    ana.save_page("use-pnpm", USE_PNPM.replace("npm install", "npm"));
    ana.json(&["push", "--yes"]);
    ben.save_page("use-pnpm", USE_PNPM.replace("npm install", "yarn"));
    assert_eq!(ben.before_command("npm install"), Value::Null);

    ben.ctx(&["pull"]);
    for command in ["npm install", "yarn"] {
        assert_eq!(ben.before_command(command)["permissionDecision"], "deny", "{command}");
    }
    ben.json(&["resolve", "--ours", "--yes", "wiki/concepts/use-pnpm.md"]);
    assert_eq!(ben.before_command("npm install"), Value::Null);
}
