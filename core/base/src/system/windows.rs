//! Windows.

#[path = "windows_detached.rs"]
mod detached;

use std::os::windows::fs::{FileExt, MetadataExt};
pub use std::os::windows::io::AsHandle as Pipe;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::time::Instant;
use std::{ptr, thread};

pub use detached::{Detached, spawn_detached};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::*;

/// A hidden console of its own, which its children share, so that none of them opens a window.
const HIDDEN_CONSOLE: u32 = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;

/// The next bytes of stdin, which are none at its end, or `None` if it stays silent that long.
/// A read cannot time out here, so a thread does it.
pub fn read_stdin(timeout: Duration) -> Option<Vec<u8>> {
    use std::io::Read;
    use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
    thread_local!(static CHUNKS: Receiver<Vec<u8>> = {
        let (sender, chunks) = mpsc::sync_channel(4);
        thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = io::stdin().read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        chunks
    });
    match CHUNKS.with(|chunks| chunks.recv_timeout(timeout)) {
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
    command.creation_flags(HIDDEN_CONSOLE)
}

/// Waits a while for a pipe to have bytes or to end, and says whether it did. Such a pipe cannot be
/// waited on, so it is looked at, ever more rarely.
#[allow(unsafe_code, reason = "the standard library cannot look into a pipe")]
pub fn is_readable(pipe: &impl Pipe, timeout: Duration) -> bool {
    let (started, handle) = (Instant::now(), pipe.as_handle().as_raw_handle());
    loop {
        let (mut waiting, unused) = (0, ptr::null_mut());
        // SAFETY: the handle is borrowed for the call, and the one pointer is to a local.
        let is_open =
            unsafe { PeekNamedPipe(handle, unused, 0, unused.cast(), &mut waiting, unused.cast()) }
                != 0;
        if !is_open || waiting > 0 {
            return true;
        }
        if started.elapsed() >= timeout {
            return false;
        }
        thread::sleep(started.elapsed() / 8);
    }
}

/// Windows has no such request for a program without a window.
pub fn ask_to_end(_child: &Child) {}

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
