//! `ctx confirm` and `ctx challenge`, the two answers to a page in doubt.

use ctx_knowledge::recall::confirm::{self, Answered};
use ctx_knowledge::{Result, store};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::find_all;
use crate::app::App;
use crate::report::Report;
use crate::style;

/// Say that pages still hold for the code as it is committed now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx confirm prices")]
pub struct ConfirmArgs {
    /// Slugs or paths of pages
    #[arg(required = true, value_name = "PAGE")]
    pages: Vec<String>,
}

/// Say that a page no longer holds; agents see it with your reason until someone confirms or replaces it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx challenge prices --reason 'yen have no cents'")]
pub struct ChallengeArgs {
    /// A slug, or a page's path
    page: String,
    /// The reason, as words after the page
    #[arg(value_name = "REASON", conflicts_with = "reason")]
    words: Vec<String>,
    /// What is wrong with it
    #[arg(long, short = 'm', allow_hyphen_values = true)]
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Confirmed {
    pub pages: Vec<Answered>,
}

#[derive(Serialize, JsonSchema)]
pub struct Challenged {
    #[serde(flatten)]
    pub page: Answered,
}

impl ConfirmArgs {
    pub fn run(self, app: &App) -> Result<()> {
        let project = &app.project()?;
        let paths = find_all(project, &self.pages)?;
        let pages =
            paths.iter().map(|path| confirm::confirm(project, path)).collect::<Result<_>>()?;
        app.emit(&Confirmed { pages })
    }
}

impl ChallengeArgs {
    pub fn run(self, app: &App) -> Result<()> {
        let project = &app.project()?;
        let reason = self.reason.unwrap_or_else(|| self.words.join(" "));
        let path = store::find(project, &self.page, None)?;
        app.emit(&Challenged { page: confirm::challenge(project, &path, &reason)? })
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
        self.pages.iter().map(line).collect()
    }
}

impl Report for Challenged {
    const SCHEMA: &'static str = "ctx.challenge.v1";

    fn human(&self) -> String {
        style::done(format!("Challenged {} ({})", self.page.path.slug(), self.page.title))
    }
}
