//! The commits in the index. All worktrees of a clone share one index, so it holds every commit that
//! any of them had checked out, and each checkout notes which of those are not in its own history.

use std::collections::BTreeSet;

use ctx_base::{Logged, Result};
use git2::{Oid, Repository};
use serde::{Deserialize, Serialize};

use super::document::{COMMITS, Class, Document};
use super::index::{Index, Size};
use crate::Project;

/// Only the newest commits of a longer history are indexed.
pub const MAX_COMMITS: usize = 50_000;

/// A checkout's history, as it was last indexed.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    head: Option<String>,
    /// How many documents the index had. Later commits were added for other checkouts.
    documents: u32,
    /// The earlier documents that are commits of other branches.
    foreign: BTreeSet<u32>,
}

impl History {
    pub fn load(index: &Index, project: &Project) -> Result<Self> {
        Ok(postcard::from_bytes(&index.state(&state_name(project))?).unwrap_or_default())
    }

    pub fn is_current(&self, project: &Project) -> bool {
        self.head == checked_out(project).map(|(_, head)| head.to_string())
    }

    /// Whether all of it is still checked out. That stays so when commits are added.
    pub fn is_checked_out(&self, project: &Project) -> bool {
        checked_out(project)
            .is_some_and(|(repository, head)| self.base(&repository, head).is_some())
    }

    /// The sizes of all documents, with the commits of other branches marked as removed.
    pub fn sizes(&self, index: &Index) -> Result<Vec<Size>> {
        let mut sizes = index.sizes()?;
        self.foreign_among(&sizes).into_iter().for_each(|number| {
            if let Some(size) = sizes.get_mut(number as usize) {
                size.class = Class::Removed;
            }
        });
        Ok(sizes)
    }

    /// Indexes the checked-out commits. False, and nothing is changed, if over `limit` are new.
    pub fn update(self, index: &mut Index, project: &Project, limit: usize) -> Result<bool> {
        if self.is_current(project) {
            return Ok(true);
        }
        let Some((repository, head)) = checked_out(project) else {
            return Self::default().save(index, project).map(|()| true);
        };
        let base = self.base(&repository, head);
        let ids =
            walk(&repository, head, base, MAX_COMMITS.min(limit + 1)).logged().unwrap_or_default();
        if ids.len() > limit {
            return Ok(false);
        }
        let kept = if base.is_some() { self } else { Self::default() };
        let mut foreign = kept.foreign_among(&index.sizes()?);
        let mut new = Vec::new();
        index.reading(|index| {
            for id in ids.into_iter().rev() {
                match index.find(&format!("{COMMITS}{id}"))? {
                    Some(indexed) => drop(foreign.remove(&indexed.number)),
                    None => new.push(id),
                }
            }
            Ok(())
        })?;
        let commits = new.into_iter().filter_map(|id| repository.find_commit(id).logged());
        index.update(
            &[],
            commits.map(|commit| Document::of_commit(&commit)),
            &index.fingerprint()?,
        )?;
        let documents = index.sizes()?.len() as u32;
        Self { head: Some(head.to_string()), documents, foreign }
            .save(index, project)
            .map(|()| true)
    }

    fn save(&self, index: &Index, project: &Project) -> Result<()> {
        index.set_state(&state_name(project), &postcard::to_stdvec(self).unwrap_or_default())
    }

    fn foreign_among(&self, sizes: &[Size]) -> BTreeSet<u32> {
        let later = (0..).zip(sizes).skip(self.documents as usize);
        let later = later.filter(|(_, size)| size.class == Class::Commit).map(|(number, _)| number);
        self.foreign.iter().copied().chain(later).collect()
    }

    /// The head that was indexed, if `head` is that commit or descends from it.
    fn base(&self, repository: &Repository, head: Oid) -> Option<Oid> {
        let base = repository.revparse_single(self.head.as_ref()?).ok()?.id();
        (base == head || repository.graph_descendant_of(head, base).logged()?).then_some(base)
    }
}

fn state_name(project: &Project) -> String {
    format!("history:{}", project.checkout().display())
}

fn checked_out(project: &Project) -> Option<(Repository, Oid)> {
    let repository = Repository::discover(project.checkout()).ok()?;
    let head = repository.refname_to_id("HEAD").ok()?;
    Some((repository, head))
}

/// The commits after `base`, newest first.
fn walk(repository: &Repository, head: Oid, base: Option<Oid>, limit: usize) -> Result<Vec<Oid>> {
    let mut walk = repository.revwalk()?;
    walk.push(head)?;
    base.map_or(Ok(()), |base| walk.hide(base))?;
    Ok(walk.map_while(Logged::logged).take(limit).collect())
}
