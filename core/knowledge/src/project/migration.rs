//! Moves what 0.9 and earlier kept in `.contexo/.local/` to the private folder. Every step can be
//! repeated and the old folder goes last, so the next run finishes what a killed one began.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::time::Time;
use ctx_base::{IoContext, Logged, Result, files};
use serde_json::{Value, json};

use super::{CONFIG_FILE, CONSENT_FILE, FOLDER, Project, SETTINGS_FILE};

const JOURNAL: &str = "journal.db";
const UPGRADE_MARK: &str = "upgrading";
/// How the names of the files that are moved begin. Caches and locks are left behind, as is any
/// file that poses as the person's consent.
const MOVED: [&str; 12] = [
    "journal.db.damaged-",
    "awaited",
    "compacted",
    "fired",
    "generated.json",
    "hook.log",
    "last-failure",
    "proposals",
    "receipts",
    "rejected",
    "shown-turns.json",
    "snoozes.json",
];
/// The keys of an uncommitted `config.json` that say nothing about the team.
const PERSONAL_KEYS: [&str; 4] = ["inject", "brief_chars", "stale_after_commits", "sources"];

/// Gives the folder to use: the new one, or the old one for as long as it cannot be moved.
pub(super) fn run(project: &Project, new: PathBuf) -> PathBuf {
    let old = project.root.join(FOLDER).join(".local");
    let main = project.main_root.join(FOLDER).join(".local");
    let mut folder = new.clone();
    for old in [&main].into_iter().chain((old != main).then_some(&old)) {
        let is_due = old.is_dir() && is_committed(old) != Some(true);
        if is_due && migrate(old, &new).logged().is_none() && old.join(JOURNAL).exists() {
            // An earlier release may have begun a second journal since the first was moved.
            if !new.join(JOURNAL).exists() {
                folder.clone_from(old);
            }
        }
    }
    folder
}

fn migrate(old: &Path, new: &Path) -> Result<()> {
    let _lock = files::lock(&new.join("migration.lock"))?;
    if !old.is_dir() {
        return Ok(());
    }
    // Fails before anything is moved if the project is read-only.
    tempfile::tempfile_in(old).at(old)?;
    move_journal(old, new)?;
    for entry in ignore::WalkBuilder::new(old).standard_filters(false).build().flatten() {
        let inside = entry.path().strip_prefix(old).unwrap_or(entry.path());
        let is_ours = MOVED.iter().any(|name| inside.to_string_lossy().starts_with(name));
        if is_ours && entry.file_type().is_some_and(|kind| kind.is_file()) {
            move_file(entry.path(), &new.join(inside))?;
        }
    }
    let config = old.with_file_name(CONFIG_FILE);
    if is_committed(&config) == Some(false) {
        split_config(&config, new)?;
    }
    files::write_derived(&new.join(UPGRADE_MARK), "")?;
    files::remove_all(old)
}

impl Project {
    /// A file that exists from the move until the rest of the upgrade is done.
    pub fn upgrade_mark(&self) -> PathBuf {
        self.local_dir().join(UPGRADE_MARK)
    }
}

fn move_journal(old: &Path, new: &Path) -> Result<()> {
    let journal = old.join(JOURNAL);
    if !journal.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(());
    }
    // With an empty log, the journal is whole wherever the move stops.
    let empty_log =
        |open: rusqlite::Connection| open.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    rusqlite::Connection::open(&journal).and_then(empty_log).logged();
    let mut name = JOURNAL.to_owned();
    if new.join(JOURNAL).exists() && fs::read(new.join(JOURNAL)).ok() != fs::read(&journal).ok() {
        name = format!("{JOURNAL}.damaged-{}-1", Time::now().compact());
    }
    for suffix in ["-shm", "-wal", ""] {
        let part = old.join(format!("{JOURNAL}{suffix}"));
        if part.exists() {
            move_file(&part, &new.join(format!("{name}{suffix}")))?;
        }
    }
    Ok(())
}

fn move_file(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    ctx_base::system::create_private_dir(folder).at(folder)?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == std::io::ErrorKind::CrossesDevices => {
            files::copy_private(from, to).and_then(|()| files::remove(from))
        }
        moved => moved.at(from),
    }
}

/// The file was one person's own, and is now the team's: a teammate's commit may replace it.
fn split_config(file: &Path, new: &Path) -> Result<()> {
    // A file that cannot be read is left for the command to name.
    let Some(config) = files::read_json::<Value>(file).logged().filter(|_| !file.is_symlink())
    else {
        return Ok(());
    };
    let root = file.ancestors().nth(2).unwrap_or(file);
    // A folder in the project may have come in an archive, with hooks that a push would run.
    let is_in_project = |url: &&str| {
        let folder = resolve_links(&root.join(url.trim_start_matches("file://")));
        folder.starts_with(root) && folder.exists()
    };
    let remote = config["remote"]["url"].as_str().filter(|url| !is_in_project(url));
    if let Some(url) = remote.filter(|_| !new.join(CONSENT_FILE).exists()) {
        files::write_private(&new.join(CONSENT_FILE), json!({"remote": url}).to_string())?;
    }
    for key in PERSONAL_KEYS.into_iter().filter(|key| !config[*key].is_null()) {
        files::set_json_key(&new.join(SETTINGS_FILE), key, config[key].clone())?;
        files::set_json_key(file, key, Value::Null)?;
    }
    Ok(())
}

/// Whether git has this path or anything below it, so that it may have come with the clone.
/// `None` if the repository cannot be read.
fn is_committed(path: &Path) -> Option<bool> {
    let Some(top) = super::work_tree_top(path.ancestors().nth(2)?) else { return Some(false) };
    let index = git2::Repository::open(top).and_then(|repository| repository.index()).logged()?;
    let name = ctx_base::paths::slashed(path.strip_prefix(top).ok()?);
    // The folder above may itself be a committed link.
    let above = Path::new(&name).parent().and_then(|above| index.get_path(above, 0));
    Some(above.is_some() || index.find_prefix(name.as_str()).is_ok())
}
