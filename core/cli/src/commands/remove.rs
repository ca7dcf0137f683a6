//! `ctx rm`.

use ctx_app::remove::{self, RemoveDoc};
use ctx_base::{Result, text};

use crate::cli::Cli;
use crate::lines::{backup_line, warnings};
use crate::report::{self, Report};
use crate::style;

/// Remove pages; the next push removes them for everyone
///
/// They stay in the history, and a backup is kept. To erase a secret, use `ctx purge`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx rm old-prices")]
pub struct Args {
    /// Slugs or paths of pages
    #[arg(required = true, value_name = "PAGE")]
    pages: Vec<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let paths = remove::find(&project, &self.pages)?;
        let names: Vec<_> = paths.iter().map(|path| path.as_str()).collect();
        let question = format!("Remove {}?", text::one_line(&names.join(", "), 300));
        if !cli.confirm(self.yes, &question, false)? {
            return report::print_text("Nothing was removed.");
        }
        cli.emit(&remove::remove(&project, &paths)?)
    }
}

impl Report for RemoveDoc {
    fn human(&self) -> String {
        let lines = self.removed.iter().map(|page| {
            let next = if page.shared { "; ctx push removes it for everyone" } else { "" };
            style::done(format!("Removed {}{next}\n", page.path))
                + &backup_line(page.backup_file.as_ref())
        });
        lines.collect::<String>() + &warnings(&self.warnings)
    }
}
