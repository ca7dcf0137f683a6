//! Removing and moving a page here. The ledger notes it, which tells it from a file that was
//! deleted by hand, and the next push does the same for everyone.

use std::fs;

use ctx_base::{Code, Error, IoContext, Result, files};

use super::Bases;
use super::install::save_backup;
use super::ledger::Ledger;
use super::lock::Lock;
use crate::config::Mode;
use crate::page::PagePath;
use crate::{Project, store};

/// Gives the backup, if there was a file, and whether the team has the page.
pub fn remove(project: &Project, path: &PagePath) -> Result<(Option<String>, bool)> {
    if !path.is_own() {
        let (owner, path) = store::owner_of(project, path)?;
        let (backup, _) = remove(&owner, &path)?;
        return Ok((backup.map(|name| owner.dir().join(name).display().to_string()), false));
    }
    // Under the name that the team knows, a purge finds the backup.
    let known_as = Bases::load(project)?.moved_from(path).unwrap_or(path).clone();
    noting(project, path, None, || delete_with_backup(project, path, &known_as))
}

/// `bytes` makes the page's text fit its new path. Says whether the team has the page.
pub fn rename(
    project: &Project,
    from: &PagePath,
    to: &PagePath,
    bytes: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<bool> {
    let rename = || {
        let gone = || Error::new(Code::PageNotFound, format!("{from} was just deleted"));
        let moved = bytes(&store::read_bytes(project, from)?.ok_or_else(gone)?)?;
        let (old, new) = (project.page_file(from), project.page_file(to));
        // Where letter case makes no difference, the two names are one file.
        if !from.as_str().eq_ignore_ascii_case(to.as_str()) && new.symlink_metadata().is_ok() {
            return Err(Error::usage(format!("there is a page {to} already"))
                .advise(format!("ctx read {to}")));
        }
        new.parent().map(fs::create_dir_all).transpose().at(&new)?;
        fs::rename(&old, &new).at(&old)?;
        files::write(&new, moved)
    };
    noting(project, from, Some(to), rename).map(|((), is_shared)| is_shared)
}

/// The file goes first: a kill in between then leaves a deletion that shares nothing.
fn noting<T>(
    project: &Project,
    path: &PagePath,
    to: Option<&PagePath>,
    change_files: impl FnOnce() -> Result<T>,
) -> Result<(T, bool)> {
    let _lock = Lock::wait(project, if to.is_some() { "mv" } else { "rm" })?;
    let _turn = store::lock_pages(project)?;
    let mut ledger = Ledger::load(project)?;
    let is_on_branch = project.config()?.mode == Mode::Branch;
    let changed = change_files()?;
    let removals = &mut ledger.header.removals;
    let mut is_shared = is_on_branch && ledger.bases.contains_key(path);
    if is_shared {
        removals.insert(path.clone(), to.cloned());
    }
    for moved_to in removals.values_mut().filter(|moved_to| moved_to.as_ref() == Some(path)) {
        (*moved_to, is_shared) = (to.cloned(), true);
    }
    removals.retain(|path, _| Some(path) != to);
    if is_shared {
        ledger.save(project)?;
    }
    Ok((changed, is_shared))
}

/// The backup goes under `name`. The caller holds the lock of the pages.
pub(super) fn delete_with_backup(
    project: &Project,
    path: &PagePath,
    name: &PagePath,
) -> Result<Option<String>> {
    let file = project.page_file(path);
    let is_file = file.symlink_metadata().is_ok_and(|found| found.is_file());
    let backup =
        is_file.then(|| save_backup(project, name, &fs::read(&file).at(&file)?)).transpose()?;
    files::remove(&file).map(|()| backup)
}
