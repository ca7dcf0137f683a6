//! `ctx confirm` and `ctx challenge`, the two answers to a page in doubt.

use ctx_base::Result;
use ctx_knowledge::recall::confirm::{self, Answered, Confirmed};
use ctx_knowledge::store;
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::find_all;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Say that pages still hold for the code as it is committed now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx confirm prices")]
pub struct ConfirmArgs {
    /// Slugs or paths of pages
    #[arg(required = true, value_name = "PAGE")]
    pages: Vec<String>,
}

/// Say that a page no longer holds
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

#[derive(Serialize, JsonSchema)]
pub struct Challenged {
    #[serde(flatten)]
    pub page: Answered,
}

impl ConfirmArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        cli.emit(&confirm::confirm(project, &find_all(project, &self.pages)?)?)
    }
}

impl ChallengeArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let reason = self.reason.unwrap_or_else(|| self.words.join(" "));
        let path = store::find(project, &self.page, None)?;
        cli.emit(&Challenged { page: confirm::challenge(project, &path, &reason)? })
    }
}

impl Report for Confirmed {
    const SCHEMA: &'static str = "ctx.confirm.v1";

    fn human(&self) -> String {
        let line = |page: &Answered| {
            let at =
                page.commit.as_ref().map(|commit| format!(" at {commit:.8}")).unwrap_or_default();
            style::done(format!("Confirmed {} ({}){at}\n", page.path.slug(), page.title))
        };
        self.pages.iter().map(line).collect::<String>() + &lines::warnings(&self.warnings)
    }
}

impl Report for Challenged {
    const SCHEMA: &'static str = "ctx.challenge.v1";

    fn human(&self) -> String {
        style::done(format!("Challenged {} ({})", self.page.path.slug(), self.page.title))
    }
}
