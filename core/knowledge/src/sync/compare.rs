//! Compares the remote's pages with their bases.

use std::collections::HashSet;

use ctx_base::Result;

use super::ledger::{Base, KnownConflict};
use super::rows::{OnRemote, Relation, RemotePages, Row, page_rows};
use super::session::Session;
use super::{Rename, State, torn};
use crate::catalog::Catalog;
use crate::git::Sha;
use crate::history::Version;
use crate::page::PagePath;

impl Session {
    /// Compares each remote page with its base. A base that turns out to equal the
    /// remote's version is moved there, so that it names the last commit that touched the page.
    pub fn compare(&mut self, catalog: &Catalog) -> Result<RemotePages> {
        let commits: HashSet<_> = self.timeline.commits().map(|commit| commit.sha).collect();
        let mut pages = Vec::with_capacity(self.versions.len());
        for (path, &version) in &self.versions {
            let relation = match self.ledger.bases.get(path) {
                None => Relation::Ahead,
                Some(base) => self.relation(path, base, version, &commits)?,
            };
            let relation = match relation {
                // The user has followed a rewind by hand.
                Relation::Behind => {
                    let base = self.base_of(version)?;
                    let followed =
                        base.hash.as_deref() == catalog.get(path).map(|file| file.content_hash());
                    if followed {
                        self.ledger.set_base(path.clone(), base);
                    }
                    if followed { Relation::Same } else { relation }
                }
                _ => relation,
            };
            let base = self.ledger.bases.get_mut(path).filter(|base| base.hash.is_some());
            if let Some(base) = base.filter(|_| relation == Relation::Same) {
                (base.sha, base.blob) = (version.sha, Some(version.blob));
            }
            let sides = self.ledger.bases.get(path).zip(catalog.get(path));
            let torn = matches!(relation, Relation::Same | Relation::Ahead)
                && sides.is_some_and(|(base, file)| {
                    base.hash.as_deref() != Some(file.content_hash())
                        && torn::is_torn(self, path, base)
                });
            pages.push((path.clone(), OnRemote { version, relation, torn }));
        }
        let mut remote = RemotePages {
            pages: pages.into_iter().collect(),
            complete: true,
            ..RemotePages::default()
        };
        self.forget_finished_removals(catalog);
        self.add_missing_pages(catalog, &commits, &mut remote)?;
        Ok(remote)
    }

    fn forget_finished_removals(&mut self, catalog: &Catalog) {
        let header = &mut self.ledger.header;
        header.unsent.retain(|path| !self.versions.contains_key(path));
        // Without the lock, the files may have been read before a `ctx rm` and the ledger after it.
        if self.lock.is_some() {
            header.removals.retain(|path, _| catalog.get(path).is_none());
        }
        // A move of a page that the remote lost is kept, or its text would go back under the new name.
        let is_over = |to: &Option<PagePath>| {
            to.as_ref().is_none_or(|to| catalog.get(to).is_none() || self.versions.contains_key(to))
        };
        let over = header.removals.iter().filter(|(_, to)| is_over(to)).map(|(path, _)| path);
        let gone = self.removed.keys().chain(over);
        let gone =
            gone.filter(|path| catalog.get(path).is_none() && !self.versions.contains_key(*path));
        for path in gone.cloned().collect::<Vec<_>>() {
            self.ledger.forget(&path);
        }
    }

    /// Tells the files that the remote removed from those that it lost, and from new ones.
    fn add_missing_pages(
        &self,
        catalog: &Catalog,
        commits: &HashSet<Sha>,
        remote: &mut RemotePages,
    ) -> Result<()> {
        let rewound = remote.pages.iter().filter(|(_, page)| page.relation == Relation::Behind);
        remote.lost = rewound.map(|(path, _)| path.clone()).collect();
        let purged: HashSet<_> = self.timeline.tombstones().map(|it| &it.path).collect();
        let had_bases = self.head().is_some() || self.is_source();
        let header = &self.ledger.header;
        let moves = header.removals.iter().filter(|(from, _)| {
            had_bases && !self.versions.contains_key(*from) && !header.unsent.contains(*from)
        });
        remote.lost.extend(moves.filter_map(|(_, to)| to.clone()));
        for file in catalog.own() {
            let path = &file.path;
            if self.versions.contains_key(path) || header.unsent.contains(path) {
                continue;
            }
            let was_shared = |hash| self.find_in_history(path, hash).map(|base| base.is_some());
            let is_lost = match (self.ledger.bases.get(path), self.removed.get(path)) {
                (Some(base), Some(&version))
                    if commits.contains(&base.sha)
                        || was_shared(base.hash.as_deref().unwrap_or_default())? =>
                {
                    let removed = OnRemote { version, relation: Relation::Removed, torn: false };
                    remote.pages.insert(path.clone(), removed);
                    if let Some((to, commit)) = self.timeline.moved_to(path) {
                        let rename = Rename { to: to.clone(), by: Some(commit.author.clone()) };
                        remote.renames.insert(path.clone(), rename);
                    }
                    false
                }
                (Some(_), _) => had_bases,
                (None, Some(_)) => was_shared(file.content_hash())?,
                (None, None) => purged.contains(path),
            };
            remote.lost.extend(is_lost.then(|| path.clone()));
        }
        Ok(())
    }

    fn relation(
        &self,
        path: &PagePath,
        base: &Base,
        version: Version,
        commits: &HashSet<Sha>,
    ) -> Result<Relation> {
        let Some(hash) = &base.hash else {
            return Ok(if base.sha == version.sha { Relation::Same } else { Relation::Ahead });
        };
        Ok(if base.blob == Some(version.blob) || self.base_of(version)?.hash == base.hash {
            Relation::Same
        } else if commits.contains(&base.sha) {
            Relation::Ahead
        } else if self.transport.repo.is_ancestor(version.sha, base.sha) {
            Relation::Behind
        } else if self.find_in_history(path, hash)?.is_some() {
            // The history was rewritten, or is another remote's, but it passed through the base.
            Relation::Ahead
        } else {
            Relation::Diverged
        })
    }

    /// Backfills the bases that it can, then compares.
    pub fn remote_pages(&mut self, catalog: &Catalog) -> Result<RemotePages> {
        super::repair::backfill(self, catalog)?;
        self.compare(catalog)
    }

    /// Records the conflicts among the pages that `concerns` picks, so that they show offline.
    pub fn remember_conflicts(
        &mut self,
        catalog: &Catalog,
        remote: &RemotePages,
        concerns: impl Fn(&Row) -> bool,
    ) {
        let mut conflicts = self.ledger.header.conflicts.clone();
        for row in page_rows(catalog, &self.ledger, remote).iter().filter(|row| concerns(row)) {
            let known = conflicts.remove(row.path);
            // An invalid file is often a merge in progress, so its conflict is not forgotten.
            let lasts = row.state() == State::Conflict
                || (row.state() == State::Invalid && known.is_some());
            if let Some(remote) = row.last_change().filter(|_| lasts) {
                let shown = known.and_then(|known| known.shown);
                let (diverged, removed) = (row.is(Relation::Diverged), row.is(Relation::Removed));
                let renamed = row.renamed.clone();
                let seen = KnownConflict { remote, shown, diverged, removed, renamed };
                conflicts.insert(row.path.clone(), seen);
            }
        }
        conflicts.retain(|path, _| remote.pages.contains_key(path));
        self.ledger.header.conflicts = conflicts;
    }
}
