//! A history as it would be had one page never been in it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use ctx_base::Result;
use git2::build::TreeUpdateBuilder;
use git2::{Commit, Oid, Repository, Sort, Tree};

use super::Timeline;
use crate::git::Sha;
use crate::page::PagePath;

pub struct Rewritten {
    /// `None` if no commit is left.
    pub head: Option<Sha>,
    /// The page's path, then those that it had before it was moved.
    pub paths: Vec<PagePath>,
    /// Each commit that was made anew, with the one that it stands for.
    pub originals: HashMap<Oid, Oid>,
}

/// Writes the new commits, and moves no ref. A commit that changed nothing else is left out, with
/// its message. The same input gives the same ids, by which a server checks a purge.
pub fn without_page(repo: &Repository, timeline: &Timeline, page: &PagePath) -> Result<Rewritten> {
    // Under a former path only the page's own versions go: another page may have that path now.
    let revisions = timeline.revisions(page);
    let blobs: HashSet<_> = revisions.iter().filter_map(|revision| revision.after).collect();
    let former: BTreeSet<_> = revisions.iter().map(|revision| revision.path).collect();
    let former = former.into_iter().filter(|path| *path != page);
    let paths: Vec<_> = std::iter::once(page).chain(former).cloned().collect();
    let strip = |tree: &Tree| {
        let mut update = TreeUpdateBuilder::new();
        let mut is_changed = false;
        for path in &paths {
            let entry = tree.get_path(Path::new(path.as_str()));
            if entry.is_ok_and(|entry| path == page || blobs.contains(&Sha(entry.id()))) {
                update.remove(path.as_str())?;
                is_changed = true;
            }
        }
        if is_changed { update.create_updated(repo, tree) } else { Ok(tree.id()) }
    };
    let mut walk = repo.revwalk()?;
    walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
    timeline.head().map(|head| walk.push(head.0)).transpose()?;
    let (mut new_ids, mut originals) = (HashMap::<Oid, Option<Oid>>::new(), HashMap::new());
    for id in walk {
        let old = repo.find_commit(id?)?;
        let tree = repo.find_tree(strip(&old.tree()?)?)?;
        let mut parents: Vec<_> = old.parent_ids().filter_map(|id| *new_ids.get(&id)?).collect();
        parents.dedup();
        let is_same = tree.id() == old.tree_id() && old.parent_ids().eq(parents.iter().copied());
        let parents = parents.iter().map(|id| repo.find_commit(*id));
        let parents = parents.collect::<Result<Vec<_>, _>>()?;
        let was_empty = changes_nothing(&old.tree()?, &old.parents().collect::<Vec<_>>());
        let new = if is_same {
            Some(old.id())
        } else if changes_nothing(&tree, &parents) && !was_empty {
            parents.first().map(Commit::id)
        } else {
            let message = String::from_utf8_lossy(old.message_bytes());
            let parents: Vec<_> = parents.iter().collect();
            let new =
                repo.commit(None, &old.author(), &old.committer(), &message, &tree, &parents)?;
            originals.insert(new, old.id());
            Some(new)
        };
        new_ids.insert(old.id(), new);
    }
    let head = timeline.head().and_then(|head| *new_ids.get(&head.0)?).map(Sha);
    Ok(Rewritten { head, paths, originals })
}

fn changes_nothing(tree: &Tree, parents: &[Commit]) -> bool {
    match parents {
        [] => tree.is_empty(),
        [parent] => parent.tree_id() == tree.id(),
        _ => false,
    }
}

/// Whether `tip`, or a commit behind it that `except` does not lead to, has one of the pages.
pub fn ever_had(
    repo: &Repository,
    tip: Sha,
    except: Option<Sha>,
    pages: &[&PagePath],
) -> Result<bool> {
    let mut walk = repo.revwalk()?;
    walk.push(tip.0)?;
    except.map(|except| walk.hide(except.0)).transpose()?;
    for id in walk {
        let tree = repo.find_commit(id?)?.tree()?;
        if pages.iter().any(|page| tree.get_path(Path::new(page.as_str())).is_ok()) {
            return Ok(true);
        }
    }
    Ok(false)
}
