//! Keeps a project's index in step with its pages, its journal and its commits.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use ctx_base::{Code, Logged, Result, files, threads};
use serde::{Deserialize, Serialize};

use super::document::{Class, Document, JOURNAL};
use super::history::{History, MAX_COMMITS};
use super::index::{Collection, Index, Indexed};
use crate::cache::Cache;
use crate::catalog::{self, Catalog, Scan};
use crate::journal::{self, Journal};
use crate::page::{PagePath, PageType, Status};
use crate::{Project, store};

pub const TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for another process to commit a few pages.
pub const HOOK_TIMEOUT: Duration = Duration::from_millis(100);
/// A hook looks at this many pages in about the time that starting a process takes, and indexes
/// them in a tenth of a second.
const FEW_PAGES: usize = 400;
/// A hook indexes at most this many turns or commits itself, and only into an index of at most so
/// many documents, where the lists that it rewrites are short.
const FEW_RECORDS: usize = 400;
const SMALL_INDEX: usize = 10_000;
/// A hook compares this many of the latest turns to tell whether the index is behind.
const SAMPLED_TURNS: usize = 8;
/// Removed documents are dropped by a rebuild, once they outnumber the others by this much.
const SPARE_DOCUMENTS: usize = 500;
/// So many pages are in memory at once while they are indexed.
const PAGES_AT_A_TIME: usize = 2000;

/// What an index was made from.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pages: Option<u64>,
    folders: u64,
    journal: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpdateScope {
    /// For a hook: only pages, and only if few pages changed.
    FewPages,
    Pages,
    All,
}

impl Fingerprint {
    pub fn now(project: &Project, scan: &Scan) -> Self {
        let folders = catalog::folders_stamp(project);
        Self { pages: Some(scan.fingerprint()), folders, journal: journal::stamp(project) }
    }

    fn of(index: &Index) -> Result<Self> {
        Ok(serde_json::from_str(&index.fingerprint()?).unwrap_or_default())
    }
}

/// Brings the index up to date with a scan that was just made.
pub fn refresh(project: &Project, scan: Scan) -> Result<()> {
    update_and_read(project, UpdateScope::All, Some(scan), |_| Ok(()))
}

/// For hooks: indexes the new commits, and the new turns of conversations other than `own`, if they
/// are few. False if some are left for the background.
pub fn index_new_records(project: &Project, own: &str) -> Result<bool> {
    let journal = Journal::open_existing(project)?;
    let latest = |count| {
        journal.as_ref().map_or(Ok(Vec::new()), |journal| journal.latest_turn_stamps(own, count))
    };
    let sample = latest(SAMPLED_TURNS)?;
    let is_current = |index: &Index| {
        for (id, stamp) in &sample {
            if index.find(&format!("{JOURNAL}{id}"))?.is_none_or(|turn| turn.stamp != *stamp) {
                return Ok(false);
            }
        }
        Ok(History::load(index, project)?.is_current(project))
    };
    if let Ok((_, true)) = read(project, HOOK_TIMEOUT, is_current) {
        return Ok(true);
    }
    let Some(_lock) = try_lock(project) else { return Ok(false) };
    let mut index = Index::create(&file(project), HOOK_TIMEOUT)?;
    if index.sizes()?.len() > SMALL_INDEX {
        return Ok(false);
    }
    let (mut changes, mut indexed) = (Changes::default(), index.documents(Collection::Turns)?);
    if let Some(journal) = &journal {
        changed_turns(journal, latest(FEW_RECORDS)?, &mut indexed, &mut changes)?;
    }
    // With only the latest of many turns indexed, no later hook would see that the others are missing.
    if changes.added.len() == FEW_RECORDS {
        return Ok(false);
    }
    if !changes.added.is_empty() {
        index.update(&changes.removed, changes.added.into_iter(), &index.fingerprint()?)?;
    }
    History::load(&index, project)?.update(&mut index, project, FEW_RECORDS)
}

