//! Finds the project that a folder belongs to, and names the places where its files are kept.

mod migration;
mod origins;
mod private;
mod repository;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ctx_base::paths::{resolve_links, slashed, without_dots};
use ctx_base::{Code, Error, IoContext, Result, files, system, text};
use repository::WorkTree;
pub use repository::{jj_git_dir, refuse_other_owner, work_tree_top};
use serde_json::Value;

use crate::page::{PagePath, PageType};

/// The folder of a project that holds its pages.
pub const FOLDER: &str = ".contexo";
/// The team's settings, in that folder.
pub const CONFIG_FILE: &str = "config.json";
/// The person's own settings, in the private folder.
const SETTINGS_FILE: &str = "settings.json";
/// What the person has agreed to, in the private folder.
pub(crate) const CONSENT_FILE: &str = "consent.json";
/// In the private folder: a part for each git worktree that has pages of its own.
const WORKTREES: &str = "worktrees";
pub(crate) const INITIAL_CONFIG: &str = "{\n  \"version\": 1\n}\n";
/// `.contexo/.gitignore`, unless the pages are committed with the code. It ignores itself, so it
/// stays when an older commit is checked out.
pub const IGNORE_PAGES: &str = "*\n!/config.json\n";

#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    checkout: PathBuf,
    main_root: PathBuf,
    tree: Option<WorkTree>,
    /// For a work tree with pages of its own, its part of the private folder.
    own_pages: Option<PathBuf>,
    /// Replaces the user's data folder.
    data_dir: Option<PathBuf>,
    local_dir: Arc<OnceLock<PathBuf>>,
}

impl Project {
    /// The project at exactly this folder.
    pub fn open(root: &Path) -> Result<Self> {
        let project = system::canonical(root).ok().map(|folder| Self::planned(&folder));
        project.filter(Self::exists).ok_or_else(|| not_initialized(root))
    }

    /// The project of a folder or of one above it. All work trees of a clone share one project.
    pub fn discover(start: &Path) -> Result<Self> {
        let start = resolve_links(&std::path::absolute(start).at(start)?);
        let tree = WorkTree::around(&start);
        let found = start.ancestors().find_map(|folder| match &tree {
            Some(tree) if !tree.is_main() && folder.starts_with(&tree.top) => {
                Some(Self::at(folder, Some(tree.clone()))).filter(Self::exists)
            }
            Some(tree) if !folder.starts_with(&tree.top) => {
                holds_project(folder).then(|| Self::planned(folder))
            }
            _ => holds_project(folder).then(|| Self::at(folder, tree.clone())),
        });
        found.ok_or_else(|| not_initialized(&start))
    }

    /// Where a new project for this folder belongs: at the top of its main work tree, or in the
    /// folder itself outside git. A project that exists in the same repository is kept.
    pub fn root_for(start: &Path) -> Result<PathBuf> {
        let start = system::canonical(start).at(start)?;
        let top = WorkTree::around(&start).map(|tree| tree.top);
        let is_inside = |found: &Self| top.iter().all(|top| found.checkout.starts_with(top));
        let existing = Self::discover(&start).ok().filter(is_inside);
        Ok(existing.unwrap_or_else(|| Self::planned(&top.unwrap_or(start))).main_root)
    }

    /// The project that this folder has or would have. Nothing is created.
    pub fn planned(folder: &Path) -> Self {
        Self::at(folder, WorkTree::around(folder))
    }

    /// Creates what is missing of `.contexo/`. Safe to repeat.
    pub fn create(root: &Path) -> Result<Self> {
        let project = Self::planned(&system::canonical(root).at(root)?);
        project.create_folders()?;
        project.write_if_missing(CONFIG_FILE, INITIAL_CONFIG)?;
        Ok(project)
    }

    /// Creates what a clone of the code does not bring.
    pub fn create_folders(&self) -> Result<()> {
        // The ignore file comes first, so that no page is ever there without it.
        if !is_in_repo(&self.root) {
            self.write_if_missing(".gitignore", IGNORE_PAGES)?;
            // markdownlint reads no `.gitignore`, and pages are not held to the code's style.
            self.write_if_missing(".markdownlint.json", "{ \"default\": false }\n")?;
        }
        PageType::ALL.into_iter().try_for_each(|page_type| {
            let folder = self.dir().join(page_type.folder());
            fs::create_dir_all(&folder).at(&folder)
        })
    }

