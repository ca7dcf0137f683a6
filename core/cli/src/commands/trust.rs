//! `ctx trust`.

use ctx_app::external::trust::{self, Runnable};
use ctx_base::{Result, text};
use ctx_knowledge::trust::Trust;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Allow what came with a clone or a pull to run: verify commands, outside sources and adapters
///
/// It shows each one and pins its exact text. After any change it has to be trusted again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx trust --list\n  ctx trust prices")]
pub struct Args {
    /// Pages, sources or adapters [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Only the pages' verify commands
    #[arg(long)]
    verify: bool,
    /// Show what there is, and change nothing
    #[arg(long, visible_alias = "dry-run", conflicts_with = "revoke")]
    list: bool,
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Trusted {
    items: Vec<Runnable>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let mut items = trust::runnables(project, &self.names)?;
        items.retain(|item| !self.verify || item.kind == "verify");
        for item in items.iter_mut().filter(|item| !self.list && (self.revoke || !item.trusted)) {
            if self.revoke || self.agreed(cli, item)? {
                item.set_trusted(project, !self.revoke)?;
            }
        }
        // What is gone from the project for now may come back with a pull.
        if self.revoke && self.names.is_empty() && !self.verify {
            Trust::revoke_all(project)?;
        }
        cli.emit(&Trusted { items })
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
    const SCHEMA: &'static str = "ctx.trust.v1";

    fn human(&self) -> String {
        let show = |item: &Runnable| match item.trusted {
            true => style::done(format!("Trusted: {}\n", describe(item))),
            false => style::warning(format!("Not trusted: {}\n", describe(item))),
        };
        if self.items.is_empty() {
            return "Nothing in this project asks for trust.".to_owned();
        }
        self.items.iter().map(show).collect()
    }
}
