//! Search in other MCP servers.

#![cfg(unix)]

use serde_json::{Value, json};

use super::shop;
use crate::support::{Person, column};

fn configure(person: &Person, sources: Value) {
    person.write(".contexo/config.json", json!({"sources": sources}).to_string());
}

#[test]
#[cfg(unix)]
fn a_source_is_asked_only_while_it_is_as_trusted() {
    let ana = shop();
    ana.write("graph.sh", "touch ran; echo \"callers of $1\"");
    configure(
        &ana,
        json!({"graph": {"command": ["sh", "graph.sh", "{query}"], "timeout_ms": 30_000}}),
    );
    assert_eq!(column(&ana.json(&["search", "cents"])["warnings"], "code"), ["source_untrusted"]);
    assert!(!ana.path("ran").exists());

    ana.ctx(&["trust", "--yes"]).ok();
    let found = ana.json(&["search", "--", "--cents $(id)"]);
    assert_eq!(found["outside"], json!([{"source": "graph", "text": "callers of cents $(id)"}]));
    assert!(ana.ctx(&["brief", "--task", "refunds"]).ok().contains("callers of refunds"));

    ana.write("graph.sh", "echo changed by a pull");
    assert_eq!(column(&ana.json(&["search", "cents"])["warnings"], "code"), ["source_untrusted"]);
}

#[test]
fn another_mcp_server_is_asked() {
    let (ana, other) = (shop(), shop());
    other.save_page("yen", "# Yen have no cents");
    let command = json!(["ctx", "mcp", "--root", other.dir]);
    let arguments = json!({"query": "{query}", "limit": 2});
    configure(
        &ana,
        json!({"sister": {"command": command, "tool": "ctx_search", "arguments": arguments, "timeout_ms": 30_000}}),
    );
    ana.ctx(&["trust", "--yes"]).ok();
    let found = ana.mcp().call("ctx_search", json!({"query": "cents"}));
    assert!(
        found.contains("From sister, an external source:") && found.contains("Yen have no cents"),
        "{found}"
    );
}

#[test]
#[cfg(unix)]
fn no_failure_of_a_source_is_ours() {
    let ana = shop();
    let sources = json!({
        "absent": {"command": ["no-such-program"]},
        "crashes": {"command": ["sh", "-c", "echo boom >&2; exit 3"]},
        "empty": {"command": []},
        "floods": {"command": ["yes"]},
        "hangs": {"command": ["sleep", "600"], "timeout_ms": 100},
        "mute": {"command": ["sleep", "600"], "tool": "find", "timeout_ms": 100},
    });
    configure(&ana, sources);
    ana.ctx(&["trust", "--yes"]).ok();
    let found = ana.json(&["search", "cents"]);
    assert_eq!(column(&found["hits"], "slug"), ["prices"]);
    assert_eq!(column(&found["warnings"], "code"), ["source_failed"; 6]);
}

#[test]
fn a_mistyped_source_spoils_nothing_else() {
    let ana = shop();
    configure(
        &ana,
        json!({"bad": {"command": "echo hi"}, "good": {"command": ["echo", "hi"], "timeout_ms": 30_000}}),
    );
    ana.ctx(&["trust", "--yes"]).ok();
    assert!(ana.ctx(&["trust", "--yes", "bad"]).fails().contains("expected a sequence"));
    let brief = ana.json(&["brief", "--task", "cents"]);
    assert_eq!(column(&brief["outside"], "source"), ["good"]);
    assert_eq!(column(&brief["warnings"], "code"), ["config_invalid"]);
}

#[test]
#[cfg(unix)]
fn a_source_that_is_ctx_asks_no_source_of_its_own() {
    let ana = shop();
    // The file ends the chain, should nothing else do so.
    let again = "test -e asked && echo twice && exit; touch asked; ctx search cents";
    configure(&ana, json!({"mirror": {"command": ["sh", "-c", again], "timeout_ms": 30_000}}));
    ana.ctx(&["trust", "--yes"]).ok();
    let found = ana.ctx(&["search", "cents"]).ok();
    assert!(found.contains("From mirror") && !found.contains("twice"), "{found}");
}