    fn at(folder: &Path, tree: Option<WorkTree>) -> Self {
        // A home folder that is kept in git for its dotfiles is not the clone of what lies in it.
        let tree = tree.filter(|tree| !is_home(&tree.top));
        let linked = tree.as_ref().filter(|tree| !tree.is_main());
        let main_root = linked.and_then(|tree| match &tree.main {
            Some(main) => Some(tree.counterpart(folder, main)),
            // In a bare clone, the worktree that has the pages stands in for the main one.
            None => (tree.linked().iter().map(|top| tree.counterpart(folder, top)))
                .find(|root| has_page_folders(root)),
        });
        let main_root = main_root.unwrap_or_else(|| folder.to_owned());
        // Pages that are committed with the code follow each work tree's branch.
        let own_pages = linked
            .filter(|_| (main_root != folder && has_page_folders(folder)) || is_in_repo(folder))
            .map(|tree| match &tree.name {
                Some(name) => Path::new(WORKTREES).join(name),
                None => Path::new("workspaces").join(path_hash(folder)),
            });
        let root = if own_pages.is_some() { folder.to_owned() } else { main_root.clone() };
        let (checkout, local_dir) = (folder.to_owned(), Arc::default());
        Self { root, checkout, main_root, tree, own_pages, data_dir: None, local_dir }
    }

    fn exists(&self) -> bool {
        holds_project(&self.root) || holds_project(&self.checkout)
    }

    /// The same project as seen by a user with this data folder.
    #[must_use]
    pub fn with_data_dir(self, data_dir: PathBuf) -> Self {
        Self { data_dir: Some(data_dir), local_dir: Arc::default(), ..self }
    }

    fn write_if_missing(&self, name: &str, text: &str) -> Result<()> {
        let file = self.dir().join(name);
        if file.symlink_metadata().is_ok() { Ok(()) } else { files::write(&file, text) }
    }

    /// The folder that holds the `.contexo/` with the pages.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the code is being worked on: the root, or its counterpart in another work tree.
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

    /// Creates that folder. It ignores itself, since a checkout can take away an ignore file that
    /// was committed above it.
    pub fn create_sync_dir(&self) -> Result<PathBuf> {
        let ignore = self.sync_dir().join(".gitignore");
        if !ignore.exists() {
            files::write_derived(&ignore, "*\n")?;
        }
        Ok(self.sync_dir())
    }

    /// The private folder, which all work trees share. It lies in the user's data folder, so no
    /// archive of the project carries it. In a sandbox it may not be writable.
    pub fn local_dir(&self) -> PathBuf {
        self.local_dir.get_or_init(|| private::open(self)).clone()
    }

    /// The part of the private folder for this set of pages. A work tree with pages of its own
    /// has its own.
    pub(crate) fn tree_dir(&self) -> PathBuf {
        let mut folder = self.local_dir();
        folder.extend(&self.own_pages);
        folder
    }

    /// Those parts whose worktree has been removed.
    pub(crate) fn removed_tree_dirs(&self) -> Vec<PathBuf> {
        let Some(tree) = &self.tree else { return Vec::new() };
        let entries = files::entries(self.local_dir().join(WORKTREES));
        let known = tree.common_dir.join("worktrees");
        let removed = entries.filter(|entry| !known.join(entry.file_name()).exists());
        removed.map(|entry| entry.path()).collect()
    }

    pub(crate) fn cache_dir(&self) -> PathBuf {
        self.tree_dir().join("cache")
    }

    /// Deletes the private folder, with the journal.
    pub fn delete_local_dir(&self) -> Result<()> {
        private::delete(self)
    }

    pub fn page_file(&self, path: &PagePath) -> PathBuf {
        self.pages_dir(&path.origin()).join(path.without_origin())
    }

    pub fn config_file(&self) -> PathBuf {
        self.dir().join(CONFIG_FILE)
    }

    pub fn settings_file(&self) -> PathBuf {
        self.local_dir().join(SETTINGS_FILE)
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

    /// The project's root in the main work tree and in each linked git worktree.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let linked = self.tree.iter().flat_map(|tree| {
            tree.linked().into_iter().map(move |top| tree.counterpart(&self.checkout, &top))
        });
        let others = linked.filter(|root| *root != self.main_root);
        std::iter::once(self.main_root.clone()).chain(others).collect()
    }

    /// The branch that is checked out, if any.
    pub fn branch(&self) -> Option<String> {
        repository::branch(&self.checkout)
    }
}

fn holds_project(folder: &Path) -> bool {
    let dir = folder.join(FOLDER);
    // Contexo keeps a user's credentials in `~/.contexo`, which must not make HOME a project.
    dir.is_dir() && (dir.join(CONFIG_FILE).exists() || !is_home(folder))
}

fn has_page_folders(root: &Path) -> bool {
    root.join(FOLDER).join("wiki").is_dir()
}

fn is_in_repo(root: &Path) -> bool {
    let config = files::read_json::<Value>(&root.join(FOLDER).join(CONFIG_FILE));
    config.is_ok_and(|config| config["mode"] == "in-repo")
}

/// Whether a resolved path is the user's home folder.
pub(crate) fn is_home(folder: &Path) -> bool {
    system::home_dir().is_ok_and(|home| resolve_links(&home) == folder)
}

fn path_hash(path: &Path) -> String {
    text::short_hash(path.as_os_str().as_encoded_bytes(), 12)
}

fn not_initialized(folder: &Path) -> Error {
    let message = format!("{} is not in a ctx project: there is no {FOLDER}/", folder.display());
    Error::new(Code::NotInitialized, message).advise("ctx init")
}
