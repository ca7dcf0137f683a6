//! Lists of pages: filtered, or by a search.

use ctx_app::pages::Entry;
use ctx_base::{Result, text};
use ctx_knowledge::search::{self, Filter, Hit};
use ctx_knowledge::sync::State;
use maud::{Markup, html};

use super::filters::Filters;
use super::{Home, Screen, Site, Tab, parts};
use crate::web::Incoming;

const MAX_TURNS: usize = 10;
const MAX_INVALID: usize = 5;
const MAX_HITS: usize = 50;
const MAX_QUERY_CHARS: usize = 300;

pub fn pages(site: &Site, request: &Incoming) -> Result<Screen> {
    request.query("type").map(|name| name.parse::<ctx_knowledge::page::PageType>()).transpose()?;
    let (all, filters) = (&site.snapshot.entries, Filters::of(request));
    let (matching, choices) = filters.apply(site, request);
    let (shown, pager) = parts::paged(&matching, request, &filters.query());
    let title = filters.title();
    let deleted =
        site.attention.states.values().filter(|state| **state == State::DeletedLocal).count();
    let body = html! {
        @for (path, reason) in site.snapshot.invalid.iter().take(MAX_INVALID) {
            p.notice.warn { code { (path) } " is not shown: " (reason) }
        }
        @if site.snapshot.invalid.len() > MAX_INVALID {
            p.notice.warn {
                (site.snapshot.invalid.len()) " files are not shown. " a href=(site.url("/attention", &[])) { "See them all" }
            }
        }
        @if deleted > 0 {
            p.notice.warn {
                "You deleted " (text::count(deleted, "page")) " that the team still has. " a href=(site.url("/attention", &[])) { "See which" }
            }
        }
        @if all.is_empty() {
            section.empty {
                h2 { "No pages yet" }
                p {
                    "Ask your agent to write down what you just worked out, or write the first page yourself:"
                }
                pre.command tabindex="0" {
                    "ctx write prices --body '# Prices are integer cents'\nctx push"
                }
            }
        } @else {
            div.browse {
                nav.facets aria-label="Filters" { (choices) }
                div {
                    h1 { (title) }
                    p.lead { (text::count(matching.len(), "page")) ", the latest change first" }
                    @if matching.is_empty() {
                        section.empty {
                            p { "No page fits. " a href=(site.url("", &[])) { "Show them all" } }
                        }
                    }
                    ul.results { @for entry in shown { (row(site, entry, &summary(entry), "")) } }
                    (pager)
                }
            }
        }
    };
    Ok(Screen::new(title, body).under(Tab::PAGES))
}

pub fn search(site: &Site, request: &Incoming) -> Result<Screen> {
    let query = text::one_line(&request.query("q").unwrap_or_default(), MAX_QUERY_CHARS);
    let hits =
        if query.is_empty() { Vec::new() } else { site.snapshot.search(&query, MAX_HITS)? };
    let turns = search_journal(site, &query)?;
    let body = html! {
        div.narrow {
            h1 { @if query.is_empty() { "Search" } @else { "Results for “" (query) "”" } }
            @if hits.is_empty() {
                section.empty {
                    @if !query.is_empty() { h2 { "No page has these words" } }
                    p {
                        "Try a topic, a name from the code or an error message, or "
                        a href=(site.url("", &[])) { "browse by tag" } "."
                    }
                }
            } @else {
                p.lead {
                    @if hits.len() == MAX_HITS { "The best " (MAX_HITS) " pages" } @else {
                        (text::count(hits.len(), "page")) ", the best first"
                    }
                }
            }
            ul.results {
                @for hit in &hits {
                    @if let Some(entry) = site.snapshot.named(&hit.card.path) {
                        (row(site, entry, &hit.snippet, &query))
                    }
                }
            }
            @if !turns.is_empty() {
                h2 { "In your conversations" }
                ul.results { @for hit in &turns { (turn_row(site, hit, &query)) } }
            }
        }
    };
    Ok(Screen { query, ..Screen::new("Search", body).under(Tab::PAGES) })
}

fn search_journal(site: &Site, query: &str) -> Result<Vec<Hit>> {
    match site.home {
        Home::Project(project) if !query.is_empty() => {
            let filter = Filter { of_type: Some("turn".to_owned()), ..Filter::default() };
            search::search(
                project,
                &search::Request { text: query.to_owned(), limit: MAX_TURNS, filter },
            )
        }
        _ => Ok(Vec::new()),
    }
}

fn turn_row(site: &Site, hit: &Hit, query: &str) -> Markup {
    let conversation = hit.card.path.split('/').nth(1).unwrap_or_default();
    html! {
        li {
            h2 { a href=(site.url(&format!("/journal/{conversation}"), &[])) { (highlighted(&hit.card.title, query)) } }
            p.excerpt { (highlighted(&hit.snippet, query)) }
            p.meta {
                @if let Some(agent) = &hit.card.agent { span.badge.entity { (agent) } }
                @if let Some(time) = hit.card.time { (parts::ago(time)) }
            }
        }
    }
}

/// Marks the words that start like a word of the query.
fn highlighted(snippet: &str, query: &str) -> Markup {
    let is_gap = |c: char| !c.is_alphanumeric();
    let query = query.to_lowercase();
    let wanted: Vec<_> = query.split(is_gap).filter(|word| word.len() > 2).collect();
    html! {
        @for piece in snippet.split_inclusive(is_gap) {
            @let word = piece.trim_end_matches(is_gap);
            @if wanted.iter().any(|start| word.to_lowercase().starts_with(start)) {
                mark { (word) } (&piece[word.len()..])
            } @else { (piece) }
        }
    }
}

fn row(site: &Site, entry: &Entry, summary: &str, query: &str) -> Markup {
    let page = &entry.page;
    let summary = summary.replace("[[", "").replace("]]", "");
    html! {
        li {
            h2 { a href=(site.page_url(&page.path)) { (highlighted(&page.title, query)) } }
            p.excerpt { (highlighted(&summary, query)) }
            p.meta {
                span.tags {
                    span.badge.(page.path.page_type()) {
                        (page.meta.kind.as_deref().unwrap_or(page.path.page_type().name()))
                    }
                    (site.badges(entry))
                    (site.tags(entry))
                }
                (site.last_change(entry))
            }
        }
    }
}

fn summary(entry: &Entry) -> String {
    let summary = entry.page.meta.reasoning_summary.as_ref();
    summary.map_or_else(|| entry.page.lead(), |summary| text::one_line(summary, 240))
}
