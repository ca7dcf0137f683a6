//! All pages of one moment, parsed and linked once for many requests.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use ctx_base::Result;
use ctx_base::time::Time;
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::history::Timeline;
use ctx_knowledge::page::{Page, PagePath, Slug, Status, superseded};
use ctx_knowledge::search::{Hit, PageSet};

use crate::lock;

const MAX_LIBRARIES: usize = 8;

pub struct Library {
    /// The latest change first. A page's place here is its number in `links` and `backlinks`.
    pub entries: Vec<Entry>,
    /// Files that are no valid pages, each with the reason.
    pub invalid: Vec<(PagePath, String)>,
    pub timeline: Timeline,
    by_slug: HashMap<String, Vec<usize>>,
    by_title: HashMap<Slug, Vec<usize>>,
    /// Built by the first search.
    index: Mutex<Option<PageSet>>,
}

pub struct Entry {
    pub page: Page,
    pub changed: Option<Time>,
    /// Its own, or superseded if another page says so.
    pub status: Status,
    pub links: Vec<usize>,
    pub backlinks: Vec<usize>,
}

impl Library {
    pub fn new(
        files: impl Iterator<Item = (PagePath, Result<Vec<u8>>)>,
        timeline: Timeline,
    ) -> Self {
        let mut committed = HashMap::new();
        for (path, revision) in timeline.changes() {
            committed.entry(path).or_insert(revision.commit.time);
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
                        .copied()
                        .max(page.meta.updated)
                        .or(page.meta.created),
                    status: page.meta.status,
                    links: Vec::new(),
                    backlinks: Vec::new(),
                    page,
                }),
                Err(reason) => invalid.push((path, reason)),
            }
        }
        let replaced = superseded(entries.iter().map(|entry| (&entry.page.path, &entry.page.meta)));
        for entry in entries.iter_mut().filter(|entry| replaced.contains(entry.page.path.slug())) {
            entry.status = Status::Superseded;
        }
        // A page without a date has not been pushed yet, so it is among the newest.
        entries.sort_by_key(|entry| entry.changed.map(Reverse));
        let mut by_slug: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_title: HashMap<_, Vec<_>> = HashMap::new();
        for (number, entry) in entries.iter().enumerate() {
            by_title.entry(Slug::from_title(&entry.page.title)).or_default().push(number);
            by_slug.entry(entry.page.path.slug().to_lowercase()).or_default().push(number);
        }
        let mut library =
            Self { entries, invalid, timeline, by_slug, by_title, index: Mutex::default() };
        library.link();
        library
    }

    fn link(&mut self) {
        for from in 0..self.entries.len() {
            let page = &self.entries[from].page;
            let others = |name: &String| self.number_of(name).filter(|to| *to != from);
            let mut links: Vec<_> = page.linked_slugs().iter().filter_map(others).collect();
            links.sort_unstable();
            links.dedup();
            links.iter().for_each(|&to| self.entries[to].backlinks.push(from));
            self.entries[from].links = links;
        }
    }

    /// The page that a link means, whether it gives a slug, a file's name, a path or a title.
    pub fn number_of(&self, name: &str) -> Option<usize> {
        let slug = name.rsplit('/').next()?.trim().trim_end_matches(".md");
        let namesakes = self.by_slug.get(&slug.to_lowercase()).or_else(|| {
            let spelled = Slug::from_title(slug);
            self.by_slug.get(spelled.as_str()).or(self.by_title.get(&spelled))
        });
        namesakes?.iter().copied().min_by_key(|&number| {
            let path = &self.entries[number].page.path;
            (
                !name.ends_with(path.as_str().trim_start_matches("wiki/")),
                path.page_type().folder().starts_with("raw"),
                path,
            )
        })
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.number_of(name).map(|number| &self.entries[number])
    }

    pub fn get(&self, path: &PagePath) -> Option<&Entry> {
        let namesakes = self.by_slug.get(&path.slug().to_lowercase())?;
        namesakes.iter().map(|&number| &self.entries[number]).find(|entry| entry.page.path == *path)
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

/// The libraries last read, each with the version that it was built from.
#[derive(Default)]
pub struct Shelf(Mutex<VecDeque<(RepoId, String, Arc<Library>)>>);

impl Shelf {
    pub(super) fn take(
        &self,
        repo: &RepoId,
        version: String,
        build: impl FnOnce() -> Result<Library>,
    ) -> Result<Arc<Library>> {
        // The lock is held while building, so that many readers of a new commit build it once.
        let mut shelf = lock(&self.0);
        let kept =
            shelf.iter().position(|(id, ..)| id == repo).and_then(|place| shelf.remove(place));
        let library = match kept.filter(|(_, kept, _)| *kept == version) {
            Some((.., library)) => library,
            None => Arc::new(build()?),
        };
        shelf.push_front((repo.clone(), version, Arc::clone(&library)));
        shelf.truncate(MAX_LIBRARIES);
        Ok(library)
    }
}
