//! The main job, from one developer's agent to a teammate's.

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
