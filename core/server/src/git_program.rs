//! The `git` program, as the server runs it.

use std::process::Command;

use ctx_base::{Error, Result};

/// Deaf to the variables and config files of whoever started the server.
pub fn command() -> Command {
    let mut git = Command::new("git");
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("GIT_") && name != "GIT_EXEC_PATH" {
            git.env_remove(&*name);
        }
    }
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    git
}

/// Runs git for upkeep, where all that matters is whether it worked.
pub fn run(git: &mut Command) -> Result<()> {
    let output = git
        .output()
        .map_err(|error| Error::internal(format!("the server needs git on its PATH: {error}")))?;
    if !output.status.success() {
        return Err(Error::internal(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(())
}
