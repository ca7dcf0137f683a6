//! Keeps a project's index in step with its pages and its journal.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use ctx_base::{Code, Logged, Result, files, threads};
use serde::{Deserialize, Serialize};

use super::document::{Class, Document, JOURNAL};
use super::index::{Collection, Index, Indexed};
use crate::cache::Cache;
use crate::catalog::{self, Catalog, Scan};
use crate::journal::{self, Journal};
use crate::page::{PagePath, PageType, Status};
use crate::{Project, store};

pub const TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for another process to commit a few pages.
const HOOK_TIMEOUT: Duration = Duration::from_millis(100);
/// A hook looks at this many pages in about the time that starting a process takes, and indexes
/// them in a tenth of a second.
const FEW_PAGES: usize = 400;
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
enum UpdateScope {
    /// For a hook: no turns, and only if few pages changed.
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

/// Brings the index up to date.
pub fn refresh(project: &Project) -> Result<()> {
    update_and_read(project, None, |_| Ok(()))
}

/// Whether looking at every page, or indexing them all, is too much for a hook.
pub fn has_many_pages(project: &Project) -> bool {
    let folders = PageType::ALL.map(|page_type| project.dir().join(page_type.folder()));
    folders.into_iter().flat_map(fs::read_dir).flatten().nth(FEW_PAGES).is_some()
}

/// Deletes the index, and with it the words of turns that were forgotten.
pub fn discard(project: &Project) -> Result<()> {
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
        return build_and_read(project, UpdateScope::Pages, None, look).map(Some);
    }
    let lock =
        files::open_private(&lock_file(project)).logged().filter(|lock| lock.try_lock().is_ok());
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

/// `scan` saves a look at the pages, if the caller has just taken one.
pub fn update_and_read<T>(
    project: &Project,
    scan: Option<Scan>,
    look: impl Fn(&Index) -> Result<T>,
) -> Result<T> {
    build_and_read(project, UpdateScope::All, scan, look)
}

/// An index that cannot be updated or read is built again. Where nothing can be written, it is
/// built in memory.
fn build_and_read<T>(
    project: &Project,
    scope: UpdateScope,
    mut scan: Option<Scan>,
    look: impl Fn(&Index) -> Result<T>,
) -> Result<T> {
    let mut attempt = |mut index: Index| match update(project, &mut index, scope, scan.take())? {
        Updated::Done => index.reading(&look).map(Some),
        Updated::NeedsRebuild => Ok(None),
    };
    if let Ok(_lock) = lock(project) {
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
            changed_turns(&journal, &mut turns, &mut changes)?;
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
    let superseded = catalog.superseded();
    let due = catalog.entries().iter().filter_map(|entry| {
        let own = entry.hints()?.status;
        let status = if superseded.contains(entry.path.slug()) { Status::Superseded } else { own };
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
    indexed: &mut HashMap<String, Indexed>,
    changes: &mut Changes,
) -> Result<()> {
    for (id, stamp) in journal.turn_stamps()? {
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

fn remove(project: &Project) -> Result<()> {
    files::remove(&file(project).with_extension("db-journal"))?;
    files::remove(&file(project))
}
