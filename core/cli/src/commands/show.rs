//! `ctx show`.

use ctx_knowledge::Result;
use ctx_knowledge::sync::{self, At};

use super::arguments::Offline;
use crate::app::App;
use crate::report;

/// Print a page's bytes as last synced, on the remote, or in a commit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx show wiki/concepts/prices.md --at server")]
pub struct Args {
    /// A page, such as wiki/concepts/prices.md
    path: String,
    /// base, server, or 7 to 64 hex digits of a commit
    #[arg(long, value_name = "VERSION")]
    at: At,
    #[command(flatten)]
    offline: Offline,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let path = self.path.parse()?;
        report::print_bytes(&sync::show(&app.project()?, &path, &self.at, self.offline.reach(app))?)
    }
}
