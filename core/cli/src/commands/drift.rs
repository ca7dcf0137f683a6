//! `ctx drift`.

use ctx_app::drift::{self, Drift};
use ctx_base::{Result, text};

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// List the pages to recheck because this branch changed their code
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx drift\n  ctx drift --base origin/release --check")]
pub struct Args {
    /// The branch or commit to compare with [default: the main branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Fail if any page is listed, for CI
    #[arg(long, visible_alias = "strict")]
    check: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let drift = drift::drift(&cli.project()?, self.base.as_deref())?;
        cli.emit(&drift)?;
        if self.check { drift.outcome() } else { Ok(()) }
    }
}

impl Report for Drift {
    fn human(&self) -> String {
        if self.pages.is_empty() {
            return style::done("No page needs rechecking on this branch.");
        }
        let pages = self.pages.iter().map(|page| {
            let files = text::one_line(&page.files.join(", "), 200);
            let headline =
                style::warning(format!("{} ({})", page.title, style::accent(&page.slug)));
            format!("{headline}\n  {} changed {files}\n", text::count(page.commits.len(), "commit"))
        });
        pages.collect::<String>()
            + "\nRead each page, correct it if needed, then run `ctx confirm PAGE`.\n\
               Until then, `ctx challenge PAGE REASON` warns its readers."
    }
}
