//! The files of a folder that git does not ignore, and which globs match them.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use ctx_base::paths::slashed;
use ctx_base::{Logged, files, threads};
use ignore::WalkBuilder;
use itertools::Itertools;

use crate::git::work_tree;
use crate::page::{GlobIndex, PathGlob};
use crate::project::{FOLDER, is_home, work_tree_top};

/// Among more globs than this, one usually matches no tracked file. The search for untracked files
/// takes longest, so it then starts at once.
const MANY_GLOBS: usize = 64;

/// A home folder that is kept in git for its dotfiles does not count: it usually ignores `*`.
fn repository_top(folder: &Path) -> Option<&Path> {
    work_tree_top(folder).filter(|top| !is_home(top))
}

/// Ignore files above the folder count only within its repository.
pub fn builder(folder: &Path) -> WalkBuilder {
    let in_git = repository_top(folder).is_some();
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
    files.filter_map(|file| Some(slashed(file.path().strip_prefix(root).ok()?))).sorted().collect()
}

/// Every regular file, ignored or not, with `/` in its path. None if the folder is missing.
pub(crate) fn all_files(folder: &Path) -> Vec<String> {
    let entries = WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|file| Some(slashed(file.path().strip_prefix(folder).ok()?))).collect()
}

pub enum FileState {
    Tracked,
    /// Also every file outside a repository.
    Untracked,
    Ignored,
}

/// Asks libgit2, so that a hook may call it.
pub fn file_state(file: &Path) -> FileState {
    let status = || {
        let top = repository_top(file.parent()?)?;
        git2::Repository::open(top).logged()?.status_file(file.strip_prefix(top).ok()?).logged()
    };
    match status() {
        Some(status) if status.is_ignored() => FileState::Ignored,
        Some(status) if !status.is_wt_new() => FileState::Tracked,
        _ => FileState::Untracked,
    }
}

/// Tells which globs match no file of a checkout. It lists the files once, and only as far as needed.
pub struct CodeFiles<'a> {
    root: &'a Path,
    /// `None` outside git.
    tracked: OnceLock<Option<Vec<u8>>>,
    others: OnceLock<Vec<String>>,
}

impl<'a> CodeFiles<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, tracked: OnceLock::new(), others: OnceLock::new() }
    }

    pub fn unmatched<'g>(&self, globs: impl IntoIterator<Item = &'g PathGlob>) -> HashSet<&'g str> {
        let open = globs.into_iter().filter(|glob| !self.names_a_file(glob));
        let (mut open, hopeless): (Vec<_>, Vec<_>) = open.partition(|glob| {
            glob.literal_prefix() != glob.as_str() && self.root.join(glob.fixed_start()).exists()
        });
        let is_many = open.len() > MANY_GLOBS;
        let mut drop_tracked =
            || self.drop_matched(&mut open, || names(self.tracked().unwrap_or_default()).collect());
        if is_many {
            threads::both(drop_tracked, || self.others());
        } else {
            drop_tracked();
        }
        self.drop_matched(&mut open, || self.others().iter().map(String::as_str).collect());
        open.into_iter().chain(hopeless).map(PathGlob::as_str).collect()
    }

    /// Whether the glob is the plain name of a file, or of a folder that is not empty. This needs no
    /// listing, and also finds what git ignores, such as generated code.
    pub fn names_a_file(&self, glob: &PathGlob) -> bool {
        let name = glob.as_str().trim_end_matches("**");
        let path = self.root.join(name);
        !name.contains('*') && (path.is_file() || files::entries(path).next().is_some())
    }

    fn drop_matched<'f>(&self, globs: &mut Vec<&PathGlob>, files: impl FnOnce() -> Vec<&'f str>) {
        if globs.is_empty() {
            return;
        }
        let index = GlobIndex::new(files(), globs.iter().copied());
        // Git's index still lists a file that was deleted and not yet staged.
        let is_there = |file| self.root.join(file).symlink_metadata().is_ok();
        globs.retain(|glob| !index.covered_by(glob).any(is_there));
    }

    fn tracked(&self) -> Option<&[u8]> {
        self.tracked.get_or_init(|| self.ls_files(&["--recurse-submodules"])).as_deref()
    }

    fn others(&self) -> &[String] {
        self.others.get_or_init(|| {
            let listed = self.ls_files(&["--others", "--exclude-standard"]);
            let listed = listed.filter(|_| self.tracked().is_some());
            let Some(listed) = listed else { return code_files(self.root) };
            // Git lists a repository inside this one as a folder.
            let (nested, files): (Vec<_>, Vec<_>) =
                names(&listed).partition(|name| name.ends_with('/'));
            let inside = nested.into_iter().flat_map(|folder| {
                code_files(&self.root.join(folder))
                    .into_iter()
                    .map(move |file| format!("{folder}{file}"))
            });
            inside.chain(files.into_iter().map(str::to_owned)).collect()
        })
    }

    fn ls_files(&self, options: &[&str]) -> Option<Vec<u8>> {
        repository_top(self.root)?;
        let mut command = work_tree::command(self.root);
        work_tree::run(command.args(["ls-files", "-z"]).args(options), b"").logged()
    }
}

/// The names that git listed, without those in `.contexo/`.
fn names(listed: &[u8]) -> impl Iterator<Item = &str> {
    let names = listed.split(|byte| *byte == 0).filter_map(|name| str::from_utf8(name).ok());
    names.filter(|name| !name.is_empty() && name.split('/').next() != Some(FOLDER))
}
