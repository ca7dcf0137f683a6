//! Erases this machine's copies of the pages that were purged from the remote. Each step can be
//! repeated, and the ledger notes a purge last, so one that was cut short is finished by the next sync.

use std::collections::HashSet;
use std::path::Path;

use ctx_base::{Logged, Result, Warning, files, text};
use similar::{ChangeTag, TextDiff};

use super::RemovedPage;
use super::ledger::staging_dir;
use super::session::{Session, base_bytes};
use crate::catalog::Catalog;
use crate::git::{Repo, Sha};
use crate::history::Tombstone;
use crate::journal::Journal;
use crate::page::PagePath;
use crate::{history, search, store};

impl Session {
    /// Gives the pages whose files went, and reads `catalog` again. A dry run erases nothing.
    pub fn apply_purges(
        &mut self,
        catalog: &mut Catalog,
    ) -> Result<(Vec<RemovedPage>, Vec<Warning>)> {
        let tombstones = self.timeline.tombstones();
        let due = tombstones.filter(|tombstone| !self.ledger.header.purged.contains(*tombstone));
        let due: Vec<_> = due.cloned().collect();
        if due.is_empty() || self.lock.is_none() {
            return Ok(Default::default());
        }
        let paths: Vec<_> = due.iter().map(|tombstone| &tombstone.path).collect();
        let mut removed = Vec::new();
        for tombstone in &due {
            removed.extend(self.erase_page(tombstone, &due)?);
        }
        self.save()?;
        let mut warnings = Vec::from_iter(self.drop_fetched_refs(&paths));
        match self.erase_derived(&paths) {
            Ok(()) => self.ledger.header.purged.extend(due),
            Err(error) => {
                let message = format!(
                    "a copy of a purged page may be left, so the next sync tries again: {error}"
                );
                warnings.push(Warning::new("purge_unfinished", message));
            }
        }
        *catalog = Catalog::load(&self.project)?;
        self.save()?;
        super::keep_copies(&self.project)?;
        Ok((removed, warnings))
    }

    /// The file goes only if it came from the purged history. Any other just has the same name.
    fn erase_page(
        &mut self,
        tombstone: &Tombstone,
        due: &[Tombstone],
    ) -> Result<Option<RemovedPage>> {
        let (project, path) = (&self.project, &tombstone.path);
        let base = self.ledger.bases.get(path);
        // The page was written anew after the purge, and this machine has that one.
        if base.is_some_and(|base| {
            self.timeline.revisions(path).iter().any(|it| it.commit.sha == base.sha)
        }) {
            return Ok(None);
        }
        let _turn = store::lock_pages(project)?;
        let here = self.ledger.header.removals.get(path).cloned().flatten();
        let here = here.unwrap_or_else(|| path.clone());
        let saved = store::read_bytes(project, &here).logged().flatten().filter(|_| base.is_some());
        let was_here = saved.is_some();
        let shared = base.and_then(|base| base_bytes(project, &self.transport.repo, path, base));
        let own = saved
            .zip(shared)
            .map(|(saved, shared)| own_lines(&text::plain(&shared), &text::plain(&saved)));
        let own = own.filter(|own| !own.trim().is_empty());
        let backup_file =
            own.is_some().then(|| format!(".sync/backup/{here}.{}", suffix(tombstone)));
        if let (Some(name), Some(own)) = (&backup_file, own) {
            files::write_private(&project.dir().join(name), own)?;
        }
        for path in [path, &here] {
            remove_backups(&project.sync_dir().join("backup").join(path.as_str()), due)?;
            // Contexo's snapshots and the proposals lie at the page's path.
            let folders =
                files::entries(project.sync_dir()).chain(files::entries(project.local_dir()));
            for folder in folders.map(|entry| entry.path()).filter(|it| it.is_dir()) {
                let copy = folder.join(path.as_str());
                files::remove(&copy.with_extension("json"))?;
                files::remove(&copy)?;
            }
        }
        if was_here {
            files::remove(&project.page_file(&here))?;
        }
        self.ledger.forget(path);
        Ok(was_here.then_some(RemovedPage { path: path.clone(), backup_file, purged: true }))
    }

