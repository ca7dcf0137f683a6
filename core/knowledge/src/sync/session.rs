//! One look at the remote, with the ledger brought up to date by what it shows.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use ctx_base::{Code, Logged, Result, text, threads};

use super::ledger::{Base, Ledger};
use super::lock::Lock;
use super::{contexo, remote};
use crate::Project;
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::git::{Repo, Sha, Timeout, Transport};
use crate::history::{self, Timeline, Version};
use crate::page::{self, PagePath};

const MAX_CACHED_BYTES: usize = 16 << 10;

pub(super) struct Session {
    pub project: Project,
    pub transport: Transport,
    pub timeline: Timeline,
    /// The pages at the remote's head.
    pub versions: BTreeMap<PagePath, Version>,
    /// The pages that a commit removed, and that are not back.
    pub removed: BTreeMap<PagePath, Version>,
    pub ledger: Ledger,
    /// The ledger as it is on disk.
    saved: Ledger,
    pub lock: Option<Lock>,
    /// What was read for a comparison, since a pull goes on to write just those versions.
    blob_cache: RefCell<HashMap<Sha, Content>>,
}

/// A version's bytes, and the base that a file with those bytes has.
pub(super) struct Content {
    pub bytes: Vec<u8>,
    pub base: Base,
}

impl Session {
    /// Fetches, and looks at the files meanwhile. With a `command` it first takes the lock in that
    /// name; a dry run has none.
    pub fn open(
        project: &Project,
        command: Option<&str>,
        may_prompt: bool,
    ) -> Result<(Self, Catalog)> {
        let transport = remote::connect(project, &project.config()?, Timeout::syncing(may_prompt))?;
        let lock = command.map(|command| Lock::wait(project, command)).transpose()?;
        with_catalog(project, || {
            let (ledger, head) = (Ledger::load(project)?, transport.fetch()?);
            Ok(Self { lock, ..Self::at(project, transport, ledger, head)? })
        })
    }

    /// The ledger must have been read before `head` was fetched. A push in between would
    /// otherwise make the remote look rewound.
    pub fn at(
        project: &Project,
        transport: Transport,
        ledger: Ledger,
        head: Option<Sha>,
    ) -> Result<Self> {
        let (timeline, versions, removed, blob_cache) = Default::default();
        let (project, saved) = (project.clone(), ledger.clone());
        let mut session = Self {
            project,
            transport,
            timeline,
            versions,
            removed,
            ledger,
            saved,
            lock: None,
            blob_cache,
        };
        session.move_to(head)?;
        if head.is_some() {
            session.adopt_remote();
        }
        Ok(session)
    }

    pub fn move_to(&mut self, head: Option<Sha>) -> Result<()> {
        self.timeline = timeline(&self.project, &self.transport.repo, head, "")?;
        self.versions = self.timeline.pages(&self.transport.repo.objects)?;
        self.removed = self.timeline.removals();
        self.removed.retain(|path, _| !self.versions.contains_key(path));
        for push in std::mem::take(&mut self.ledger.header.pushes) {
            if self.timeline.commits().any(|commit| commit.sha == push.commit) {
                push.bases.into_iter().for_each(|(path, base)| self.ledger.set_base(path, base));
            } else if push.parent == head {
                // The git of a killed ctx may still be sending it.
                self.ledger.header.pushes.push(push);
            }
        }
        Ok(())
    }

    /// Whether the bases came from this remote.
    pub fn is_source(&self) -> bool {
        self.ledger.header.source == Some(self.transport.address.tracking_ref())
    }

    /// Takes the bases over from another remote. What this one lacks it has not lost, unless it
    /// has the other's history.
    pub fn adopt_remote(&mut self) {
        if self.is_source() {
            return;
        }
        let (objects, head) = (&self.transport.repo.objects, self.head());
        let never_had = self.ledger.bases.iter().filter(|(path, base)| {
            !self.versions.contains_key(*path)
                && !self.removed.contains_key(*path)
                && head.is_none_or(|head| objects.merge_base(head.0, base.sha.0).is_err())
        });
        self.ledger.header.unsent = never_had.map(|(path, _)| path.clone()).collect();
        self.ledger.header.source = Some(self.transport.address.tracking_ref());
    }

    pub fn head(&self) -> Option<Sha> {
        self.timeline.head()
    }

    pub fn read(&self, version: Version) -> Result<Content> {
        let blob_cache = self.blob_cache.borrow_mut().remove(&version.blob);
        if let Some(content) = blob_cache.filter(|content| content.base.sha == version.sha) {
            return Ok(content);
        }
        let bytes = history::read_bytes(&self.transport.repo.objects, version.blob)?;
        Ok(Content { base: Base::new(version, page::content_hash(&bytes)), bytes })
    }

    /// A version too large to read gets a hash that no file has.
    pub fn base_of(&self, version: Version) -> Result<Base> {
        match self.read(version) {
            Err(error) if error.code == Code::TooLarge => {
                Ok(Base::new(version, text::sha256(version.blob.0)))
            }
            Err(error) => Err(error),
            Ok(content) => {
                let base = content.base.clone();
                if content.bytes.len() <= MAX_CACHED_BYTES {
                    self.blob_cache.borrow_mut().insert(version.blob, content);
                }
                Ok(base)
            }
        }
    }

    /// The newest version of a page that has this content, as a base.
    pub fn find_in_history(&self, path: &PagePath, hash: &str) -> Result<Option<Base>> {
        for revision in self.timeline.revisions(path) {
            let Some(blob) = revision.after else { continue };
            let base = self.base_of(Version { sha: revision.commit.sha, blob })?;
            if base.hash.as_deref() == Some(hash) {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    /// Writes the ledger if it changed. Without the lock, it is written only if nobody else is
    /// syncing or has synced meanwhile.
    pub fn save(&mut self) -> Result<()> {
        if self.ledger == self.saved && !(self.ledger.damaged && self.lock.is_some()) {
            return Ok(());
        }
        let _lock = match self.lock {
            Some(_) => None,
            None => match Lock::try_acquire(&self.project, "status")? {
                Some(lock) if !self.saved.damaged && Ledger::load(&self.project)? == self.saved => {
                    Some(lock)
                }
                _ => return Ok(()),
            },
        };
        self.ledger.save(&self.project)?;
        self.saved = self.ledger.clone();
        Ok(())
    }
}

/// Reads the page files while `work` waits for git.
pub(super) fn with_catalog<T: Send>(
    project: &Project,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, Catalog)> {
    let (catalog, worked) = threads::both(|| Catalog::load(project), work);
    Ok((worked?, catalog?))
}

pub(super) fn timeline(
    project: &Project,
    repo: &Repo,
    head: Option<Sha>,
    folder: &str,
) -> Result<Timeline> {
    let cache_file = Cache::Timeline.path(project);
    head.map_or(Ok(Timeline::default()), |head| {
        Timeline::load(&repo.objects, head.0, folder, &cache_file)
    })
}

/// The bytes of a base, from git or from the snapshot that Contexo took.
pub(super) fn base_bytes(
    project: &Project,
    repo: &Repo,
    path: &PagePath,
    base: &Base,
) -> Option<Vec<u8>> {
    let in_git = base.blob.and_then(|blob| history::read_bytes(&repo.objects, blob).logged());
    let bytes = in_git.or_else(|| contexo::snapshot(project, path))?;
    (base.hash.as_ref()? == &page::content_hash(&bytes)).then_some(bytes)
}
