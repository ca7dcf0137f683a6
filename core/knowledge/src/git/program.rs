//! Starts the `git` program on one repository, whatever the caller's environment points at.

use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Error, Result, text};
use git2::Repository;

/// Git sets these for its hooks, and ctx may be started by one.
const LOCATION_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
];

pub(super) const LOCAL_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) fn command(repo: &Repository) -> Command {
    let mut command = Command::new("git");
    for name in LOCATION_VARIABLES {
        command.env_remove(name);
    }
    // Failures are read in English.
    command.current_dir(repo.workdir().unwrap_or(repo.path())).env("LC_ALL", "C");
    command.arg("--git-dir").arg(repo.path());
    command
}

/// The output of a git command that needs no network.
pub(crate) fn local_output(repo: &Repository, arguments: &[&str]) -> Result<Vec<u8>> {
    output(command(repo).args(arguments), b"", LOCAL_TIMEOUT)
}

/// What a git command printed, or its stderr as an error.
pub(crate) fn output(command: &mut Command, input: &[u8], time: Duration) -> Result<Vec<u8>> {
    output_within(command, input, Limits { time, output_bytes: 512 << 20, may_prompt: false })
}

pub(super) fn output_within(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
) -> Result<Vec<u8>> {
    let output = process::run(command, input, limits)
        .map_err(|failure| Error::internal(format!("git {failure}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = text::one_line(&String::from_utf8_lossy(&output.stderr), 400);
    Err(Error::internal(format!("git: {stderr}")))
}
