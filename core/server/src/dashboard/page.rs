//! One page, with what it governs, what it links to and what links to it.

use ctx_app::pages::Entry;
use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::page::{Action, Meta, PagePath, Status};
use ctx_knowledge::search;
use ctx_knowledge::sync::State;
use maud::{Markup, html};

use super::{Screen, Site, Tab, markdown, parts};
use crate::web::Incoming;

const MAX_LINKS: usize = 100;

pub fn show(site: &Site, request: &Incoming) -> Result<Screen> {
    let entry = find(site, request.param("path"))?;
    let (page, meta) = (&entry.page, &entry.page.meta);
    let page_url =
        |link: &_| site.snapshot.resolver.resolve(meta, link).map(|path| site.page_url(path));
    let markdown::Rendered { html: prose, outline } =
        markdown::render(search::without_title(page), page_url);
    let changes = site.snapshot.timeline.revisions(&page.path).len();
    let (headings, more_headings) = parts::first_few(&outline, MAX_LINKS, request, "outline");
    let body = html! {
        div.reading {
            article {
                (parts::done(request, &[("saved", "Your change is saved.")]))
                (head(site, entry))
                (warning(site, entry))
                @if let Some(summary) = &meta.reasoning_summary {
                    p.reasoning.(page.path.page_type()) { (summary) }
                }
                div.prose { (prose) }
            }
            aside.facts aria-label="About this page" {
                @if outline.len() > 1 {
                    h2 { "On this page" }
                    ul.outline {
                        @for (id, words) in headings {
                            li { a href={ "#" (id) } { (words) } }
                        }
                        (more_headings)
                    }
                }
                (effects(meta))
                (links(site, request, "Links to", &entry.links))
                (links(site, request, "Linked from", &entry.backlinks))
                h2 { "History" }
                p.hint { (page.path) }
                div.row {
                    @if page.path.is_own() {
                        a.button href=(site.history_url(&page.path)) { (text::count(changes, "change")) }
                    }
                    @if entry.links.len() + entry.backlinks.len() > 0 {
                        a.button href=(site.url("/map", &[("around", page.path.as_str())])) {
                            "On the map"
                        }
                    }
                }
            }
        }
    };
    Ok(Screen::new(&page.title, body).under(Tab::PAGES))
}

/// By its path, or by its slug alone.
fn find<'a>(site: &'a Site, name: &str) -> Result<&'a Entry> {
    let found = match name.contains('/') {
        true => PagePath::of_any_origin(name).ok().and_then(|path| site.snapshot.get(&path)),
        false => site.snapshot.named(name),
    };
    found.ok_or_else(|| {
        let invalid = site.snapshot.invalid.iter().find(|(path, _)| path.as_str() == name);
        let message = invalid.map_or_else(
            || "there is no such page; it may not have been pushed yet".to_owned(),
            |(_, reason)| format!("this file is not a valid page: {reason}"),
        );
        Error::new(Code::PageNotFound, message)
    })
}

fn head(site: &Site, entry: &Entry) -> Markup {
    let (page_type, meta) = (entry.page.path.page_type(), &entry.page.meta);
    html! {
        header.page-head {
            div.tags {
                a.badge.(page_type) href=(site.url("", &[("type", page_type.name())])) { (page_type) }
                @if let Some(kind) = &meta.kind { span.badge { (kind) } }
                (site.badges(entry))
                @if site.can_write() && !entry.page.path.is_followed() { a.button.edit href=(site.url(&format!("/edit/{}", entry.page.path), &[])) { "Edit" } }
            }
            h1 { (entry.page.title) }
            p.meta {
                @if let Some(author) = &meta.author {
                    span { "written by " (author) @if let Some(agent) = &meta.agent { " with " (agent) } }
                }
                (site.last_change(entry))
                @if let Some(time) = meta.verified.as_ref().and_then(|verified| verified.time) {
                    span { "confirmed " (parts::ago(time)) }
                }
                (site.tags(entry))
            }
        }
    }
}

fn warning(site: &Site, entry: &Entry) -> Markup {
    let replaces_it = |other: &&Entry| {
        other.page.meta.status.was_accepted()
            && other.page.meta.supersedes.iter().any(|slug| slug == entry.page.path.slug())
    };
    let successor =
        entry.backlinks.iter().map(|&number| &site.snapshot.entries[number]).find(replaces_it);
    html! {
        @if site.state_of(entry) == State::Conflict {
            p.notice.bad {
                "You and a teammate both changed this page, and this is your text. "
                a href=(site.url(&format!("/diff/{}", entry.page.path), &[])) { "See their change" }
                ", then run " code { "ctx resolve " (entry.page.path.slug()) } "."
            }
        }
        @if let Some(why) = site.attention.stale.get(entry.page.path.as_str()) {
            p.notice.warn { (parts::with_code(&parts::sentence(why))) }
        }
        @match entry.status {
            Status::Active => {}
            Status::Proposed => p.notice.warn {
                "This is a proposal. It is not in force yet. "
                a href=(site.url(&format!("/review/{}", entry.page.path), &[])) { "Review it" }
            }
            Status::Challenged => p.notice.warn {
                "Someone doubts that this still holds"
                @if let Some(reason) = &entry.page.meta.challenge { ": " (reason) } @else { "." }
            }
            Status::Rejected => p.notice.warn { "This was proposed and turned down." }
            Status::Superseded => p.notice.warn {
                "This no longer holds."
                @if let Some(newer) = successor {
                    " See " a href=(site.page_url(&newer.page.path)) { (newer.page.title) } "."
                }
            }
        }
    }
}

/// What the page does in a project, beside being read.
fn effects(meta: &Meta) -> Markup {
    html! {
        @if !meta.paths.is_empty() {
            h2 { "Governs" }
            ul { @for glob in &meta.paths { li { code { (glob) } } } }
        }
        @if !meta.rules.is_empty() {
            h2 { "Rules" }
            ul {
                @for rule in &meta.rules {
                    li {
                        span.badge.(if rule.action == Action::Block { "bad" } else { "warn" }) {
                            (rule.action)
                        }
                        @for subject in rule.command.iter().chain(&rule.path) { code { (subject) } }
                    }
                }
            }
        }
        @if let Some(command) = &meta.verify { h2 { "Proved by" } code { (command) } }
    }
}

fn links(site: &Site, request: &Incoming, heading: &str, numbers: &[usize]) -> Markup {
    let (shown, more) = parts::first_few(numbers, MAX_LINKS, request, heading);
    html! {
        @if !numbers.is_empty() {
            h2 { (heading) }
            ul {
                @for page in shown.iter().map(|&number| &site.snapshot.entries[number].page) {
                    li {
                        span.dot.(page.path.page_type()) {} a href=(site.page_url(&page.path)) {
                            (page.title)
                        }
                    }
                }
                (more)
            }
        }
    }
}
