//! Paths as this machine has them, and as pages and messages spell them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result, system};

/// The most links that one path may lead through.
const MAX_LINKS: usize = 40;

/// Resolves the links in as much of a path as exists.
pub fn resolve_links(path: &Path) -> PathBuf {
    let mut openable =
        path.ancestors().filter(|folder| folder.as_os_str().len() <= system::LONGEST_PATH);
    let resolved = openable.find_map(|existing| {
        let mut resolved = system::canonical(existing).ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        Some(resolved)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// For a folder whose name has to pass as text, into a config file or back from git.
pub fn refuse_malformed(folder: &Path) -> Result<()> {
    let refusal =
        || Error::usage("this path is not UTF-8; rename the folder").within(folder.display());
    folder.to_str().map(drop).ok_or_else(refusal)
}

/// Resolves `.` and `..` without looking at the disk.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

/// The file that a write to a path would reach, even through a link that leads nowhere yet.
pub fn destination(path: &Path) -> PathBuf {
    let mut path = resolve_links(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = resolve_links(&path.with_file_name("").join(target));
    }
    path
}

/// A relative path with `/` on every system.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
