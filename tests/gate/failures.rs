//! Commands that keep failing.

use crate::support::{Person, World, token};

fn after_failing(command: &str, times: usize) -> Person {
    let person = World::new().member("ana");
    for _ in 0..times {
        person.command_fails(command, "npm ERR! ERESOLVE");
    }
    person
}

fn proposed_text(person: &Person) -> String {
    std::fs::read_to_string(person.proposals()[0]["file"].as_str().unwrap()).unwrap()
}

#[test]
fn the_third_failure_makes_a_proposal_however_the_command_is_dressed() {
    let person = after_failing("cd web && npm install", 2);
    assert!(person.proposals().is_empty());
    let told = person.command_fails("npm  install 2>&1", "\u{1b}[31mnpm ERR!\u{1b}[0m 404");
    assert!(told["additionalContext"].as_str().unwrap().contains("ctx review"));
    assert!(proposed_text(&person).contains("\n    npm ERR! 404"));
    assert_eq!(person.verdict("npm install"), "allow");
    assert_eq!(person.json(&["status", "--offline"])["pages"], serde_json::json!([]));
}

#[test]
fn the_rule_spares_what_worked_instead() {
    for (failing, remedy) in [
        ("npm install", "npm install --legacy-peer-deps"),
        ("pip install x", "pip3 install x"),
        ("pytest", ".venv/bin/pytest"),
    ] {
        let person = after_failing(failing, 2);
        for command in ["cat package.json", "git stash", remedy, "npm test"] {
            person.command_works(command);
        }
        assert!(proposed_text(&person).contains(&format!("`{remedy}` worked instead")));
        person.json(&["review", "accept", "--all", "--yes"]);
        assert_eq!([person.verdict(failing), person.verdict(remedy)], ["warn", "allow"]);
    }
}

#[test]
fn a_command_that_works_in_the_end_or_only_looks_is_no_mistake() {
    let person = after_failing("cargo test", 3);
    person.command_works("cargo test | tail");
    assert_eq!(person.proposals().len(), 1);
    person.command_works("cargo test");
    assert!(person.proposals().is_empty());
    assert!(after_failing("grep -r needle src", 4).proposals().is_empty());
}

#[test]
fn a_rejected_failure_stays_rejected() {
    let person = after_failing("npm install", 3);
    person.json(&["review", "reject", "--all", "--yes"]);
    person.command_fails("npm install", "again");
    assert!(person.proposals().is_empty());
}

#[test]
fn evidence_is_masked_and_goes_when_captures_are_forgotten_or_off() {
    let (person, token) = (World::new().member("ana"), token());
    let command = format!("deploy --token {token}");
    person.tool_hook("UserPromptSubmit", serde_json::json!({"prompt": "Deploy it."}));
    for _ in 0..3 {
        person.with("CONTEXO_CAPTURE_DISABLE", "1").command_fails("make", "no");
        person.command_fails(&command, &format!("bad token {token}"));
    }
    assert_eq!(person.proposals().len(), 1);
    assert!(!proposed_text(&person).contains(&token));
    person.json(&["capture", "forget", "--all", "--yes"]);
    assert!(person.proposals().is_empty());
}
