//! Inputs below the limits of size, in shapes whose cost could grow by the square.

use serde_json::{Value, json};

use crate::support::{Person, World, column, hooks};

fn with_keys(keys: &str) -> Person {
    let ana = World::new().member("ana");
    ana.save_page("odd", format!("---\n{keys}\n---\n# Odd\n"));
    ana
}

fn before_tool(person: &Person, tool: &str, input: &Value) -> String {
    let payload =
        json!({"session_id": "s", "cwd": person.dir, "tool_name": tool, "tool_input": input});
    hooks::hook(person, "claude", "PreToolUse", &payload).to_string()
}

#[test]
fn a_path_that_no_system_opens_is_a_warning() {
    let ana = with_keys("paths: ['*.sql']\nrules: [{path: '*.sql', action: block}]");
    let deep = "a/".repeat(200_000);
    let edit = before_tool(&ana, "Edit", &json!({"file_path": format!("{deep}b")}));
    assert!(edit.contains("too large"), "{edit}");
    for command in [
        format!("touch {deep}b"),
        format!("cd {deep}; {}", "touch b;".repeat(2000)),
        "cd a; touch b;".repeat(12_000),
    ] {
        let reply = before_tool(&ana, "Bash", &json!({"command": command}));
        assert!(reply.contains("too large"), "{reply}");
    }
}

#[test]
fn what_a_command_copies_counts_against_its_steps() {
    let ana = with_keys("rules: [{command: npm install, action: block}]");
    for command in [
        format!("export A={}; {}npm test", "a".repeat(400_000), "true;".repeat(500)),
        format!("for a in {}; do npm test {}; done", "b ".repeat(20_000), "c ".repeat(20_000)),
    ] {
        let reply = before_tool(&ana, "Bash", &json!({"command": command}));
        assert!(reply.contains("too large"), "{reply}");
    }
}

#[test]
fn a_deep_rule_is_found_from_each_folder_above_it_and_takes_little_room() {
    let path = format!("{}b", "a/".repeat(900));
    let ana = with_keys(&format!("rules: [{{path: {path}, action: block}}]"));
    let verdict = |folder: &str| {
        ana.json(&["precheck", "--command", &format!("rm -r {folder}")])["verdict"].clone()
    };
    for depth in [1, 4, 5, 100] {
        assert_eq!(verdict(&"a/".repeat(depth)), "block", "{depth}");
    }
    assert_eq!(verdict("a/a/a/a/a/other"), "allow");
    assert!(ana.tree().values().all(|file| file.len() < 500_000));
}

#[test]
fn a_list_in_one_text_counts_by_its_items() {
    let links = |targets| format!("links: {{{}: '{}'}}", "t".repeat(900), "a,".repeat(targets));
    let links_of_page = with_keys(&links(50_000)).parsed_page("odd").meta.links;
    assert_eq!((links_of_page.len(), links_of_page[0].kind.len()), (50_000, 100));
    let status = with_keys(&links(50_001)).ctx(&["status", "--offline"]).ok();
    assert!(status.contains("line 2: links: the lists are past the limit of 50000"), "{status}");
}

#[test]
fn the_limit_of_merged_lines_holds_for_a_page_as_a_whole() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    let section = |name| format!("## {name}\nfirst\n{}last\n", "same\n".repeat(12_000));
    let text = section("One") + &section("Two");
    ana.save_page("long", &text);
    ana.json(&["push"]);
    ben.json(&["pull"]);
    ana.save_page("long", text.replace("first", "Ana's"));
    ana.json(&["push", "--yes"]);
    ben.save_page("long", text.replace("last", "Ben's"));
    let pull = ben.json(&["pull", "--merge"]);
    assert_eq!(column(&pull["skipped"], "path"), ["wiki/concepts/long.md"]);
    let message = pull["warnings"][0]["message"].as_str().unwrap();
    assert!(message.contains("## Two") && !message.contains("## One"), "{message}");
}

#[test]
fn drift_compares_each_file_of_a_large_folder_and_of_the_top() {
    let ana = World::new().member("ana");
    ana.write("README.md", "");
    ana.commit("Start");
    ana.git(&["switch", "-qc", "feature"]);
    for number in 0..5000 {
        ana.write(&format!("icons/{number}.svg"), "");
    }
    ana.write("top.svg", "");
    ana.write("other.svg", "");
    ana.commit("Add icons");
    ana.save_page("icons", "---\npaths: ['*.svg']\n---\n# Icons\n");
    ana.json(&["confirm", "icons"]);
    ana.write("icons/7.svg", "new");
    ana.write("top.svg", "new");
    ana.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(ana.json(&["drift"])["pages"][0]["files"], json!(["icons/7.svg", "top.svg"]));
}
