//! What is shared, pulled and said while nobody thinks of it.

use serde_json::{Value, json};

use super::harness::*;
use crate::support::{Person, hooks, tools};

const WHY: &str = "\n\n## Rationale\nFloats drifted.\n";

fn send(person: &Person, event: &str, session: &str, mut payload: Value) -> Value {
    (payload["session_id"], payload["cwd"]) = (session.into(), json!(person.dir));
    hooks::hook(person, "claude", event, &payload)
}

fn told(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

fn end_turn(person: &Person) -> Value {
    send(person, "Stop", "one", json!({"last_assistant_message": "Done."}))
}

/// Makes it look as if the last notice were so much older.
fn age_notice(person: &Person, seconds: i64) {
    let file = person.path("~private/notice.json");
    let mut state: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    state["told_at"] = (state["told_at"].as_i64().unwrap() - seconds).into();
    std::fs::write(file, state.to_string()).unwrap();
}

#[test]
fn the_person_hears_of_unshared_pages_and_proposals_but_not_often() {
    let (_world, ann, _) = pair();
    assert_eq!(end_turn(&ann), Value::Null);
    ann.edit("prices", "None", "Some");
    let notice = "ctx: You have not shared your changes to 1 page (prices). Ask your agent to share them, or run ctx push.";
    assert_eq!(end_turn(&ann), json!({"systemMessage": notice}));
    age_notice(&ann, 3600);
    assert_eq!(end_turn(&ann), Value::Null);

    let rules = json!([{"command": "yarn", "action": "block"}]);
    ann.mcp()
        .call("ctx_write_page", json!({"slug": "no-yarn", "body": "# No yarn", "rules": rules}));
    assert!(
        end_turn(&ann)["systemMessage"]
            .as_str()
            .unwrap()
            .contains("1 proposal waiting. Run ctx review")
    );
    ann.save_page("later", "# Later\n");
    assert_eq!(end_turn(&ann), Value::Null);
}

#[test]
fn each_agent_that_can_show_the_notice_gets_it_at_the_end_of_a_turn() {
    let (_world, ann, _) = pair();
    ann.edit("prices", "None", "Some");
    for (agent, event, key) in [
        ("codex", "Stop", "systemMessage"),
        ("gemini", "AfterAgent", "systemMessage"),
        ("qwen", "Stop", "systemMessage"),
        ("vscode", "Stop", "systemMessage"),
        ("opencode", "session.idle", "notice"),
        ("kilo", "session.idle", "notice"),
        ("pi", "answer", "notice"),
    ] {
        let payload = json!({"session_id": agent, "session": agent, "cwd": ann.dir});
        let reply = hooks::hook(&ann, agent, event, &payload);
        assert_eq!(reply.as_object().map(|keys| keys.len()), Some(1), "{agent}: {reply}");
        assert!(reply[key].as_str().unwrap().contains("1 page (prices)"), "{agent}: {reply}");
        std::fs::remove_file(ann.path("~private/notice.json")).unwrap();
    }
}

#[test]
fn after_a_push_of_code_the_agent_offers_the_pages_once() {
    let (_world, ann, _) = pair();
    let ran = |command: &str| {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": ""}});
        told(&send(&ann, "PostToolUse", "one", call)).to_owned()
    };
    assert!(!ran("git push").contains("offer"));
    ann.edit("prices", "None", "Some");
    for other in ["echo git push", "git stash push", "git push --dry-run"] {
        assert!(!ran(other).contains("offer"), "{other}");
    }
    let offer = ran("cargo test && git -C . push -u origin topic");
    assert!(offer.contains("these pages yet: prices") && offer.contains("ctx_push"), "{offer}");
    assert!(!ran("git push").contains("offer"));
    assert!(ann.ctx(&["injections"]).ok().contains("the team lacks it"));
}

#[test]
fn with_share_auto_only_a_page_that_stands_alone_goes_and_only_with_consent() {
    let (world, ann, _) = pair();
    ann.share("pnpm", &format!("---\nrules: [{{command: npm, action: block}}]\n---\n# Pnpm{WHY}"));
    ann.share("lost", &format!("# Lost{WHY}"));
    host(&world).git(&["update-ref", "refs/heads/contexo-pages", "contexo-pages~1"]);
    ann.write(".contexo/config.json", r#"{"remote": {"url": "origin"}, "share": "auto"}"#);
    let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
    for (slug, text) in [
        ("cents", format!("# Cents{WHY}")),
        ("bare", "# No reasons\n".to_owned()),
        ("lost", format!("# Lost and edited{WHY}")),
        ("pnpm", format!("# The rule is gone{WHY}")),
        ("replaces", format!("---\nsupersedes: [ruled]\n---\n# Replaces{WHY}")),
        ("ruled", format!("---\nrules: [{{command: yarn, action: block}}]\n---\n# Ruled{WHY}")),
        ("secret", format!("# Token\n\n{token}{WHY}")),
    ] {
        ann.save_page(slug, text);
    }
    let rules = json!([{"command": "bun", "action": "block"}]);
    let held = json!({"slug": "held", "body": format!("# No bun{WHY}"), "rules": rules});
    ann.mcp().call("ctx_write_page", held);
    let last = || host(&world).git(&["show", "--format=", "--name-only", "contexo-pages"]);
    ann.ctx(&["push", "--background"]).ok();
    assert_eq!(last(), path_of("pnpm"));

    ann.json(&["init", "--yes", "--tool", "claude"]);
    let notice = end_turn(&ann)["systemMessage"].take();
    assert!(notice.as_str().unwrap().contains("(bare, held, pnpm, replaces, ruled"), "{notice}");
    tools::wait_until("the page is shared", || last() != path_of("pnpm"));
    // Waits for the lock, so that the push has ended before its folder goes.
    ann.json(&["pull"]);
    assert_eq!(last(), path_of("cents"));
}

#[test]
fn a_conversation_that_goes_on_pulls_and_is_told_once_of_a_constraint() {
    let (_world, ann, bob) = pair();
    let ask = |person: &Person, session| {
        told(&send(person, "UserPromptSubmit", session, json!({"prompt": "go on"}))).to_owned()
    };
    send(&bob, "SessionStart", "long", json!({"source": "startup"}));
    ann.share("frozen", "---\nkind: constraint\n---\n# The file is frozen\n");
    ann.share("lunch", "# Lunch\n");
    let pulling = bob.with("CONTEXO_AUTO_PULL", "1");
    let mut heard = ask(&pulling, "long");
    tools::wait_until("the conversation is told", || {
        heard += &ask(&pulling, "long");
        heard.contains("The file is frozen")
    });
    assert!(!heard.contains("Lunch") && !ask(&bob, "long").contains("frozen"), "{heard}");
    send(&bob, "SessionStart", "later", json!({"source": "startup"}));
    assert!(!ask(&bob, "later").contains("frozen"));

    ann.share_edit("frozen", "frozen", "thawed");
    bob.json(&["pull"]);
    send(&bob, "SessionStart", "long", json!({"source": "resume"}));
    assert!(ask(&bob, "long").contains("thawed") && ask(&bob, "later").contains("thawed"));
}
