//! What an agent writes through MCP, and `ctx review`.

use serde_json::{Value, json};

use super::{USE_PNPM, page_with, under_pnpm_rule};
use crate::support::{Person, World};

fn agent_writes(person: &Person, slug: &str, mut keys: Value) -> String {
    keys["slug"] = slug.into();
    keys.as_object_mut().unwrap().entry("body").or_insert("# Use pnpm\n\nOne lock file.".into());
    person.mcp().call("ctx_write_page", keys)
}

fn npm_rule() -> Value {
    json!({"rules": [{"command": "npm install", "action": "block"}]})
}

#[test]
fn a_rule_waits_for_a_person_while_the_text_is_saved() {
    let person = World::new().member("ana");
    let answer = agent_writes(&person, "use-pnpm", npm_rule());
    assert!(
        answer.contains("add rule: block `npm install`")
            && answer.contains("ctx review accept use-pnpm"),
        "{answer}"
    );
    assert!(
        person.page("use-pnpm").contains("One lock file.")
            && !person.page("use-pnpm").contains("rules")
    );
    assert_eq!(person.verdict("npm install"), "allow");
    assert!(
        person.json(&["review", "show", "use-pnpm"])["diff"]
            .as_str()
            .unwrap()
            .contains("\n+rules:")
    );

    person.json(&["review", "accept", "use-pnpm"]);
    assert_eq!(person.verdict("npm install"), "block");
    assert!(person.proposals().is_empty());
    agent_writes(
        &person,
        "use-pnpm",
        json!({"body": "# Use pnpm\n\nBetter words.", "status": "challenged"}),
    );
    assert!(person.proposals().is_empty());
}

#[test]
fn every_way_of_removing_a_rule_waits_too() {
    for (slug, keys) in [
        ("use-pnpm", json!({"rules": []})),
        (
            "use-pnpm",
            json!({"rules": [{"command": "npm install", "action": "block", "unless": "npm"}]}),
        ),
        ("use-pnpm", json!({"status": "superseded"})),
        ("use-pnpm", json!({"status": "proposed"})),
        ("use-pnpm", json!({"body": "---\nrules: []\n---\n# No rules here"})),
        ("use-npm", json!({"supersedes": ["use-pnpm"]})),
        ("use-npm", json!({"body": "---\nSupersedes: '[[use-pnpm]]'\n---\n# Back to npm"})),
    ] {
        let person = under_pnpm_rule();
        agent_writes(&person, slug, keys.clone());
        assert_eq!(person.verdict("npm install"), "block", "{keys}");
        person.json(&["review", "accept", slug]);
        assert_eq!(person.verdict("npm install"), "allow", "{keys}");
    }
}

#[test]
fn writing_over_a_broken_page_does_not_remove_its_rule() {
    let person = under_pnpm_rule();
    person.save_page("use-pnpm", USE_PNPM.replacen("---\n", "---\ntitle: a: b\n", 1));
    agent_writes(&person, "use-pnpm", json!({"body": "---\ntags: [x]\n---\n# Mended"}));
    assert_eq!(person.verdict("npm install"), "block");
}

#[test]
fn accepting_keeps_what_was_written_since_and_all_that_was_waiting() {
    let person = World::new().member("ana");
    agent_writes(&person, "use-pnpm", npm_rule());
    agent_writes(&person, "use-pnpm", json!({"verify": "test -f pnpm-lock.yaml"}));
    assert!(!person.page("use-pnpm").contains("verify"));
    person.save_page("use-pnpm", person.page("use-pnpm") + "\nAdded by hand.\n");
    assert_eq!(
        person.proposals()[0]["changes"],
        json!(["add rule: block `npm install`", "set verify: `test -f pnpm-lock.yaml`"])
    );
    person.json(&["review", "accept", "use-pnpm"]);
    let page = person.page("use-pnpm");
    assert!(
        ["Added by hand.", "pnpm-lock.yaml", "npm install"].iter().all(|part| page.contains(part)),
        "{page}"
    );
}

