//! The daily check for a newer version. It runs in the background, and a later command reports what
//! it found, so nothing waits for the network.

use std::path::PathBuf;
use std::time::Duration;

use ctx_base::{Logged, files, system};
use self_update::check_interval::UpdateCheckGuard;
use semver::Version;

use super::releases;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Starts today's check. Once a day, gives the newer version that an earlier check found.
pub fn run() -> Option<Version> {
    releases::address().filter(|_| system::env_switch("CONTEXO_NO_UPDATE_CHECK") != Some(true))?;
    let newer = remembered().filter(|known| releases::is_newer(known) && is_first_today("noted"));
    if is_first_today("looked") {
        system::spawn_self(&["update", "--check"], None).logged();
    }
    newer
}

pub(super) fn remember(latest: &Version) {
    if let Some(folder) = folder() {
        files::write_derived(&folder.join("latest"), latest.to_string()).logged();
    }
}

fn remembered() -> Option<Version> {
    files::read_text(&folder()?.join("latest"), 256).logged()??.parse().ok()
}

/// Also false when that cannot be recorded, since every run would then be the first.
fn is_first_today(stamp: &str) -> bool {
    folder().is_some_and(|folder| {
        let guard = UpdateCheckGuard::new(folder.join(stamp), DAY);
        guard.should_check().unwrap_or(false)
            && system::create_private_dir(&folder).is_ok()
            && guard.record_check().is_ok()
    })
}

fn folder() -> Option<PathBuf> {
    Some(system::data_dir().logged()?.join("update"))
}
