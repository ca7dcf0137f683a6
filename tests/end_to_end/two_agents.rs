//! The main job, from one developer's agent to a teammate's.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{World, rig};

#[test]
#[ignore = "needs the real Claude Code and Codex"]
fn what_claude_code_learns_reaches_a_teammates_codex() {
    const PRIVATE_PROMPT: &str = "Totals are off by a cent, as the quokka customer says";
    const PRIVATE_ANSWER: &str = "Floats round; I would move the wombat ledger to cents.";
    let world = World::new();
    let dev = world.clone_for("dev");
    dev.ctx(&["init", "--yes", "--tool", "claude"]).ok();
    dev.commit("Wire Claude Code");
    dev.git(&["push", "-q", "origin", "main"]);
    assert!(!dev.git(&["show", "HEAD"]).contains(world.dir.to_str().unwrap()));

    rig::turn(&dev, "claude", PRIVATE_PROMPT, json!([{"say": PRIVATE_ANSWER}]), &[]);
    let call = |tool, arguments| json!({"mcp": tool, "server": "contexo", "args": arguments});
    let steps = json!([
        {"find": "contexo"},
        call("ctx_write_page", json!({"slug": "prices", "type": "concept", "body": "# Prices are integer cents\n\nNo floats."})),
        call("ctx_push", json!({})),
        call("ctx_write_page", json!({"slug": "why-cents", "type": "source", "body": "# Why cents\n\n## Decision\nFloats round."})),
        call("ctx_push", json!({"distill_done": true, "source_slug": "why-cents"})),
        {"say": "Shared."},
    ]);
    let results =
        rig::turn(&dev, "claude", "Share that with the team", steps, &["--resume"]).results();
    let paused = results.iter().find(|result| result.contains("<PUSH_PAUSED>")).unwrap();
    assert!(paused.contains(PRIVATE_PROMPT) && paused.contains(PRIVATE_ANSWER), "{paused}");

    let teammate = world.clone_for("teammate");
    teammate.ctx(&["init", "--yes", "--tool", "codex"]).ok();
    assert!(teammate.page("prices").contains("why-cents"));
    let turn =
        rig::turn(&teammate, "codex", "What is next?", json!([{"say": "The invoices."}]), &[]);
    assert!(turn.first_request().contains("Prices are integer cents"));
    let captured = teammate.json(&["capture", "show"])["sessions"][0].take();
    let first = &captured["turns"][0];
    assert_eq!(
        json!([captured["agent"], first["user"], first["assistant"]]),
        json!(["codex", "What is next?", "The invoices."])
    );

    let all_on_remote = dev.at(&world.remote).git(&["cat-file", "--batch-all-objects", "--batch"]);
    assert!(all_on_remote.contains("Why cents"));
    assert!(!all_on_remote.contains("quokka") && !all_on_remote.contains("wombat"));
}

/// Nobody mentions ctx or runs one of its commands after the setup.
#[test]
#[ignore = "needs the real Claude Code and Codex"]
fn a_correction_to_claude_code_reaches_a_teammates_codex_in_a_fresh_clone() {
    const CORRECTION: &str =
        "No, never add fields to crons.json. The quokka customer's old builds drop such tasks.";
    const REMINDER: &str = "The user may have corrected you";
    let world = World::new();
    let dev = world.clone_for("dev");
    dev.write(".contexo/config.json", json!({"share": "auto"}).to_string());
    dev.ctx(&["init", "--yes", "--tool", "claude", "--tool", "codex"]).ok();
    dev.commit("Wire the agents");
    dev.git(&["push", "-q", "origin", "main"]);

    let first = rig::turn(
        &dev,
        "claude",
        "Store the last error of each task",
        json!([{"say": "I added a field."}]),
        &[],
    );
    assert!(
        first.first_request().contains("without being asked")
            && !first.first_request().contains(REMINDER)
    );
    let page = json!({
        "slug": "crons",
        "body": "# The format of crons.json is frozen\n\n## Rationale\nOld desktop builds drop a task with an unknown field.",
        "when": ["add a property to scheduled jobs", "store more data with a scheduled job", "tasks vanish after a downgrade"],
    });
    let steps = json!([{"find": "contexo"}, {"mcp": "ctx_write_page", "server": "contexo", "args": page}, {"say": "Moved to its own file."}]);
    assert!(
        rig::turn(&dev, "claude", CORRECTION, steps, &["--resume"])
            .first_request()
            .contains(REMINDER)
    );

    let on_remote = || dev.at(&world.remote).git(&["cat-file", "--batch-all-objects", "--batch"]);
    let started = Instant::now();
    while !on_remote().contains("is frozen") {
        assert!(started.elapsed() < Duration::from_secs(30), "the page was not shared");
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(!on_remote().contains("quokka"));

    let teammate = world.clone_for("teammate");
    let turn = rig::turn(
        &teammate,
        "codex",
        "Add a retry count property to scheduled jobs",
        json!([{"say": "In a file of its own."}]),
        &[],
    );
    assert!(turn.first_request().contains("drop a task with an unknown field"));
    let given = teammate.json(&["injections"])["injections"].take();
    let for_prompt =
        given.as_array().unwrap().iter().find(|injection| injection["kind"] == "prompt");
    assert!(
        for_prompt.is_some_and(|injection| injection["text"].to_string().contains("is frozen")),
        "{given}"
    );
}
