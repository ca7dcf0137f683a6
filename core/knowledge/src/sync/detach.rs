//! What a detach needs before it deletes `.contexo/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::paths::slashed;
use ctx_base::{Error, IoContext, Logged, Result, files, system, time};

use super::{Network, State, status};
use crate::Project;
use crate::git::Repo;

/// What `ctx` makes again, and what is too private to leave lying in another folder.
const EXPENDABLE: [&str; 10] = [
    ".gitignore",
    ".gitattributes",
    ".local/",
    ".markdownlint.json",
    ".sync/",
    "config.json",
    "credentials.json",
    "index.md",
    "raw/sessions/_pending/",
    "tags.md",
];
const NOT_EXPENDABLE: [&str; 2] = [".local/proposals/", ".sync/backup/"];
/// Stands for the private folder in these paths.
const PRIVATE: &str = ".local/";

/// The files of `.contexo/` that exist nowhere else: unpushed pages, proposals, backups, and
/// whatever else a person has put there.
///
/// A page can look unchanged offline and yet be the last copy: its remote may be Contexo's, or may
/// have lost it. If the remote is asked and does not answer, every page counts.
pub fn only_here(project: &Project, network: Network) -> Result<Vec<String>> {
    let status = status(project, network).logged().filter(|status| status.remote.error.is_none());
    let shared: BTreeSet<_> = (status.iter().flat_map(|status| status.pages.rows()))
        .filter(|row| matches!(row.state(), State::Unchanged | State::Incoming))
        .map(|row| row.path.as_str())
        .collect();
    let (top, mut paths) = (project.dir(), Vec::new());
    for entry in ignore::WalkBuilder::new(&top).standard_filters(false).build() {
        let entry = entry.map_err(|error| Error::internal(error.to_string()))?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            paths.extend(entry.path().strip_prefix(&top).map(slashed));
        }
    }
    if project.root() == project.main_root() {
        let proposals = crate::walk::all_files(&project.local_dir().join("proposals"));
        paths.extend(proposals.iter().map(|name| format!("{PRIVATE}proposals/{name}")));
    }
    paths.retain(|path| {
        let is_in = |places: &[&str]| places.iter().any(|place| Path::new(path).starts_with(place));
        is_in(&NOT_EXPENDABLE) || !(is_in(&EXPENDABLE) || shared.contains(path.as_str()))
    });
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// Copies files of `.contexo/` to a new folder under HOME, unless there are none.
pub fn save_copies(project: &Project, paths: &[String]) -> Result<Option<PathBuf>> {
    if paths.is_empty() {
        return Ok(None);
    }
    let name = project.root().file_name().unwrap_or_default().to_string_lossy();
    let saved = system::data_dir()?.join("saved");
    let folder =
        time::free_name(|time| saved.join(format!("{name}-{time}")), |folder| folder.exists());
    for path in paths {
        let private = path.strip_prefix(PRIVATE).map(|name| project.local_dir().join(name));
        let file = private.filter(|file| file.exists()).unwrap_or_else(|| project.dir().join(path));
        files::write_private(&folder.join(path), fs::read(&file).at(&file)?)?;
    }
    Ok(Some(folder))
}

/// Removes our refs from the project's repository, so that `git gc` can drop the pages' objects.
pub fn remove_refs(project: &Project) -> Result<()> {
    let Some(repo) = Repo::around(project.root()) else { return Ok(()) };
    repo.our_refs()?.iter().try_for_each(|(name, _)| repo.delete_ref(name))
}
