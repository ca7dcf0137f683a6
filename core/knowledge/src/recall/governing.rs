//! The pages whose `paths` govern a file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use ctx_base::Result;

use crate::Project;
use crate::cache::Cache;
use crate::catalog::{Catalog, Recipe, Rows, Table};
use crate::page::{PagePath, PathGlob, folders_down_to};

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
        for (pattern, pages) in table.get::<(String, Vec<PagePath>)>(folder)? {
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

/// Each glob with its pages, under the glob's fixed start.
fn compile(_: &Project, catalog: &Catalog) -> Rows {
    let mut pages_by_glob = BTreeMap::<_, Vec<_>>::new();
    for (path, summary) in catalog.governing() {
        let globs = summary.meta.paths.iter().filter(|glob| !glob.contains(char::is_control));
        for glob in globs.map(|glob| PathGlob::new(glob)) {
            let key = (glob.fixed_start().to_owned(), glob.as_str().to_owned());
            pages_by_glob.entry(key).or_default().push(path);
        }
    }
    let mut rows = Rows::default();
    for ((start, glob), pages) in pages_by_glob {
        rows.add(start, &(glob, pages));
    }
    rows
}
