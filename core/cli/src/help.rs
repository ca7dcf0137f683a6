//! The command tree, with `ctx --help` grouped by job.

use std::fmt::Write;

use clap::{Arg, ArgAction, Command, CommandFactory};
use dialoguer::console::Term;

use crate::commands::Cli;
use crate::style;

const GROUPS: &[(&str, &[&str])] = &[
    ("Every day", &["init", "status", "pull", "push", "search", "brief"]),
    ("Pages", &["list", "read", "write", "why", "graph", "import", "generate", "ui"]),
    ("History", &["log", "history", "diff", "evolution", "show", "revert"]),
    ("Conflicts and remotes", &["resolve", "repair", "remote", "mode"]),
    ("Keeping pages true", &["drift", "confirm", "challenge", "verify", "check", "git-hooks"]),
    ("Rules", &["review", "precheck", "snooze", "render", "trust"]),
    ("Agents", &["doctor", "mcp", "hooks", "capture", "injections", "adapter", "detach"]),
    ("Team server", &["serve", "login", "logout", "auth", "invite", "join", "members"]),
    ("ctx itself", &["update", "version", "completion", "manual", "schema"]),
];

/// Where a command lands that was left out of [`GROUPS`]. A test keeps it empty.
const UNGROUPED: &str = "Other";

/// As for the rest of clap's help.
const MAX_COLUMNS: usize = 100;

const FOOTER: &str = "Examples:
  ctx init          set up this project and its agents
  ctx help push     more about one command";

/// The tree as the manual pages show it.
pub fn plain_command() -> Command {
    Cli::command().after_help(FOOTER)
}

pub fn command() -> Command {
    let command = for_terminal(plain_command());
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{{before-help}}{}\n{{options}}{{after-help}}",
        style::bold("Options:")
    );
    let listing = listing(&command);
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

fn listing(root: &Command) -> String {
    let mut rest: Vec<_> = root.get_subcommands().filter(|entry| !entry.is_hide_set()).collect();
    let width = rest.iter().map(|entry| entry.get_name().len()).max().unwrap_or(0);
    let columns = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let columns = columns.min(MAX_COLUMNS);
    let mut groups = Vec::new();
    for (heading, names) in GROUPS {
        let take = |name: &&str| {
            let place = rest.iter().position(|entry| entry.get_name() == *name)?;
            Some(rest.remove(place))
        };
        groups.push((*heading, names.iter().filter_map(take).collect()));
    }
    groups.push((UNGROUPED, rest));

    let section = |(heading, entries): &(&str, Vec<&Command>)| {
        let mut text = style::bold(format!("{heading}:"));
        for entry in entries {
            let name = style::accent(format!("{:width$}", entry.get_name()));
            let about = entry.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = write!(text, "\n  {name} {}", hanging(&about, width + 3, columns));
        }
        text
    };
    let sections = groups.iter().filter(|(_, entries)| !entries.is_empty()).map(section);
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
