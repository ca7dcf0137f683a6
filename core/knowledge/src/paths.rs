//! Paths as this machine has them, and as pages and messages spell them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::resolve_links;

/// The most links that one path may lead through.
const MAX_LINKS: usize = 40;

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
