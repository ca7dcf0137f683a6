//! Removing pages. The next push removes them for everyone.

use ctx_base::{Result, Warning};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::PagePath;
use ctx_knowledge::sync::{self, Bases};
use ctx_knowledge::{Project, store};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::rename::links_to;

#[derive(Serialize, JsonSchema)]
pub struct RemoveDoc {
    pub removed: Vec<Removed>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, JsonSchema)]
pub struct Removed {
    pub path: PagePath,
    /// Relative to `.contexo/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    /// The team has the page until the next push.
    pub shared: bool,
}

/// The pages that slugs or paths name, also those whose files were deleted by hand.
pub fn find(project: &Project, names: &[String]) -> Result<Vec<PagePath>> {
    let bases = Bases::load(project)?;
    let exists = |path: &PagePath| {
        project.page_file(path).symlink_metadata().is_ok() || bases.hash(path).is_some()
    };
    let found = names.iter().map(|name| {
        store::choose(project, name, None, exists).or_else(|_| store::find(project, name, None))
    });
    let paths = found.collect::<Result<Vec<_>>>()?;
    paths.iter().try_for_each(|path| store::owner_of(project, path).map(drop))?;
    Ok(paths.into_iter().sorted().dedup().collect())
}

pub fn remove(project: &Project, paths: &[PagePath]) -> Result<RemoveDoc> {
    let mut linking = links_to(project, &Catalog::load(project)?, paths);
    linking.retain(|path| !paths.contains(path));
    let removed = paths.iter().map(|path| {
        let (backup_file, shared) = sync::remove(project, path)?;
        Ok(Removed { path: path.clone(), backup_file, shared })
    });
    let removed = removed.collect::<Result<_>>()?;
    Catalog::load(project)?;
    let warning =
        Warning::new("broken_links", "these pages link to a page that is now gone").about(&linking);
    Ok(RemoveDoc {
        removed,
        warnings: (!linking.is_empty()).then_some(warning).into_iter().collect(),
    })
}
