//! People's files on disk: their links, encodings, modes and folders.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::paths::destination;
use ctx_base::{Error, IoContext, Logged, Result, files, system, text};

use super::location::{Location, Scope};

/// A file's bytes, if they are text that can be written back unchanged.
pub fn read(path: &Path, shown: &str) -> Result<Option<Vec<u8>>> {
    if let Some(file) = path.ancestors().skip(1).find(|folder| folder.is_file()) {
        return Err(Error::usage(format!(
            "{shown}: {} is a file, where a folder must be",
            file.display()
        )));
    }
    let bytes = files::read(path, files::MAX_CONFIG_BYTES)?;
    text::decode(bytes.as_deref().unwrap_or_default()).refuse_malformed(shown)?;
    Ok(bytes)
}

/// Whether a file holds one of these texts. `None` if it is there and cannot be read.
pub fn mentions(file: &Path, any_of: &[&str]) -> Option<bool> {
    let bytes = files::read(file, files::MAX_CONFIG_BYTES).logged()?.unwrap_or_default();
    let text = text::decode(&bytes).text;
    Some(any_of.iter().any(|words| text.contains(words)))
}

/// A new file of the user's own is private, since their agent may keep credentials in it later.
pub fn write(scope: Scope, path: &Path, bytes: &[u8]) -> Result<()> {
    let real = destination(path);
    let is_new = !real.exists();
    if is_new && scope == Scope::User {
        files::write_private(&real, bytes)?;
    } else {
        files::write(&real, bytes)?;
    }
    if is_new && bytes.starts_with(b"#!") {
        system::make_executable(&real).at(path)
    } else {
        Ok(())
    }
}

/// The folder that a new file would make its way into, if that is empty.
pub fn empty_folder_above(path: &Path) -> Option<&Path> {
    let folder = path.ancestors().skip(1).find(|folder| folder.exists())?;
    fs::read_dir(folder).logged()?.next().is_none().then_some(folder)
}

/// Removes the empty folders above a deleted file, short of `kept`, the project and the home folder.
pub fn remove_empty_folders(location: &Location, path: &Path, kept: &[PathBuf]) {
    files::remove_empty_folders(path, |folder| {
        folder == location.root
            || folder == location.machine.home
            || kept.iter().any(|kept| kept == folder)
    });
}
