//! Rules hold wherever the agent stands, and however the file system compares names.

use ctx_rules::gate::stops;
use serde_json::json;

use super::{page_with, shell_call};
use crate::support::hooks::{captured, hook};
use crate::support::{Person, World};

/// `shop` has rules and `blog` has none.
fn two_projects() -> (Person, Person) {
    let parent = World::new().newcomer("ana");
    let [shop, blog] = ["shop", "blog"].map(|name| {
        let project = parent.at(parent.home.join("work").join(name));
        std::fs::create_dir_all(&project.dir).unwrap();
        project.git(&["init", "--quiet"]);
        project.json(&["init", "--yes", "--tool", "claude"]);
        project
    });
    let rules = json!([{"path": "gen/**", "action": "block"}, {"command": "npm install", "action": "block"}]);
    shop.save_page("care", page_with(&rules));
    shop.write("gen/old.ts", "");
    (shop, blog)
}

#[test]
fn a_file_or_a_command_is_judged_by_the_project_that_it_is_in() {
    let (shop, blog) = two_projects();
    let parent = shop.at(shop.path(".."));
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": shop.path("gen/a.ts"), "content": ""}});
    for (agent, way) in [(&blog, "../shop"), (&parent, "shop")] {
        let denied = agent.tool_hook("PreToolUse", write.clone());
        let reason = denied["permissionDecisionReason"].as_str().unwrap();
        assert!(reason.contains("--root") && reason.contains("shop/.contexo/wiki"), "{reason}");
        for command in
            ["cd WAY && npm i", "echo x > WAY/gen/a.ts", "rm -r WAY/g*", "env -C WAY npm i"]
        {
            let reply = agent.before_command(&command.replace("WAY", way));
            assert_eq!(reply["permissionDecision"], "deny", "{command}");
        }
        for command in ["ctx --root WAY rm care", "rm WAY/.contexo/wiki/concepts/care.md"] {
            let reply = agent.before_command(&command.replace("WAY", way));
            assert_eq!(reply["permissionDecision"], "ask", "{command}");
        }
        assert!(agent.before_command(&format!("npm i; touch gen/a.ts {way}/a.ts")).is_null());
    }
    shop.json(&["snooze", "care"]);
    assert!(blog.tool_hook("PreToolUse", write).is_null());
}

#[test]
fn after_a_cd_both_projects_rules_hold_and_the_turn_stays_whole() {
    for starts_in_parent in [false, true] {
        let (shop, blog) = two_projects();
        blog.save_page("no-yarn", page_with(&json!([{"command": "yarn", "action": "block"}])));
        let start = if starts_in_parent { shop.path("..") } else { shop.dir.clone() };
        let [here, there] = [&shop, &blog].map(|person| person.with("CLAUDE_PROJECT_DIR", &start));
        let prompt = json!({"session_id": "talk", "cwd": shop.dir, "prompt": "Compare them"});
        hook(&here, "claude", "UserPromptSubmit", &prompt);
        for command in ["npm i", "yarn"] {
            assert_eq!(there.before_command(command)["permissionDecision"], "deny", "{command}");
        }
        let end =
            json!({"session_id": "talk", "cwd": blog.dir, "last_assistant_message": "Alike."});
        hook(&there, "claude", "Stop", &end);
        assert_eq!(captured(&shop), ["claude: Compare them -> Alike."]);
        assert!(captured(&blog).is_empty());
    }
}

/// The link makes the folder answer to its name in capitals, as it does on Windows and macOS.
#[cfg(target_os = "linux")]
#[test]
fn letter_case_counts_only_where_the_file_system_keeps_it_apart() {
    let (shop, _) = two_projects();
    shop.save_page("docs", page_with(&json!([{"path": "Docs/*.MD", "action": "block"}])));
    let commands =
        ["touch GEN/a.ts", "rm -r Gen", "touch docs/a.md", "rm .CONTEXO/Wiki/concepts/care.md"];
    assert_eq!(commands.map(|command| shop.verdict(command)), ["allow"; 4]);
    std::os::unix::fs::symlink(".contexo", shop.path(".CONTEXO")).unwrap();
    assert_eq!(commands.map(|command| shop.verdict(command)), ["block", "block", "block", "ask"]);
}

#[test]
fn each_stop_is_recorded_without_the_command() {
    let (shop, _) = two_projects();
    for command in ["npm i private-name", "ls", "ctx trust"] {
        shop.tool_hook("PreToolUse", shell_call(command));
    }
    shop.verdict("npm i");
    let stops = stops::all(&shop.project());
    let recorded: Vec<_> = stops
        .iter()
        .map(|stop| (stop.page.as_ref().map(|page| page.slug()), stop.action.as_ref()))
        .collect();
    assert_eq!(recorded, [(Some("care"), "block"), (None, "ask")]);
    assert!(!format!("{stops:?}").contains("private-name"));
}
