//! Every tool with which an agent runs a command or changes a file is held to the rules.

use serde_json::{Value, json};

use super::{init, read_json};
use crate::support::World;

#[test]
fn each_agents_tools_reach_the_rules() {
    let ana = World::new().member("ana");
    let rules = "[{command: git push --force, action: block}, {path: db/**, action: block}]";
    ana.save_page("hands-off", format!("---\nrules: {rules}\n---\n# Hands off"));
    let push = "git push --force";
    let patch = "*** Begin Patch\n*** Add File: db/1.sql\n+x\n*** End Patch";
    let address = url::Url::from_file_path(ana.path("db/a b.sql")).unwrap();
    let calls = [
        ("claude", "Monitor", json!({"command": push})),
        ("cursor", "ApplyPatch", json!(patch)),
        ("droid", "MultiEdit", json!({"file_path": "db/1.sql"})),
        ("goose", "shell", json!({"command": push})),
        ("goose", "edit", json!({"path": "db/1.sql", "before": "a", "after": "b"})),
        ("hermes", "process", json!({"action": "submit", "data": push})),
        ("hermes", "process_manage", json!({"action": "submit", "data": push})),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch})),
        ("junie", "Write", json!({"file_path": "db/1.sql"})),
        ("junie", "Edit", json!({"path": "db/1.sql"})),
        ("kiro", "smart_relocate", json!({"sourcePath": "db/1.sql", "destinationPath": "a"})),
        ("kiro", "smart_relocate", json!({"sourcePath": "a", "destinationPath": "db/1.sql"})),
        ("kiro", "semantic_rename", json!({"path": "db/1.sql", "newName": "b"})),
        ("kiro", "execute_bash", json!({"command": "touch 1.sql", "cwd": "db"})),
        ("kiro", "str_replace", json!({"path": "db/1.sql"})),
        ("kiro", "fs_append", json!({"path": "db/1.sql"})),
        ("kiro", "execute_pwsh", json!({"command": push})),
        ("qwen", "monitor", json!({"command": push})),
        ("qwen", "notebook_edit", json!({"notebook_path": "db/1.ipynb"})),
        ("vscode", "send_to_terminal", json!({"command": push})),
        ("vscode", "create_and_run_task", json!({"task": {"command": push}})),
        (
            "vscode",
            "create_and_run_task",
            json!({"task": {"command": "git push", "args": ["--force"]}}),
        ),
        ("vscode", "vscode_renameSymbol", json!({"filePath": "db/1.sql"})),
        ("vscode", "vscode_renameSymbol", json!({"uri": address.as_str()})),
        ("windsurf", "write_to_process", json!({"text_input": format!("{push}\n")})),
        ("windsurf", "notebook_edit", json!({"notebook_path": "db/1.ipynb"})),
    ];
    for (agent, tool, input) in calls {
        let event = match agent {
            "cursor" => "preToolUse",
            "hermes" => "pre_tool_call",
            _ => "PreToolUse",
        };
        let call = json!({"session_id": "s", "tool_name": tool, "tool_input": input});
        let run = ana.ctx_with_input(&["hooks", "run", agent, event], call.to_string());
        assert!((run.stdout + &run.stderr).contains("hands-off"), "{agent}: {call}");
    }
}

/// A tool that the matcher leaves out never gets as far as the rules.
#[test]
fn the_matchers_before_a_tool_name_every_tool() {
    let ana = World::new().newcomer("ana");
    init(&ana, "claude");
    let wired = &read_json(&ana, ".claude/settings.json")["hooks"]["PreToolUse"][0]["matcher"];
    assert!(wired.as_str().unwrap().contains("Monitor"));
    // Names that only arrive through another agent's hooks, or that the agent maps before matching.
    let elsewhere = [
        "copilot Bash",
        "copilot Write",
        "copilot Edit",
        "cursor Shell",
        "cursor StrReplace",
        "cursor Edit",
    ];
    for adapter in ctx_adapters::ALL {
        let manifest: Value = serde_json::from_str(adapter.manifest).unwrap();
        let events = manifest["events"].as_array().into_iter().flatten();
        let before = events.filter(|event| event["is"] == "before_tool");
        for matcher in before.filter_map(|event| event["matcher"].as_str()) {
            let matched: Vec<_> = matcher.split(['^', '(', '|', ')', '$']).collect();
            for tool in ctx_plugin_api::json::strings_in(&manifest["tools"]) {
                let name = format!("{} {tool}", adapter.id);
                assert!(matched.contains(&tool) || elsewhere.contains(&name.as_str()), "{name}");
            }
        }
    }
}

#[test]
fn a_path_from_the_home_folder_is_held_to_the_rules() {
    let ana = World::new().newcomer("ana");
    let shop = ana.path("~/shop");
    std::fs::create_dir(&shop).unwrap();
    let ana = ana.at(&shop);
    init(&ana, "pi");
    ana.save_page("hands-off", "---\nrules: [{path: db/**, action: block}]\n---\n# Hands off");
    for (path, is_denied) in [("~/shop/db/1.sql", true), ("~/db/1.sql", false), ("db/~", true)] {
        let call = json!({"session": "s", "toolName": "write", "input": {"path": path}});
        let reply = ana.ctx_with_input(&["hooks", "run", "pi", "tool_call"], call.to_string()).ok();
        assert_eq!(reply.contains("hands-off"), is_denied, "{path}");
    }
}