/// Whether looking at every page, or indexing them all, is too much for a hook.
pub fn has_many_pages(project: &Project) -> bool {
    // Listing a large folder is slow too. A count that is too high only sends work to the background.
    if catalog::last_count(project).is_some_and(|count| count > FEW_PAGES as u64) {
        return true;
    }
    let dirs = project.origins().into_iter().map(|origin| project.pages_dir(&origin));
    let folders = dirs.flat_map(|dir| PageType::ALL.map(|page_type| dir.join(page_type.folder())));
    folders.flat_map(fs::read_dir).flatten().nth(FEW_PAGES).is_some()
}

/// Deletes the index, and with it the words of turns that were forgotten.
pub fn discard(project: &Project) -> Result<()> {
    crate::cache::remove_other_releases(project)?;
    let _lock = lock(project)?;
    remove(project)
}

/// Reads the index as it is, and says what it was made from.
pub fn read<T>(
    project: &Project,
    timeout: Duration,
    look: impl Fn(&Index) -> Result<T>,
) -> Result<(Fingerprint, T)> {
    Index::open(&file(project), timeout)?
        .reading(|index| Ok((Fingerprint::of(index)?, look(index)?)))
}

/// For hooks. Among many pages it waits for no other process and makes only a small update, so it
/// may give what an older index holds, or `None`.
pub fn read_without_waiting<T>(
    project: &Project,
    look: impl Fn(&Index) -> Result<T>,
) -> Result<Option<T>> {
    let older = match read(project, HOOK_TIMEOUT, &look) {
        Ok((indexed, found))
            if indexed.pages == catalog::last_fingerprint(project)
                && indexed.folders == catalog::folders_stamp(project) =>
        {
            return Ok(Some(found));
        }
        older => older,
    };
    if !has_many_pages(project) {
        return update_and_read(project, UpdateScope::Pages, None, look).map(Some);
    }
    let lock = try_lock(project);
    match older {
        Ok((indexed, found)) if indexed.pages.is_none() || lock.is_none() => Ok(Some(found)),
        Ok((_, found)) => {
            let mut index = Index::create(&file(project), HOOK_TIMEOUT)?;
            Ok(Some(match update(project, &mut index, UpdateScope::FewPages, None) {
                Ok(Updated::Done) => index.reading(look)?,
                _ => found,
            }))
        }
        // The background builds a missing index, but would not notice all damage.
        Err(error) if error.code != Code::Busy && lock.is_some() => remove(project).map(|()| None),
        Err(_) => Ok(None),
    }
}

/// An index that cannot be updated or read is built again. Where nothing can be written, it is
/// built in memory. `scan` saves a scan of the pages, if the caller has just made one.
pub fn update_and_read<T>(
    project: &Project,
    scope: UpdateScope,
    mut scan: Option<Scan>,
    look: impl Fn(&Index) -> Result<T>,
) -> Result<T> {
    let mut attempt = |mut index: Index| match update(project, &mut index, scope, scan.take())? {
        Updated::Done => index.reading(&look).map(Some),
        Updated::NeedsRebuild => Ok(None),
    };
    // Whoever holds the lock may be indexing a long history. A few pages are quicker done in memory.
    let waits = scope == UpdateScope::All || has_many_pages(project);
    if let Some(_lock) = if waits { lock(project).logged() } else { try_lock(project) } {
        for _ in ["as it is", "afresh"] {
            match Index::create(&file(project), TIMEOUT).and_then(&mut attempt) {
                Ok(Some(found)) => return Ok(found),
                Err(error) if error.code == Code::Busy => return Err(error),
                _ => drop(remove(project)),
            }
        }
    }
    let mut index = Index::in_memory()?;
    update(project, &mut index, scope, None)?;
    look(&index)
}

enum Updated {
    Done,
    /// Nothing was changed: it takes a new index, or more time than a hook has.
    NeedsRebuild,
}

/// The differences between an index and what it should hold.
#[derive(Default)]
struct Changes {
    removed: Vec<u32>,
    added: Vec<Document>,
}

impl Changes {
    /// Takes a key out of `indexed`, and says whether its document must be read.
    fn needs_indexing(
        &mut self,
        indexed: &mut HashMap<String, Indexed>,
        key: &str,
        stamp: &str,
    ) -> bool {
        match indexed.remove(key) {
            Some(old) if old.stamp == stamp => false,
            old => {
                self.removed.extend(old.map(|old| old.number));
                true
            }
        }
    }
}

