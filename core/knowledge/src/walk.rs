//! The files of a folder that git does not ignore.

use std::path::Path;

use ctx_base::paths::slashed;
use ignore::WalkBuilder;

use crate::project::{FOLDER, is_home, work_tree_top};

/// Ignore files above the folder count only within its repository. A home folder that is kept in
/// git for its dotfiles is none: it usually ignores `*`.
pub fn builder(folder: &Path) -> WalkBuilder {
    let in_git = work_tree_top(folder).is_some_and(|top| !is_home(top));
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).require_git(in_git).parents(in_git);
    walk.filter_entry(|entry| entry.file_name() != ".git");
    walk
}

/// Without `.contexo/`. Sorted, with `/` in their paths.
pub fn code_files(root: &Path) -> Vec<String> {
    let mut walk = builder(root);
    walk.filter_entry(|entry| ![".git", FOLDER].iter().any(|name| entry.file_name() == *name));
    let files =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let mut files: Vec<String> =
        files.filter_map(|file| Some(slashed(file.path().strip_prefix(root).ok()?))).collect();
    files.sort();
    files
}

/// Every regular file, ignored or not, with `/` in its path. None if the folder is missing.
pub(crate) fn all_files(folder: &Path) -> Vec<String> {
    let entries = WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|file| Some(slashed(file.path().strip_prefix(folder).ok()?))).collect()
}
