//! Where the views get their pages: a team's repository, or the files of a project.

use std::cell::LazyCell;
use std::sync::Arc;

use ctx_app::attention::{Attention, attention};
use ctx_app::pages::{Entry, Revision, Snapshot, SnapshotCache};
use ctx_base::time::Time;
use ctx_base::{Logged, Result, text};
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::history::Commit;
use ctx_knowledge::page::{PagePath, Status};
use ctx_knowledge::sync::State;
use ctx_knowledge::{Project, store};
use git2::Repository;
use maud::{Markup, html};

use super::parts;
use crate::accounts::{Accounts, User};
use crate::commit::commit;
use crate::data::{DataDir, read_page};
use crate::web::reply::with_query;

pub struct Site<'a> {
    repo: RepoId,
    pub(super) snapshot: Arc<Snapshot>,
    /// Holds what the timeline names. There is none before the first push.
    pub(super) objects: Option<Repository>,
    pub(super) home: Home<'a>,
    /// Empty on a team server, which has neither the code nor anyone's unshared pages.
    /// It takes a whole status, so it is made only for the screens that look at it.
    pub(super) attention: LazyCell<Attention, Box<dyn FnOnce() -> Attention + 'a>>,
    /// What forms must carry. Someone who may only read has none.
    form_key: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Home<'a> {
    Project(&'a Project),
    Team { data: &'a DataDir, accounts: &'a Accounts, viewer: &'a User },
}

impl<'a> Site<'a> {
    pub fn open(
        repo: RepoId,
        home: Home<'a>,
        snapshots: &SnapshotCache,
        form_key: Option<&'a str>,
    ) -> Result<Self> {
        let (snapshot, objects) = match home {
            Home::Project(project) => snapshots.of_project(&repo, project)?,
            Home::Team { data, .. } => {
                let pages = data.pages(&repo)?;
                let snapshot =
                    snapshots.of_branch(&repo, pages.as_ref(), &data.timeline_file(&repo))?;
                (snapshot, pages.map(|(objects, _)| objects))
            }
        };
        let attention = LazyCell::new(Box::new(move || match home {
            Home::Project(project) => attention(project).logged().unwrap_or_default(),
            Home::Team { .. } => Attention::default(),
        }) as _);
        Ok(Self { repo, snapshot, objects, home, attention, form_key })
    }

    /// The text of a page's file, valid or not.
    pub(super) fn text_of(&self, path: &PagePath) -> Result<Option<String>> {
        let bytes = match self.home {
            Home::Project(project) => store::read_bytes(project, path)?,
            Home::Team { data, .. } => {
                let Some((objects, head)) = data.pages(&self.repo)? else { return Ok(None) };
                read_page(&objects, head, path)?
            }
        };
        Ok(bytes.as_deref().map(text::plain))
    }

    /// The path of a page that may be changed here.
    pub(super) fn editable(&self, path: &str) -> Result<PagePath> {
        let Home::Project(project) = self.home else { return path.parse() };
        let path = PagePath::of_any_origin(path)?;
        store::owner_of(project, &path).map(|_| path)
    }

    pub(super) fn can_write(&self) -> bool {
        self.form_key.is_some()
    }

    /// `verb` starts the message of a team's commit.
    pub(super) fn save(&self, revision: &Revision, verb: &str) -> Result<()> {
        match self.home {
            Home::Project(project) => revision.save(project),
            Home::Team { data, accounts, viewer } => {
                commit(data, accounts, &self.repo, viewer, revision, verb)
            }
        }
    }

    pub(super) fn what_saving_does(&self, path: &PagePath) -> Markup {
        match self.home {
            Home::Project(_) if !path.is_own() => {
                html! { "This page is yours alone, in all your projects." }
            }
            Home::Project(_) => parts::with_code("This changes your copy. `ctx push` shares it."),
            Home::Team { viewer, .. } => {
                html! { "This is shared with the team at once, as " (viewer.name) "." }
            }
        }
    }

    /// `seen` is the version of the text that the form shows.
    pub(super) fn form_fields(&self, seen: &str) -> Markup {
        html! { (parts::form_key(self.form_key.unwrap_or_default())) input type="hidden" name="seen" value=(seen); }
    }

    pub(super) fn state_of(&self, entry: &Entry) -> State {
        self.attention.states.get(entry.page.path.as_str()).copied().unwrap_or_default()
    }

    /// A page's sync state and whether it is stale, if there is anything to say.
    pub(super) fn marks(&self, entry: &Entry) -> impl Iterator<Item = &'static str> + use<> {
        let is_stale = self.attention.stale.contains_key(entry.page.path.as_str());
        let marks = [parts::state_name(self.state_of(entry)), if is_stale { "stale" } else { "" }];
        marks.into_iter().filter(|mark| !mark.is_empty())
    }

    pub(super) fn badges(&self, entry: &Entry) -> Markup {
        let status = (entry.status != Status::Active).then(|| entry.status.name());
        html! {
            @if let Some(origin) = entry.page.path.origin().label() { span.badge { (origin) } }
            @for word in status.into_iter().chain(self.marks(entry)) { span.badge.warn { (word) } }
        }
    }

    /// Who made the text that is shown, and when. The remote's last commit may hold another text.
    pub(super) fn last_change(&self, entry: &Entry) -> Markup {
        let (author, time) = match (self.state_of(entry), self.home) {
            (State::New | State::Modified | State::Conflict, Home::Project(project)) => {
                (Some("you"), Time::of_file(&project.page_file(&entry.page.path)))
            }
            (State::Incoming, _) => (None, entry.page.meta.updated),
            _ => (entry.changed_by.as_deref(), entry.changed),
        };
        html! {
            @if let Some(time) = time {
                span { "changed " (parts::ago(time)) @if let Some(author) = author { " by " (author) } }
            }
        }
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
        self.snapshot.get(path).map_or(path.slug(), |entry| &entry.page.title)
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
        let pusher = match self.home {
            Home::Team { accounts, .. } => accounts.pusher(&self.repo, &commit.sha.to_string())?,
            Home::Project(_) => None,
        };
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