fn update(
    project: &Project,
    index: &mut Index,
    scope: UpdateScope,
    scan: Option<Scan>,
) -> Result<Updated> {
    if scope == UpdateScope::All {
        History::load(index, project)?.update(index, project, MAX_COMMITS)?;
    }
    let before = Fingerprint::of(index)?;
    let scan = scan.map_or_else(|| Scan::of(project), Ok)?;
    let mut now = Fingerprint::now(project, &scan);
    if scope != UpdateScope::All {
        now.journal.clone_from(&before.journal);
    }
    if now == before {
        return Ok(Updated::Done);
    }
    let sizes = index.sizes()?;
    let removed = sizes.iter().filter(|size| size.class == Class::Removed).count();
    if removed > sizes.len() - removed + SPARE_DOCUMENTS {
        return Ok(Updated::NeedsRebuild);
    }
    let mut changes = Changes::default();
    if now.journal != before.journal {
        let mut turns = index.documents(Collection::Turns)?;
        // A journal that cannot be read, such as a newer one, leaves the pages to be searched.
        if let Ok(Some(journal)) = Journal::open_existing(project) {
            changed_turns(&journal, journal.turn_stamps()?, &mut turns, &mut changes)?;
        }
        // A turn that is gone was forgotten, and its words must go too.
        if !turns.is_empty() {
            return Ok(Updated::NeedsRebuild);
        }
    }
    let catalog = (now.pages != before.pages).then(|| Catalog::from_scan(project, &scan));
    let mut due = Vec::new();
    if let Some(catalog) = &catalog {
        let mut pages = index.documents(Collection::Pages)?;
        due = changed_pages(catalog, &mut pages, &mut changes);
        changes.removed.extend(pages.values().map(|gone| gone.number));
    }
    if scope == UpdateScope::FewPages && due.len() > FEW_PAGES {
        return Ok(Updated::NeedsRebuild);
    }
    let pages = due.chunks(PAGES_AT_A_TIME).flat_map(|some| {
        threads::in_parallel(some, |(path, status, stamp)| {
            Some(Document::of_page(&store::read(project, path).logged()?, *status, stamp.clone()))
        })
    });
    let added = changes.added.into_iter().chain(pages.flatten());
    index.update(&changes.removed, added, &serde_json::to_string(&now)?)?;
    Ok(Updated::Done)
}

/// The pages to index, each with its status and its stamp.
fn changed_pages<'a>(
    catalog: &'a Catalog,
    indexed: &mut HashMap<String, Indexed>,
    changes: &mut Changes,
) -> Vec<(&'a PagePath, Status, String)> {
    let statuses = catalog.statuses();
    let due = catalog.entries().iter().filter_map(|entry| {
        let status = statuses.of(&entry.path, entry.hints()?.status);
        let stamp = format!("{} {}", entry.content_hash(), status.name());
        changes.needs_indexing(indexed, entry.path.as_str(), &stamp).then_some((
            &entry.path,
            status,
            stamp,
        ))
    });
    due.collect()
}

fn changed_turns(
    journal: &Journal,
    stamps: Vec<(i64, String)>,
    indexed: &mut HashMap<String, Indexed>,
    changes: &mut Changes,
) -> Result<()> {
    for (id, stamp) in stamps {
        let key = format!("{JOURNAL}{id}");
        if changes.needs_indexing(indexed, &key, &stamp) {
            changes
                .added
                .extend(journal.recalled_turn(id)?.map(|turn| Document::of_turn(turn, key, stamp)));
        }
    }
    Ok(())
}

fn file(project: &Project) -> PathBuf {
    Cache::SearchIndex.path(project)
}

fn lock_file(project: &Project) -> PathBuf {
    file(project).with_extension("lock")
}

fn lock(project: &Project) -> Result<File> {
    files::lock(&lock_file(project))
}

fn try_lock(project: &Project) -> Option<File> {
    files::open_private(&lock_file(project)).logged().filter(|lock| lock.try_lock().is_ok())
}

fn remove(project: &Project) -> Result<()> {
    files::remove(&file(project).with_extension("db-journal"))?;
    files::remove(&file(project))
}