    fn erase_derived(&self, paths: &[&PagePath]) -> Result<()> {
        let (project, repo) = (&self.project, &self.transport.repo);
        for (name, tip) in repo.our_refs()? {
            if history::ever_had(&repo.objects, tip, self.head(), paths)? {
                repo.delete_ref(&name)?;
            }
        }
        repo.prune()?;
        search::discard(project)?;
        files::remove_all(&project.cache_dir())?;
        files::remove_all(&staging_dir(project))?;
        // Without the cache, nothing shows that these list a page which has gone.
        files::remove(&project.dir().join("index.md"))?;
        files::remove(&project.dir().join("tags.md"))?;
        Journal::open_existing(project)?
            .map_or(Ok(()), |journal| journal.forget_injections_of(paths))
    }

    /// The user's own `git fetch` brings the branch into the code's repository. The next one
    /// brings it back without the page. Pruning there would take their unreachable work too.
    fn drop_fetched_refs(&self, paths: &[&PagePath]) -> Option<Warning> {
        let (code, branch) =
            (Repo::of_code(self.project.root())?.objects, &self.transport.address.branch);
        let current = self
            .timeline
            .commits()
            .map(|commit| commit.sha)
            .find(|sha| code.find_commit(sha.0).is_ok());
        let mut had_any = false;
        for mut reference in
            code.references_glob(&format!("refs/remotes/*/{branch}")).logged()?.flatten()
        {
            // It may have been fetched again since, which leaves the old commits in its log.
            let log = code.reflog(&String::from_utf8_lossy(reference.name_bytes())).logged();
            let earlier = log.iter().flat_map(|log| log.iter()).map(|entry| entry.id_old());
            let mut tips =
                reference.target().into_iter().chain(earlier).filter(|tip| !tip.is_zero());
            if tips.any(|tip| history::ever_had(&code, Sha(tip), current, paths).unwrap_or(true)) {
                had_any = true;
                reference.delete().logged();
            }
        }
        let message = format!(
            "git fetched the purged page into this clone with the branch {branch}. Delete any local branch \
             that you made from it, then run `git gc --prune=now`"
        );
        had_any.then(|| Warning::new("purged_in_clone", message))
    }
}

/// Ends the name of the backup that holds the lines which were added here.
fn suffix(tombstone: &Tombstone) -> String {
    format!("unpushed-{}", text::short_hash(&tombstone.id, 8))
}

/// `page` is the backups' path without their suffix. Those that these purges made stay.
fn remove_backups(page: &Path, due: &[Tombstone]) -> Result<()> {
    let is_kept =
        |file: &Path| due.iter().any(|it| file.extension().is_some_and(|end| *end == *suffix(it)));
    let backups = page.parent().into_iter().flat_map(files::entries).map(|entry| entry.path());
    backups
        .filter(|file| file.with_extension("") == page && !is_kept(file))
        .try_for_each(|file| files::remove(&file))
}

/// The lines that were added here. One that shares a word with a line that it replaces may still
/// hold the secret, and is left out.
fn own_lines(shared: &str, saved: &str) -> String {
    let words = |line: &str| {
        let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
        words.map(str::to_lowercase).collect::<Vec<_>>()
    };
    let known: HashSet<_> = shared.lines().collect();
    let diff = TextDiff::from_lines(shared, saved);
    let mut own = String::new();
    for operation in diff.ops() {
        let lines = |tag| {
            diff.iter_changes(operation).filter(move |it| it.tag() == tag).map(|it| it.value())
        };
        let replaced: HashSet<_> = lines(ChangeTag::Delete).flat_map(words).collect();
        own.extend(lines(ChangeTag::Insert).filter(|line| {
            !known.contains(line.trim_end_matches('\n'))
                && !words(line).iter().any(|word| replaced.contains(word))
        }));
    }
    own
}
