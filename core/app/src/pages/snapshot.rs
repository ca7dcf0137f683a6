//! All pages of one moment, parsed and linked once for many requests.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex};

use ctx_base::threads::lock;
use ctx_base::time::Time;
use ctx_base::{Logged, Result};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::Sha;
use ctx_knowledge::history::{self, Timeline};
use ctx_knowledge::page::{LinkKind, Meta, Page, PagePath, Reference, Resolver, Status, Statuses};
use ctx_knowledge::search::{Hit, PageSet};
use ctx_knowledge::sync::{Archive, Network};
use ctx_knowledge::{Project, store};
use git2::{Oid, Repository};
use itertools::Itertools;

const MAX_SNAPSHOTS: usize = 8;

pub struct Snapshot {
    /// The latest change first. A page's place here is its number in `links` and `backlinks`.
    pub entries: Vec<Entry>,
    /// Files that are no valid pages, each with the reason.
    pub invalid: Vec<(PagePath, String)>,
    pub timeline: Timeline,
    numbers: HashMap<PagePath, usize>,
    pub resolver: Resolver,
    /// Built by the first search.
    index: Mutex<Option<PageSet>>,
}

pub struct Entry {
    pub page: Page,
    pub changed: Option<Time>,
    /// The author of the last commit.
    pub changed_by: Option<String>,
    /// Its own, or superseded if another page says so.
    pub status: Status,
    pub links: Vec<usize>,
    pub backlinks: Vec<usize>,
}

impl Snapshot {
    fn new(files: impl Iterator<Item = (PagePath, Result<Vec<u8>>)>, timeline: Timeline) -> Self {
        let mut committed = HashMap::new();
        for (path, revision) in timeline.changes() {
            committed.entry(path).or_insert(revision.commit);
        }
        let (mut entries, mut invalid) = (Vec::new(), Vec::new());
        for (path, bytes) in files {
            let bytes = bytes.map_err(|error| error.message);
            match bytes
                .and_then(|bytes| Page::parse(&path, &bytes).map_err(|invalid| invalid.to_string()))
            {
                Ok(page) => entries.push(Entry {
                    changed: committed
                        .get(&path)
                        .map(|commit| commit.time)
                        .max(page.meta.updated)
                        .or(page.meta.created),
                    changed_by: committed.get(&path).map(|commit| commit.author.clone()),
                    status: page.meta.status,
                    links: Vec::new(),
                    backlinks: Vec::new(),
                    page,
                }),
                Err(reason) => invalid.push((path, reason)),
            }
        }
        let statuses =
            Statuses::new(entries.iter().map(|entry| (&entry.page.path, &entry.page.meta)));
        for entry in &mut entries {
            entry.status = statuses.of(&entry.page.path, entry.status);
        }
        // A page without a date has not been pushed yet, so it is among the newest.
        entries.sort_by_key(|entry| entry.changed.map(Reverse));
        let (mut numbers, mut resolver) = (HashMap::new(), Resolver::default());
        for (number, Entry { page, .. }) in entries.iter().enumerate() {
            numbers.insert(page.path.clone(), number);
            resolver.add(&page.path, &page.title, &page.meta);
        }
        let mut snapshot =
            Self { entries, invalid, timeline, numbers, resolver, index: Mutex::default() };
        snapshot.link();
        snapshot
    }

    fn link(&mut self) {
        for from in 0..self.entries.len() {
            let links = self.resolver.targets(&self.entries[from].page);
            let links = links.map(|to| self.numbers[to]).filter(|to| *to != from);
            let links: Vec<_> = links.sorted_unstable().dedup().collect();
            links.iter().for_each(|&to| self.entries[to].backlinks.push(from));
            self.entries[from].links = links;
        }
    }

    /// The page with this slug, path or title.
    pub fn number_of(&self, name: &str) -> Option<usize> {
        let link = Reference::new(LinkKind::Related, name);
        Some(self.numbers[self.resolver.resolve(&Meta::default(), &link)?])
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.number_of(name).map(|number| &self.entries[number])
    }

    pub fn get(&self, path: &PagePath) -> Option<&Entry> {
        self.numbers.get(path).map(|&number| &self.entries[number])
    }

    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<Hit>> {
        let mut index = lock(&self.index);
        let index = match &mut *index {
            Some(index) => index,
            none => none.insert(PageSet::new(self.entries.iter().map(|entry| &entry.page))?),
        };
        index.search(text, limit)
    }
}

/// The snapshots last read, each with the version that it was built from.
#[derive(Default)]
pub struct SnapshotCache(Mutex<VecDeque<(RepoId, String, Arc<Snapshot>)>>);

impl SnapshotCache {
    /// The files as they are now, with the history as last fetched and the repository that holds it.
    pub fn of_project(
        &self,
        repo: &RepoId,
        project: &Project,
    ) -> Result<(Arc<Snapshot>, Option<Repository>)> {
        let catalog = Catalog::load(project)?;
        // Without a usable remote there is no history, and the pages are still worth reading.
        let archive = Archive::open(project, Network::Offline).logged();
        let (objects, timeline) =
            archive.map(|archive| (archive.repo.objects, archive.timeline)).unzip();
        let timeline = timeline.unwrap_or_default();
        let version = format!("{} {:?}", catalog.fingerprint(), timeline.head());
        let snapshot = self.take(repo, version, || {
            let paths = catalog.entries().iter().map(|entry| &entry.path);
            let files = paths.filter_map(|path| {
                Some((path.clone(), store::read_bytes(project, path).transpose()?))
            });
            Ok(Snapshot::new(files, timeline))
        })?;
        Ok((snapshot, objects))
    }

    /// The pages at a branch's head. There is none before the first push.
    pub fn of_branch(
        &self,
        repo: &RepoId,
        pages: Option<&(Repository, Oid)>,
        timeline_file: &Path,
    ) -> Result<Arc<Snapshot>> {
        let version = pages.map(|(_, head)| head.to_string()).unwrap_or_default();
        self.take(repo, version, || {
            let Some((objects, head)) = pages else {
                return Ok(Snapshot::new(std::iter::empty(), Timeline::default()));
            };
            let blobs = history::page_blobs(objects, Sha(*head), "")?.into_iter();
            let files = blobs.map(|(path, blob)| (path, history::read_bytes(objects, blob)));
            Ok(Snapshot::new(files, Timeline::load(objects, *head, "", timeline_file)?))
        })
    }

    fn take(
        &self,
        repo: &RepoId,
        version: String,
        build: impl FnOnce() -> Result<Snapshot>,
    ) -> Result<Arc<Snapshot>> {
        // The lock is held while building, so that many readers of a new commit build it once.
        let mut snapshots = lock(&self.0);
        let kept = snapshots
            .iter()
            .position(|(id, ..)| id == repo)
            .and_then(|place| snapshots.remove(place));
        let snapshot = match kept.filter(|(_, kept, _)| *kept == version) {
            Some((.., snapshot)) => snapshot,
            None => Arc::new(build()?),
        };
        snapshots.push_front((repo.clone(), version, Arc::clone(&snapshot)));
        snapshots.truncate(MAX_SNAPSHOTS);
        Ok(snapshot)
    }
}
