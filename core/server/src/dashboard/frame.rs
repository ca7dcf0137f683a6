//! What surrounds every screen: the head, the search field, the account and the tabs.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use ctx_base::Error;
use ctx_knowledge::credentials::RepoId;
use maud::{DOCTYPE, Markup, html};

use super::parts;
use crate::accounts::User;
use crate::web::reply;

/// A tab's name, and its path below the repository's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tab(&'static str, &'static str);

impl Tab {
    pub const PAGES: Self = Self("Pages", "");
    pub const ATTENTION: Self = Self("Attention", "/attention");
    pub const TIMELINE: Self = Self("Timeline", "/timeline");
    pub const MAP: Self = Self("Map", "/map");
    pub const MEMBERS: Self = Self("Members", "/members");
    pub const JOURNAL: Self = Self("Journal", "/journal");
    pub const STATISTICS: Self = Self("Statistics", "/stats");
}

#[derive(Default)]
pub struct Screen {
    pub title: String,
    pub body: Markup,
    pub tab: Option<Tab>,
    pub status: StatusCode,
    /// What the search field holds.
    pub query: String,
    /// Where the browser goes instead, after a form.
    pub redirect: Option<String>,
}

impl Screen {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), body, ..Self::default() }
    }

    pub fn redirect(to: String) -> Self {
        Self { redirect: Some(to), ..Self::default() }
    }

    pub fn under(self, tab: Tab) -> Self {
        Self { tab: Some(tab), ..self }
    }

    fn of_error(error: &Error, start: &str) -> Self {
        let (status, failure) = reply::disclose(error);
        let title = status.canonical_reason().unwrap_or("Error");
        let body = html! {
            section.gate {
                h1 { (title) }
                p.lead { (parts::sentence(&failure.message)) }
                @for command in &failure.advice { pre.command { (command) } }
                a.button href=(start) { "Back to the start" }
                p.hint { code { (failure.code) } }
            }
        };
        Self { status, ..Self::new(title, body) }
    }
}

pub struct Viewer {
    pub user: User,
    pub form_key: String,
}

#[derive(Default)]
pub struct Frame {
    pub viewer: Option<Viewer>,
    pub repo: Option<RepoId>,
    /// The project's name in `ctx ui`, which has a journal and no accounts.
    pub local_project: Option<RepoId>,
}

impl Frame {
    pub fn show_error(&self, error: &Error) -> Response {
        self.show(Screen::of_error(error, &self.start()))
    }

    fn start(&self) -> String {
        let local = self.repo.as_ref().filter(|_| self.local_project.is_some());
        local.map_or_else(|| "/".to_owned(), |repo| format!("/repos/{repo}"))
    }

    fn name(&self) -> &str {
        self.local_project.as_ref().or(self.repo.as_ref()).map_or("ctx", RepoId::as_str)
    }

    pub fn show(&self, screen: Screen) -> Response {
        if let Some(to) = &screen.redirect {
            return reply::redirect(to);
        }
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (screen.title) " · " (self.name()) }
                    link rel="stylesheet" href={ "/assets/style.css?v=" (env!("CARGO_PKG_VERSION")) };
                    link rel="icon" href="/assets/icon.svg";
                }
                body {
                    a.skip.button href="#main" { "Skip to the content" }
                    header.masthead { (self.bar(&screen.query)) (self.tabs(screen.tab)) }
                    main #main { (screen.body) }
                }
            }
        };
        (screen.status, Html(document.into_string())).into_response()
    }

    fn bar(&self, query: &str) -> Markup {
        html! {
            div.bar {
                div.crumbs {
                    a.brand href=(self.start()) { img src="/assets/icon.svg" alt="" width="24" height="24"; "ctx" }
                    @if let Some(repo) = &self.repo {
                        span aria-hidden="true" { "/" }
                        a href={ "/repos/" (repo) } { (self.name()) }
                    }
                }
                @if let Some(repo) = &self.repo {
                    form role="search" action={ "/repos/" (repo) "/search" } {
                        input type="search" name="q" value=(query)
                            aria-label="Search pages" placeholder="Search pages" accesskey="s";
                    }
                }
                @if let Some(viewer) = &self.viewer {
                    form.account method="post" action="/logout" {
                        (parts::form_key(&viewer.form_key))
                        a href="/tokens" { "Tokens" }
                        button { "Sign out" }
                        span role="img" aria-label={ "Signed in as " (viewer.user.email) } title=(viewer.user.email) {
                            (parts::avatar(&viewer.user.name))
                        }
                    }
                }
                @if self.local_project.is_some() { span.badge { "on this machine only" } }
            }
        }
    }

    fn tabs(&self, current: Option<Tab>) -> Markup {
        let last: &[Tab] = if self.local_project.is_some() {
            &[Tab::JOURNAL, Tab::STATISTICS]
        } else {
            &[Tab::MEMBERS]
        };
        html! {
            @if let Some(repo) = &self.repo {
                nav.tabs aria-label="Repository" {
                    @for &tab in [Tab::PAGES, Tab::ATTENTION, Tab::TIMELINE, Tab::MAP].iter().chain(last) {
                        @let Tab(name, path) = tab;
                        a href={ "/repos/" (repo) (path) } aria-current=[(current == Some(tab)).then_some("page")] {
                            (name)
                        }
                    }
                }
            }
        }
    }
}
