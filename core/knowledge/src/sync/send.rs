//! Sends a batch as one commit: a compare-and-swap on the branch, tried again after each lost race.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use ctx_base::{Code, Error, Result, Warning, secrets, text};

use super::ledger::{Base, PendingPush};
use super::push::conflict;
use super::{Push, PushDoc, PushedPage, Removal, WriteKind};
use crate::config::Remote;
use crate::git::{FileEdit, NO_DEPLOYMENT, Pushed, Sha};
use crate::history::{Move, Version};

/// Under the two minutes that clients give a push.
const GIVE_UP_AFTER: Duration = Duration::from_secs(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(6);
/// How often to try a branch that is locked but does not move.
const LOCKED_BRANCH_TRIES: u32 = 5;
/// Pushes of unknown outcome that the ledger keeps.
const MAX_PENDING: usize = 8;

impl Push {
    /// Conflicts are no error here: they are in the document, beside the pages that did land.
    pub fn send(mut self) -> Result<PushDoc> {
        let given =
            self.request.message.as_deref().map(str::trim).filter(|given| !given.is_empty());
        self.document.message = match given {
            Some(given) => secrets::mask(&given.replace('\0', "")).into_owned(),
            None => format!(
                "ctx push ({})",
                text::count(self.batch.len() + self.removals.len(), "page")
            ),
        };
        if self.request.outbox {
            self.write_to_outbox()?;
        }
        if self.request.dry_run || self.request.outbox {
            self.report(None);
            return Ok(self.document);
        }
        let landed = self.land()?;
        if landed.is_some() || !self.batch.is_empty() {
            self.report(landed);
        }
        self.remember_conflicts()?;
        self.session.save()?;
        Ok(self.document)
    }

    /// The new head, or `None` if there was nothing to send.
    fn land(&mut self) -> Result<Option<Sha>> {
        let started = Instant::now();
        let (mut races, mut unmoved) = (0, 0);
        let mut attempt_started = started;
        loop {
            let expected = self.session.head().filter(|_| !self.moves_history);
            let Some(commit) = self.commit()? else { return Ok(None) };
            let outcome = self.session.transport.push(&self.target, commit, expected)?;
            let pushes = &mut self.session.ledger.header.pushes;
            let pending = pushes.pop_if(|pending| pending.commit == commit);
            let Pushed::Rejected { error, contended } = outcome else {
                pushes.clear();
                self.session.adopt_remote();
                for removal in &self.removals {
                    self.session.ledger.forget(&removal.path);
                }
                for (path, base) in pending.into_iter().flat_map(|pending| pending.bases) {
                    self.session.ledger.set_base(path, base);
                }
                return Ok(Some(commit));
            };
            races += 1;
            // A team server lines its clients up, and a pause would waste our turn.
            if contended && self.session.transport.login.is_none() {
                thread::sleep(pause(attempt_started.elapsed(), races));
            }
            attempt_started = Instant::now();
            let head = self.session.transport.fetch()?;
            unmoved = if head == expected { unmoved + 1 } else { 0 };
            if unmoved >= if contended { LOCKED_BRANCH_TRIES } else { 1 } {
                return Err(error);
            }
            if started.elapsed() > GIVE_UP_AFTER {
                let message = "others kept pushing first, so nothing was sent";
                return Err(Error::new(Code::ServerError, message).advise("ctx push"));
            }
            let repo = &self.session.transport.repo;
            if expected.is_some_and(|old| head.is_none_or(|new| !repo.is_ancestor(old, new))) {
                let message = "the remote's history was rewritten just now, so nothing was sent";
                return Err(Error::new(Code::Stale, message).advise("ctx pull"));
            }
            if head != expected {
                self.catch_up(head)?;
            }
        }
    }

    /// Commits the batch on the remote's head. The ledger hears of it before it is sent, so that
    /// a push that lands unobserved is not taken for a teammate's.
    fn commit(&mut self) -> Result<Option<Sha>> {
        let (transport, parent) = (&self.session.transport, self.session.head());
        if self.batch.is_empty() && self.removals.is_empty() {
            return Ok(parent.filter(|_| self.moves_history));
        }
        let written = self.batch.iter().map(|page| (page.path.as_str(), Some(&*page.bytes)));
        let removed = self.removals.iter().map(|removal| (removal.path.as_str(), None));
        let files: Vec<_> = written.chain(removed).chain(self.deployment_switch()).collect();
        let moves = self.removals.iter().filter_map(|Removal { path, moved_to, .. }| {
            Some(Move { from: path.clone(), to: moved_to.clone()? }.trailer())
        });
        let message = format!("{}\n\n{}", self.document.message, moves.collect::<String>());
        let made = transport.commit(parent, &files, &format!("{}\n", message.trim_end()))?;
        self.document.warnings.retain(|warning| warning.code != "unsigned_commit");
        self.document.warnings.extend(made.unsigned_because.map(|cause| {
            Warning::new("unsigned_commit", format!("the commit could not be signed: {cause}"))
        }));
        let bases = self.batch.iter().zip(made.blobs).map(|(page, blob)| {
            (page.path.clone(), Base::new(Version { sha: made.sha, blob }, page.hash.clone()))
        });
        let pushes = &mut self.session.ledger.header.pushes;
        pushes.drain(..pushes.len().saturating_sub(MAX_PENDING));
        pushes.push(PendingPush { commit: made.sha, parent, bases: bases.collect() });
        self.session.save()?;
        Ok(Some(made.sha))
    }

    /// The file that keeps Vercel from building the branch, where it might and the file is missing.
    /// A project need not have any file of Vercel's, so the hosts that it connects to count too.
    fn deployment_switch(&self) -> Option<FileEdit<'static>> {
        let (transport, (name, content)) = (&self.session.transport, NO_DEPLOYMENT);
        let (address, root) = (&transport.address, self.session.project.root());
        let is_hosted = ["github.com", "gitlab.com", "bitbucket.org"]
            .iter()
            .any(|host| address.url.contains(host));
        let uses_vercel =
            [name, "vercel.ts", ".vercel"].iter().any(|file| root.join(file).exists());
        let has_file = |head: Sha| {
            let tree = transport.repo.objects.find_commit(head.0).and_then(|commit| commit.tree());
            tree.and_then(|tree| tree.get_path(Path::new(name))).is_ok()
        };
        let is_needed = address.is_named()
            && address.branch == Remote::default_branch()
            && (is_hosted || uses_vercel)
            && !self.session.head().is_some_and(has_file);
        is_needed.then_some((name, Some(content)))
    }

    /// Takes out of the batch what the winner of the race has changed.
    fn catch_up(&mut self, head: Option<Sha>) -> Result<()> {
        self.moves_history = false;
        self.session.move_to(head)?;
        let session = &mut self.session;
        for mut page in std::mem::take(&mut self.batch) {
            let (now, base) =
                (session.versions.get(&page.path).copied(), session.ledger.bases.get(&page.path));
            // A killed push of our own may have landed meanwhile, and moved the base with it.
            let is_known = |now: &Version| {
                [page.replaces.map(|seen| seen.blob), base.and_then(|base| base.blob)]
                    .contains(&Some(now.blob))
            };
            let removal = page.replaces.and(session.removed.get(&page.path).copied());
            let theirs = now.map(|now| session.base_of(now)).transpose()?;
            if let Some(theirs) = theirs.filter(|theirs| theirs.hash.as_ref() == Some(&page.hash)) {
                self.document.pushed.push(PushedPage {
                    kind: page.kind(),
                    path: page.path.clone(),
                    sha: Some(theirs.sha),
                });
                session.ledger.set_base(page.path, theirs);
            } else if let Some(now) = now.filter(|now| !is_known(now)).or(removal) {
                self.document.conflicts.push(conflict(&page.path, base, now));
            } else {
                page.replaces = now;
                self.batch.push(page);
            }
        }
        for removal in std::mem::take(&mut self.removals) {
            match session.versions.get(&removal.path) {
                Some(now) if now.blob == removal.replaces.blob => self.removals.push(removal),
                Some(&now) => {
                    let base = session.ledger.bases.get(&removal.path);
                    self.document.conflicts.push(conflict(&removal.path, base, now));
                    self.batch.retain(|page| Some(&page.path) != removal.moved_to.as_ref());
                }
                None => session.ledger.forget(&removal.path),
            }
        }
        Ok(())
    }

    fn report(&mut self, new_head: Option<Sha>) {
        let sent = self.batch.iter().map(|page| PushedPage {
            path: page.path.clone(),
            kind: page.kind(),
            sha: new_head,
        });
        let pushed = &mut self.document.pushed;
        pushed.extend(sent);
        if self.moves_history {
            pushed.extend(self.session.versions.iter().map(|(path, version)| PushedPage {
                path: path.clone(),
                kind: WriteKind::Create,
                sha: new_head.and(Some(version.sha)),
            }));
            let message =
                "the pages and their history are copied from the previous remote to this one";
            self.document.warnings.push(Warning::new("history_moved", message));
        }
        pushed.sort_by(|a, b| a.path.cmp(&b.path));
        pushed.dedup_by(|a, b| a.path == b.path);
        self.document.removed = self.removals.iter().map(|it| it.path.clone()).collect();
        self.document.new_head = new_head;
    }
}

/// A random wait that grows with each lost race, so that many pushers spread out.
fn pause(attempt_took: Duration, races: u32) -> Duration {
    let window = attempt_took.saturating_mul(1 << (races - 1).min(8)).min(LONGEST_PAUSE);
    window.mul_f64((RandomState::new().hash_one(races) % 1000) as f64 / 1000.0)
}
