//! The daily note about a newer version. A command only reads what an earlier look found; the
//! look itself runs detached, so nothing ever waits for the network.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use clap::ArgMatches;
use ctx_base::{Logged, files, system};
use self_update::check_interval::UpdateCheckGuard;
use semver::Version;

use super::releases;
use crate::cli::Cli;
use crate::commands::version;
use crate::style;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Their output is for programs, or is about the version anyway.
const SILENT: &[&str] = &["mcp", "hooks", "capture", "show", "completion", "update", "version"];

pub fn note_newer_version(cli: &Cli, matches: &ArgMatches) {
    let is_wanted = !cli.json
        && matches.subcommand_name().is_some_and(|name| !SILENT.contains(&name))
        && io::stdout().is_terminal()
        && io::stderr().is_terminal()
        && system::env_switch("CONTEXO_NO_UPDATE_CHECK") != Some(true)
        && releases::address().is_some();
    if !is_wanted {
        return;
    }
    if let Some(newer) = remembered().filter(releases::is_newer)
        && takes_todays_turn("noted")
    {
        cli.note(&text(&newer.to_string()));
    }
    if takes_todays_turn("looked")
        && let Ok(program) = std::env::current_exe()
    {
        system::spawn_detached(Command::new(program).args(["update", "--check"])).logged();
    }
}

pub fn text(latest: &str) -> String {
    let advice = style::accent("ctx update");
    style::bullet(format!("ctx {latest} is available; you have {}. Run {advice}", version::NUMBER))
}

pub fn remember(latest: &Version) {
    if let Some(folder) = folder() {
        files::write_derived(&folder.join("latest"), latest.to_string()).logged();
    }
}

fn remembered() -> Option<Version> {
    files::read_text(&folder()?.join("latest"), 256).logged()??.parse().ok()
}

/// False too when the turn cannot be recorded, since it would then be taken on every run.
fn takes_todays_turn(stamp: &str) -> bool {
    folder().is_some_and(|folder| {
        let guard = UpdateCheckGuard::new(folder.join(stamp), DAY);
        guard.should_check().unwrap_or(false)
            && files::create_private_dir(&folder).is_ok()
            && guard.record_check().is_ok()
    })
}

fn folder() -> Option<PathBuf> {
    Some(system::data_dir().logged()?.join("update"))
}
