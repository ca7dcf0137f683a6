//! What every page says of itself, cached so that only changed files are read again.

mod cache;
mod compiled;
mod entry;
pub mod listing;
mod pieces;
mod scan;

use std::collections::HashMap;

use cache::Cached;
pub use compiled::{Recipe, Rows, Table};
use ctx_base::threads::{both, in_parallel};
use ctx_base::{Logged, Result, Warning};
pub use entry::{Entry, Hints, Summary};
use scan::ScannedFile;
pub(crate) use scan::hash;
pub use scan::{Scan, folders_stamp, last_count, last_fingerprint};

use crate::Project;
use crate::page::{Invalid, Origin, PagePath, Resolver, Stage, Statuses};

#[derive(Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    strays: Vec<Stray>,
    fingerprint: u64,
}

/// A Markdown file in a page folder whose name or place makes it no page.
#[derive(Debug)]
pub struct Stray {
    pub path: String,
    pub invalid: Invalid,
}

impl Catalog {
    /// The pages as they are on disk now.
    pub fn load(project: &Project) -> Result<Self> {
        let (cached, scan) = both(|| cache::load(project), || Scan::of(project));
        Ok(Self::new(project, &scan?, cached))
    }

    /// The pages as the latest scan by any process saw them, unless one was added, removed or
    /// replaced since. It lacks the strays.
    pub fn as_last_scanned(project: &Project) -> Result<Self> {
        let cached = scan::fingerprint_unless_folders_changed(project)
            .and_then(|scanned| cache::load(project).filter(|it| it.fingerprint == scanned));
        match cached {
            Some(Cached { entries, fingerprint, .. }) => {
                Ok(Self { entries, strays: Vec::new(), fingerprint })
            }
            None => Self::load(project),
        }
    }

    pub fn from_scan(project: &Project, scan: &Scan) -> Self {
        Self::new(project, scan, cache::load(project))
    }

    fn new(project: &Project, scan: &Scan, cached: Option<Cached>) -> Self {
        let Cached { entries, fingerprint: cached_for, base } = cached.unwrap_or_default();
        let mut catalog = Self { entries, strays: Vec::new(), fingerprint: scan.fingerprint() };
        let read_files = catalog.entries.iter().filter(|entry| entry.was_readable());
        let is_current =
            cached_for == scan.fingerprint() && read_files.count() == scan.files().count();
        let listing_changed = !is_current && catalog.catch_up(project, scan, base);
        listing::refresh(project, &catalog, listing_changed);
        catalog
    }

    /// Reads the files that differ from their entries, and says whether the listings are outdated.
    fn catch_up(&mut self, project: &Project, scan: &Scan, base: cache::Base) -> bool {
        let mut on_disk = HashMap::<u64, &ScannedFile>::with_capacity(self.entries.len());
        on_disk.extend(scan.files().map(|file| (file.stamp, file)));
        let outdated = self.entries.extract_if(.., |entry| {
            !entry.was_readable() || on_disk.remove(&entry.stamp).is_none()
        });
        let outdated: HashMap<PagePath, Entry> =
            outdated.map(|entry| (entry.path.clone(), entry)).collect();

        let mut unread = Vec::new();
        for file in on_disk.into_values() {
            match PagePath::of_any_origin(&file.path) {
                Ok(path) => unread.push((path, file)),
                Err(_) if Origin::split(&file.path).0 != Origin::Project => {}
                Err(error) => self.strays.push(Stray {
                    path: file.path.clone(),
                    invalid: Invalid::new(Stage::PathMismatch, None, error.message),
                }),
            }
        }
        self.strays.sort_by(|a, b| a.path.cmp(&b.path));
        if unread.is_empty() && outdated.is_empty() {
            return false;
        }
        let reread = in_parallel(&unread, |(path, file)| {
            Entry::read(project, path, file, outdated.get(path))
        });
        let lists_the_same = |entry: &Entry| {
            outdated
                .get(&entry.path)
                .is_some_and(|before| listing::line_of(before) == listing::line_of(entry))
        };
        let listing_changed = reread.len() != outdated.len() || !reread.iter().all(lists_the_same);
        self.entries.extend(reread);
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
        // A read-only project works too, only more slowly.
        cache::save(project, base, self.fingerprint, &self.entries).logged();
        listing_changed
    }

    /// Every file at a valid page path, valid or not, of any origin, sorted by path.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Those of the project itself. Whatever shares pages, or writes about them into the project's
    /// folder, must look at these alone.
    pub fn own(&self) -> &[Entry] {
        // `followed/` and `personal/` sort before `raw/` and `wiki/`.
        &self.entries[self.entries.partition_point(|entry| !entry.path.is_own())..]
    }

