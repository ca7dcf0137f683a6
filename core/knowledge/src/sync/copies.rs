//! Keeps a copy of each unpushed page in the private folder, and puts the pages back after
//! `git clean -fdx`, `git stash --all` or `git worktree remove` took them.
//!
//! Those commands also take a marker in `.sync/`. While the marker is there, a page that is missing
//! was deleted on purpose, and its copy goes too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::{Result, files, text};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::{committed, install, session};
use crate::catalog::{self, Catalog};
use crate::git::Repo;
use crate::page::{MAX_PAGE_BYTES, PagePath};
use crate::project::CONFIG_FILE;
use crate::{Project, foreign_links, store, walk};

const COPIES: &str = "unpushed";
const MANIFEST: &str = "manifest.json";
const STAMP: &str = "stamp";
const LEDGER: &str = ".sync/ledger";
const BACKUPS: &str = ".sync/backup";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    /// The content hash of each copy.
    pages: BTreeMap<PagePath, String>,
    /// Synced pages whose file the person has deleted.
    deleted: BTreeSet<PagePath>,
}

impl Manifest {
    fn read(folder: &Path) -> Self {
        let bytes = fs::read(folder.join(MANIFEST)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

/// Brings the copies up to date with the latest scan of the pages. If nothing has changed, it
/// costs a few `stat`s.
pub fn keep_copies(project: &Project) -> Result<()> {
    let folder = project.tree_dir().join(COPIES);
    let is_current = || fs::read(folder.join(STAMP)).is_ok_and(|kept| kept == stamp(project));
    // A detach has just deleted the private folder, or a sandbox kept it from being made.
    if is_current() || !project.local_dir().is_dir() || !marker(project).exists() {
        return Ok(());
    }
    let _lock = lock(project)?;
    let (stamp, catalog) = (stamp(project), Catalog::as_last_scanned(project)?);
    let ledger =
        if project.is_in_repo() { committed::ledger(project)? } else { Ledger::load(project)? };
    // The pages may have been taken while they were being listed.
    if !marker(project).exists() {
        return Ok(());
    }
    let before = Manifest::read(&folder);
    let deleted = ledger.bases.keys().filter(|path| catalog.get(path).is_none());
    let mut now = Manifest { deleted: deleted.cloned().collect(), ..Manifest::default() };
    for entry in catalog.own() {
        let (path, hash) = (&entry.path, entry.content_hash());
        if ledger.bases.get(path).is_some_and(|base| base.hash.as_deref() == Some(hash)) {
            continue;
        }
        if before.pages.get(path).is_none_or(|copied| copied != hash) {
            let Ok(Some(bytes)) = store::read_bytes(project, path) else { continue };
            files::write_derived(&folder.join(path.as_str()), bytes)?;
        }
        now.pages.insert(path.clone(), hash.to_owned());
    }
    for path in before.pages.keys().filter(|path| !now.pages.contains_key(*path)) {
        files::remove(&folder.join(path.as_str()))?;
    }
    copy_other_files(project, &folder)?;
    if now != before {
        files::write_derived(&folder.join(MANIFEST), serde_json::to_vec(&now)?)?;
    }
    files::write_derived(&folder.join(STAMP), stamp)
}

/// The config, the ledger, and the backups of pages that were replaced.
fn copy_other_files(project: &Project, folder: &Path) -> Result<()> {
    let copy = |from: &Path, to: PathBuf| match files::read(from, u64::MAX)? {
        Some(bytes) if fs::read(&to).ok().as_ref() != Some(&bytes) => {
            files::write_derived(&to, bytes)
        }
        _ => Ok(()),
    };
    if project.root() == project.main_root() && project.config().is_ok() {
        copy(&project.config_source(), project.local_dir().join(CONFIG_FILE))?;
    }
    copy(&project.dir().join(LEDGER), folder.join(LEDGER))?;
    let (backups, copied) = (backups(&project.dir()), backups(folder));
    backups
        .difference(&copied)
        .try_for_each(|name| copy(&project.dir().join(name), folder.join(name)))?;
    copied.difference(&backups).try_for_each(|name| files::remove(&folder.join(name)))
}

/// Puts back what a git command took, and gives the unpushed pages among it. It overwrites nothing.
pub fn restore_copies(project: &Project) -> Result<Vec<PagePath>> {
    let was_wiped = !marker(project).exists();
    if !was_wiped && project.removed_tree_dirs().is_empty() {
        return Ok(Vec::new());
    }
    foreign_links::refuse_in_project(project.root())?;
    let _lock = lock(project)?;
    let mut restored = Vec::new();
    if !marker(project).exists() {
        project.create_folders()?;
        project.create_sync_dir()?;
        let folder = project.tree_dir().join(COPIES);
        restored = restore_unpushed(project, &folder)?;
        restore_synced(project, &folder)?;
        files::remove(&folder.join(STAMP))?;
        files::write_derived(&marker(project), "")?;
    }
    for removed in project.removed_tree_dirs() {
        restored.extend(restore_unpushed(project, &removed.join(COPIES))?);
        files::remove_all(&removed)?;
    }
    Ok(restored)
}

fn restore_unpushed(project: &Project, folder: &Path) -> Result<Vec<PagePath>> {
    let repo = project.is_in_repo().then(|| Repo::around(project.root())).flatten();
    let mut restored = Vec::new();
    for path in walk::all_files(folder).iter().filter_map(|name| name.parse::<PagePath>().ok()) {
        let Some(bytes) = files::read(&folder.join(path.as_str()), MAX_PAGE_BYTES)? else {
            continue;
        };
        let present = store::read_bytes(project, &path).unwrap_or(Some(Vec::new()));
        // It may have been committed, on some branch, since the copy was made.
        if repo.as_ref().is_some_and(|repo| has_blob(repo, &bytes)) {
            continue;
        }
        match present {
            None => {
                files::write(&project.page_file(&path), bytes)?;
                restored.push(path);
            }
            Some(present) if present != bytes => {
                drop(install::save_backup(project, &path, &bytes)?)
            }
            Some(_) => {}
        }
    }
    for name in backups(folder).iter().filter(|name| !project.dir().join(name).exists()) {
        files::copy_private(&folder.join(name), &project.dir().join(name))?;
    }
    Ok(restored)
}

/// Pages that were in sync come from git's objects, so their rules hold without a pull.
fn restore_synced(project: &Project, folder: &Path) -> Result<()> {
    let Some(mut ledger) = Ledger::read(&folder.join(LEDGER))? else { return Ok(()) };
    if project.is_in_repo() || project.dir().join(LEDGER).exists() {
        return Ok(());
    }
    let manifest = Manifest::read(folder);
    let (repo, mut unavailable) = (Repo::of(project)?, Vec::new());
    for (path, base) in &ledger.bases {
        if !manifest.deleted.contains(path) && project.page_file(path).symlink_metadata().is_err() {
            match session::base_bytes(project, &repo, path, base) {
                Some(bytes) => files::write(&project.page_file(path), bytes)?,
                None => unavailable.push(path.clone()),
            }
        }
    }
    // Without a base, the next pull takes them for new.
    unavailable.iter().for_each(|path| drop(ledger.bases.remove(path)));
    ledger.save(project)
}

fn has_blob(repo: &Repo, bytes: &[u8]) -> bool {
    let id =
        git2::Oid::hash_object_ext(git2::ObjectType::Blob, bytes, repo.objects.object_format());
    id.and_then(|id| repo.objects.find_blob(id)).is_ok()
}

/// Relative to `top`.
fn backups(top: &Path) -> BTreeSet<String> {
    walk::all_files(&top.join(BACKUPS)).iter().map(|name| format!("{BACKUPS}/{name}")).collect()
}

fn stamp(project: &Project) -> Vec<u8> {
    let others = [CONFIG_FILE, LEDGER].map(|name| {
        fs::metadata(project.dir().join(name)).ok().map(|file| (file.len(), file.modified().ok()))
    });
    let pages = (catalog::last_fingerprint(project), catalog::folders_stamp(project));
    text::sha256(format!("{pages:?} {others:?}")).into()
}

fn marker(project: &Project) -> PathBuf {
    project.sync_dir().join("intact")
}

fn lock(project: &Project) -> Result<fs::File> {
    files::lock(&project.local_dir().join("copies.lock"))
}
