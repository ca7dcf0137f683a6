//! The repository that holds a project's page objects, and its configuration.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use ctx_base::{IoContext, Logged, Result, system};
use git2::Repository;

use super::{Sha, local_output};
use crate::Project;

pub struct Repo {
    pub objects: Repository,
    settings: OnceCell<Vec<(String, String)>>,
}

impl Repo {
    /// The repository around a folder, if there is one.
    pub fn around(folder: &Path) -> Option<Self> {
        let found = match crate::project::jj_git_dir(folder) {
            Some(git_dir) => Repository::open(git_dir),
            None => Repository::discover(folder),
        };
        found.ok().map(Self::from)
    }

    /// The project's own repository, so that its git configuration applies. Outside git it is a
    /// private bare one.
    pub fn of(project: &Project) -> Result<Self> {
        if let Some(repo) = Self::around(project.root()) {
            return Ok(repo);
        }
        let (sync_dir, private) = (project.sync_dir(), project.sync_dir().join("git"));
        if !private.exists() {
            // Made aside and moved into place, so that a kill leaves no half of a repository.
            system::create_private_dir(&sync_dir).at(&sync_dir)?;
            let fresh = tempfile::tempdir_in(&sync_dir).at(&sync_dir)?;
            Repository::init_bare(fresh.path())?;
            let moved = fs::rename(fresh.path(), &private);
            if !private.exists() {
                moved.at(&private)?;
            }
        }
        Ok(Repository::open_bare(private)?.into())
    }

    /// The configuration as the `git` program sees it, which knows more includes and variables
    /// than `git2`.
    fn settings(&self) -> &[(String, String)] {
        self.settings.get_or_init(|| {
            let listing = local_output(&self.objects, &["config", "--list", "-z"]);
            let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
            let entries = listing.split_terminator('\0');
            let pairs = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
            pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
        })
    }

    /// The value of a setting, named in lower case.
    pub(super) fn setting(&self, name: &str) -> Option<&str> {
        let (_, value) = self.settings().iter().rfind(|(key, _)| key == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.setting(name).is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }

    pub(super) fn is_partial(&self) -> bool {
        self.remotes().any(|(name, _)| self.is_on(&format!("remote.{name}.promisor")))
    }

    /// The name and URL of each of the project's remotes.
    pub fn remotes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings().iter().filter_map(|(key, url)| {
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?, url.as_str()))
        })
    }

    pub fn tip(&self, reference: &str) -> Option<Sha> {
        self.objects.refname_to_id(reference).logged().map(Sha)
    }

    /// Whether `commit` is `descendant` or lies behind it. False if either is unknown here.
    pub fn is_ancestor(&self, commit: Sha, descendant: Sha) -> bool {
        commit == descendant
            || self.objects.graph_descendant_of(descendant.0, commit.0).unwrap_or(false)
    }
}

impl From<Repository> for Repo {
    fn from(objects: Repository) -> Self {
        Self { objects, settings: OnceCell::new() }
    }
}

/// The person's name as git has it for this project.
pub fn user_name(project: &Project) -> Option<String> {
    let from_config = || {
        let in_repository =
            Repository::discover(project.checkout()).and_then(|repository| repository.config());
        in_repository
            .or_else(|_| git2::Config::open_default())
            .logged()?
            .get_string("user.name")
            .logged()
    };
    std::env::var("GIT_AUTHOR_NAME").ok().or_else(from_config).filter(|name| !name.is_empty())
}
