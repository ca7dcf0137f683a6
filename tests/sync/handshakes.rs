//! What an agent is told over MCP: the distill guard, merges and drift.

use ctx_knowledge::journal::Journal;
use serde_json::json;

use super::harness::*;
use crate::support::{Person, column, tools};

fn hook(person: &Person, event: &str, mut payload: serde_json::Value) {
    payload["hook_event_name"] = event.into();
    payload["cwd"] = person.dir.to_str().into();
    person.ctx_with_input(&["hooks", "run", "claude", event], payload.to_string()).ok();
}

fn converse(person: &Person, session: &str, prompt: &str) {
    hook(person, "UserPromptSubmit", json!({"session_id": session, "prompt": prompt}));
    hook(person, "Stop", json!({"session_id": session, "last_assistant_message": "Done."}));
}

#[test]
fn a_push_pauses_until_the_turns_have_a_source_page() {
    let (world, ann, _) = pair();
    converse(&ann, "one", "Private words about rounding");
    ann.edit("prices", "Cents", "Rounded cents");
    assert_eq!(ann.json(&["status"])["captures"]["blocks_push"], true);
    let details = ann.ctx(&["push", "--json"]).error("distill_required", 9)["details"].take();
    assert_eq!(
        (&details["pages"], column(&details["sessions"], "session_id")),
        (&json!([PRICES]), vec!["one"])
    );
    assert!(
        ann.ctx(&["push", "--yes"]).fails().contains(details["agent_prompt"].as_str().unwrap())
    );

    let paused = ann.mcp().call("ctx_push", json!({"feature": "billing"}));
    for part in ["<PUSH_PAUSED>", "Private words", "## Rejected alternatives", "## Dead-ends"] {
        assert!(paused.contains(part), "{paused}");
    }
    converse(&ann, "two", "A turn that the agent was not shown");
    let mut mcp = ann.mcp();
    let done = json!({"feature": "billing", "distill_done": true, "source_slug": "why"});
    assert!(mcp.try_call("ctx_push", done.clone()).unwrap_err().contains("raw/sessions/why.md"));
    assert!(
        mcp.try_call("ctx_push", json!({"distill_done": true}))
            .unwrap_err()
            .contains("source_slug")
    );
    mcp.call("ctx_write_page", json!({"slug": "why", "type": "source", "body": "# Why"}));
    assert!(mcp.call("ctx_push", done).contains("Pushed 2 pages"));

    assert!(
        host(&world).git(&["show", &format!("contexo-pages:{PRICES}")]).contains("sources: [why]")
    );
    assert!(!host(&world).git(&["log", "-p", "--all"]).contains("Private words"));
    assert_eq!(column(&ann.json(&["status"])["captures"]["sessions"], "session_id"), ["two"]);
}

#[test]
fn the_guard_lets_through_entities_old_turns_and_those_who_insist() {
    let (_world, ann, _) = pair();
    converse(&ann, "one", "Why cents?");
    ann.write(".contexo/wiki/entities/ledger.md", "# Ledger\n");
    assert_eq!(ann.json(&["push"])["distill"], json!({"required": false, "bypassed": false}));

    ann.edit("prices", "Cents", "More cents");
    let bypassed = json!({"required": true, "bypassed": true});
    assert_eq!(ann.json(&["push", "--dry-run", "--no-distill"])["distill"], bypassed);
    assert_eq!(
        ann.with("CONTEXO_DISTILL_DISABLE", "1").json(&["push", "--dry-run"])["distill"],
        bypassed
    );
    assert!(ann.mcp().call("ctx_capture_session", json!({})).contains("Why cents?"));
    assert!(ann.mcp().try_call("ctx_capture_session", json!({"session_id": "nope"})).is_err());

    let journal = Journal::open(&ann.project()).unwrap();
    journal.sql().execute("UPDATE turns SET at = at - 6 * 3600", []).unwrap();
    let captures = ann.json(&["status"])["captures"].take();
    assert_eq!([&captures["pending"], &captures["fresh"]], [1, 0]);
    assert_eq!(column(&ann.json(&["push"])["pushed"], "path"), [PRICES]);
}

#[test]
fn a_merge_counts_only_against_the_version_that_was_shown() {
    let (_world, ann, bob) = pair();
    ann.share_edit("prices", "Cents", "Ann's first");
    bob.edit("prices", "Cents", "Bob's");
    let mut mcp = bob.mcp();
    let resolved = json!({"resolved": [PRICES]});
    let unseen = mcp.call("ctx_push", resolved.clone());
    for part in ["<MERGE_REQUIRED>", "both sides: Decision", "Cents.", "Ann's first", "Bob's"] {
        assert!(unseen.contains(part), "{unseen}");
    }

    ann.share_edit("prices", "first", "second");
    // As a background pull would, this sees the newer version without showing it to the agent.
    bob.json(&["pull"]);
    mcp.call("ctx_write_page", json!({"slug": "prices", "type": "concept", "body": "# Merged"}));
    assert!(mcp.call("ctx_push", resolved).contains("Ann's second"));
    assert_eq!(ann.state("prices"), "unchanged");
    assert!(mcp.call("ctx_pull", json!({"full": true})).contains("<MERGE_REQUIRED>"));
    assert!(mcp.call("ctx_push", json!({"resolved": ["prices"]})).contains("Pushed 1 page"));
    assert_eq!(ann.state("prices"), "incoming");
}

