//! Brings in what a team has written elsewhere. One file gives one page, whole. A page follows
//! its file until someone edits it, and the files themselves are only read.

mod draft;
mod follow;
mod front_matter;
mod record;
mod references;
mod selection;
mod source;
mod survey;
mod write;

use std::collections::{HashMap, HashSet};

use ctx_base::{Result, files, secrets, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{MAX_PAGE_BYTES, PagePath, PageType, Slug, Status};
use ctx_runtime::registry::Registry;
use ctx_runtime::render::Markers;
use schemars::JsonSchema;
use serde::Serialize;

use self::draft::Draft;
pub use self::follow::follow_files;
pub use self::selection::Selection;
pub use self::source::Source;
pub use self::survey::Detector;
use self::survey::{Found, skill_name, stem_of};
pub use self::write::apply;

/// What an import found, and what became of it.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ImportDoc {
    pub items: Vec<Item>,
    /// Files that cannot be imported.
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Item {
    /// For picking. It stays the same while the files do.
    pub number: usize,
    pub file: String,
    pub detector: Detector,
    pub state: State,
    /// Its page.
    pub path: PagePath,
    pub title: String,
    pub status: Status,
    /// How many gate rules the page carries.
    pub rules: usize,
    /// How many of the file's rules could not be read, and are left out.
    pub unreadable_rules: usize,
    /// How many secrets are masked in the page.
    pub masked: usize,
    #[serde(skip)]
    draft: Draft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It has no page yet.
    New,
    /// This run wrote its page.
    Imported,
    /// This run made it a proposal for `ctx review`.
    InReview,
    /// An earlier run imported it, or a file that says the same.
    Present,
    /// It has changed since it was imported, and its page does not follow it.
    Changed,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

impl ImportDoc {
    pub fn count(&self, state: State) -> usize {
        self.items.iter().filter(|item| item.state == state).count()
    }

    /// Keeps the items that fit, under the numbers they have.
    pub fn narrow(&mut self, detector: Option<Detector>, page_type: Option<PageType>) {
        self.items.retain(|item| {
            detector.is_none_or(|wanted| wanted == item.detector)
                && page_type.is_none_or(|wanted| wanted == item.path.page_type())
        });
    }

    pub fn last_number(&self) -> usize {
        self.items.last().map_or(0, |item| item.number)
    }
}

/// What `ctx init` offers: all that an import would find, except general documentation.
pub fn offer(project: &Project, registry: &Registry) -> Result<ImportDoc> {
    let mut doc = discover(project, registry, &[])?;
    doc.items.retain(|item| item.detector != Detector::Docs && item.state == State::New);
    Ok(doc)
}

/// Reads the files and plans their pages. Nothing is written. Without sources it looks in the
/// project's usual places.
pub fn discover(project: &Project, registry: &Registry, sources: &[Source]) -> Result<ImportDoc> {
    let catalog = Catalog::load(project)?;
    let mut pages = Pages::of(&catalog);
    let mut doc = ImportDoc::default();
    let usual = [Source::project(project)];
    let mut files = Vec::new();
    for source in if sources.is_empty() { &usual } else { sources } {
        let found = survey::survey(source, registry, &mut doc.skipped)?;
        files.extend(found.into_iter().map(|found| (source, found)));
    }
    let mut seen = HashSet::new();
    files.retain(|(source, found)| seen.insert(source.origin(&found.file)));
    for (source, found) in files {
        let file = source.relative(&found.file);
        match read(source, &found) {
            Ok(Some((draft, masked))) => {
                let (state, path) = pages.place(&draft, &file);
                doc.items.push(Item {
                    number: doc.items.len() + 1,
                    file,
                    detector: draft.detector,
                    state,
                    path,
                    title: draft.title.clone(),
                    status: draft.meta.status,
                    rules: draft.meta.rules.len(),
                    unreadable_rules: draft.unreadable_rules,
                    masked,
                    draft,
                });
            }
            Ok(None) => {}
            Err(error) => {
                let reason = error.message.replace(&found.file.display().to_string(), "");
                let reason = reason.trim_start_matches([':', ' ']);
                let place = if reason.starts_with(char::is_numeric) { "line " } else { "" };
                doc.skipped.push(Skipped { file, reason: format!("{place}{reason}") });
            }
        }
    }
    Ok(doc)
}

/// A file's draft, and how many secrets were masked in it.
fn read(source: &Source, found: &Found) -> Result<Option<(Draft, usize)>> {
    let text = files::read_text(&found.file, MAX_PAGE_BYTES)?.unwrap_or_default();
    // What `ctx render` wrote came from pages, and must not become one.
    let text = Markers::markdown().remove(&text)?;
    let masked = secrets::mask(&text);
    let Some(mut draft) = Draft::read(found, &source.path_for_detection(&found.file), &masked)
    else {
        return Ok(None);
    };
    draft.meta.imported_hash =
        Some(text::short_hash(format!("{}\n{}", found.scope, masked.trim()), 16));
    draft.meta.imported_from = Some(source.origin(&found.file));
    Ok(Some((draft, secrets::find(&text).len())))
}

/// The pages that exist or are planned.
#[derive(Default)]
struct Pages {
    /// In lower case, since some file systems tell no difference.
    slugs: HashSet<String>,
    /// The number that each name was last given, since thousands of files may be called README.
    last_numbers: HashMap<String, usize>,
    by_origin: HashMap<String, (Option<String>, PagePath)>,
    by_hash: HashMap<String, PagePath>,
}

impl Pages {
    fn of(catalog: &Catalog) -> Self {
        let slugs =
            catalog.entries().iter().map(|entry| entry.path.slug().to_lowercase()).collect();
        let mut pages = Self { slugs, ..Self::default() };
        for entry in catalog.entries() {
            let Some(meta) = entry.last_valid().map(|summary| summary.meta) else {
                continue;
            };
            let page = (meta.imported_hash.clone(), entry.path.clone());
            pages.by_origin.extend(meta.imported_from.clone().map(|origin| (origin, page)));
            pages.by_hash.extend(meta.imported_hash.clone().map(|hash| (hash, entry.path.clone())));
        }
        pages
    }

    fn place(&mut self, draft: &Draft, file: &str) -> (State, PagePath) {
        let origin = draft.meta.imported_from.clone().unwrap_or_default();
        let hash = draft.meta.imported_hash.clone().unwrap_or_default();
        if let Some((imported, path)) = self.by_origin.get(&origin) {
            let state =
                if imported.as_ref() == Some(&hash) { State::Present } else { State::Changed };
            return (state, path.clone());
        }
        if let Some(path) = self.by_hash.get(&hash) {
            return (State::Present, path.clone());
        }
        let path = PagePath::new(draft.page_type, &self.free_slug(file));
        // Teams keep one text under each agent's file name.
        if draft.detector == Detector::AgentFiles {
            self.by_hash.insert(hash, path.clone());
        }
        (State::New, path)
    }

    /// The file's name; if that is taken, with its folder in front, and then with a number.
    fn free_slug(&mut self, file: &str) -> Slug {
        let stem = skill_name(file).unwrap_or(stem_of(file));
        let folder = file.rsplit('/').nth(1).unwrap_or_default();
        let mut names = [stem.to_owned(), format!("{folder} {stem}")]
            .map(|name| Slug::from_title(&name))
            .into_iter();
        let short: String = Slug::from_title(stem).as_str().chars().take(70).collect();
        let number = self.last_numbers.entry(short.clone()).or_insert(1);
        loop {
            let slug = names.next().unwrap_or_else(|| {
                *number += 1;
                Slug::from_title(&format!("{short} {number}"))
            });
            if self.slugs.insert(slug.to_string()) {
                return slug;
            }
        }
    }
}
