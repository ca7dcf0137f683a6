//! `ctx list`.

use ctx_app::pages::{self, Pages};
use ctx_base::{Result, text};
use ctx_knowledge::page::Status;

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// List the pages
#[derive(clap::Args)]
#[command(
    visible_alias = "ls",
    after_help = "Examples:\n  ctx list\n  ctx search --kind decision      only some of them"
)]
pub struct Args {}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&pages::list(&cli.project()?)?)
    }
}

impl Report for Pages {
    fn human(&self) -> String {
        if self.pages.is_empty() && !self.awaits_first_pull {
            return "No page yet. `ctx write`, `ctx import` and `ctx generate` make the first."
                .into();
        }
        let hint = if self.awaits_first_pull { lines::NOT_PULLED } else { "" };
        style::table(self.pages.iter().map(|page| {
            let status = match page.status {
                Status::Active => String::new(),
                status => style::caution(format!(" [{}]", status.name())),
            };
            [
                style::accent(&page.path),
                text::one_line(page.kind.as_deref().unwrap_or_default(), 20),
                text::one_line(&page.title, 80) + &status,
            ]
        })) + hint
    }
}
