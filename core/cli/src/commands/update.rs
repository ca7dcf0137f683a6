//! `ctx update`.

use std::io::{self, IsTerminal};

use clap::ArgMatches;
use ctx_app::update::{Latest, Update, daily_check};
use ctx_app::version;
use ctx_base::{Result, system};

use super::manual;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Their output is for programs, or is about the version anyway.
const SILENT: &[&str] = &["mcp", "hooks", "capture", "show", "completion", "update", "version"];

/// Replace this program with the newest release
///
/// Releases come from CTX_RELEASE_URL, or from the address baked into this build. The program
/// is replaced only by a newer one that matches its checksum and runs on this machine. If ctx
/// came from npm, this prints the npm command that updates it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx update\n  ctx update --check")]
pub struct Args {
    /// Only say whether there is a newer release
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let mut latest = cli.waiting("Looking for a newer ctx", || Latest::find(self.check))?;
        if latest.doc.available && !self.check {
            let bar = cli.progress(&format!("Downloading ctx {}", latest.doc.latest), Some(1));
            latest.install(manual::is_installed(), move |done, total| {
                bar.set_length(total);
                bar.set_position(done);
            })?;
        }
        cli.emit(&latest.doc)
    }
}

pub fn note_newer_version(cli: &Cli, matches: &ArgMatches) {
    if !cli.json
        && matches.subcommand_name().is_some_and(|name| !SILENT.contains(&name))
        && io::stdout().is_terminal()
        && io::stderr().is_terminal()
        && let Some(newer) = daily_check::run()
    {
        cli.note(&available(&newer.to_string()));
    }
}

fn available(latest: &str) -> String {
    let advice =
        style::accent(system::npm_install_command().unwrap_or_else(|| "ctx update".into()));
    style::bullet(format!("ctx {latest} is available; you have {}. Run {advice}", version::NUMBER))
}

impl Report for Update {
    fn human(&self) -> String {
        let Self { current, latest, .. } = self;
        if self.updated {
            style::done(format!(
                "Updated ctx from {current} to {latest}. Restart your agents: each keeps its old \
                 `ctx mcp` until then."
            ))
        } else if self.available {
            available(latest)
        } else {
            style::done(format!("ctx {current} is up to date (the newest release is {latest})"))
        }
    }
}
