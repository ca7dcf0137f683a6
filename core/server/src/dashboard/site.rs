//! Where the views get their pages: a team's repository, or the files of a project.

use std::sync::Arc;

use ctx_base::{Logged, Result};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::Sha;
use ctx_knowledge::history::{self, Commit, Timeline};
use ctx_knowledge::page::PagePath;
use ctx_knowledge::sync::{Archive, Network};
use ctx_knowledge::{Project, store};
use git2::Repository;
use maud::{Markup, html};

use super::library::{Entry, Library, Shelf};
use super::parts;
use crate::accounts::Accounts;
use crate::data::DataDir;
use crate::web::reply::with_query;

pub struct Site<'a> {
    repo: RepoId,
    pub(super) library: Arc<Library>,
    /// Holds what the timeline names. There is none before the first push.
    pub(super) objects: Option<Repository>,
    accounts: Option<&'a Accounts>,
}

impl<'a> Site<'a> {
    pub fn of_team(
        repo: RepoId,
        data: &DataDir,
        accounts: &'a Accounts,
        shelf: &Shelf,
    ) -> Result<Self> {
        let pages = data.pages(&repo)?;
        let version = pages.as_ref().map(|(_, head)| head.to_string()).unwrap_or_default();
        let library = shelf.take(&repo, version, || {
            let Some((objects, head)) = &pages else {
                return Ok(Library::new(std::iter::empty(), Timeline::default()));
            };
            let cache_file = data.scratch_dir().join(format!("{repo}.timeline"));
            let blobs = history::page_blobs(objects, Sha(*head), "")?.into_iter();
            let files = blobs.map(|(path, blob)| (path, history::read_bytes(objects, blob)));
            Ok(Library::new(files, Timeline::load(objects, *head, "", &cache_file)?))
        })?;
        Ok(Self {
            repo,
            library,
            objects: pages.map(|(objects, _)| objects),
            accounts: Some(accounts),
        })
    }

    /// The files as they are now, with the history as last fetched.
    pub fn of_project(repo: RepoId, project: &Project, shelf: &Shelf) -> Result<Self> {
        let catalog = Catalog::load(project)?;
        // Without a usable remote there is no history, and the pages are still worth reading.
        let archive = Archive::open(project, Network::Offline).logged();
        let (objects, timeline) =
            archive.map(|archive| (archive.repo.objects, archive.timeline)).unzip();
        let timeline = timeline.unwrap_or_default();
        let version = format!("{} {:?}", catalog.fingerprint(), timeline.head());
        let library = shelf.take(&repo, version, || {
            let paths = catalog.entries().iter().map(|entry| &entry.path);
            let files = paths.filter_map(|path| {
                Some((path.clone(), store::read_bytes(project, path).transpose()?))
            });
            Ok(Library::new(files, timeline))
        })?;
        Ok(Self { repo, library, objects, accounts: None })
    }

    pub(super) fn url(&self, rest: &str, query: &[(&str, &str)]) -> String {
        with_query(&format!("/repos/{}{rest}", self.repo), query)
    }

    pub(super) fn page_url(&self, path: &PagePath) -> String {
        self.url(&format!("/page/{path}"), &[])
    }

    pub(super) fn history_url(&self, path: &PagePath) -> String {
        self.url(&format!("/history/{path}"), &[])
    }

    pub(super) fn diff_url(&self, path: &PagePath, commit: &Commit) -> String {
        self.url(&format!("/diff/{path}"), &[("to", &commit.sha.to_string())])
    }

    /// A page's title, or its slug once it is gone.
    pub(super) fn title_of<'b>(&'b self, path: &'b PagePath) -> &'b str {
        self.library.get(path).map_or(path.slug(), |entry| &entry.page.title)
    }

    pub(super) fn tags(&self, entry: &Entry) -> Markup {
        html! {
            span.tags {
                @for tag in &entry.page.meta.tags {
                    a.tag href=(self.url("", &[("tag", tag)])) { (tag) }
                }
            }
        }
    }

    /// Who made a commit and when. Anyone can claim any author, so the pusher is named if that was
    /// somebody else.
    pub(super) fn byline(&self, commit: &Commit) -> Result<Markup> {
        let pusher =
            self.accounts.map(|accounts| accounts.pusher(&self.repo, &commit.sha.to_string()));
        let pusher = pusher.transpose()?.flatten();
        let other = pusher.filter(|user| {
            user.name != commit.author || !user.email.eq_ignore_ascii_case(&commit.email)
        });
        Ok(html! {
            p.meta {
                span title=(commit.email) { (commit.author) }
                @if let Some(user) = other { span.badge.warn { "pushed by " (user.email) } }
                (parts::ago(commit.time))
                code { (commit.sha.short()) }
            }
        })
    }
}
