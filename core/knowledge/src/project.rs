//! Finds the project that a folder belongs to, and names the places in its `.contexo/`.

use std::fs;
use std::path::{Path, PathBuf};

pub use ctx_base::paths::FOLDER;
use ctx_base::paths::{resolve_links, slashed, without_dots};
use ctx_base::{Code, Error, IoContext, Result, files, system};

use crate::page::{PagePath, PageType};

pub const CONFIG_FILE: &str = "config.json";
pub(crate) const INITIAL_CONFIG: &str = "{\n  \"version\": 1\n}\n";

#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    checkout: PathBuf,
    main_root: PathBuf,
}

impl Project {
    /// The project at exactly this folder.
    pub fn open(root: &Path) -> Result<Self> {
        let root = system::canonical(root)
            .ok()
            .filter(|root| holds_project(root))
            .ok_or_else(|| not_initialized(root))?;
        Ok(Self::at(root.clone(), root))
    }

    /// The project of a folder, of one above it, or of the main tree behind a linked worktree.
    /// It reads git's files itself, since a hook cannot afford to start git.
    pub fn discover(start: &Path) -> Result<Self> {
        let start = resolve_links(&std::path::absolute(start).at(start)?);
        let worktree = LinkedWorktree::around(&start);
        for folder in start.ancestors() {
            let twin = worktree.as_ref().and_then(|worktree| worktree.in_main_tree(folder));
            let twin = twin.filter(|twin| holds_project(twin));
            if holds_project(folder) {
                // Pages committed with the code follow the worktree's branch; the journal is shared.
                let main_root = twin.unwrap_or_else(|| folder.to_owned());
                return Ok(Self { main_root, ..Self::at(folder.to_owned(), folder.to_owned()) });
            }
            if let Some(twin) = twin {
                return Ok(Self::at(twin, folder.to_owned()));
            }
        }
        Err(not_initialized(&start))
    }

    /// Where a new project for this folder belongs: at the top of its main work tree, or in the
    /// folder itself outside git. A project that exists in the same repository is kept.
    pub fn root_for(start: &Path) -> Result<PathBuf> {
        let start = system::canonical(start).at(start)?;
        let top = match LinkedWorktree::around(&start) {
            Some(worktree) => Some(worktree.main),
            None => work_tree_top(&start).map(Path::to_owned),
        };
        let existing = Self::discover(&start).ok().map(|project| project.main_root);
        let existing = existing.filter(|root| top.as_ref().is_none_or(|top| root.starts_with(top)));
        Ok(existing.or(top).unwrap_or(start))
    }

    /// Creates what is missing of `.contexo/`. Safe to repeat.
    pub fn create(root: &Path) -> Result<Self> {
        let root = system::canonical(root).at(root)?;
        let project = Self::at(root.clone(), root);
        // The ignore file comes first, so that nothing private is ever there without it.
        project.write_if_missing(".gitignore", "*\n")?;
        project.write_if_missing(CONFIG_FILE, INITIAL_CONFIG)?;
        for page_type in PageType::ALL {
            let folder = project.dir().join(page_type.folder());
            fs::create_dir_all(&folder).at(&folder)?;
        }
        Ok(project)
    }

    fn at(root: PathBuf, checkout: PathBuf) -> Self {
        Self { main_root: root.clone(), root, checkout }
    }

    fn write_if_missing(&self, name: &str, text: &str) -> Result<()> {
        let file = self.dir().join(name);
        if file.symlink_metadata().is_ok() { Ok(()) } else { files::write(&file, text) }
    }

    /// The folder that holds `.contexo/`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the code is being worked on: the root, or its twin in a linked worktree.
    pub fn checkout(&self) -> &Path {
        &self.checkout
    }

    /// The root in the main work tree, which names the project across its worktrees.
    pub fn main_root(&self) -> &Path {
        &self.main_root
    }

    pub fn dir(&self) -> PathBuf {
        self.root.join(FOLDER)
    }

    pub fn sync_dir(&self) -> PathBuf {
        self.dir().join(".sync")
    }

