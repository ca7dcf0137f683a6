//! `ctx snooze`.

use ctx_app::snooze::{self, Snoozes};
use ctx_base::Result;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Turn a rule off on this machine for a while, or list the snoozed rules
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx snooze use-pnpm:3a2dc0 --for 30m\n  ctx snooze --clear")]
pub struct Args {
    /// A rule's id, as `ctx precheck` shows it, or a page's slug for all its rules
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// How long, up to 30d
    #[arg(long = "for", value_name = "TIME", default_value = "1h", requires = "ids")]
    duration: String,
    /// End these snoozes, or all
    #[arg(long, conflicts_with = "duration")]
    clear: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        cli.emit(&match (self.clear, self.ids.is_empty()) {
            (true, _) => snooze::clear(&project, &self.ids)?,
            (false, true) => snooze::list(&project)?,
            (false, false) => snooze::start(&project, &self.ids, &self.duration)?,
        })
    }
}

impl Report for Snoozes {
    fn human(&self) -> String {
        if self.snoozes.is_empty() {
            return style::done("No rule is snoozed");
        }
        let rows = self.snoozes.iter().map(|snooze| {
            [
                style::accent(&snooze.id),
                snooze.rule.clone(),
                style::dim(format!("until {}", snooze.until)),
            ]
        });
        format!("Snoozed on this machine:\n{}", style::table(rows))
    }
}
