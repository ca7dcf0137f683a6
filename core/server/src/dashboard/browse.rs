//! Lists of pages: by type and tag, or by a search.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ctx_base::{Result, text};
use ctx_knowledge::page::PageType;
use maud::{Markup, html};

use super::library::Entry;
use super::{Screen, Site, Tab, parts};
use crate::web::Incoming;

const MAX_TAGS: usize = 30;
const MAX_INVALID: usize = 5;
const MAX_HITS: usize = 50;
const MAX_QUERY_CHARS: usize = 300;

pub fn pages(site: &Site, request: &Incoming) -> Result<Screen> {
    let page_type = request.query("type").map(|name| name.parse::<PageType>()).transpose()?;
    let tag = request.query("tag").unwrap_or_default().to_lowercase();
    let all = &site.library.entries;
    let has_type =
        |entry: &&Entry| page_type.is_none_or(|wanted| entry.page.path.page_type() == wanted);
    let has_tag = |entry: &&Entry| {
        tag.is_empty() || entry.page.meta.tags.iter().any(|own| own.to_lowercase() == tag)
    };
    let matching: Vec<_> = all.iter().filter(has_type).filter(has_tag).collect();
    let type_name = page_type.map_or("", PageType::name);
    let (shown, pager) = parts::paged(&matching, request, &[("type", type_name), ("tag", &tag)]);
    let title = page_type.map_or("Pages", plural).to_owned()
        + &if tag.is_empty() { String::new() } else { format!(" tagged {tag}") };
    let body = html! {
        @for (path, reason) in site.library.invalid.iter().take(MAX_INVALID) {
            p.notice.warn { code { (path) } " is not shown: " (reason) }
        }
        @if site.library.invalid.len() > MAX_INVALID {
            p.notice.warn {
                (site.library.invalid.len()) " files are not shown. " code { "ctx status" } " names them."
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
                nav.facets aria-label="Filters" {
                    (type_filter(site, all.iter().filter(has_tag).collect(), page_type, &tag))
                    (tag_filter(site, all.iter().filter(has_type), type_name, &tag))
                }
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
    Ok(Screen::new(title, body).under(Tab::Pages))
}

fn type_filter(site: &Site, entries: Vec<&Entry>, chosen: Option<PageType>, tag: &str) -> Markup {
    html! {
        h2 { "Type" }
        ul {
            @for choice in [None].into_iter().chain(PageType::ALL.map(Some)) {
                @let name = choice.map_or("", PageType::name);
                @let fits = |entry: &&&Entry| choice.is_none_or(|wanted| entry.page.path.page_type() == wanted);
                li {
                    a href=(site.url("", &[("type", name), ("tag", tag)]))
                        aria-current=[(choice == chosen).then_some("true")] {
                        span.dot.(name) {}
                        (choice.map_or("All", plural))
                        span.number {
                            (entries.iter().filter(fits).count())
                        }
                    }
                }
            }
        }
    }
}

fn tag_filter<'a>(
    site: &Site,
    entries: impl Iterator<Item = &'a Entry>,
    type_name: &str,
    chosen: &str,
) -> Markup {
    let mut counts = BTreeMap::<String, usize>::new();
    for tag in entries.flat_map(|entry| &entry.page.meta.tags) {
        *counts.entry(tag.to_lowercase()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let rare = counts.split_off(counts.len().min(MAX_TAGS));
    counts.extend(rare.into_iter().filter(|(tag, _)| tag == chosen));
    html! {
        @if !counts.is_empty() { h2 { "Tags" } }
        ul {
            @for (tag, count) in &counts {
                // The chosen tag leads back to the list without it.
                @let target = if tag == chosen { "" } else { tag };
                li {
                    a href=(site.url("", &[("type", type_name), ("tag", target)]))
                        aria-current=[(tag == chosen).then_some("true")] {
                        (tag) span.number { (count) }
                    }
                }
            }
        }
    }
}

pub fn search(site: &Site, request: &Incoming) -> Result<Screen> {
    let query = text::one_line(&request.query("q").unwrap_or_default(), MAX_QUERY_CHARS);
    let hits = if query.is_empty() { Vec::new() } else { site.library.search(&query, MAX_HITS)? };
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
                    @if let Some(entry) = site.library.named(&hit.card.path) {
                        (row(site, entry, &hit.snippet, &query))
                    }
                }
            }
        }
    };
    Ok(Screen { query, ..Screen::new("Search", body).under(Tab::Pages) })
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
            p.gist { (highlighted(&summary, query)) }
            p.meta {
                span.tags {
                    span.badge.(page.path.page_type()) {
                        (page.meta.kind.as_deref().unwrap_or(page.path.page_type().name()))
                    }
                    (parts::status(entry.status))
                    (site.tags(entry))
                }
                @if let Some(author) = &page.meta.author { span { (author) } }
                @if let Some(changed) = entry.changed { (parts::ago(changed)) }
            }
        }
    }
}

fn summary(entry: &Entry) -> String {
    let summary = entry.page.meta.reasoning_summary.as_ref();
    summary.map_or_else(|| entry.page.lead(), |summary| text::one_line(summary, 240))
}

pub(super) fn plural(page_type: PageType) -> &'static str {
    match page_type {
        PageType::Concept => "Concepts",
        PageType::Entity => "Entities",
        PageType::Analysis => "Analyses",
        PageType::Source => "Sources",
    }
}
