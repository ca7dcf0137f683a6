//! Wiring: `init`, `detach`, `mcp`, `hooks` and `doctor`.

mod detach;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod files;
mod init;
mod laws;
#[cfg(unix)]
mod lines;
mod manifests;
mod moments;
mod renewal;
mod tools;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Person;

/// Every file, link and folder of the project and of HOME, with its bytes and mode. Of git's own
/// files only the ignore list counts.
fn snapshot(person: &Person) -> BTreeMap<PathBuf, String> {
    fn walk(path: &Path, into: &mut BTreeMap<PathBuf, String>) {
        let metadata = path.symlink_metadata().unwrap();
        let content = match fs::read_link(path) {
            Ok(target) => format!("-> {}", target.display()),
            Err(_) => fs::read(path).unwrap_or_default().escape_ascii().to_string(),
        };
        into.insert(path.to_owned(), format!("{:?} {content}", metadata.permissions()));
        if path.ends_with(".git") && metadata.is_dir() {
            walk(&path.join("info"), into);
        } else if metadata.is_dir() {
            fs::read_dir(path).unwrap().for_each(|entry| walk(&entry.unwrap().path(), into));
        }
    }
    let mut all = BTreeMap::new();
    walk(&person.dir, &mut all);
    walk(&person.home, &mut all);
    all
}

#[track_caller]
fn assert_only_inserted(before: &[u8], after: &[u8]) {
    let mut rest = after.iter();
    let is_kept = before.iter().all(|old| rest.any(|new| new == old));
    assert!(is_kept && after.len() > before.len(), "{}", String::from_utf8_lossy(after));
}

#[track_caller]
fn init(person: &Person, tool: &str) -> String {
    person.ctx(&["init", "--yes", "--tool", tool]).ok()
}

#[track_caller]
fn detach(person: &Person) -> String {
    person.ctx(&["detach", "-y"]).ok()
}

#[track_caller]
fn read_json(person: &Person, path: &str) -> Value {
    serde_json::from_str(&person.read(path)).unwrap()
}
