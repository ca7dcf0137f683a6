//! The repositories that sync reads: the code's own, and a private one for the pages' history.

use std::fs;
use std::path::Path;

use ctx_base::paths::resolve_links;
use ctx_base::{IoContext, Logged, Result, system};
use git2::{Repository, RepositoryInitOptions};

use super::{Sha, local_output};
use crate::Project;

const OUR_REFS: &str = "refs/contexo/*";

pub struct Repo {
    pub objects: Repository,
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

    /// The repository that a folder is part of. One that ignores the folder, or that keeps the
    /// dotfiles in HOME, only lies around it.
    pub fn of_code(folder: &Path) -> Option<Self> {
        let repo = Self::around(folder)?;
        let Some(top) = repo.objects.workdir().map(resolve_links) else { return Some(repo) };
        let folder = resolve_links(folder);
        let inside = folder.strip_prefix(&top).ok().filter(|rest| *rest != Path::new(""));
        let Some(inside) = inside else { return Some(repo) };
        let is_tracked = repo.objects.head().and_then(|head| head.peel_to_tree()?.get_path(inside));
        let is_tracked = is_tracked.is_ok();
        let holds_home =
            system::home_dir().is_ok_and(|home| resolve_links(&home).starts_with(&top));
        let is_ignored = repo.objects.is_path_ignored(inside).unwrap_or(false);
        (is_tracked || !(holds_home || is_ignored)).then_some(repo)
    }

    /// The bare repository that holds the pages' history. It is apart from the code's, where
    /// `git push --mirror` would publish it.
    pub fn of(project: &Project) -> Result<Self> {
        let (parent, code) = (project.local_dir(), Self::around(project.root()));
        let folder = parent.join("pages.git");
        if !folder.exists() {
            // Made aside and moved into place, so that a kill leaves no half of a repository.
            system::create_private_dir(&parent).at(&parent)?;
            let fresh = tempfile::tempdir_in(&parent).at(&parent)?;
            let mut options = RepositoryInitOptions::new();
            options.bare(true).external_template(false);
            if let Some(code) = &code {
                options.object_format(code.objects.object_format());
            }
            Repository::init_opts(fresh.path(), &options)?;
            let moved = fs::rename(fresh.path(), &folder);
            if !folder.exists() {
                moved.at(&folder)?;
            }
        }
        let repo = Self::from(Repository::open_bare(folder)?);
        // Up to 0.9 the history was in the code's repository, or outside git in this folder.
        let former = project.sync_dir().join("git");
        match code {
            Some(code) => repo.take_refs_of(&code.objects)?,
            None if former.exists() => {
                Repository::open_bare(&former)
                    .logged()
                    .map(|it| repo.take_refs_of(&it))
                    .transpose()?;
                fs::remove_dir_all(&former).at(&former)?;
            }
            None => {}
        }
        Ok(repo)
    }

    /// Moves our refs here with their objects. Each is deleted there only once it is whole here.
    fn take_refs_of(&self, former: &Repository) -> Result<()> {
        for (name, tip) in our_refs(former)? {
            if self.tip(&name).is_none() && former.find_commit(tip.0).is_ok() {
                // The same history would make the same pack, which Windows cannot replace while open.
                if self.our_refs()?.iter().all(|(_, moved)| *moved != tip) {
                    let (mut walk, mut pack) = (former.revwalk()?, former.packbuilder()?);
                    walk.push(tip.0)?;
                    pack.insert_walk(&mut walk)?;
                    pack.write(&self.objects.path().join("objects/pack"), 0)?;
                }
                self.objects.reference(&name, tip.0, true, "moved")?;
            }
            // In a read-only checkout the next run tries again.
            former.find_reference(&name).and_then(|mut old| old.delete()).logged();
        }
        Ok(())
    }

    /// The heads that were fetched, and those that a remote has dropped.
    pub fn our_refs(&self) -> Result<Vec<(String, Sha)>> {
        our_refs(&self.objects)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        Ok(self.objects.find_reference(name)?.delete()?)
    }

    /// Deletes every object that no ref leads to.
    pub fn prune(&self) -> Result<()> {
        local_output(&self.objects, &["reflog", "expire", "--expire=now", "--all"])?;
        local_output(&self.objects, &["gc", "--quiet", "--prune=now"]).map(drop)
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

fn our_refs(repo: &Repository) -> Result<Vec<(String, Sha)>> {
    let named = |reference: git2::Reference| {
        Some((String::from_utf8_lossy(reference.name_bytes()).into(), Sha(reference.target()?)))
    };
    Ok(repo.references_glob(OUR_REFS)?.flatten().filter_map(named).collect())
}

impl From<Repository> for Repo {
    fn from(objects: Repository) -> Self {
        Self { objects }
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
