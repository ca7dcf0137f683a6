//! Everything that differs between Linux, macOS and Windows.

use std::env;
use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::{Error, Result};

pub fn home_dir() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::internal("there is no home folder: set HOME"))
}

/// Where the user's credentials, trust and own adapters live.
pub fn config_dir() -> Result<PathBuf> {
    user_dir("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Where things that belong to no project are kept, such as pages saved by a detach.
pub fn data_dir() -> Result<PathBuf> {
    user_dir("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share")
}

fn user_dir(unix_variable: &str, windows_variable: &str, under_home: &str) -> Result<PathBuf> {
    let variable = if cfg!(windows) { windows_variable } else { unix_variable };
    let base = match env::var_os(variable).map(PathBuf::from) {
        Some(base) if base.is_absolute() => base,
        _ => home_dir()?.join(under_home),
    };
    Ok(base.join("ctx"))
}

/// An on/off variable: `None` when it is unset or empty.
pub fn env_switch(name: &str) -> Option<bool> {
    let value = env::var(name).ok().filter(|value| !value.is_empty())?;
    Some(!matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off"))
}

/// Resolves links. On Windows it drops the `\\?\` prefix, which git and agents do not understand.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let resolved = fs::canonicalize(path)?;
    let plain = resolved.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
    Ok(match plain {
        Some(share) if share.starts_with(r"UNC\") => format!(r"\{}", &share[3..]).into(),
        Some(drive) => drive.into(),
        None => resolved,
    })
}

/// A command line for the system's shell.
pub fn shell(line: &str) -> Command {
    platform::shell(line)
}

/// Options that create a file only its owner can read. On Unix they follow no link in its place,
/// which could have come with a clone and lead to any file of the user's.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    platform::keep_file_private(&mut options);
    options
}

/// Creates a folder, and those above it, that only its owner can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    platform::keep_dir_private(&mut builder);
    builder.recursive(true).create(path)
}

/// Starts a program that outlives this one and holds none of its pipes.
pub fn spawn_detached(command: &mut Command) -> io::Result<()> {
    own_group(command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map(drop)
}

/// Opens an address in `$BROWSER` or the system's browser, and says whether one could be started.
pub fn open_in_browser(url: &str) -> bool {
    let opener: &[&str] = match env::consts::OS {
        "macos" => &["open"],
        "windows" => &["rundll32", "url.dll,FileProtocolHandler"],
        _ => &["xdg-open"],
    };
    match env::var_os("BROWSER").filter(|browser| !browser.is_empty()) {
        Some(browser) => spawn_detached(Command::new(browser).arg(url)).is_ok(),
        None => spawn_detached(Command::new(opener[0]).args(&opener[1..]).arg(url)).is_ok(),
    }
}

pub use platform::{
    file_identity, is_executable, kill_group, make_executable, own_group, read_at, read_stdin,
};

/// What tells a file from its earlier self, beside its size and modification time.
pub struct FileIdentity {
    pub number: u64,
    /// The time of its last change, in nanoseconds since 1970. On Unix no program can set it.
    pub changed_at: i128,
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::OFlags;
    use rustix::process::{Pid, Signal, kill_process_group};

    use super::*;

    /// The next bytes of stdin, which are none at its end, or `None` if it stays silent that long.
    pub fn read_stdin(patience: Duration) -> Option<Vec<u8>> {
        let (stdin, patience) = (io::stdin(), Timespec::try_from(patience).ok()?);
        let wait = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience));
        rustix::io::retry_on_intr(wait).ok().filter(|ready| *ready > 0)?;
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
}

#[cfg(windows)]
mod platform {
    use std::os::windows::fs::{FileExt, MetadataExt};
    use std::os::windows::process::CommandExt;

    use super::*;

    /// The next bytes of stdin, which are none at its end, or `None` if it stays silent that long.
    /// A read cannot time out here, so a thread does it.
    pub fn read_stdin(patience: Duration) -> Option<Vec<u8>> {
        use std::io::Read;
        use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
        thread_local!(static CHUNKS: Receiver<Vec<u8>> = {
            let (sender, chunks) = mpsc::sync_channel(4);
            std::thread::spawn(move || {
                let mut buffer = vec![0; 64 << 10];
                while let Ok(length @ 1..) = io::stdin().read(&mut buffer)
                    && sender.send(buffer[..length].to_vec()).is_ok()
                {}
            });
            chunks
        });
        match CHUNKS.with(|chunks| chunks.recv_timeout(patience)) {
            Err(RecvTimeoutError::Timeout) => None,
            chunk => Some(chunk.unwrap_or_default()),
        }
    }

    /// Fills `buffer` from a file that other threads may be reading too.
    pub fn read_at(file: &fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let is_whole = file.seek_read(buffer, offset)? == buffer.len();
        if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }

    /// Windows has no modes: a file inherits the access list of its folder.
    pub fn keep_file_private(_: &mut OpenOptions) {}

    pub fn keep_dir_private(_: &mut DirBuilder) {}

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn is_executable(path: &Path) -> bool {
        path.is_file()
    }

    /// Keeps the child away from our console and its Ctrl-C.
    pub fn own_group(command: &mut Command) -> &mut Command {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
    }

    /// Ends a child and all that it started.
    pub fn kill_group(child: &mut Child) {
        let id = child.id().to_string();
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
        let _ = child.kill();
    }

    pub fn file_identity(metadata: &Metadata) -> FileIdentity {
        const TICKS_BEFORE_1970: i128 = 116_444_736_000_000_000;
        FileIdentity {
            number: metadata.creation_time(),
            changed_at: (i128::from(metadata.last_write_time()) - TICKS_BEFORE_1970) * 100,
        }
    }
}
