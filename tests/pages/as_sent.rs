//! Tool arguments as models really send them.

use serde_json::json;

use crate::support::World;

const PAGE: &str = "---\nkind: decision\ntags: [money]\npaths:\n  - src/** # all\nauthor: ana\n---\n# Prices\n\nThey are integer cents.\n";

#[test]
fn arguments_that_are_only_filled_in_change_nothing() {
    let dev = World::new().member("dev");
    dev.save_page("prices", PAGE);
    let mut mcp = dev.mcp();
    let filled_in = json!({"slug": "prices", "type": "", "body": "", "kind": "", "tags": [], "paths": [""], "status": "", "author": ""});
    mcp.call("ctx_write_page", filled_in);
    assert_eq!(dev.page("prices"), PAGE);
    for (tool, arguments) in [
        ("ctx_search", json!({"query": "cents", "limit": 0})),
        ("ctx_search", json!({"query": "", "tag": "money", "type": ""})),
        ("ctx_brief", json!({"budget": 0, "task": "", "focus": ""})),
    ] {
        assert!(mcp.call(tool, arguments.clone()).contains("Prices"), "{arguments}");
    }
    mcp.call("ctx_write_page", json!({"slug": "prices", "tags": []}));
    mcp.call("ctx_write_page", json!({"slug": "prices", "kind": ""}));
    let page = dev.page("prices");
    assert!(page.starts_with("---\npaths:"), "{page}");
}

#[test]
fn a_value_of_another_type_is_taken_as_meant() {
    let dev = World::new().member("dev");
    let mut mcp = dev.mcp();
    let page = json!({"slug": "a", "type": "Concept", "body": "# Cents", "tags": "x, y", "paths": "[\"src/{a,b}/**\"]"});
    mcp.call("ctx_write_page", page);
    let meta = dev.parsed_page("a").meta;
    assert_eq!(
        (meta.tags, meta.paths),
        (vec!["x".into(), "y".into()], vec!["src/{a,b}/**".into()])
    );
    for limit in [json!("5"), json!(5.0)] {
        assert!(mcp.call("ctx_search", json!({"query": "cents", "limit": limit})).contains("a.md"));
    }
    assert!(mcp.call("ctx_brief", json!({"focus": "[\"src/a\"]"})).contains("Cents"));
    assert!(mcp.resource("ctx://wiki/concepts/a.md").ends_with("# Cents\n"));
}

#[test]
fn a_push_is_no_wider_than_it_was_meant() {
    let dev = World::new().member("dev");
    dev.save_page("ready", "# Ready");
    dev.save_page("draft", "# Draft");
    dev.write(".contexo/raw/sessions/why.md", "# Why");
    let mut mcp = dev.mcp();
    mcp.call("ctx_push", json!({"dryRun": "True"}));
    let one =
        json!({"slug": "ready", "distill_done": "true", "source_slug": "raw/sessions/why.md"});
    let pushed = mcp.call("ctx_push", one);
    assert!(pushed.contains("Pushed 2 pages") && !pushed.contains("draft"), "{pushed}");
}

#[test]
fn front_matter_in_a_body_removes_keys_only_if_it_is_the_pages_own() {
    let dev = World::new().member("dev");
    dev.save_page("prices", PAGE);
    let mut mcp = dev.mcp();
    mcp.call("ctx_write_page", json!({"slug": "prices", "body": "---\ntags: [new]\n---\n# New"}));
    let page = dev.page("prices");
    let kept = "---\ntags: [new]\nkind: decision\npaths:\n  - src/** # all\nauthor: ana\n";
    assert!(page.starts_with(kept), "{page}");
    let copy = page.replace("kind: decision\n", "");
    mcp.call("ctx_write_page", json!({"slug": "prices", "body": copy}));
    assert_eq!(dev.parsed_page("prices").meta.kind, None);
}

#[test]
fn a_body_that_is_not_the_whole_page_loses_no_text() {
    let dev = World::new().member("dev");
    dev.save_page("prices", PAGE);
    let mut mcp = dev.mcp();
    let mut write = |body| mcp.try_call("ctx_write_page", json!({"slug": "prices", "body": body}));
    assert!(write("# Prices\\n\\nCents.").unwrap_err().contains("line breaks"));
    assert!(!write("# Prices\n\nThey are integer cents.\n\nMore.").unwrap().contains("backup"));
    let before = dev.page("prices");
    let answer = write("## One more thing").unwrap();
    assert_eq!(dev.read(answer.split_whitespace().last().unwrap()), before);
}
