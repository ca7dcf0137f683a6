//! `ctx learn`.

use serde_json::json;

use crate::support::hooks::{captured, claude_line, talk};
use crate::support::{Person, World, rig, token};

/// Someone whose `claude` saves its task as `~/task` and answers with `~/answer`.
fn with_agent() -> Person {
    let ana = World::new().member("ana");
    ana.write_script("~/bin/claude", r#"cat > "$HOME/task"; cat "$HOME/answer""#);
    ana.with("PATH", format!("{}:/usr/bin:/bin", ana.path("~/bin").display()))
}

#[test]
fn it_shows_the_size_and_starts_no_agent_without_a_yes() {
    let ana = with_agent();
    talk(&ana, "s", "1", "never add fields", "Understood.");
    let preview = ana.json(&["learn", "--dry-run"]);
    assert_eq!((&preview["runs"], &preview["turns"]), (&json!(1), &json!(1)));
    assert!(
        ana.ctx(&["learn"])
            .fails()
            .contains(&format!("about {} tokens", preview["estimated_tokens"]))
    );
    assert!(!ana.path("~/task").exists());
}

#[test]
fn lessons_become_proposals_without_rules_or_secrets_and_a_rejected_one_stays_away() {
    let ana = with_agent();
    talk(&ana, "s", "1", "never add fields", "Understood.");
    let body = format!("# The file is frozen\n\nOld builds drop tasks. {}", token());
    let lessons = json!([
        {"slug": "frozen", "kind": "constraint", "body": body, "when": ["add a field"], "rules": [{"command": "git"}]},
        {"slug": "../odd name", "body": "---\nverify: make\n---\n# Odd"},
    ]);
    ana.write("~/answer", format!("Here [1] they are:\n```json\n{lessons}\n```"));
    let proposed = json!(["wiki/concepts/frozen.md", "wiki/concepts/odd-name.md"]);
    assert_eq!(ana.json(&["learn", "--yes"])["proposals"], proposed);
    assert!(ana.read("~/task").contains("DEVELOPER: never add fields\nAGENT: Understood."));
    assert!(!ana.path(".contexo/wiki/concepts/frozen.md").exists());
    for proposal in ana.json(&["review", "list"])["proposals"].as_array().unwrap() {
        assert_eq!(
            (&proposal["origin"], &proposal["changes"]),
            (&json!("conversation"), &json!([]))
        );
    }
    ana.json(&["review", "accept", "frozen"]);
    ana.json(&["review", "reject", "odd-name"]);
    let page = ana.page("frozen");
    assert!(page.contains("add a field") && !page.contains(&token()), "{page}");

    talk(&ana, "s", "2", "as I said", "Yes.");
    assert_eq!(ana.json(&["learn", "--yes"])["proposals"], json!([]));
    let task = ana.read("~/task");
    assert!(task.contains("- The file is frozen") && !task.contains("never add fields"));
}

#[test]
fn it_goes_on_after_its_limit_or_a_failure_and_its_own_runs_are_never_imported() {
    let ana = with_agent();
    for session in ["a", "b", "c"] {
        talk(&ana, session, "1", &format!("about {session}"), "Done.");
    }
    ana.write("~/answer", "[]");
    assert_eq!(ana.json(&["learn", "--yes", "--limit", "1"])["turns_left"], 2);
    ana.write("~/answer", "Please log in.");
    assert!(ana.ctx(&["learn", "--yes"]).fails().contains("Please log in."));
    ana.write("~/answer", "[]");
    assert_eq!(ana.json(&["learn", "--yes"])["runs"], 2);
    assert_eq!(ana.json(&["learn", "--yes"])["runs"], 0);

    ana.write(
        "own.jsonl",
        claude_line("user", "1", &ana.read("~/task")) + &claude_line("assistant", "2", "[]"),
    );
    ana.json(&["capture", "import", "--tool", "claude", "own.jsonl"]);
    assert_eq!(captured(&ana).len(), 3);
}

#[test]
#[ignore = "needs the real Claude Code"]
fn claude_code_turns_a_conversation_into_a_proposal_and_its_run_is_not_captured() {
    let ana = World::new().clone_for("ana");
    ana.ctx(&["init", "--yes", "--tool", "claude"]).ok();
    talk(&ana, "s", "1", "No, never add fields to crons.json", "Understood.");
    let lessons = json!([{"slug": "crons", "body": "# crons.json is frozen"}]);
    let run = rig::turn(
        &ana,
        "claude",
        "",
        json!([{"say": lessons.to_string()}]),
        &["--command=ctx learn --yes"],
    );
    assert!(run.first_request().contains("never add fields to crons.json"));
    assert_eq!(ana.json(&["review", "list"])["proposals"][0]["title"], "crons.json is frozen");
    // The import finds the run's transcript, and takes no turn from it.
    assert_eq!(ana.json(&["capture", "import"])["warnings"][0]["code"], "no_turns");
    assert_eq!(captured(&ana).len(), 1);
}
