//! `ctx reindex`, which hooks start in the background.

use ctx_base::Result;

use crate::cli::Cli;

/// Bring the search index up to date
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        ctx_app::inject::upkeep::reindex(&cli.project()?)
    }
}
