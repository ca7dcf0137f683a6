//! The brief at a conversation's start. A hook gives it, so it reads no page and no source file:
//! only a table of the best pages, and a list of the stale ones that an earlier run saved.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fs;

use ctx_base::{Logged, Result, files, text};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::brief::{self, Brief};
use super::note::Note;
use super::place::Place;
use super::{commits, freshness};
use crate::cache::Cache;
use crate::catalog::{self, Catalog, Recipe, Rows, Summary, Table};
use crate::page::{PagePath, PathGlob, folders_down_to};
use crate::{Project, search};

const TABLE: Recipe = Recipe { cache: Cache::StartBrief, other_inputs: |_| 0, build: compile };
/// Half as much again as any agent takes at its start, since some pages may be left out for it.
const MAX_TITLE_BYTES: usize = 15_000;
/// So many pages on the agent's own folder come before all others.
const MAX_FOR_FOLDER: usize = 20;
/// With a git index this small, which is about 2,000 files, freshness is judged on the spot.
const SMALL_INDEX_BYTES: u64 = 200_000;

type Pages = Vec<(PagePath, Summary)>;

/// `folder` is where the agent started, relative to the project. Pages that are not `wanted` are
/// left out, and not counted. In a project that [`is_small`], freshness is judged on the spot.
pub fn brief(
    project: &Project,
    folder: &str,
    budget: usize,
    is_small: bool,
    wanted: impl Fn(&Summary) -> bool,
) -> Result<Brief> {
    let table = Table::open(project, &TABLE)?;
    let (total, best): (usize, Pages) = table.get("")?.pop().unwrap_or_default();
    let (best, unwanted): (Pages, Pages) =
        best.into_iter().partition(|(_, summary)| wanted(summary));
    let near = of_folder(&table, folder)?.into_iter().filter(|((_, summary), _)| wanted(summary));
    let pages = near.chain(best.into_iter().map(|page| (page, "is in force".to_owned())));
    let pages = pages.unique_by(|((path, _), _)| path.clone());
    let total = total - unwanted.len();
    if is_small {
        let (paths, rest): (Vec<_>, Vec<_>) =
            pages.map(|((path, summary), why)| (path, (summary, why))).unzip();
        let pages = paths.iter().zip(rest).map(|(path, (summary, why))| ((path, summary), why));
        return Ok(brief::lay_out(freshness::notes(project, pages), total, budget));
    }
    let saved = StalePages::load(project);
    let notes = pages.map(|((path, summary), why)| Note {
        stale: saved.reasons.get(&key(&path, &summary)).cloned(),
        ..Note::new(&path, &summary, why)
    });
    Ok(brief::lay_out(notes, total, budget))
}

/// Whether a start can judge freshness itself. If not, it needs [`refresh`] in the background.
pub fn is_small(project: &Project) -> bool {
    let index = || fs::metadata(commits::repository(project)?.path().join("index")).ok();
    !search::has_many_pages(project) && index().is_none_or(|index| index.len() < SMALL_INDEX_BYTES)
}

/// Compiles what [`brief`] reads. Stale pages are looked for again after a commit or a page's change.
pub fn refresh(project: &Project) -> Result<()> {
    Table::open(project, &TABLE)?;
    let inputs = (commits::head(project), catalog::last_fingerprint(project));
    if is_small(project) || StalePages::load(project).inputs == inputs {
        return Ok(());
    }
    let catalog = Catalog::load(project)?;
    let notes = freshness::notes(project, catalog.governing().map(|page| (page, String::new())));
    let reasons = notes
        .zip(catalog.governing())
        .filter_map(|(note, (path, summary))| Some((key(path, &summary), note.stale?)));
    let stale = StalePages { inputs, reasons: reasons.collect() };
    files::write_derived(
        &Cache::StalePages.path(project),
        postcard::to_stdvec(&stale).unwrap_or_default(),
    )
}

/// The pages that govern a folder or something in it, the nearest first, each with the reason.
fn of_folder(table: &Table, folder: &str) -> Result<Vec<((PagePath, Summary), String)>> {
    if folder.is_empty() {
        return Ok(Vec::new());
    }
    let mut pages: Pages = table.get(&format!("within {folder}"))?;
    for above in folders_down_to(folder).skip(1) {
        pages.extend(table.get(&format!("at {above}"))?);
    }
    let place = Place::guessed(folder);
    let near = pages.into_iter().filter_map(|page| Some((place.narrowest(&page.1.meta)?, page)));
    let near = near.sorted_by_key(|(glob, _)| Reverse(glob.fixed_start().len().min(folder.len())));
    let near = near.map(|(glob, page)| (page, format!("governs {}", glob.as_str())));
    Ok(near.take(MAX_FOR_FOLDER).collect())
}

/// Under the empty key, how many pages are in force and the best of them. For each folder, the best
/// pages with a glob that starts `at` it, and those with one that starts deeper `within` it.
fn compile(_: &Project, catalog: &Catalog) -> Rows {
    let ranked = brief::by_importance(catalog);
    let (mut rows, mut best, mut bytes) = (Rows::default(), Vec::new(), 0);
    let mut counts = HashMap::<String, usize>::new();
    for page in ranked.iter().filter_map(|entry| entry.page()) {
        let mut keys = BTreeSet::new();
        for glob in page.1.meta.paths.iter().map(|glob| PathGlob::new(glob)) {
            let start = glob.fixed_start();
            let folders = folders_down_to(start).filter(|folder| !folder.is_empty());
            keys.extend(folders.map(|folder| {
                format!("{} {folder}", if folder == start { "at" } else { "within" })
            }));
        }
        for key in keys {
            if *counts.entry(key.clone()).and_modify(|count| *count += 1).or_default()
                < MAX_FOR_FOLDER
            {
                rows.add(key, &page);
            }
        }
        if bytes < MAX_TITLE_BYTES {
            bytes += Note::new(page.0, &page.1, "").headline().len();
            best.push(page);
        }
    }
    rows.add("", &(ranked.len(), best));
    rows
}

#[derive(Default, Serialize, Deserialize)]
struct StalePages {
    /// The commit and the pages' fingerprint that were judged.
    inputs: (Option<String>, Option<u64>),
    reasons: HashMap<String, String>,
}

impl StalePages {
    fn load(project: &Project) -> Self {
        let bytes = fs::read(Cache::StalePages.path(project)).logged().unwrap_or_default();
        postcard::from_bytes(&bytes).unwrap_or_default()
    }
}

/// Changes when a page is confirmed or its paths are corrected, which outdates its saved reason.
fn key(path: &PagePath, summary: &Summary) -> String {
    let meta = &summary.meta;
    text::short_hash(format!("{path} {:?} {:?} {:?}", meta.paths, meta.verified, meta.updated), 16)
}
