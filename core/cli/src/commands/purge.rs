//! `ctx purge`.

use ctx_app::sync;
use ctx_base::Result;
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::sync::PurgeDoc;

use crate::cli::Cli;
use crate::lines::warnings;
use crate::report::{self, Report};
use crate::style;

/// Erase a page from the remote's history and from teammates' copies
///
/// This rewrites the pages' branch at once, and keeps no backup. A secret that was in the page must
/// still be changed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx purge vpn-access")]
pub struct Args {
    /// A slug or a path, also of a page that was removed
    #[arg(value_name = "PAGE")]
    page: String,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let question = format!("Erase every version of {}, for everyone and for good?", self.page);
        if !cli.confirm(self.yes, &question, false)? {
            return report::print_text("Nothing was purged.");
        }
        cli.emit(
            &cli.waiting("Purging", || sync::purge(&project, &self.page, cli.is_interactive()))?,
        )
    }
}

impl Report for PurgeDoc {
    fn human(&self) -> String {
        let paths: Vec<_> = self.paths.iter().map(|path| path.as_str()).collect();
        let kept = self
            .backup_file
            .as_ref()
            .map(|file| format!("The lines that you had not pushed are in {FOLDER}/{file}\n"));
        let places: String =
            self.not_reached.iter().map(|place| format!("  - {place}\n")).collect();
        format!(
            "{}{}This does not reach:\n{places}{}",
            style::done(format!("Purged {} from {}\n", paths.join(", "), self.server_url)),
            kept.unwrap_or_default(),
            warnings(&self.warnings)
        )
    }
}
