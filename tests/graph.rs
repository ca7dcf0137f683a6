//! The graph, through the CLI and MCP.

// The command lines are run by `sh`.
#![cfg(unix)]

use serde_json::json;

use crate::support::{Person, Run, World};

fn run(person: &Person, line: &str) -> Run {
    Run::of(person.command("sh").args(["-c", &format!("ctx graph {line}")]).env("SID", "s-1"))
}

fn graph(person: &Person, line: &str) -> String {
    run(person, line).ok().trim_end().to_owned()
}

fn with_notes() -> Person {
    let dev = World::new().member("dev");
    for (line, printed) in [
        (
            r#"add Session session_id=$SID title="Fix auth bug" tool=claude model=opus project_path=/app"#,
            "Session:1",
        ),
        ("add Topic name=auth", "Topic:2"),
        (
            r#"add Highlight content="Password hashing uses MD5, needs bcrypt" kind=discovery"#,
            "Highlight:3",
        ),
        ("add Session title='Auth refactor' tool=codex", "Session:4"),
        ("add Session title='Add OAuth' tool=codex", "Session:5"),
    ] {
        assert_eq!(graph(&dev, line), printed);
    }
    for edge in [
        "Session:1 HAS_TOPIC Topic:2",
        "Session:1 HAS_HIGHLIGHT Highlight:3",
        "Session:4 HAS_TOPIC Topic:2",
        "Session:1 CONTINUES Session:4",
        "Session:4 CONTINUES Session:5",
    ] {
        graph(&dev, &format!("link {edge}"));
    }
    dev
}

