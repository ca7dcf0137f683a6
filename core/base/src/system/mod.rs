//! Everything that differs between Linux, macOS and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, io};

use crate::{Error, IoContext, Result};

/// No system opens a longer path, and trying each part of one would take quadratic time.
pub const LONGEST_PATH: usize = 4096;

pub fn home_dir() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::internal("there is no home folder: set HOME"))
}

/// Where the user's credentials, trust and own adapters live.
pub fn config_dir() -> Result<PathBuf> {
    user_dir("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Where each project's private folder is, and the pages that a detach saved.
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

/// A time in a variable: seconds, or a form such as `500ms` or `1m30s`.
pub fn env_duration(name: &str) -> Option<Duration> {
    let value = env::var(name).ok()?;
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => value.trim().parse::<jiff::SignedDuration>().ok()?.try_into().ok(),
    }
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

/// The command that installs the newest ctx, if this one came from npm. Such a program has a file
/// beside it that holds its package's name.
pub fn npm_install_command() -> Option<String> {
    let marker = canonical(&env::current_exe().ok()?).ok()?.with_file_name("ctx.npm");
    Some(format!("npm install --global {}@latest", fs::read_to_string(marker).ok()?.trim()))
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
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    platform::keep_dir_private(&mut builder);
    builder.recursive(true).create(path)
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
    Detached, Pipe, ask_to_end, file_identity, is_executable, is_readable, kill_group,
    make_executable, own_group, read_at, read_stdin, spawn_detached,
};

/// What tells a file from its earlier self, beside its size and modification time.
pub struct FileIdentity {
    pub number: u64,
    /// The time of its last change, in nanoseconds since 1970. On Unix no program can set it.
    pub changed_at: i128,
}

/// Starts this program again, to go on after this process has ended.
pub fn spawn_self(arguments: &[&str], root: Option<&Path>) -> Result<Detached> {
    let program = env::current_exe().at("ctx")?;
    let mut command = Command::new(&program);
    command.args(arguments).args(root.iter().flat_map(|root| ["--root".as_ref(), *root]));
    spawn_detached(&mut command).at(program)
}
