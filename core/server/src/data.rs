//! The layout of a server's data folder.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::{Error, IoContext, Result, files, system};
use ctx_knowledge::config::Remote;
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::Sha;
use ctx_knowledge::history;
use ctx_knowledge::page::PagePath;
use git2::{ErrorCode, Oid, Repository, RepositoryInitOptions};

use crate::accounts::Accounts;

#[derive(Clone)]
pub struct DataDir(PathBuf);

impl DataDir {
    pub fn create(path: &Path) -> Result<Self> {
        let data = Self(std::path::absolute(path).at(path)?);
        data.refuse_foreign_files()?;
        for folder in [data.repos_dir(), data.scratch_dir()] {
            system::create_private_dir(&folder).at(&folder)?;
        }
        Ok(data)
    }

    /// A server empties `scratch` and writes into `hooks`, so neither may be somebody else's.
    fn refuse_foreign_files(&self) -> Result<()> {
        let is_used = |folder: &PathBuf| files::entries(folder).next().is_some();
        match [self.scratch_dir(), self.hooks_dir()].into_iter().find(is_used) {
            Some(folder) if !self.accounts_file().exists() => {
                let message = "a server would replace what is in here; give it a folder of its own";
                Err(Error::usage(message)
                    .within(folder.display())
                    .advise("ctx serve --data ./team"))
            }
            _ => Ok(()),
        }
    }

    /// A folder that a server has used, or a backup of one.
    pub fn open(path: &Path) -> Result<Self> {
        let data = Self(std::path::absolute(path).at(path)?);
        if !data.accounts_file().is_file() {
            return Err(
                Error::usage("not a server's data: there is no accounts.db").within(path.display())
            );
        }
        Ok(data)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn accounts_file(&self) -> PathBuf {
        self.0.join("accounts.db")
    }

    pub fn accounts(&self) -> Result<Accounts> {
        Accounts::open(&self.accounts_file())
    }

    /// For what is being received or built. It is emptied when a server starts.
    pub fn scratch_dir(&self) -> PathBuf {
        self.0.join("scratch")
    }

    pub fn timeline_file(&self, repo: &RepoId) -> PathBuf {
        self.scratch_dir().join(format!("{repo}.timeline"))
    }

    pub fn hooks_dir(&self) -> PathBuf {
        self.0.join("hooks")
    }

    fn repos_dir(&self) -> PathBuf {
        self.0.join("repos")
    }

    pub fn repo_dir(&self, repo: &RepoId) -> PathBuf {
        self.repos_dir().join(format!("{repo}.git"))
    }

    pub fn repo_ids(&self) -> Result<Vec<RepoId>> {
        let folder = self.repos_dir();
        let mut ids = Vec::new();
        // An archive or an object store may have left out the empty folder.
        if !folder.try_exists().at(&folder)? {
            return Ok(ids);
        }
        for entry in fs::read_dir(&folder).at(&folder)? {
            let name = entry.at(&folder)?.file_name();
            ids.extend(
                name.to_str().and_then(|name| name.strip_suffix(".git")?.parse::<RepoId>().ok()),
            );
        }
        Ok(ids)
    }

    /// A repository with the last commit of its pages, if it has any.
    pub fn pages(&self, repo: &RepoId) -> Result<Option<(Repository, Oid)>> {
        let folder = self.repo_dir(repo);
        if !folder.exists() {
            return Ok(None);
        }
        let repository = Repository::open_bare(folder)?;
        Ok(head_of(&repository)?.map(|head| (repository, head)))
    }

    /// Whether anything was ever stored under this id, on any branch.
    pub fn holds_history(&self, repo: &RepoId) -> Result<bool> {
        let folder = self.repo_dir(repo);
        Ok(folder.exists() && Repository::open_bare(folder)?.references()?.next().is_some())
    }

    /// Whether a server that starts would delete this path.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let scratch = resolve_links(&self.scratch_dir());
        std::path::absolute(path).is_ok_and(|path| resolve_links(&path).starts_with(scratch))
    }

    /// Builds a bare repository aside and moves it into place, so that a crash leaves no half.
    pub fn init_repo(&self, folder: &Path) -> Result<()> {
        let draft = tempfile::tempdir_in(self.scratch_dir()).at(self.scratch_dir())?;
        let mut options = RepositoryInitOptions::new();
        options.bare(true).external_template(false).initial_head(&pages_ref())?;
        Repository::init_opts(draft.path(), &options)?;
        fs::rename(draft.path(), folder).at(folder)
    }
}

/// The only ref that a repository here has.
pub fn pages_ref() -> String {
    format!("refs/heads/{}", Remote::default_branch())
}

/// The bytes of a page in a commit, if it is there.
pub fn read_page(repository: &Repository, commit: Oid, path: &PagePath) -> Result<Option<Vec<u8>>> {
    let blob = history::page_blob(repository, Sha(commit), "", path)?;
    blob.map(|blob| history::read_bytes(repository, blob)).transpose()
}

pub fn head_of(repository: &Repository) -> Result<Option<Oid>> {
    match repository.refname_to_id(&pages_ref()) {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        found => Ok(Some(found?)),
    }
}
