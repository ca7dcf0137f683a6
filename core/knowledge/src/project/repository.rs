//! The work trees of a git or jj clone. It reads their files itself, since a hook cannot afford to
//! start git.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::{Code, Error, Result, files, system, text};
use itertools::Itertools;

/// One work tree of a clone: its main one, a linked worktree, or a jj workspace.
#[derive(Clone, Debug)]
pub(super) struct WorkTree {
    pub top: PathBuf,
    /// The git folder that all work trees of the clone share.
    pub common_dir: PathBuf,
    /// A bare clone has none.
    pub main: Option<PathBuf>,
    /// Git's name for a linked worktree, which stays when that is moved.
    pub name: Option<String>,
}

impl WorkTree {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|top| Self::of_git(top).or_else(|| Self::of_jj(top)))
    }

    fn of_git(top: &Path) -> Option<Self> {
        let git_dir = git_dir(top)?;
        let Some(common_dir) = follow(&git_dir.join("commondir")) else {
            let main = Some(top.to_owned());
            return Some(Self { top: top.to_owned(), common_dir: git_dir, main, name: None });
        };
        let main = common_dir.parent().filter(|_| common_dir.ends_with(".git")).map(Path::to_owned);
        let name = git_dir.file_name().map(|name| name.to_string_lossy().into_owned());
        Some(Self { top: top.to_owned(), common_dir, main, name })
    }

    fn of_jj(top: &Path) -> Option<Self> {
        let own = top.join(".jj/repo");
        let repo = if own.metadata().ok()?.is_dir() { own } else { follow(&own)? };
        let common_dir = follow(&repo.join("store/git_target"))?;
        let main = Some(repo.parent()?.parent()?.to_owned());
        Some(Self { top: top.to_owned(), common_dir, main, name: None })
    }

    pub fn is_main(&self) -> bool {
        self.main.as_ref() == Some(&self.top)
    }

    /// The tops of the clone's linked worktrees, in order. A copied clone still lists those of its
    /// original, so only those count that point back here.
    pub fn linked(&self) -> Vec<PathBuf> {
        let tops = files::entries(self.common_dir.join("worktrees")).filter_map(|entry| {
            let linked = Self::of_git(follow(&entry.path().join("gitdir"))?.parent()?)?;
            (linked.common_dir == resolve_links(&self.common_dir)).then_some(linked.top)
        });
        tops.sorted().collect()
    }

    /// The place in another work tree that `folder` has in this one.
    pub fn counterpart(&self, folder: &Path, other_top: &Path) -> PathBuf {
        other_top.iter().chain(folder.strip_prefix(&self.top).unwrap_or(Path::new(""))).collect()
    }
}

/// A work tree's own git folder. Worktrees and submodules name it in a `.git` file.
fn git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.metadata().ok()?.is_dir() { Some(dot_git) } else { follow(&dot_git) }
}

/// The existing path that a file holds, which may be relative to the file's folder.
fn follow(pointer: &Path) -> Option<PathBuf> {
    let bytes = files::read(pointer, system::LONGEST_PATH as u64).ok()??;
    let target = str::from_utf8(&bytes).ok()?.trim_start_matches("gitdir:").trim();
    system::canonical(&pointer.parent()?.join(target)).ok()
}

/// The top of the git work tree that a folder lies in.
pub fn work_tree_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The git folder of a jj clone that has no `.git`, if the folder lies in one.
pub fn jj_git_dir(folder: &Path) -> Option<PathBuf> {
    WorkTree::around(folder).filter(|tree| git_dir(&tree.top).is_none()).map(|tree| tree.common_dir)
}

pub(super) fn branch(folder: &Path) -> Option<String> {
    let head = fs::read_to_string(git_dir(work_tree_top(folder)?)?.join("HEAD")).ok()?;
    // A reftable repository keeps the name `.invalid` there.
    let name = head.trim().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid");
    name.map(str::to_owned)
}

/// Git refuses a checkout that belongs to another user, which would otherwise look like no checkout.
pub fn refuse_other_owner(folder: &Path) -> Result<()> {
    let is_refused = |error: git2::Error| error.code() == git2::ErrorCode::Owner;
    if !git2::Repository::discover(folder).is_err_and(is_refused) {
        return Ok(());
    }
    let top = work_tree_top(folder).unwrap_or(folder).to_string_lossy();
    let message = format!(
        "git refuses {top} because another user owns it; if you trust it, add it to safe.directory"
    );
    let advice = format!("git config --global --add safe.directory {}", text::shell_word(&top));
    Err(Error::new(Code::Untrusted, message).advise(advice))
}
