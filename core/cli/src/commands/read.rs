//! `ctx read`.

use ctx_app::pages::{self, PageText};
use ctx_base::Result;
use ctx_knowledge::page::PageType;

use crate::cli::Cli;
use crate::report::Report;

/// Print a page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx read prices")]
pub struct Args {
    /// A slug, or a path such as wiki/concepts/prices.md
    #[arg(value_name = "PAGE")]
    slug: String,
    /// The page's type, if two pages share the slug: concept, entity, analysis or source
    #[arg(long = "type", value_name = "TYPE")]
    page_type: Option<PageType>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let page = pages::read(&cli.project()?, &self.slug, self.page_type)?;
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
