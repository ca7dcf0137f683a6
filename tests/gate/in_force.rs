//! Which rules hold, and snoozing.

use super::{USE_PNPM, under_pnpm_rule};
use crate::support::World;

fn with_key(line: &str) -> String {
    USE_PNPM.replacen("---\n", &format!("---\n{line}\n"), 1)
}

#[test]
fn only_active_and_challenged_pages_rule() {
    let person = under_pnpm_rule();
    for (status, verdict) in [
        ("proposed", "allow"),
        ("challenged", "block"),
        ("superseded", "allow"),
        ("active", "block"),
    ] {
        person.save_page("use-pnpm", with_key(&format!("status: {status}")));
        assert_eq!(person.verdict("npm install"), verdict, "{status}");
    }
    person.save_page(
        "use-npm",
        "---\nstatus: proposed\nsupersedes: [use-pnpm]\n---\n# Back to npm\n",
    );
    assert_eq!(person.verdict("npm install"), "block");
    person.save_page("use-npm", "---\nsupersedes: [use-pnpm]\n---\n# Back to npm\n");
    assert_eq!(person.verdict("npm install"), "allow");
    person.save_page("use-pnpm", with_key("supersedes: [use-npm]"));
    assert_eq!(person.verdict("npm install"), "block");
}

#[test]
fn a_page_that_an_edit_broke_keeps_its_rules_and_is_named() {
    let person = under_pnpm_rule();
    person.save_page("other", "---\ntags: [never closed\n---\n");
    assert_eq!(person.verdict("npm install"), "block");
    person.save_page("use-pnpm", USE_PNPM.replace("block}", "blokc"));
    let precheck = person.json(&["precheck", "--command", "npm install"]);
    assert_eq!(precheck["verdict"], "block");
    assert!(
        precheck["warnings"][1]["message"]
            .as_str()
            .unwrap()
            .starts_with("wiki/concepts/use-pnpm.md: line")
    );
    assert_eq!(person.verdict("npm test"), "allow");
}

#[test]
fn rules_are_read_out_of_a_page_that_was_never_valid() {
    let person = World::new().member("ana");
    person.save_page("use-pnpm", with_key("title: Fix: lock files") + "\0");
    assert_eq!(person.verdict("npm install"), "block");
    let marked = "---\nrules:\n<<<<<<< HEAD\n  - {command: yarn, action: ask}\n=======\n  - {command: bun add, action: block}\n>>>>>>> feature\n---\n# One tool\n";
    person.save_page("one-tool", marked);
    assert_eq!([person.verdict("yarn add x"), person.verdict("bun add x")], ["ask", "block"]);
}

#[test]
fn a_damaged_compiled_file_is_built_again() {
    let person = under_pnpm_rule();
    assert_eq!(person.verdict("npm install"), "block");
    std::fs::write(person.cache_dir().join("rules"), "cut short").unwrap();
    assert_eq!(person.verdict("npm install"), "block");
}

#[test]
fn a_snooze_silences_one_rule_until_it_ends() {
    let person = under_pnpm_rule();
    person.save_page(
        "use-pnpm",
        USE_PNPM.replace("rules:\n", "rules:\n  - {command: yarn, action: ask}\n"),
    );
    let id = person.json(&["precheck", "--command", "npm i"])["hits"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let until = person.json(&["snooze", &id, "--for", "1d"])["snoozes"][0]["until"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(person.json(&["precheck", "--command", "npm i"])["snoozed"][0]["id"], id);
    assert_eq!([person.verdict("npm i"), person.verdict("yarn")], ["allow", "ask"]);

    let file = "~private/snoozes.json";
    person.write(file, person.read(file).replace(&until, "2020-01-01T00:00:00Z"));
    assert_eq!(person.verdict("npm i"), "block");

    person.json(&["snooze", "use-pnpm"]);
    assert_eq!(person.verdict("npm i; yarn"), "allow");
    person.json(&["snooze", "--clear"]);
    assert_eq!(person.verdict("npm i"), "block");
    person.ctx(&["snooze", "nothing", "--json"]).error("not_found", 8);
    person.ctx(&["snooze", &id, "--for", "forever", "--json"]).error("usage", 3);
}

#[test]
fn an_agent_does_not_lift_or_accept_rules_unasked() {
    let person = World::new().member("ana");
    assert_eq!(
        [person.verdict("ctx --root . review accept x"), person.verdict("ctx snooze x")],
        ["ask", "ask"]
    );
    assert_eq!(person.verdict("ctx review list && ctx snooze --clear"), "allow");
}
