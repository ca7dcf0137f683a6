//! `ctx update`.

mod install;
mod note;
mod releases;

use std::path::PathBuf;
use std::process::Command;

use ctx_base::{IoContext, Logged, Result, process};
pub use note::note_newer_version;
use releases::Releases;
use schemars::JsonSchema;
use serde::Serialize;

use super::{manual, version};
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Replace this program with the newest release
///
/// Releases come from CTX_RELEASE_URL, or from the address baked into this build. The program
/// is replaced only by a newer one that matches its checksum and runs on this machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx update\n  ctx update --check")]
pub struct Args {
    /// Only say whether there is a newer release
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&update(cli, self.check)?)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Update {
    /// The version that ran this command.
    current: &'static str,
    /// The newest release for this machine.
    latest: String,
    /// Whether `latest` is newer than `current`.
    available: bool,
    /// Whether `latest` was installed.
    updated: bool,
    program: PathBuf,
}

fn update(cli: &Cli, only_check: bool) -> Result<Update> {
    let program = std::env::current_exe().at("ctx")?;
    let releases = Releases::open()?;
    let archive = {
        let _spinner = cli.progress("Looking for a newer ctx", None);
        releases.newest_for(self_update::get_target())?
    };
    note::remember(&archive.version);

    let available = releases::is_newer(&archive.version);
    let updated = available && !only_check;
    if updated {
        let bar = cli.progress(&format!("Downloading ctx {}", archive.version), Some(1));
        install::replace_self(&releases, &archive, bar)?;
        if manual::is_installed() {
            // The update has happened, and older manual pages are no reason to say otherwise.
            process::run(Command::new(&program).arg("manual"), b"", install::LIMITS).logged();
        }
    }
    let latest = archive.version.to_string();
    Ok(Update { current: version::NUMBER, latest, available, updated, program })
}

impl Report for Update {
    const SCHEMA: &'static str = "ctx.update.v1";

    fn human(&self) -> String {
        let Self { current, latest, .. } = self;
        if self.updated {
            style::done(format!(
                "Updated ctx from {current} to {latest}. Restart your agents: each keeps its old \
                 `ctx mcp` until then."
            ))
        } else if self.available {
            note::text(latest)
        } else {
            style::done(format!("ctx {current} is up to date (the newest release is {latest})"))
        }
    }
}
