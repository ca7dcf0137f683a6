//! The command tree. `ctx --help` lists the daily commands, and `ctx help --all` all of them by job.

use std::ffi::OsString;
use std::fmt::Write;

use clap::{Arg, ArgAction, Command, CommandFactory};
use dialoguer::console::Term;

use super::{Arguments, HEADINGS, personal};
use crate::style;

/// As for the rest of clap's help.
const MAX_COLUMNS: usize = 100;

const FOOTER: &str = "Examples:
  ctx init          set up this project and its agents
  ctx help push     more about one command";

/// The tree as the manual pages show it.
pub fn plain_command() -> Command {
    Arguments::command().mut_subcommands(personal::add_flag).after_help(FOOTER)
}

pub fn command() -> Command {
    with_listing(1)
}

/// The text of `ctx help --all`, if that was asked for.
pub fn of_all_commands(arguments: &[OsString]) -> Option<String> {
    let is_asked = matches!(arguments, [_, help, all] if (help == "help" || help == "--help") && all == "--all");
    is_asked.then(|| with_listing(usize::MAX).render_help().ansi().to_string())
}

fn with_listing(groups: usize) -> Command {
    let command = for_terminal(plain_command());
    let template = format!(
        "{{about}}\n\n{} {{usage}}\n\n{{before-help}}{}\n{{options}}{{after-help}}",
        style::bold("Usage:"),
        style::bold("Options:")
    );
    let mut listing = listing(&command, groups);
    if groups == 1 {
        listing += "\n\nRun `ctx help --all` to list every command.";
    }
    command.help_template(template).before_help(listing)
}

fn for_terminal(mut command: Command) -> Command {
    // For the sake of a second paragraph, clap would give every option three lines.
    if let Some(about) = command.get_long_about().cloned() {
        let template = "{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";
        command = command.long_about(None).before_help(about).help_template(template);
    }
    let runs_by_itself = !command.is_subcommand_required_set();
    let command = command.mut_subcommands(for_terminal);
    if runs_by_itself { accepting_yes(command) } else { command }
}

/// Programs pass `--yes` beside `--json` to every command, also to those that never ask.
fn accepting_yes(command: Command) -> Command {
    if command.get_arguments().any(|argument| argument.get_id() == "yes") {
        command
    } else {
        command.arg(Arg::new("yes").long("yes").short('y').action(ArgAction::SetTrue).hide(true))
    }
}

/// The commands under the first `groups` headings.
fn listing(root: &Command, groups: usize) -> String {
    let mut commands: Vec<_> = HEADINGS.iter().zip(root.get_subcommands()).collect();
    commands.retain(|(_, command)| !command.is_hide_set());
    let width = commands.iter().map(|(_, command)| command.get_name().len()).max().unwrap_or(0);
    let columns = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let section = |group: &[(&&str, &Command)]| {
        let mut text = style::bold(format!("{}:", group[0].0));
        for (_, command) in group {
            let name = style::accent(format!("{:width$}", command.get_name()));
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ =
                write!(text, "\n  {name} {}", hanging(&about, width + 3, columns.min(MAX_COLUMNS)));
        }
        text
    };
    let sections = commands.chunk_by(|one, other| one.0 == other.0).take(groups).map(section);
    sections.collect::<Vec<_>>().join("\n\n")
}

/// Words that start at column `indent`, each after a space, and wrap back to that column.
fn hanging(text: &str, indent: usize, columns: usize) -> String {
    let (mut wrapped, mut column) = (String::new(), indent);
    for word in text.split_whitespace() {
        let length = 1 + word.chars().count();
        if column > indent && column + length > columns {
            let _ = write!(wrapped, "\n{:indent$}", "");
            column = indent;
        }
        let _ = write!(wrapped, " {word}");
        column += length;
    }
    wrapped
}
