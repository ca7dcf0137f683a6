//! Keeps the catalog's entries in two files: a base that is seldom written, and what has changed
//! since. Their summaries, which are most of the bytes, stay there until one is asked for.

use std::io;
use std::sync::Arc;

use ctx_base::{Logged, Result, files};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Hints, Summary};
use super::pieces::{self, Piece, Reader};
use crate::cache::Cache;
use crate::page::{Invalid, PagePath};
use crate::{Project, store};

/// A new base is written once more than one in so many of its entries have changed.
const ENTRIES_FOR_A_CHANGE: usize = 20;
/// Entries are read so many at a time, so that one small buffer serves for all.
const ENTRIES_IN_A_PIECE: usize = 256;

#[derive(Serialize, Deserialize)]
struct Root {
    /// Of the scan that the entries match.
    fingerprint: u64,
    /// For changes: the fingerprint of their base, and the positions in it that no longer count.
    replaces: Option<(u64, Vec<u32>)>,
    entries: usize,
    pieces: Vec<Piece>,
}

type Row = (PagePath, Option<Box<Invalid>>, String, u64, Option<(Hints, Piece)>, Box<[String]>);

#[derive(Default)]
pub(super) struct Cached {
    /// Sorted by path.
    pub entries: Vec<Entry>,
    /// Of the scan that the entries match.
    pub fingerprint: u64,
    pub base: Base,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Base {
    fingerprint: u64,
    entries: usize,
}

pub(super) fn load(project: &Project) -> Option<Cached> {
    let (root, mut entries) = read(project, Cache::Catalog)?;
    (0..).zip(&mut entries).for_each(|(position, entry)| entry.in_base_at = Some(position));
    let base = Base { fingerprint: root.fingerprint, entries: entries.len() };
    let mut fingerprint = base.fingerprint;
    if let Some((root, changed)) = read(project, Cache::CatalogChanges)
        && let Some((_, gone)) = root.replaces.filter(|(of, _)| *of == base.fingerprint)
    {
        entries.retain(|entry| entry.in_base_at.is_some_and(|at| gone.binary_search(&at).is_err()));
        entries.extend(changed);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        fingerprint = root.fingerprint;
    }
    Some(Cached { entries, fingerprint, base })
}

pub(super) fn save(
    project: &Project,
    base: Base,
    fingerprint: u64,
    entries: &[Entry],
) -> Result<()> {
    let changed: Vec<_> = entries.iter().filter(|entry| entry.in_base_at.is_none()).collect();
    let mut kept = entries.iter().filter_map(|entry| entry.in_base_at).peekable();
    let gone: Vec<_> =
        (0..base.entries as u32).filter(|at| kept.next_if_eq(at).is_none()).collect();
    if changed.len().max(gone.len()) * ENTRIES_FOR_A_CHANGE < base.entries {
        return write(
            project,
            Cache::CatalogChanges,
            fingerprint,
            Some((base.fingerprint, gone)),
            &changed,
        );
    }
    write(project, Cache::Catalog, fingerprint, None, &Vec::from_iter(entries))?;
    files::remove(&Cache::CatalogChanges.path(project))
}

fn read(project: &Project, cache: Cache) -> Option<(Root, Vec<Entry>)> {
    let (reader, root) = Reader::open::<Root>(&cache.path(project))?;
    let opened = Arc::new(Opened { reader, project: project.clone() });
    // With room for the changes.
    let room = root.entries.min(root.pieces.len() * ENTRIES_IN_A_PIECE);
    let mut entries = Vec::with_capacity(room + room / ENTRIES_FOR_A_CHANGE);
    for piece in &root.pieces {
        let rows: Vec<Row> = postcard::from_bytes(&opened.reader.read(*piece)?).logged()?;
        entries.extend(rows.into_iter().map(
            |(path, invalid, content_hash, stamp, summary, globs)| {
                let last_valid = summary
                    .map(|(hints, piece)| (hints, Packed::InFile(Arc::clone(&opened), piece)));
                Entry { path, invalid, content_hash, stamp, last_valid, globs, in_base_at: None }
            },
        ));
    }
    Some((root, entries))
}

fn write(
    project: &Project,
    cache: Cache,
    fingerprint: u64,
    replaces: Option<(u64, Vec<u32>)>,
    entries: &[&Entry],
) -> Result<()> {
    pieces::write(&cache.path(project), |writer| {
        let mut pieces = Vec::new();
        for some in entries.chunks(ENTRIES_IN_A_PIECE) {
            let mut rows = Vec::with_capacity(some.len());
            for Entry { path, invalid, content_hash, stamp, last_valid, globs, .. } in some {
                // A summary that is damaged stays so, and is mended when it is next read.
                let add = |(hints, packed): &(Hints, Packed)| {
                    writer.add(&packed.bytes().unwrap_or_default()).map(|piece| (*hints, piece))
                };
                let summary = last_valid.as_ref().map(add).transpose()?;
                rows.push((path, invalid, content_hash, stamp, summary, globs));
            }
            pieces.push(writer.add(&postcard::to_stdvec(&rows).map_err(io::Error::other)?)?);
        }
        Ok(Root { fingerprint, replaces, entries: entries.len(), pieces })
    })
}

/// A [`Summary`] as bytes.
#[derive(Clone, Debug)]
pub(super) enum Packed {
    InMemory(Arc<[u8]>),
    InFile(Arc<Opened>, Piece),
}

#[derive(Debug)]
pub(super) struct Opened {
    reader: Reader,
    project: Project,
}

impl Packed {
    pub fn new(summary: &Summary) -> Self {
        Self::InMemory(postcard::to_stdvec(summary).unwrap_or_default().into())
    }

