//! `ctx read`.

use ctx_app::pages::{self, PageText};
use ctx_base::Result;

use super::arguments::PageName;
use crate::cli::Cli;
use crate::report::Report;

/// Print a page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx read prices")]
pub struct Args {
    #[command(flatten)]
    page: PageName,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let page = pages::read(&cli.project()?, &self.page.slug, self.page.page_type)?;
        if let Some(origin) = page.path.origin().label() {
            cli.note(&format!("This page is {origin}."));
        }
        cli.emit(&page)
    }
}

impl Report for PageText {
    fn human(&self) -> String {
        self.text.clone()
    }
}
