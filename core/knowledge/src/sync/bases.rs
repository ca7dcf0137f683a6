//! The pages as they were last synced, for callers that ask no remote.

use std::borrow::Cow;
use std::cell::OnceCell;

use ctx_base::{Logged, Result};

use super::StatusDoc;
use super::ledger::Ledger;
use super::rows::{RemotePages, page_rows};
use super::session::base_bytes;
use crate::Project;
use crate::catalog::{Catalog, Entry};
use crate::git::Repo;
use crate::page::{Page, PagePath};

pub struct Bases<'a> {
    project: &'a Project,
    ledger: Cow<'a, Ledger>,
    repo: OnceCell<Option<Repo>>,
}

impl<'a> Bases<'a> {
    pub fn load(project: &'a Project) -> Result<Self> {
        Ok(Self { project, ledger: Cow::Owned(Ledger::load(project)?), repo: OnceCell::new() })
    }

    /// From the ledger that a status has read already.
    pub fn of_status(project: &'a Project, status: &'a StatusDoc) -> Self {
        Self { project, ledger: Cow::Borrowed(&status.pages.ledger), repo: OnceCell::new() }
    }

    /// The content hash of a page's base.
    pub fn hash(&self, path: &PagePath) -> Option<&str> {
        self.ledger.bases.get(path)?.hash.as_deref()
    }

    /// The path that the team still knows a moved page by.
    pub fn moved_from(&self, path: &PagePath) -> Option<&PagePath> {
        let mut removals = self.ledger.header.removals.iter();
        removals.find(|(_, to)| to.as_ref() == Some(path)).map(|(from, _)| from)
    }

    /// Where a page that the team knows by this path was moved here.
    pub fn moved_to(&self, path: &PagePath) -> Option<&PagePath> {
        self.ledger.header.removals.get(path)?.as_ref()
    }

    /// The page as the team has it, also if it was moved since.
    pub fn page(&self, path: &PagePath) -> Option<Page> {
        let path = self.moved_from(path).unwrap_or(path);
        let base = self.ledger.bases.get(path)?;
        let repo = self.repo.get_or_init(|| Repo::of(self.project).logged()).as_ref()?;
        Page::parse(path, &base_bytes(self.project, repo, path, base)?).ok()
    }

    /// The new and modified pages. It starts no program.
    pub fn unshared<'c>(&self, catalog: &'c Catalog) -> Vec<&'c Entry> {
        let remote = RemotePages::remembered(&self.ledger);
        let rows = page_rows(catalog, &self.ledger, &remote);
        let ahead = rows.iter().filter(|row| row.state().is_ahead());
        ahead.filter_map(|row| catalog.get(row.path)).collect()
    }

    /// The pages that the next push removes. One that was moved is among the unshared.
    pub fn removals(&self) -> impl Iterator<Item = &PagePath> {
        self.ledger.header.removals.iter().filter(|(_, to)| to.is_none()).map(|(path, _)| path)
    }
}
