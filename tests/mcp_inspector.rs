//! The MCP server as an independent client sees it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Run, World, tools};

#[test]
fn the_tool_list_stays_under_9_kb() {
    let listed = World::new().member("dev").mcp().request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), 17);
    assert!(listed.to_string().len() < 9000, "{} bytes", listed.to_string().len());
}

#[test]
#[ignore = "needs the MCP Inspector"]
fn the_inspector_lists_and_calls_every_tool() {
    let package = tools::npm("inspector", &["@modelcontextprotocol/inspector-cli@1.0.5"]);
    let client = package.join("node_modules/@modelcontextprotocol/inspector-cli/build/index.js");
    let dev = World::new().member("dev");
    dev.write("src/price.rs", "// cents\n");
    dev.write("AGENTS.md", "# Use pnpm\n");
    dev.commit("Start");
    // The Inspector finds its own version relative to the current folder.
    let inspector = dev.at(client.parent().unwrap()).with("CTX_PROJECT", &dev.dir);
    let inspect = |arguments: &[&str]| -> Value {
        let mut command = inspector.command("node");
        serde_json::from_str(
            &Run::of(command.arg(&client).args(["ctx", "mcp"]).args(arguments)).ok(),
        )
        .unwrap()
    };
    let calls: [(&str, &[&str], &str); 17] = [
        (
            "ctx_write_page",
            &["slug=prices", "body=# Prices are cents", r#"paths=["src/**"]"#],
            "Created",
        ),
        ("ctx_read", &["slug=prices"], "# Prices are cents"),
        ("ctx_status", &[], "prices"),
        ("ctx_push", &["message=Add prices"], "prices"),
        ("ctx_pull", &[], "Pulled 0"),
        ("ctx_history", &["slug=prices"], "Add prices"),
        ("ctx_diff", &["slug=prices"], "Prices are cents"),
        ("ctx_evolution", &["slug=prices"], "Add prices"),
        ("ctx_capture_session", &[], "Rejected alternatives"),
        ("ctx_search", &["query=cents"], "Prices are cents"),
        ("ctx_brief", &[], "Prices are cents"),
        ("ctx_why", &["path=src/price.rs"], "Prices are cents"),
        ("ctx_confirm", &["slug=prices"], "prices"),
        ("ctx_graph", &[r#"args=["find","Page"]"#], "Page:prices"),
        ("ctx_precheck", &["command=ls"], "No rule applies"),
        ("ctx_migrate", &[], "AGENTS.md"),
        ("ctx_generate", &[], "task"),
    ];
    let listed = inspect(&["--method", "tools/list"]);
    let listed: BTreeSet<_> = listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    assert_eq!(listed, calls.iter().map(|(name, ..)| *name).collect());
    for (name, arguments, expected) in calls {
        let mut words = vec!["--method", "tools/call", "--tool-name", name];
        words.extend(arguments.iter().flat_map(|argument| ["--tool-arg", argument]));
        let result = inspect(&words);
        assert!(
            result["isError"] != true
                && result["content"][0]["text"].as_str().unwrap().contains(expected),
            "{name}: {result}"
        );
    }
    assert!(
        inspect(&["--method", "resources/read", "--uri", "ctx://index"])
            .to_string()
            .contains("Prices are cents")
    );
}
