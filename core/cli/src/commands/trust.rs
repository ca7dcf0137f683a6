//! `ctx trust`.

use ctx_app::trust::{Runnable, Selection, Trusted};
use ctx_base::{Result, text};

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Allow a project's verify commands, external sources and adapters to run
///
/// Each is shown before you agree. If it changes later, you have to trust it again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx trust --list\n  ctx trust prices")]
pub struct Args {
    /// Pages, sources or adapters [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Only the pages' verify commands
    #[arg(long)]
    verify: bool,
    /// List what needs trust, and change nothing
    #[arg(long, visible_alias = "dry-run", conflicts_with = "revoke")]
    list: bool,
    /// Revoke the trust
    #[arg(long)]
    revoke: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let selection = Selection { names: &self.names, only_verify: self.verify };
        cli.emit(&match (self.list, self.revoke) {
            (true, _) => selection.list(project)?,
            (_, true) => selection.revoke(project)?,
            _ => selection.trust(project, |item| self.agreed(cli, item))?,
        })
    }

    fn agreed(&self, cli: &Cli, item: &Runnable) -> Result<bool> {
        if !self.yes {
            cli.note(&describe(item));
        }
        let name = text::one_line(&item.name, 200);
        // The advice names only what has been shown.
        let only_this = format!("ctx trust --yes {}", text::shell_word(&name));
        let answer = cli.confirm(self.yes, &format!("Allow {name} to run this?"), false);
        answer.map_err(|mut error| {
            error.advice = vec![only_this];
            error
        })
    }
}

fn describe(item: &Runnable) -> String {
    let lines = item.runs.split('\n').map(|line| format!("\n    {}", style::spelled_out(line)));
    format!(
        "{} {}{}",
        item.kind,
        style::accent(text::one_line(&item.name, 200)),
        lines.collect::<String>()
    )
}

impl Report for Trusted {
    fn human(&self) -> String {
        let show = |item: &Runnable| match item.trusted {
            true => style::done(format!("Trusted: {}\n", describe(item))),
            false => style::warning(format!("Not trusted: {}\n", describe(item))),
        };
        if self.items.is_empty() {
            return "Nothing in this project needs your trust.".to_owned();
        }
        self.items.iter().map(show).collect()
    }
}
