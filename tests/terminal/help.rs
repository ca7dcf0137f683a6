//! `--help` and the manual pages.

use std::sync::LazyLock;

use crate::support::{Person, World};

pub struct Help {
    /// Such as `ctx graph add`.
    pub command: String,
    pub text: String,
}

/// The help of every command that `ctx help --all` leads to, in its order.
pub static EVERY_HELP: LazyLock<Vec<Help>> = LazyLock::new(|| {
    let mut found = Vec::new();
    walk(&World::new().newcomer("ana"), &[], &mut found);
    found
});

fn walk(person: &Person, words: &[&str], found: &mut Vec<Help>) {
    let text = match words {
        [] => person.ctx(&["help", "--all"]).ok(),
        _ => person.ctx(&[words, &["--help"]].concat()).ok(),
    };
    let lists_commands = |heading: &str| match words {
        [] => !matches!(heading, "Options:" | "Examples:"),
        _ => heading == "Commands:",
    };
    let sections = text.split("\n\n").filter_map(|section| section.split_once('\n'));
    let names: Vec<_> = sections
        .filter(|(heading, _)| lists_commands(heading))
        .flat_map(|(_, rows)| rows.lines())
        .filter_map(|row| row.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"))
        .collect();
    let command = [&["ctx"], words].concat().join(" ");
    found.push(Help { command, text: text.clone() });
    for name in names {
        walk(person, &[words, &[name]].concat(), found);
    }
}

#[test]
fn the_short_help_has_the_daily_commands_and_leads_to_the_rest() {
    let short = World::new().newcomer("ana").ctx(&["--help"]).ok();
    assert!(short.lines().count() <= 40 && short.contains("ctx help --all"), "{short}");
    assert!(!short.contains("\n  evolution ") && EVERY_HELP[0].text.contains("\n  evolution "));
    for text in [&short, &EVERY_HELP[0].text] {
        assert!(text.split("\n\n").nth(1).unwrap().starts_with("Usage: ctx "), "{text}");
        assert!(text.split("\n\n").nth(2).unwrap().starts_with("Every day:\n  init "), "{text}");
    }
}

#[test]
fn every_command_has_an_example() {
    let lacks_one = |help: &&Help| {
        let examples = help.text.split_once("\nExample").unwrap_or_default().1;
        !examples.contains("ctx ")
    };
    let lacking: Vec<_> = EVERY_HELP.iter().filter(lacks_one).map(|help| &help.command).collect();
    assert!(lacking.is_empty(), "no example in {lacking:?}");
}

#[test]
fn examples_use_only_flags_that_exist() {
    let examples = EVERY_HELP.iter().filter_map(|help| help.text.split_once("\nExample"));
    let calls = examples.flat_map(|(_, text)| text.split(['\n', '|', '&', ';', '(']));
    for call in calls.map(str::trim).filter(|call| call.starts_with("ctx ")) {
        let is_called =
            |help: &&Help| format!("{call} ").starts_with(&format!("{} ", help.command));
        let help = EVERY_HELP.iter().rfind(is_called).unwrap();
        let usage = help.text.split("\nExample").next().unwrap();
        let unquoted = call.split(['\'', '"']).step_by(2).flat_map(str::split_whitespace);
        for flag in unquoted.take_while(|word| *word != "--").filter(|word| word.starts_with("--"))
        {
            assert!(usage.contains(flag.split('=').next().unwrap()), "{flag} in `{call}`");
        }
    }
}

#[test]
fn every_command_has_a_manual_page() {
    let ana = World::new().newcomer("ana");
    assert_eq!(ana.json(&["manual"])["files"].as_array().unwrap().len(), EVERY_HELP.len());
    let page = |command: &str| {
        ana.read(&format!("~/.local/share/man/man1/{}.1", command.replace(' ', "-")))
    };
    for help in EVERY_HELP.iter() {
        assert!(page(&help.command).contains(".SH SYNOPSIS"), "{}", help.command);
    }
    assert!(page("ctx update").contains(".SH EXAMPLES\n.nf\n  ctx update\n"));
}

#[test]
fn a_flag_is_spelled_the_same_in_every_command() {
    for Help { command, text } in EVERY_HELP.iter() {
        for (flag, whole) in [("--limit <", "-n, --limit <N>"), ("--tool <", "--tool <AGENT>")] {
            assert_eq!(text.contains(flag), text.contains(whole), "{whole} in {command}");
        }
    }
}

/// `Run::json` holds each document that any test gets to its schema.
#[test]
fn every_command_has_a_schema() {
    // This one prints a page's bytes as they are.
    const NO_DOCUMENT: &[&str] = &["show"];
    let names = World::new().newcomer("ana").json(&["schema", "--list"])["names"].to_string();
    let commands = EVERY_HELP.iter().filter_map(|help| help.command.split(' ').nth(1));
    for command in commands.filter(|command| !NO_DOCUMENT.contains(command)) {
        assert!(names.contains(&format!("\"ctx.{command}.")), "`ctx {command}` has no schema");
    }
}
