//! Puts pages in place so that a kill or a full disk at any moment loses nothing. All are staged,
//! the ledger is told of them, and only then is each moved. Whoever reads the ledger next sees from
//! the staged files that are left exactly how far it went.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctx_base::{IoContext, Logged, Result, Warning, files, system, threads, time};

use super::ledger::{Base, staged_file, staging_dir};
use super::session::Session;
use super::torn;
use crate::catalog::Catalog;
use crate::page::{self, PagePath};
use crate::{Project, store};

/// Past this many pages the wait for the disk would outweigh all other work, so copies of the
/// remote's pages are only marked: see [`torn`].
const FLUSHED_PAGES: usize = 8;
const PAGES_PER_THREAD: usize = 32;
const MAX_THREADS: usize = 7;

/// What a page's place held when the decision to write was taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Expected {
    Nothing,
    Content(String),
    /// A link, or a file too large to be a page.
    Other,
}

impl Expected {
    pub fn now(project: &Project, path: &PagePath) -> Self {
        match store::read_bytes(project, path) {
            Ok(None) => Self::Nothing,
            Ok(Some(bytes)) => Self::Content(page::content_hash(&bytes)),
            Err(_) => Self::Other,
        }
    }
}

pub(super) struct Staging {
    project: Project,
    pages: Vec<(PagePath, Base, Expected)>,
    /// The positions of the pages that hold a merge, which no pull could bring again.
    merges: HashSet<usize>,
}

impl Staging {
    pub fn new(session: &Session) -> Result<Self> {
        let (project, folder) = (session.project.clone(), staging_dir(&session.project));
        if folder.exists() {
            // The ledger on disk may still depend on what a killed run left here.
            session.ledger.save(&project)?;
            fs::remove_dir_all(&folder).at(&folder)?;
        }
        Ok(Self { project, pages: Vec::new(), merges: HashSet::new() })
    }

    pub fn add(
        &mut self,
        path: &PagePath,
        bytes: &[u8],
        base: Base,
        replaces: Expected,
    ) -> Result<()> {
        let file = staged_file(&self.project, self.pages.len());
        if self.pages.is_empty() {
            let folder = staging_dir(&self.project);
            system::create_private_dir(&folder).at(&folder)?;
        }
        if let Err(error) = fs::write(&file, bytes) {
            // Gives a full disk its room back.
            fs::remove_dir_all(staging_dir(&self.project)).logged();
            return Err(error).at(self.project.page_file(path));
        }
        self.pages.push((path.clone(), base, replaces));
        Ok(())
    }

    /// Has the page that was added last flushed, however many there are.
    pub fn flush_last(&mut self) {
        self.merges.extend(self.pages.len().checked_sub(1));
    }

    /// Moves the pages into place, except those whose file has changed since it was looked at.
    /// It saves the ledger, and says which pages were written.
    pub fn finish(self, session: &mut Session) -> Result<Vec<PagePath>> {
        if self.pages.is_empty() {
            return session.save().map(|()| Vec::new());
        }
        self.flush_or_mark()?;
        let writes = self.pages.iter().map(|(path, base, _)| (path.clone(), base.clone()));
        session.ledger.header.writes = writes.collect();
        session.save()?;
        let moved = self.move_all();
        let written = session.ledger.recover_writes(&self.project);
        session.save()?;
        fs::remove_dir_all(staging_dir(&self.project)).logged();
        moved.map(|()| written)
    }

    fn flush_or_mark(&self) -> Result<()> {
        for (position, (_, base, _)) in self.pages.iter().enumerate() {
            let staged = staged_file(&self.project, position);
            let file = File::options().write(true).open(&staged).at(&staged)?;
            let may_wait = self.pages.len() > FLUSHED_PAGES && !self.merges.contains(&position);
            if !(may_wait && file.set_modified(torn::mark(base)).is_ok()) {
                file.sync_data().at(&staged)?;
            }
        }
        Ok(())
    }

    /// Replacing a file mostly waits for the disk to free the old one, so many go at once.
    fn move_all(&self) -> Result<()> {
        let _turn = store::lock_pages(&self.project)?;
        let next = AtomicUsize::new(0);
        let work = |_| loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some((path, _, replaces)) = self.pages.get(position) else { return Ok(()) };
            if Expected::now(&self.project, path) == *replaces {
                self.move_one(position, path, replaces)?;
            }
        };
        let replacements =
            self.pages.iter().filter(|(.., found)| *found != Expected::Nothing).count();
        let helpers = (replacements / PAGES_PER_THREAD).min(MAX_THREADS);
        threads::with_helpers(helpers, work).into_iter().collect()
    }

    fn move_one(&self, position: usize, path: &PagePath, replaces: &Expected) -> Result<()> {
        let (staged, file) = (staged_file(&self.project, position), self.project.page_file(path));
        if matches!(replaces, Expected::Content(_)) {
            let kept =
                file.metadata().and_then(|old| fs::set_permissions(&staged, old.permissions()));
            kept.at(&file)?;
        }
        match fs::rename(&staged, &file) {
            // The page's folder is missing, or is a link to another disk.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::CrossesDevices) =>
            {
                files::write(&file, fs::read(&staged).at(&staged)?)?;
                files::remove(&staged)
            }
            moved => moved.at(&file),
        }
    }
}

/// Such a page drops out of briefs, which must not go unsaid.
pub(super) fn invalid_page_warning<'a>(
    catalog: &Catalog,
    written: impl IntoIterator<Item = &'a PagePath>,
) -> Option<Warning> {
    let is_invalid =
        |path: &&PagePath| catalog.get(path).is_some_and(|file| file.invalid.is_some());
    let message = "the remote's version of these pages is not valid; `ctx status` says why";
    let warning =
        Warning::new("invalid_page", message).about(written.into_iter().filter(is_invalid));
    (!warning.paths.is_empty()).then_some(warning)
}

/// Copies a page's file to `.sync/backup/<path>.<time>`, durably, and gives that name.
/// The backup of a personal page stays with those pages, and its name is a whole path.
pub fn back_up(project: &Project, path: &PagePath) -> Result<String> {
    if !path.is_own() {
        let (owner, path) = store::owner_of(project, path)?;
        return Ok(owner.dir().join(back_up(&owner, &path)?).display().to_string());
    }
    let file = project.page_file(path);
    save_backup(project, path, &fs::read(&file).at(&file)?)
}

pub(super) fn save_backup(project: &Project, path: &PagePath, bytes: &[u8]) -> Result<String> {
    let is_taken = |name: &String| project.dir().join(name).exists();
    let name = time::free_name(|time| format!(".sync/backup/{path}.{time}"), is_taken);
    files::write_private(&project.dir().join(&name), bytes)?;
    Ok(name)
}
