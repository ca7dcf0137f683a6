//! Asks the `git` program about the code's work tree. Unlike sync, it keeps `GIT_INDEX_FILE`, by
//! which `git commit -a` tells a hook what is being committed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ctx_base::Result;
use ctx_base::paths::resolve_links;

use super::program;
use crate::project::work_tree_top;

const TIMEOUT: Duration = Duration::from_secs(120);

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // In a worktree's hook these would make git take the folder for the top of the tree.
    command.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    // A cloned folder can pose as a bare repository, with settings that name programs.
    command.args(["-c", "safe.bareRepository=explicit"]);
    command
}

pub fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    program::output(command, input, TIMEOUT)
}

/// What git printed, without the last newline.
pub fn ask(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = run(command(folder).args(arguments), b"")?;
    Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
}

/// The names that a command with `-z` printed.
pub fn names(folder: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    Ok(ask(folder, arguments)?.split_terminator('\0').map(str::to_owned).collect())
}

pub fn is_inside(folder: &Path) -> bool {
    ask(folder, &["rev-parse", "--is-inside-work-tree"]).is_ok_and(|answer| answer == "true")
}

/// Whether git has this path or anything below it. Where git cannot say, it is taken to.
pub fn is_tracked(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return false;
    };
    // Only the top is sure to be this repository's: a clone cannot bring a `.git`.
    let folder = resolve_links(folder);
    let Some(top) = work_tree_top(&folder) else { return false };
    let mut list = command(top);
    list.args(["--literal-pathspecs", "ls-files", "--"]).arg(folder.join(name));
    !run(&mut list, b"").is_ok_and(|listed| listed.is_empty())
}
