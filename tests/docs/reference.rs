//! The pages of `docs/reference/`, made from what the real binary says of itself.

use std::fmt::Write;
use std::{env, fs};

use ctx_base::{files, text};
use serde_json::{Value, json};

use crate::support::{World, repo_file};
use crate::terminal::help::EVERY_HELP;

const REWRITE: &str = "CTX_WRITE_DOCS=1 cargo test --test cli docs";

#[track_caller]
fn assert_current(name: &str, title: &str, body: &str) {
    let page = format!("# {title}\n\nGenerated: `{REWRITE}` rewrites it.\n\n{}\n", body.trim());
    let file = repo_file(&format!("docs/reference/{name}"));
    if env::var_os("CTX_WRITE_DOCS").is_some() {
        files::write(&file, &page).unwrap();
    }
    let saved = fs::read_to_string(file).unwrap_or_default();
    assert!(text::with_lf(&saved) == page, "docs/reference/{name} is out of date; run: {REWRITE}");
}

#[test]
fn the_cli_reference_is_current() {
    let mut body = String::from("Every command also takes `--root DIR` and `--json`.\n");
    for help in EVERY_HELP.iter() {
        let level = "#".repeat(help.command.split(' ').count().clamp(2, 3));
        let text = without_global_options(&help.text);
        write!(body, "\n{level} {}\n\n```text\n{text}\n```\n", help.command).unwrap();
    }
    assert_current("cli.md", "Commands", &body);
}

/// Also without the entry for `--help` itself, which every command would repeat.
fn without_global_options(help: &str) -> String {
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    let mut kept = Vec::new();
    for section in lines.chunk_by(|_, next| next.is_empty() || next.starts_with(' ')) {
        let own = section.iter().take_while(|line| !line.starts_with("  -h, --help"));
        let own = own.copied().collect::<Vec<_>>().join("\n");
        if section[0] != "Global options:" && own.trim() != "Options:" {
            let gap = if section.last() == Some(&"") { "\n" } else { "" };
            kept.push(format!("{}{gap}", own.trim_end()));
        }
    }
    kept.join("\n").trim_end().to_owned()
}

#[test]
fn the_mcp_reference_is_current() {
    let ana = World::new().member("ana");
    let mut mcp = ana.mcp();
    let mut list = |method: &str, key: &str| -> Vec<Value> {
        serde_json::from_value(mcp.request(method, json!({}))["result"][key].take()).unwrap()
    };
    let mut body = String::from("`ctx mcp` serves these over stdio, as the server `contexo`.\n");
    body += "\n## Tools\n";
    for tool in list("tools/list", "tools") {
        let reads = if tool["annotations"]["readOnlyHint"] == true { " Read-only." } else { "" };
        let (name, description) = (cell(&tool["name"]), cell(&tool["description"]));
        write!(body, "\n### {name}\n\n{description}{reads}\n").unwrap();
        body += &table(&tool["inputSchema"]);
    }
    body += "\n## Resources\n\n| Address | Content |\n|---|---|\n";
    let templates = list("resources/templates/list", "resourceTemplates");
    for resource in list("resources/list", "resources").iter().chain(&templates) {
        let uri = cell(resource.get("uri").unwrap_or(&resource["uriTemplate"]));
        writeln!(body, "| `{uri}` | {} |", cell(&resource["description"])).unwrap();
    }
    body += "\n## Prompts\n\n| Name | Purpose |\n|---|---|\n";
    for prompt in list("prompts/list", "prompts") {
        writeln!(body, "| `{}` | {} |", cell(&prompt["name"]), cell(&prompt["description"]))
            .unwrap();
    }
    assert!(body.contains("### ctx_push") && body.contains("ctx://index"), "{body}");
    assert_current("mcp.md", "MCP server", &body);
}

#[test]
fn the_config_reference_is_current() {
    let printed = World::new().newcomer("ana").ctx(&["schema", "config"]).ok();
    let schema: Value = serde_json::from_str(&printed).unwrap();
    let introduction = cell(&schema["description"]);
    let body =
        format!("{introduction} `ctx schema config` prints the JSON Schema.\n{}", table(&schema));
    assert_current("config.md", "`.contexo/config.json`", &body);
}

/// One row for each key of an object's schema, nested keys with dots.
fn table(schema: &Value) -> String {
    let mut rows = String::new();
    add_rows(schema, schema, "", &mut rows);
    if rows.is_empty() {
        return rows;
    }
    format!("\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n{rows}")
}

fn add_rows(root: &Value, object: &Value, prefix: &str, rows: &mut String) {
    for (key, property) in object["properties"].as_object().into_iter().flatten() {
        let shape = resolve(root, property);
        let default = match &property["default"] {
            _ if items(&object["required"]).any(|name| name == key) => "required".to_owned(),
            Value::Null | Value::Object(_) => String::new(),
            value => format!("`{value}`"),
        };
        let mut meaning = cell(&property["description"]);
        for choice in items(&shape["oneOf"]) {
            write!(meaning, " `{}`: {}", cell(&choice["const"]), cell(&choice["description"]))
                .unwrap();
        }
        let kind = type_name(root, shape);
        writeln!(rows, "| `{prefix}{key}` | {kind} | {default} | {meaning} |").unwrap();
        add_rows(root, shape, &format!("{prefix}{key}."), rows);
        for (inner, step) in [("items", "[]"), ("additionalProperties", ".<name>")] {
            add_rows(root, resolve(root, &shape[inner]), &format!("{prefix}{key}{step}."), rows);
        }
    }
}

/// Follows a reference, also one that is wrapped to allow null.
fn resolve<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    schema["$ref"].as_str().map_or(schema, |name| root.pointer(&name[1..]).unwrap())
}

fn type_name(root: &Value, shape: &Value) -> String {
    let constants = items(&shape["oneOf"]).map(|choice| &choice["const"]);
    let choices = items(&shape["enum"]).chain(constants).filter_map(Value::as_str);
    let choices: Vec<_> = choices.map(|choice| format!("`{choice}`")).collect();
    match shape["type"].get(0).unwrap_or(&shape["type"]).as_str() {
        _ if !choices.is_empty() => choices.join(", "),
        Some("array") => format!("list of {}", type_name(root, resolve(root, &shape["items"]))),
        name => name.unwrap_or("any").to_owned(),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn cell(text: &Value) -> String {
    text.as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|").replace('<', "\\<")
}
