//! What someone is told whose arguments do not parse.

use std::ffi::OsString;

use clap::Command;
use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue};
use ctx_base::Error;

use crate::commands::help;
use crate::report::Reader;

/// Commands that other tools have. The nearest spelling among ours would mislead.
const GUESSES: &[(&[&str], &str)] = &[
    (&["add", "create", "new"], "`ctx write SLUG` creates a page"),
    (&["cat", "get", "view"], "`ctx read PAGE` prints a page"),
    (&["config"], "settings are in .contexo/config.json, and `ctx schema config` explains them"),
    (
        &["delete", "remove", "rm"],
        "`ctx rm PAGE` removes a page, and `ctx write PAGE --status superseded` retires it",
    ),
    (&["edit", "open"], "pages are files in .contexo/ for any editor, and `ctx list` names them"),
    (&["ask", "find", "grep", "query"], "`ctx search TEXT` finds pages and conversations"),
    (&["fetch", "share", "sync"], "`ctx pull` gets the team's pages, and `ctx push` shares yours"),
    (&["install", "setup"], "`ctx init` sets up this project and its agents"),
    (&["rule", "rules"], "rules go in a page's `rules` key, and `ctx precheck` tests them"),
    (&["uninstall"], "`ctx detach` undoes `ctx init`"),
];

/// Adds our word for a command that was guessed, or the examples of one that was misused.
pub fn with_hints(mut error: clap::Error, arguments: &[OsString]) -> clap::Error {
    let unknown = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    let root = help::command();
    let command = called(&root, &error, arguments).pop().unwrap_or(&root);
    if command.get_name() == root.get_name() {
        let word = unknown.unwrap_or_default();
        if let Some((_, tip)) = GUESSES.iter().find(|(words, _)| words.contains(&word.as_str())) {
            error.remove(ContextKind::SuggestedSubcommand);
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![(*tip).into()]));
        }
    } else if let (Some(ContextValue::StyledStr(usage)), Some(examples)) =
        (error.get(ContextKind::Usage), command.get_after_help())
    {
        let both = StyledStr::from(format!("{}\n\n{examples}", usage.ansi()));
        error.insert(ContextKind::Usage, ContextValue::StyledStr(both));
    }
    error
}

/// The command that the arguments name, after those that it stands under.
fn called<'a>(root: &'a Command, error: &clap::Error, arguments: &[OsString]) -> Vec<&'a Command> {
    let unknown = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    let mut chain = vec![root];
    for word in arguments.iter().skip(1).take_while(|word| word.to_str() != unknown.as_deref()) {
        chain.extend(chain.last().and_then(|command| command.find_subcommand(word)));
    }
    chain
}

/// Read from the raw arguments, since it must also hold when they do not parse.
pub fn reader(arguments: &[OsString]) -> Reader {
    let options = || arguments.iter().skip(1).take_while(|argument| *argument != "--");
    let mut words = options();
    let mut command = words.next();
    while let Some(root) =
        command.and_then(|word| word.to_str()).filter(|word| word.starts_with("--root"))
    {
        command = words.nth(usize::from(root == "--root"));
    }
    match command {
        _ if options().any(|option| option == "--json") => Reader::Program,
        // It prints a page's bytes for programs, so it always fails in their form.
        Some(name) if name == "show" => Reader::Either,
        _ => Reader::Person,
    }
}

pub fn as_error(error: &clap::Error, arguments: &[OsString]) -> Error {
    let text = error.render().to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let root = help::command();
    let words: Vec<_> =
        called(&root, error, arguments).into_iter().map(Command::get_name).collect();
    Error::usage(ctx_base::text::one_line(cause, 500)).advise(format!("{} --help", words.join(" ")))
}
