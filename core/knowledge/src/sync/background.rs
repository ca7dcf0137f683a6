//! The pull that an agent's start sets off. No hook waits for it.

use std::env;
use std::process::Command;

use ctx_base::{Logged, Result, files, system};

use super::{PullRequest, pull, remote};
use crate::Project;
use crate::config::Mode;
use crate::git::Timeout;

/// Starts `ctx pull --background`, unless `CONTEXO_AUTO_PULL=0` or there is no remote to pull from.
pub fn pull_in_background(project: &Project) {
    let has_remote = || {
        project.config().is_ok_and(|config| config.mode == Mode::Branch && config.remote.is_some())
    };
    if system::env_switch("CONTEXO_AUTO_PULL") != Some(false)
        && has_remote()
        && let Ok(program) = env::current_exe()
    {
        let mut command = Command::new(program);
        command.args(["pull", "--background", "--root"]).arg(project.root());
        system::spawn_detached(&mut command).logged();
    }
}

/// Does nothing while another such pull runs.
pub fn pull_unattended(project: &Project) -> Result<()> {
    let alone = files::open_private(&project.local_dir().join("background-pull.lock"))?;
    if alone.try_lock().is_err() {
        return Ok(());
    }
    // The slow part comes before the sync lock, so that a remote that hangs keeps nobody waiting.
    remote::connect(project, &project.config()?, Timeout::syncing(false))?.fetch()?;
    pull(project, &PullRequest::default()).map(drop)
}
