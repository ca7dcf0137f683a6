//! `--personal`, which points a command at the personal pages in place of the project's.

use clap::{Arg, ArgAction, ArgMatches, Command};
use ctx_base::Error;

const FLAG: &str = "personal";
/// `ctx write` has a flag of its own, since it also looks at the project around it.
const COMMANDS: [&str; 10] =
    ["status", "pull", "push", "list", "read", "resolve", "rm", "mv", "purge", "remote"];

pub fn add_flag(command: Command) -> Command {
    if !COMMANDS.contains(&command.get_name()) {
        return command;
    }
    let flag = Arg::new(FLAG).long(FLAG).action(ArgAction::SetTrue).global(true);
    command.arg(flag.help("Work on your personal pages, not on the project's"))
}

pub fn is_chosen(matches: &ArgMatches) -> bool {
    matches.subcommand().is_some_and(|(name, rest)| COMMANDS.contains(&name) && rest.get_flag(FLAG))
}

/// Adds the flag to each command that a text advises, which would otherwise act on the team's pages.
pub fn with_flag(text: &str) -> String {
    COMMANDS.iter().fold(text.to_owned(), |text, name| {
        text.replace(&format!("ctx {name}"), &format!("ctx {name} --{FLAG}"))
    })
}

pub fn in_advice(mut error: Error) -> Error {
    for advice in error.advice.iter_mut().filter(|advice| !advice.contains("--personal")) {
        *advice = with_flag(advice);
    }
    error
}
