//! Commands with their right verdicts.

use proptest::prelude::*;
use serde_json::json;

use super::{page_with, under_pnpm_rule};
use crate::support::{self, Person, World};

#[track_caller]
pub fn assert_verdicts<'a>(person: &Person, cases: impl Iterator<Item = (&'a str, String)>) {
    let cases: Vec<_> = cases.collect();
    let judged =
        cases.iter().map(|(expected, command)| (expected, person.verdict(command), command));
    let wrong: Vec<_> = judged
        .filter(|(expected, given, _)| *expected != given)
        .map(|(expected, given, command)| format!("{given}, not {expected}: {command:?}"))
        .collect();
    assert!(
        !cases.is_empty() && wrong.is_empty(),
        "{} of {} wrong:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

/// A file in `tests/cases/commands` is a page with rules, whose lines after the heading are `verdict command`.
/// A known miss is written `right/given`. It must still be one, so that the documented count stays true.
fn assert_page(name: &str) {
    let text =
        std::fs::read_to_string(support::repo_file(&format!("tests/cases/commands/{name}.md")))
            .unwrap();
    let person = World::new().member("ana");
    person.save_page(name, &text);
    // A shell would take backslashes for escapes.
    let root = person.dir.to_str().unwrap().replace('\\', "/");
    let cases = text.lines().filter_map(|line| line.strip_prefix("    ")?.split_once(' '));
    let spell = |command: &str| {
        command
            .trim_start()
            .replace('⏎', "\n")
            .replace('⇥', "\t")
            .replace("ROOT/", &format!("{root}/"))
    };
    let expected = |verdict| str::split_once(verdict, '/').map_or(verdict, |(_, given)| given);
    assert_verdicts(&person, cases.map(|(verdict, command)| (expected(verdict), spell(command))));
}

#[test]
fn the_basic_cases_pass() {
    let (person, cases) = (World::new().member("ana"), support::cases("gate"));
    person.save_page("rules", page_with(&cases["rules"]));
    let cases = cases["cases"].as_array().unwrap().iter();
    assert_verdicts(
        &person,
        cases.map(|case| {
            (case["verdict"].as_str().unwrap(), case["command"].as_str().unwrap().into())
        }),
    );
}

#[test]
fn shell_syntax_and_wrappers_are_seen_through() {
    assert_page("shell");
}

#[test]
fn rules_with_arguments_match_only_their_own() {
    assert_page("arguments");
}

#[test]
fn powershell_and_cmd_are_read_too() {
    assert_page("windows");
}

#[test]
fn commands_that_write_are_told_from_those_that_read() {
    assert_page("writes");
}

#[test]
fn everyday_commands_get_their_verdicts() {
    assert_page("everyday");
}

#[test]
fn rules_for_other_programs_work_alike() {
    assert_page("teams");
}

#[test]
fn commands_written_without_sight_of_the_code_get_their_verdicts() {
    assert_page("unseen");
}

#[test]
fn making_a_folder_that_is_there_is_no_write() {
    let person = World::new().member("ana");
    person.save_page("rules", page_with(&json!([{"path": "db/**", "action": "block"}])));
    std::fs::create_dir(person.dir.join("db")).unwrap();
    assert_eq!(
        [person.verdict("mkdir -p db"), person.verdict("mkdir -p db/new")],
        ["allow", "block"]
    );
}

#[test]
fn the_strictest_hit_comes_first_and_quotes_its_page() {
    let person = under_pnpm_rule();
    person.save_page(
        "mild",
        page_with(&json!([{"command": "npm", "action": "warn", "reason": "Mind the lock file."}])),
    );
    let precheck = person.json(&["precheck", "--command", "cd web && npm i left-pad"]);
    assert_eq!(precheck["verdict"], "block");
    assert_eq!(precheck["hits"][1]["reason"], "Mind the lock file.");
    insta::assert_snapshot!(under_pnpm_rule().ctx(&["precheck", "--command", "pnpm i || npm i left-pad"]).ok(), @"
    ✖ block: npm i left-pad
      Use pnpm: A second lock file broke the build.
      wiki/concepts/use-pnpm.md, rule use-pnpm:3a2dc0
    ");
    person.ctx(&["precheck", "--strict", "--json", "--command", "npm i"]).error("check_failed", 9);
    assert!(
        person
            .mcp()
            .call("ctx_precheck", json!({"command": "npm i"}))
            .contains("A second lock file broke the build.")
    );
}

#[test]
fn a_command_past_the_limits_is_a_warning_and_keeps_what_was_found() {
    let person = under_pnpm_rule();
    // Windows takes a command line of at most 32,767 characters.
    let nested = format!("npm test {}x{}", "$(echo ".repeat(3500), ")".repeat(3500));
    let precheck = person.json(&["precheck", "--command", &nested]);
    assert_eq!(
        (&precheck["verdict"], &precheck["warnings"][0]["code"]),
        (&json!("warn"), &json!("too_large"))
    );
    assert_eq!(person.verdict(&format!("npm i; {nested}")), "block");
    // A list is no nesting. The longer one may run out of time on a busy machine.
    let after_list = |length| person.verdict(&format!("{}npm i", "true && ".repeat(length)));
    assert_eq!(after_list(150), "block");
    assert_ne!(after_list(3000), "allow");
    assert_eq!(person.verdict(&format!("x=npm; {}", "x=$x$x$x$x; ".repeat(40))), "warn");
    assert_eq!(
        person.verdict(&format!("for c in {}install; do npm $c; done", "x ".repeat(300))),
        "block"
    );
    let product = format!("echo {} | xargs -I x npm {}", "a".repeat(60_000), "x".repeat(60_000));
    assert!(cfg!(windows) || person.verdict(&product) == "warn");
}

#[test]
fn no_text_makes_the_gate_fail_and_quoted_text_never_matches() {
    let person = under_pnpm_rule();
    person.save_page("paths", page_with(&json!([{"path": "db/**", "action": "ask"}])));
    let project = person.project();
    let verdict = |command: &str| {
        let subject = ctx_rules::gate::Subject::Command(command);
        ctx_rules::gate::precheck(&project, &person.dir, &[subject]).unwrap().verdict
    };
    let soup = r#"(npm install|rm |db/|sh -c |find |xargs |cd |<<|EOF|\$\(|\$\{|-é|[ \n\\'"`$(){}<>|&;*,=~é-]){0,24}"#;
    proptest!(support::seeded(1500), |(text in soup)| {
        verdict(&text);
        let mentioned = format!("echo '{}'", text.replace('\'', r"'\''"));
        prop_assert_eq!(verdict(&mentioned), ctx_rules::gate::Verdict::Allow, "{}", mentioned);
        let document = format!("cat <<'END' > notes.md\n{text}\nEND\n");
        prop_assert_eq!(verdict(&document), ctx_rules::gate::Verdict::Allow, "{}", document);
        prop_assert_eq!(verdict(&format!("{document}npm i")), ctx_rules::gate::Verdict::Block, "{}", document);
    });
}

#[test]
fn a_huge_windows_line_or_write_ends_in_a_verdict() {
    let person = under_pnpm_rule();
    let many_files = format!("echo {} | tee {}", "x".repeat(400_000), "a ".repeat(40_000));
    for huge in ["$a = call ".repeat(80_000) + "x", "@'\n".repeat(200_000), many_files] {
        let reply = person.before_command(&format!("npm install; {huge}"));
        assert!(reply.to_string().contains("ctx "), "{reply}");
    }
}
