//! `ctx repair`.

use ctx_app::sync;
use ctx_base::{Result, text};
use ctx_knowledge::sync::RepairDoc;

use crate::cli::Cli;
use crate::lines::{listing, warnings};
use crate::report::Report;
use crate::style;

/// Rebuild damaged sync state, without changing any page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx repair --dry-run")]
pub struct Args {
    /// Show what would be repaired, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let repair = || sync::repair(&cli.project()?, self.dry_run, cli.is_interactive());
        cli.emit(&cli.waiting("Repairing", repair)?)
    }
}

impl Report for RepairDoc {
    fn human(&self) -> String {
        let found = self.backfilled.iter().map(|page| &page.path);
        let mended: Vec<_> = found.chain(self.repaired.iter().map(|page| &page.path)).collect();
        let heading = match (mended.len(), self.dry_run) {
            (0, _) => "Nothing to repair".to_owned(),
            (pages, true) => {
                format!(
                    "Dry run: the sync state of {} would be rebuilt",
                    text::count(pages, "page")
                )
            }
            (pages, false) => {
                style::done(format!("Rebuilt the sync state of {}", text::count(pages, "page")))
            }
        };
        let left = listing(&self.skipped, |skip| {
            let advice = format!(
                "the remote no longer has the version that you last synced; run ctx resolve {} --ours|--theirs",
                skip.path
            );
            [format!("{}:", skip.path), advice]
        });
        format!(
            "{heading}\n{}{left}{}",
            listing(&mended, |path| [path.to_string()]),
            warnings(&self.warnings)
        )
    }
}