    /// The followed pages that a new page at this path would take the place of.
    pub fn shadowed_by(&self, path: &PagePath) -> impl Iterator<Item = &Entry> {
        let key = path.is_own().then(|| scan::shadow_key(path));
        let followed = self.entries.iter().take_while(|entry| entry.path.is_followed());
        followed.filter(move |entry| key == Some(scan::shadow_key(&entry.path)))
    }

    pub fn strays(&self) -> &[Stray] {
        &self.strays
    }

    pub fn get(&self, path: &PagePath) -> Option<&Entry> {
        let position = self.entries.binary_search_by(|entry| entry.path.cmp(path)).ok()?;
        Some(&self.entries[position])
    }

    /// The valid pages, sorted by path.
    pub fn pages(&self) -> impl Iterator<Item = (&PagePath, Summary)> {
        self.entries.iter().filter_map(Entry::page)
    }

    /// The valid pages whose effective status is active or challenged.
    pub fn in_force(&self) -> impl Iterator<Item = (&PagePath, Summary)> {
        self.in_force_where(|_| true).filter_map(Entry::page)
    }

    /// The pages in force that have `paths`.
    pub fn governing(&self) -> impl Iterator<Item = (&PagePath, Summary)> {
        self.governing_entries().filter_map(Entry::page)
    }

    /// The same pages, for a caller that needs little more than their globs.
    pub fn governing_entries(&self) -> impl Iterator<Item = &Entry> {
        self.in_force_among(|entry| !entry.globs.is_empty())
    }

    pub fn in_force_where(&self, is_wanted: fn(Hints) -> bool) -> impl Iterator<Item = &Entry> {
        self.in_force_among(move |entry| entry.hints().is_some_and(is_wanted))
    }

    fn in_force_among(&self, is_wanted: impl Fn(&&Entry) -> bool) -> impl Iterator<Item = &Entry> {
        let statuses = self.statuses();
        self.entries.iter().filter(is_wanted).filter(move |entry| {
            entry.hints().is_some_and(|hints| statuses.of(&entry.path, hints.status).holds())
        })
    }

    pub fn statuses(&self) -> Statuses {
        let replaces = |entry: &&Entry| entry.hints().is_some_and(|hints| hints.supersedes);
        let pages: Vec<_> = self.entries.iter().filter(replaces).filter_map(Entry::page).collect();
        Statuses::new(pages.iter().map(|(path, summary)| (*path, &summary.meta)))
    }

    /// The valid pages, each with its effective status in `meta.status`.
    pub fn pages_with_status(&self) -> impl Iterator<Item = (&PagePath, Summary)> {
        let statuses = self.statuses();
        self.pages().map(move |(path, mut page)| {
            page.meta.status = statuses.of(path, page.meta.status);
            (path, page)
        })
    }

    /// A warning for each value that cannot be read.
    pub fn unreadable_values(&self) -> Vec<Warning> {
        let entries = self.own().iter();
        let odd = entries.filter(|entry| entry.hints().is_some_and(|it| it.has_unreadable_values));
        let warnings = odd.filter_map(Entry::page).flat_map(|(path, page)| {
            page.unreadable.into_iter().map(move |value| value.warning(path))
        });
        warnings.collect()
    }

    /// A link to a page that is broken for the moment still counts. One to a personal page does
    /// not, since it would be broken for everyone else.
    pub fn resolver(&self) -> Resolver {
        let mut resolver = Resolver::default();
        for entry in self.entries.iter().filter(|entry| entry.path.origin() != Origin::Personal) {
            let Summary { title, meta, .. } = entry.last_valid().unwrap_or_default();
            resolver.add(&entry.path, &title, &meta);
        }
        resolver
    }

    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;
    use std::{fs, thread};

    use super::*;

    #[test]
    fn the_last_scan_serves_until_a_page_is_added_or_another_scan_sees_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::create(folder.path()).unwrap();
        let save = |slug: &str, text: &str| {
            fs::write(project.dir().join(format!("wiki/concepts/{slug}.md")), text).unwrap();
            // Only then are the stamps relied on.
            thread::sleep(Duration::from_millis(30));
        };
        let titles = || {
            let catalog = Catalog::as_last_scanned(&project).unwrap();
            Vec::from_iter(catalog.pages().map(|(_, page)| page.title))
        };
        save("a", "# First");
        assert_eq!(titles(), ["First"]);
        save("a", "# Edited");
        assert_eq!(titles(), ["First"]);
        Scan::of(&project).unwrap();
        assert_eq!(titles(), ["Edited"]);
        save("b", "# Added");
        assert_eq!(titles(), ["Edited", "Added"]);
    }
}