    /// Private files, shared by all worktrees: the journal, proposals, receipts and the hook log.
    pub fn local_dir(&self) -> PathBuf {
        self.main_root.join(FOLDER).join(".local")
    }

    pub(crate) fn cache_dir(&self) -> PathBuf {
        self.dir().join(".local/cache")
    }

    pub fn page_file(&self, path: &PagePath) -> PathBuf {
        self.dir().join(path.as_str())
    }

    pub fn config_file(&self) -> PathBuf {
        self.dir().join(CONFIG_FILE)
    }

    /// A path as pages name code: relative to the project, with `/`. `None` if it lies outside.
    /// A relative `path` starts at `from`. The file need not exist.
    pub fn relative(&self, from: &Path, path: &Path) -> Option<String> {
        let inside = |path: &Path| {
            let roots = [&self.checkout, &self.root, &self.main_root];
            let rest = roots.into_iter().find_map(|root| path.strip_prefix(root).ok())?;
            Some(slashed(rest))
        };
        let path = without_dots(&from.join(path));
        inside(&path).or_else(|| inside(&resolve_links(&path)))
    }

    /// The project's root in the main work tree and in each linked one.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let main = &self.main_root;
        let Some(top) = work_tree_top(main) else { return vec![main.clone()] };
        let worktrees = fs::read_dir(top.join(".git/worktrees")).into_iter().flatten().flatten();
        let linked = worktrees.filter_map(|worktree| {
            let pointer = fs::read_to_string(worktree.path().join("gitdir")).ok()?;
            let dot_git = system::canonical(&worktree.path().join(pointer.trim())).ok()?;
            let linked_top = dot_git.parent().filter(|_| dot_git.ends_with(".git"))?;
            Some(linked_top.iter().chain(main.strip_prefix(top).ok()?).collect())
        });
        std::iter::once(main.clone()).chain(linked).collect()
    }

    /// The branch that is checked out, if any.
    pub fn branch(&self) -> Option<String> {
        let dot_git = work_tree_top(&self.checkout)?.join(".git");
        let git_dir = linked_git_dir(&dot_git).unwrap_or(dot_git);
        let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
        // A reftable repository keeps the name `.invalid` there.
        let name = head.trim().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid");
        name.map(str::to_owned)
    }
}

fn holds_project(folder: &Path) -> bool {
    let dir = folder.join(FOLDER);
    // Contexo keeps a user's credentials in `~/.contexo`, which must not make HOME a project.
    let is_home = || system::home_dir().is_ok_and(|home| resolve_links(&home) == folder);
    dir.is_dir() && (dir.join(CONFIG_FILE).exists() || !is_home())
}

fn not_initialized(folder: &Path) -> Error {
    let message = format!("{} is not in a ctx project: there is no {FOLDER}/", folder.display());
    Error::new(Code::NotInitialized, message).advise("ctx init")
}

/// The top of the git work tree that a folder lies in.
pub fn work_tree_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where a `.git` file points, as worktrees and submodules have one.
fn linked_git_dir(dot_git: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(dot_git).ok()?;
    Some(dot_git.parent()?.join(pointer.strip_prefix("gitdir:")?.trim()))
}

struct LinkedWorktree {
    top: PathBuf,
    main: PathBuf,
}

impl LinkedWorktree {
    fn around(folder: &Path) -> Option<Self> {
        let top = work_tree_top(folder)?;
        let git_dir = linked_git_dir(&top.join(".git"))?;
        let common = fs::read_to_string(git_dir.join("commondir")).ok()?;
        let common = system::canonical(&git_dir.join(common.trim())).ok()?;
        // A bare repository has no main work tree.
        let main = common.parent().filter(|_| common.ends_with(".git"))?;
        Some(Self { top: top.to_owned(), main: main.to_owned() })
    }

    fn in_main_tree(&self, folder: &Path) -> Option<PathBuf> {
        let mut twin = self.main.clone();
        twin.extend(folder.strip_prefix(&self.top).ok()?);
        Some(twin)
    }
}