#[test]
fn a_proposal_can_be_edited_or_rejected() {
    let person = World::new().member("ana");
    agent_writes(&person, "use-pnpm", npm_rule());
    let edit = ["review", "edit", "use-pnpm", "--file", "-", "--json"];
    person.ctx_with_input(&edit, "---\nrules: [\n---\n").error("usage", 3);
    person.ctx(&["review", "edit", "use-pnpm", "--json"]).error("usage", 3);
    person.ctx_with_input(&edit, USE_PNPM.replace("block", "ask")).json();
    assert_eq!(person.verdict("npm install"), "allow");
    person.ctx(&["review", "accept", "--all", "--json"]).error("usage", 3);
    person.json(&["review", "accept", "--all", "--yes"]);
    assert_eq!(person.verdict("npm install"), "ask");

    agent_writes(&person, "use-pnpm", json!({"rules": []}));
    person.json(&["review", "reject", "use-pnpm"]);
    assert_eq!(person.verdict("npm install"), "ask");
    person.ctx(&["review", "accept", "use-pnpm", "--json"]).error("not_found", 8);
}

#[test]
fn accepting_keeps_the_rules_that_were_added_or_removed_since() {
    let rule = |command| json!({"command": command, "action": "block"});
    let person = World::new().member("ana");
    person.save_page("tools", page_with(&json!([rule("old"), rule("lifted")])));
    agent_writes(&person, "tools", json!({"rules": [rule("lifted"), rule("new")]}));
    person.save_page("tools", page_with(&json!([rule("old"), rule("teammate")])));
    agent_writes(&person, "tools", json!({"verify": "true"}));
    person.json(&["review", "accept", "tools"]);
    assert_eq!(
        ["old", "lifted", "new", "teammate"].map(|command| person.verdict(command)),
        ["allow", "allow", "block", "block"]
    );
}

#[test]
fn an_edited_proposal_does_not_overwrite_later_text() {
    let person = World::new().member("ana");
    agent_writes(&person, "use-pnpm", npm_rule());
    let edit = ["review", "edit", "use-pnpm", "--file", "-", "--json"];
    person.ctx_with_input(&edit, USE_PNPM).json();
    person.save_page("use-pnpm", person.page("use-pnpm") + "\nAdded by hand.\n");
    assert!(!person.ctx(&["review", "accept", "use-pnpm"]).stderr.is_empty());
    assert!(person.page("use-pnpm").contains("Added by hand."));

    person.ctx_with_input(&edit, format!("{USE_PNPM}\nAdded by hand.\n")).json();
    person.json(&["review", "accept", "use-pnpm"]);
    assert_eq!(person.verdict("npm install"), "block");
}

#[cfg(unix)]
#[test]
fn at_a_terminal_each_proposal_is_skipped_accepted_edited_or_rejected() {
    let person = World::new().member("ana").with("VISUAL", "perl -pi -e s/block/ask/");
    let names = ["a1", "a2", "a3", "a4", "a5", "a6"];
    for name in names {
        agent_writes(&person, name, json!({"rules": [{"command": name, "action": "block"}]}));
    }
    let [skip, accept, edit, reject, quit] = [0, 1, 2, 3, 4].map(|down| "j".repeat(down) + "\n");
    let keys = [&skip, &accept, &edit, &accept, &reject, &quit].map(String::as_str).concat();
    let shown = person.at_terminal(&["review"], &keys);
    assert!(shown.contains("Proposal 5 of 6") && !shown.contains("Proposal 6"), "{shown}");
    assert_eq!(
        names.map(|command| person.verdict(command)),
        ["allow", "block", "ask", "allow", "allow", "allow"]
    );
    let waiting: Vec<_> =
        person.proposals().iter().map(|proposal| proposal["id"].clone()).collect();
    assert_eq!(waiting, ["a1", "a5", "a6"]);
}

#[test]
fn a_proposed_page_is_reviewed_in_place() {
    let person = World::new().member("ana");
    let proposed = USE_PNPM.replacen("---\n", "---\nstatus: proposed\n", 1);
    person.save_page("use-pnpm", &proposed);
    person.save_page("second", proposed.replace("npm install", "yarn"));
    assert_eq!(person.proposals()[0]["origin"], "page");
    person.json(&["review", "accept", "use-pnpm"]);
    person.json(&["review", "reject", "second"]);
    assert_eq!([person.verdict("npm install"), person.verdict("yarn")], ["block", "allow"]);
    assert!(person.proposals().is_empty());
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    let person = World::new().member("ana");
    for rule in [
        json!({"command": "npm i"}),
        json!({"path": "../x", "action": "ask"}),
        json!({"command": "# no", "action": "ask"}),
    ] {
        let arguments = json!({"slug": "x", "body": "# X", "rules": [rule]});
        assert!(person.mcp().try_call("ctx_write_page", arguments).unwrap_err().contains("rule"));
    }
}
