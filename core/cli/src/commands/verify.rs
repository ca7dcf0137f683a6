//! `ctx verify`.

use std::time::Duration;

use ctx_app::verify::{self, Checked, Outcome, Verified};
use ctx_base::{Result, text};

use crate::cli::{Cli, tidy_up_on_interrupt};
use crate::report::Report;
use crate::style;

/// Run the pages' trusted `verify` commands, and confirm the pages that pass
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx trust prices && ctx verify prices")]
pub struct Args {
    /// Slugs or paths of pages [default: all with a command]
    #[arg(value_name = "PAGE")]
    pages: Vec<String>,
    /// How long each command may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        tidy_up_on_interrupt();
        let spinner = |slug: &str| cli.progress(&format!("Verifying {slug}"), None);
        let time = Duration::from_secs(self.timeout);
        let verified = verify::verify(&cli.project()?, &self.pages, time, spinner)?;
        cli.emit(&verified)?;
        verified.outcome()
    }
}

impl Report for Verified {
    fn human(&self) -> String {
        let line = |page: &Checked| {
            let about =
                format!("{}: {}", page.proof.path.slug(), text::one_line(&page.proof.command, 200));
            match (page.outcome, &page.output) {
                (Outcome::Passed, _) => style::done(about + "\n"),
                (_, Some(output)) => {
                    style::failed(format!("{about}\n  {}\n", output.replace('\n', "\n  ")))
                }
                (_, None) => style::warning(about + " (not trusted, so not run)\n"),
            }
        };
        if self.pages.is_empty() {
            "No page has a `verify` command.".to_owned()
        } else {
            self.pages.iter().map(line).collect()
        }
    }
}
