//! The pages whose `paths` govern a file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use ctx_base::Result;

use crate::Project;
use crate::cache::Cache;
use crate::catalog::{Catalog, Recipe, Rows, Table};
use crate::page::{Needles, PagePath, PathGlob, folders_down_to};

const TABLE: Recipe = Recipe { cache: Cache::Governing, other_inputs: |_| 0, build: compile };

#[derive(Debug, PartialEq, Eq)]
pub struct Governing {
    pub page: PagePath,
    pub glob: String,
    pub file: String,
}

pub fn narrowness(glob: &PathGlob) -> usize {
    glob.as_str().chars().filter(|c| *c != '*').count()
}

/// The pages in force that govern any of these files, the narrowest first. This is for hooks: it
/// reads a few rows of a table, and no page.
pub fn of_files(project: &Project, files: &[String]) -> Result<Vec<Governing>> {
    let table = Table::open(project, &TABLE)?;
    let mut found = Vec::new();
    for folder in files.iter().flat_map(|file| folders_down_to(file)).collect::<BTreeSet<_>>() {
        let needles: Needles = table.get(folder)?.pop().unwrap_or_default();
        let mut globs: Vec<(String, Vec<PagePath>)> = Vec::new();
        for needle in needles.iter().filter(|it| files.iter().any(|file| file.contains(*it))) {
            globs.extend(table.get(&key(folder, needle))?);
        }
        globs.sort();
        for (pattern, pages) in globs {
            // The `./` keeps a glob from being read again as one that applies at any depth.
            let glob = PathGlob::new(&format!("./{pattern}"));
            let Some(file) = files.iter().find(|file| glob.covers(file)) else { continue };
            found.extend(pages.into_iter().map(|page| {
                (narrowness(&glob), Governing { page, glob: pattern.clone(), file: file.clone() })
            }));
        }
    }
    found.sort_by_key(|(narrowness, _)| Reverse(*narrowness));
    let mut seen = HashSet::new();
    let found = found.into_iter().map(|(_, governing)| governing);
    Ok(found.filter(|governing| seen.insert(governing.page.clone())).collect())
}

/// Under a fixed start, the needles of its globs. Under a start and a needle, each glob with its
/// pages. Thousands of globs may start with `src/**`, and a file holds the needles of only a few.
fn compile(_: &Project, catalog: &Catalog) -> Rows {
    let mut globs_by_place = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (path, summary) in catalog.governing() {
        let globs = summary.meta.paths.iter().filter(|glob| !glob.contains(char::is_control));
        for glob in globs.map(|glob| PathGlob::new(glob)) {
            let place = (glob.fixed_start().to_owned(), glob.needle().to_owned());
            let globs = globs_by_place.entry(place).or_default();
            globs.entry(glob.as_str().to_owned()).or_default().push(path);
        }
    }
    let (mut rows, mut needles) = (Rows::default(), BTreeMap::<_, Vec<_>>::new());
    for ((start, needle), globs) in globs_by_place {
        globs.into_iter().for_each(|glob| rows.add(key(&start, &needle), &glob));
        needles.entry(start).or_default().push(needle);
    }
    needles.into_iter().for_each(|(start, needles)| rows.add(start, &Needles::from_iter(&needles)));
    rows
}

fn key(start: &str, needle: &str) -> String {
    [start, "\0", needle].concat()
}
