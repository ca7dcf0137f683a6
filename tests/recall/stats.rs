//! `ctx stats`.

use serde_json::json;

use super::inject::claude;
use super::shop;
use crate::support::World;

#[test]
fn a_new_project_has_nothing_to_count() {
    let stats = World::new().member("ana").json(&["stats"]);
    assert_eq!([&stats["used"], &stats["stops"]], [&json!([]); 2]);
    assert_eq!(stats["tokens"]["median"], 0);
}

#[test]
fn what_was_given_read_and_stopped_is_counted() {
    let ana = shop();
    ana.save_page("no-yarn", "---\nrules: [{command: yarn, action: block}]\n---\n# No yarn\n");
    let conversation = claude(&ana, "s");
    let given = conversation.start("startup");
    conversation
        .send("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "yarn"}}));
    let mut mcp = ana.mcp();
    for _ in 0..2 {
        mcp.call("ctx_read", json!({"slug": "no-yarn"}));
    }
    ana.save_page("later", "---\npaths: [gone/**]\n---\n# Written later\n");

    let (stats, path) = (ana.json(&["stats"]), "wiki/concepts/no-yarn.md");
    assert_eq!(
        stats["used"][0],
        json!({"path": path, "given": 1, "read": 2, "read_after_given": 1})
    );
    assert_eq!(stats["stops"], json!([{"page": path, "blocked": 1, "asked": 0}]));
    assert_eq!([&stats["unused"], &stats["stale"]], [&json!(["wiki/concepts/later.md"]); 2]);
    assert_eq!(stats["unshared"], 7);
    let tokens = stats["tokens"]["median"].as_u64().unwrap() as usize;
    assert!((given.len() / 5..=given.len().div_ceil(4)).contains(&tokens), "{tokens}: {given}");
    assert!(ana.ctx(&["stats"]).ok().contains("no-yarn  blocked 1, asked 0"));
}