#[test]
fn notes_are_searched_filtered_and_walked() {
    let dev = with_notes();
    assert!(graph(&dev, "search auth --kind Session").contains("Session:1 \"Fix auth bug\" ("));
    assert!(graph(&dev, "search 'how are passwords hashed?'").starts_with("Highlight:3"));
    let filler: String = (0..300).map(|number| format!("word{number} ")).collect();
    dev.json(&["graph", "set", "Highlight:3", &format!("detail={filler} zebra {filler}")]);
    assert!(graph(&dev, "search zebra").starts_with("Highlight:3"));
    for (line, printed) in [
        (
            "walk Session:1 HAS_HIGHLIGHT",
            r#"Highlight:3 "Password hashing uses MD5, needs bcrypt""#,
        ),
        ("walk Session:1 HAS_TOPIC/'~HAS_TOPIC'", r#"Session:4 "Auth refactor""#),
        ("walk Session:5 '*'", r#"Session:4 "Auth refactor""#),
        ("walk Session:1 '*' --limit 1", "Topic:2 \"auth\"\nand 2 more; raise --limit"),
        (
            "path Session:1 Session:5 --via CONTINUES",
            "Session:1 >CONTINUES> Session:4 >CONTINUES> Session:5  (2 hops)",
        ),
        (
            "path Highlight:3 Topic:2",
            "Highlight:3 <HAS_HIGHLIGHT< Session:1 >HAS_TOPIC> Topic:2  (2 hops)",
        ),
        ("find Session tool=claude,model=opus", r#"Session:1 "Fix auth bug""#),
        ("find Session 'title~auth,title^Add'", r#"Session:5 "Add OAuth""#),
        ("find Session 'tool!=codex'", r#"Session:1 "Fix auth bug""#),
        ("count Session", "3"),
        ("count Session --by tool", "  claude  1\n  codex   2"),
        (
            "edges Session:4 --in",
            r#"Session:1 "Fix auth bug" >CONTINUES> Session:4 "Auth refactor""#,
        ),
    ] {
        assert_eq!(graph(&dev, line), printed, "{line}");
    }
    assert!(graph(&dev, "schema Highlight").starts_with("Highlight (2 required, 1 optional)"));
    assert_eq!(dev.json(&["graph", "stats"])["edges_by_kind"]["CONTINUES"], 2);
}

#[test]
fn changes_keep_edges_whole() {
    let dev = with_notes();
    graph(&dev, "set Topic:2 name=login description=Signing-in");
    graph(&dev, "set Topic:2 description=null");
    assert_eq!(
        dev.json(&["graph", "get", "Topic:login"])["node"]["properties"],
        json!({"name": "login"})
    );
    assert_eq!(graph(&dev, "walk Session:4 HAS_TOPIC"), r#"Topic:2 "login""#);
    assert_eq!(graph(&dev, "add Topic name=Login"), "Topic:2");
    assert!(
        graph(&dev, "edge-set Session:1 CONTINUES Session:4 reason=same")
            .ends_with("reason=\"same\"")
    );
    graph(&dev, "unlink Session:1 HAS_TOPIC Topic:2");
    graph(&dev, "rm Session:4");
    assert_eq!(dev.json(&["graph", "stats"])["edges_by_kind"], json!({"HAS_HIGHLIGHT": 1}));
}

#[test]
fn refusals_say_what_would_work() {
    let dev = with_notes();
    for (line, hint) in [
        ("add Note text=x", "use one of Session, Highlight"),
        ("add Highlight content=x", "kind is required"),
        ("add Highlight content=x kind=rant", "use one of discovery"),
        ("add Topic nmae=x", "use one of name, description"),
        ("add Session session_id=s-1 title=Other", "ctx graph set Session:1"),
        ("set Topic:2 name=null", "name is required"),
        ("link Topic:2 HAS_TOPIC Session:1", "leads from Session"),
        ("get Session:2", "there is no Session:2"),
        ("walk Session:1 HAS_TOPIC//X", "empty hop"),
        ("walk Session:1 LIKES", "not a known edge"),
        ("find Session title", "not a filter"),
        ("path Session:1 Session:5 --depth 1", "no path of at most 1"),
    ] {
        assert!(run(&dev, line).fails().contains(hint), "{line}");
    }
}

#[test]
fn a_walk_around_a_cycle_ends_and_a_longer_one_is_refused() {
    let dev = with_notes();
    graph(&dev, "link Session:5 CONTINUES Session:1");
    assert_eq!(dev.json(&["graph", "walk", "Session:1", &["*"; 32].join("/")])["total"], 4);
    dev.ctx(&["graph", "walk", "Session:1", &["*"; 33].join("/"), "--json"]).error("too_large", 9);
}

#[test]
fn conversations_files_pages_and_tags_appear_by_themselves() {
    let dev = with_notes();
    dev.save_page("hashing", "---\ntags: [Auth, 2026]\npaths: [src/auth/**, '*.rs']\nlinks: [{depends_on: keys}, {governs: src/auth/hash.rs}]\n---\n# Use bcrypt\n");
    dev.save_page("keys", "# Keys rotate\n");
    for (event, mut payload) in [
        ("UserPromptSubmit", json!({"prompt": "Move to bcrypt"})),
        (
            "PostToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": dev.path("src/auth/hash.rs")}}),
        ),
        ("Stop", json!({"last_assistant_message": "Done."})),
    ] {
        (payload["session_id"], payload["cwd"], payload["hook_event_name"]) =
            (json!("s-9"), json!(dev.dir), json!(event));
        dev.ctx_with_input(&["hooks", "run", "claude", event], payload.to_string()).ok();
    }
    for (line, printed) in [
        ("walk Session:s-9 'TOUCHED/~GOVERNS/HAS_TOPIC'", "Topic:2 \"auth\"\nTopic:@2026 \"2026\""),
        ("walk Page:hashing DEPENDS_ON", r#"Page:keys "Keys rotate""#),
        ("walk Branch:main '~ON_BRANCH/IN_PROJECT'", r#"Project:shop "shop""#),
    ] {
        assert_eq!(graph(&dev, line), printed, "{line}");
    }
    // Two globs and a link lead from the page to the same file.
    let edges = &dev.json(&["graph", "stats"])["edges_by_kind"];
    assert_eq!([&edges["GOVERNS"], &edges["TOUCHED"]], [1, 1]);
    graph(&dev, "link Session:s-9 PRODUCED Page:keys");
    assert!(run(&dev, "rm Page:keys").fails().contains("derived from a page"));
    std::fs::remove_file(dev.path(".contexo/wiki/concepts/keys.md")).unwrap();
    assert_eq!(graph(&dev, "walk Session:s-9 PRODUCED"), "No nodes.");
}

#[test]
fn a_drawing_keeps_labels_as_text() {
    let dev = with_notes();
    let mut mcp = dev.mcp();
    mcp.call("ctx_graph", json!({"args": ["set", "Topic:2", "name=a\"]<b>\\"]}));
    let mermaid = graph(&dev, "export Topic:2 --depth 1");
    assert!(
        mermaid.contains(r#"n1["Topic: a#34;]#60;b#62;\"]"#)
            && mermaid.contains(r#"n0 -->|"HAS_TOPIC"| n1"#),
        "{mermaid}"
    );
    assert!(!mermaid.contains("OAuth"));
    assert!(graph(&dev, "export --format dot").contains(r#"n1 [label="Topic: a\"]<b>\\"];"#));
    assert!(
        mcp.try_call("ctx_graph", json!({"args": ["fly"]})).unwrap_err().contains("unrecognized")
    );
}

#[test]
fn values_are_tidied_and_a_filter_for_an_impossible_one_is_refused() {
    let dev = with_notes();
    assert_eq!(graph(&dev, "add Topic 'name= auth '"), "Topic:2");
    assert!(run(&dev, "add Topic 'name= '").fails().contains("name is required"));
    assert_eq!(graph(&dev, "add Artifact name=a path=./src/a.rs"), "Artifact:6");
    assert!(graph(&dev, "get Artifact:src/a.rs").starts_with("Artifact:6"));
    assert!(run(&dev, "find Highlight kind=blokker").fails().contains("blocker, insight"));
    assert!(graph(&dev, "find Highlight 'kind^disc,kind!=TODO' -n 1").starts_with("Highlight:3"));
}

#[test]
fn no_walk_leads_through_a_page_that_is_gone() {
    let dev = with_notes();
    dev.save_page("bridge", "# Bridge");
    graph(&dev, "link Session:1 MENTIONS Page:bridge");
    graph(&dev, "link Session:5 MENTIONS Page:bridge");
    let walk = "walk Session:1 'MENTIONS/~MENTIONS'";
    assert_eq!(graph(&dev, walk), r#"Session:5 "Add OAuth""#);
    std::fs::remove_file(dev.path(".contexo/wiki/concepts/bridge.md")).unwrap();
    assert_eq!(graph(&dev, walk), "No nodes.");
    assert!(run(&dev, "path Session:1 Session:5 --via MENTIONS").fails().contains("no path"));
}

#[test]
fn a_link_to_an_issue_is_not_the_node_with_its_number() {
    let dev = World::new().member("dev");
    assert_eq!(graph(&dev, "add Artifact name=Roadmap kind=doc"), "Artifact:1");
    dev.save_page("prices", "---\nlinks: [{type: fixes, to: '#1'}]\n---\n");
    assert_eq!(graph(&dev, "edges Artifact:1"), "No edges.");
    assert!(graph(&dev, "edges 'Artifact:#1'").starts_with("Page:prices"));
}
