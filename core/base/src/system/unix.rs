//! Linux and macOS.

pub use std::os::fd::AsFd as Pipe;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
pub use std::process::Child as Detached;
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::*;

/// Waits a while for a pipe to have bytes or to end, and says whether it did.
pub fn is_readable(pipe: &impl Pipe, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).ok();
    let wait = || poll(&mut [PollFd::new(pipe, PollFlags::IN)], timeout.as_ref());
    rustix::io::retry_on_intr(wait).is_ok_and(|ready| ready > 0)
}

/// The next bytes of stdin, which are none at its end, or `None` if it stays silent that long.
pub fn read_stdin(timeout: Duration) -> Option<Vec<u8>> {
    let stdin = Some(io::stdin()).filter(|stdin| is_readable(stdin, timeout))?;
    let mut chunk = Vec::with_capacity(64 << 10);
    let _ = rustix::io::read(&stdin, rustix::buffer::spare_capacity(&mut chunk));
    Some(chunk)
}

/// Fills `buffer` from a file that other threads may be reading too.
pub fn read_at(file: &fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

pub fn keep_file_private(options: &mut OpenOptions) {
    options.mode(0o600).custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
}

pub fn keep_dir_private(builder: &mut DirBuilder) {
    builder.mode(0o700);
}

/// Lets everyone run the file who may read it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Makes the child lead a process group, so that it can be ended with all that it started.
pub fn own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Starts a program that outlives this one and holds none of its pipes.
pub fn spawn_detached(command: &mut Command) -> io::Result<Detached> {
    own_group(command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn()
}

/// Asks a child, and all that it started, to clean up and end.
pub fn ask_to_end(child: &Child) {
    // A child that may prompt shares our group. Its helper, left at a password prompt, would take
    // the next line that is typed for the password.
    fn ask_family(parent: Pid) {
        let listed = Command::new("pgrep").args(["-P", &parent.as_raw_pid().to_string()]).output();
        let ids = listed.map(|listed| listed.stdout).unwrap_or_default();
        let ids = String::from_utf8_lossy(&ids);
        ids.lines().filter_map(|id| Pid::from_raw(id.parse().ok()?)).for_each(ask_family);
        let _ = kill_process(parent, Signal::TERM);
    }
    if kill_process_group(Pid::from_child(child), Signal::TERM).is_err() {
        ask_family(Pid::from_child(child));
    }
}

/// Ends a child, and its group if it leads one.
pub fn kill_group(child: &mut Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    let _ = child.kill();
}

pub fn file_identity(metadata: &Metadata) -> FileIdentity {
    let seconds = i128::from(metadata.ctime());
    FileIdentity {
        number: metadata.ino(),
        changed_at: seconds * 1_000_000_000 + i128::from(metadata.ctime_nsec()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn what_a_child_started_may_clean_up_too() {
        let inner =
            r#"trap "echo cleaned; exit" TERM; echo ready; for _ in $(seq 600); do sleep 1; done"#;
        for leads_group in [true, false] {
            let mut command = shell(&format!("sh -c '{inner}' 2>/dev/null; true"));
            if leads_group {
                own_group(&mut command);
            }
            let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
            assert_eq!(lines.next().unwrap().unwrap(), "ready");
            ask_to_end(&child);
            assert_eq!(lines.next().unwrap().unwrap(), "cleaned");
            child.wait().unwrap();
        }
    }
}