    pub fn unpack(&self, path: &PagePath) -> Option<Summary> {
        let summary = self.bytes().and_then(|bytes| postcard::from_bytes(&bytes).logged());
        let (None, Self::InFile(opened, _)) = (&summary, self) else { return summary };
        // The file is damaged, so the next command starts afresh.
        files::remove(&Cache::Catalog.path(&opened.project)).logged();
        store::read(&opened.project, path).logged().map(Summary::from)
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::InMemory(bytes) => Some(bytes.to_vec()),
            Self::InFile(opened, piece) => opened.reader.read(*piece),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;
    use std::{fs, thread};

    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn changes_add_up_over_the_base_until_it_is_written_anew() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::create(folder.path()).unwrap();
        let page = |number: usize| project.dir().join(format!("wiki/concepts/p{number:03}.md"));
        let mut titles = std::collections::BTreeMap::new();
        for number in (0..200).step_by(2) {
            fs::write(page(number), "# First").unwrap();
            titles.insert(number, "First".to_owned());
        }
        let mut had_changes = Vec::new();
        for round in 0..9 {
            // Only then are the stamps relied on.
            thread::sleep(Duration::from_millis(30));
            let catalog = Catalog::load(&project).unwrap();
            let cached = load(&project).unwrap();
            assert_eq!(cached.fingerprint, catalog.fingerprint());
            for entries in [catalog.entries(), &cached.entries] {
                let found = entries.iter().map(|entry| {
                    (entry.path.slug()[1..].parse().unwrap(), entry.last_valid().unwrap().title)
                });
                assert_eq!(Vec::from_iter(found), Vec::from_iter(titles.clone()), "{round}");
            }
            had_changes.push(Cache::CatalogChanges.path(&project).exists());

            let (written, broken, removed) = (round * 7, 100 + round * 2, 198 - round * 2);
            fs::write(page(written), format!("# Round {round}")).unwrap();
            titles.insert(written, format!("Round {round}"));
            fs::write(page(broken), "---\ntags: [\n---\n").unwrap();
            fs::remove_file(page(removed)).unwrap();
            titles.remove(&removed);
        }
        assert!(had_changes[1] && had_changes[2..].contains(&false), "{had_changes:?}");
    }
}
