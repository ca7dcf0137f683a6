//! `ctx version`.

use ctx_app::version::{Build, NUMBER};
use ctx_base::Result;

use crate::cli::Cli;
use crate::report::{self, Report};

/// Print the version; with --json, also the contract and capabilities
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx version --short\n  ctx version --json")]
pub struct Args {
    /// Only the number
    #[arg(long)]
    short: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        if self.short && !cli.json { report::print_text(NUMBER) } else { cli.emit(&Build::this()) }
    }
}

impl Report for Build {
    fn human(&self) -> String {
        let Self { version, commit, date, target, .. } = self;
        if self.dev_build {
            format!("ctx {version} ({target}, built from source)")
        } else {
            format!("ctx {version} ({target}, commit {commit}, built {date})")
        }
    }
}