#[test]
fn a_read_says_when_the_page_has_moved_on() {
    let (_world, ann, bob) = pair();
    assert_eq!(bob.mcp().resource("ctx://wiki/prices"), TEXT);
    ann.share_edit("prices", "None", "Some");
    // A read gives up on a slow remote, and a busy machine can make this one slow.
    tools::wait_until("a read has fetched", || bob.mcp().resource("ctx://wiki/prices") != TEXT);
    let mut mcp = bob.mcp();
    let read = mcp.resource("ctx://wiki/prices");
    assert!(
        read.starts_with("<DRIFT_NOTICE>") && read.contains("~ Limits") && read.ends_with(TEXT),
        "{read}"
    );
    assert_eq!(
        bob.with("CONTEXO_DRIFT_DISABLE", "1").mcp().call("ctx_read", json!({"slug": "prices"})),
        TEXT
    );

    assert!(mcp.call("ctx_status", json!({})).contains("1 incoming"));
    assert!(mcp.call("ctx_history", json!({"slug": "prices", "limit": 1})).contains("ann"));
    assert!(
        mcp.call("ctx_diff", json!({"slug": "prices", "blame": true}))
            .contains("introduced by ann")
    );
    assert!(mcp.call("ctx_evolution", json!({"slug": "prices", "limit": 0})).contains("+ Cents."));
    mcp.call("ctx_pull", json!({}));
    assert_eq!(mcp.resource("ctx://wiki/prices"), ann.page("prices"));
}

#[test]
fn an_agent_s_start_pulls_in_the_background() {
    let (_world, ann, bob) = pair();
    ann.share_edit("prices", "None", "Some");
    hook(
        &bob.with("CONTEXO_AUTO_PULL", "1"),
        "SessionStart",
        json!({"session_id": "one", "source": "startup"}),
    );
    tools::wait_until("the page arrives", || bob.page("prices").contains("Some"));
    // Waits for the lock, so that the pull has ended before its folder goes.
    bob.json(&["pull"]);
}

#[test]
fn a_conflict_that_only_status_or_a_pull_has_seen_cannot_be_called_resolved() {
    let (_world, ann, bob) = pair();
    ann.share_edit("prices", "Cents", "Ann's");
    bob.edit("prices", "Cents", "Bob's");
    assert_eq!(bob.state("prices"), "conflict");
    bob.json(&["pull"]);
    let answer = bob.mcp().call("ctx_push", json!({"resolved": [PRICES]}));
    assert!(answer.contains("<MERGE_REQUIRED>") && answer.contains("Ann's"), "{answer}");
    assert_eq!(ann.state("prices"), "unchanged");
}

#[test]
fn an_agent_can_push_one_page_or_only_try() {
    let (_world, ann, _) = pair();
    converse(&ann, "one", "Private words");
    ann.edit("prices", "Cents", "Rounded cents");
    ann.save_page("draft", "# Not yet");
    let mut mcp = ann.mcp();
    mcp.call("ctx_write_page", json!({"slug": "why", "type": "source", "body": "# Why"}));
    let before = ann.page("prices");
    mcp.call("ctx_push", json!({"dry_run": true, "distill_done": true, "source_slug": "why"}));
    assert_eq!((ann.page("prices"), ann.state("prices")), (before, "modified".into()));
    assert_eq!(ann.json(&["status"])["captures"]["blocks_push"], true);
    mcp.call("ctx_push", json!({"pages": ["prices"], "no_distill": true}));
    assert_eq!([ann.state("prices"), ann.state("draft")], ["unchanged", "new"]);
}

#[test]
fn an_agent_that_merges_only_the_text_keeps_the_teammate_s_keys() {
    let (_world, ann, bob) = pair();
    ann.json(&["write", "prices", "--tags", "money", "--body", "# Ann's"]);
    ann.json(&["push"]);
    bob.json(&["write", "prices", "--kind", "decision", "--body", "# Bob's"]);
    let mut mcp = bob.mcp();
    assert!(mcp.call("ctx_pull", json!({})).contains("<MERGE_REQUIRED>"));
    mcp.call("ctx_write_page", json!({"slug": "prices", "body": "# Merged"}));
    mcp.call("ctx_push", json!({"resolved": [PRICES]}));
    ann.json(&["pull"]);
    let page = ann.page("prices");
    assert!(["money", "decision", "# Merged"].iter().all(|part| page.contains(part)), "{page}");
}

#[test]
fn every_tool_says_whether_it_deletes_or_leaves_the_machine() {
    let (_world, ann, _) = pair();
    let listing = ann.mcp().request("tools/list", json!({}))["result"]["tools"].take();
    let tools = listing.as_array().unwrap();
    let hints =
        |name: &str| &tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
    assert!(tools.iter().all(|tool| tool["annotations"]["openWorldHint"].is_boolean()));
    assert_eq!(
        [&hints("ctx_push")["openWorldHint"], &hints("ctx_write_page")["openWorldHint"]],
        [true, false]
    );
    assert_eq!(
        [&hints("ctx_graph")["destructiveHint"], &hints("ctx_pull")["destructiveHint"]],
        [true, false]
    );
}
