//! `ctx mv`.

use ctx_app::rename::{self, RenameDoc};
use ctx_base::{Result, text};

use crate::cli::Cli;
use crate::lines::{listing, warnings};
use crate::report::Report;
use crate::style;

/// Rename a page and update links to it; the next push renames it for everyone
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx mv prices money\n  ctx mv ledger wiki/entities/ledger.md      another type"
)]
pub struct Args {
    /// The page's slug or path
    old: String,
    /// Its new slug or path
    new: String,
    /// Accepted like the other commands' --yes; a rename loses nothing, so it never asks
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let (from, to) = rename::paths(&project, &self.old, &self.new)?;
        cli.emit(&rename::rename(&project, &from, &to)?)
    }
}

impl Report for RenameDoc {
    fn human(&self) -> String {
        let next = if self.shared { "; ctx push does so for everyone" } else { "" };
        let mut lines = style::done(format!("Moved {} to {}{next}\n", self.from, self.to));
        if !self.relinked.is_empty() {
            lines +=
                &format!("Updated the links in {}:\n", text::count(self.relinked.len(), "page"));
            lines += &listing(&self.relinked, |path| [path.to_string()]);
        }
        lines + &warnings(&self.warnings)
    }
}
