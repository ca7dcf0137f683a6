//! `ctx confirm` and `ctx challenge`.

use ctx_app::confirm::{self, Assessed, Confirmed};
use ctx_base::Result;

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Mark pages as still correct for the committed code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx confirm prices")]
pub struct ConfirmArgs {
    /// Slugs or paths of pages
    #[arg(required = true, value_name = "PAGE")]
    pages: Vec<String>,
}

/// Mark a page as wrong or out of date
///
/// Agents see it with your reason until someone confirms or replaces it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx challenge prices --reason 'yen have no cents'")]
pub struct ChallengeArgs {
    /// A slug, or a path such as wiki/concepts/prices.md
    #[arg(value_name = "PAGE")]
    page: String,
    /// What is wrong with it
    #[arg(value_name = "REASON", conflicts_with = "reason")]
    words: Vec<String>,
    /// The same as REASON
    #[arg(long, short = 'm', allow_hyphen_values = true)]
    reason: Option<String>,
}

impl ConfirmArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&confirm::confirm(&cli.project()?, &self.pages)?)
    }
}

impl ChallengeArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let reason = self.reason.unwrap_or_else(|| self.words.join(" "));
        cli.emit(&confirm::challenge(&cli.project()?, &self.page, &reason)?)
    }
}

impl Report for Confirmed {
    fn human(&self) -> String {
        let line = |page: &Assessed| {
            let at =
                page.commit.as_ref().map(|commit| format!(" at {commit:.8}")).unwrap_or_default();
            style::done(format!("Confirmed {} ({}){at}\n", page.path.slug(), page.title))
        };
        self.pages.iter().map(line).collect::<String>() + &lines::warnings(&self.warnings)
    }
}

impl Report for Assessed {
    fn human(&self) -> String {
        style::done(format!("Challenged {} ({})", self.path.slug(), self.title))
    }
}
