//! `ctx show`.

use ctx_app::sync;
use ctx_base::Result;
use ctx_knowledge::sync::At;

use super::arguments::{Offline, page_argument};
use crate::cli::Cli;
use crate::report;

/// Print another version of a page: the last synced, the remote's or a commit's
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx show prices --at remote\n  ctx read prices      the page as it is here"
)]
pub struct Args {
    /// A slug, or a path such as wiki/concepts/prices.md
    #[arg(value_name = "PAGE")]
    path: String,
    /// base, remote (or server), or 7 to 64 hex digits of a commit
    #[arg(long, value_name = "VERSION")]
    at: At,
    #[command(flatten)]
    offline: Offline,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        // A program that gave no page's path is told so, in or outside a project.
        let path = self.path.parse().or_else(|invalid| {
            let named = cli.project().and_then(|project| page_argument(cli, &project, &self.path));
            named.map_err(|_| invalid)
        })?;
        let network = self.offline.network(cli);
        report::print_bytes(&sync::show(&cli.project()?, &path, &self.at, network)?)
    }
}
