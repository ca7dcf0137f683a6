//! Markdown that others wrote, as HTML. Its own HTML shows as text, no image is fetched, and a link
//! leads only to the web, a mailbox or another page.

use std::collections::HashMap;

use ctx_knowledge::page::{Reference, Slug};
use linkify::{LinkFinder, LinkKind};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd,
    TextMergeStream,
};

pub struct Rendered {
    pub html: Markup,
    /// The id and the words of each `##` heading.
    pub outline: Vec<(String, String)>,
}

/// `page_url` gives the address of the page that a link leads to.
pub fn render(markdown: &str, page_url: impl Fn(&Reference) -> Option<String>) -> Rendered {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_WIKILINKS;
    // What closes each link that is open.
    let mut open_links = Vec::new();
    let events = TextMergeStream::new(Parser::new_ext(markdown, options))
        .filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => {
                Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
            Event::FootnoteReference(label) => {
                Some(Event::FootnoteReference(id("n", &label).into()))
            }
            Event::Start(Tag::FootnoteDefinition(label)) => {
                Some(Event::Start(Tag::FootnoteDefinition(id("n", &label).into())))
            }
            // Alignment is written as an inline style, which the content policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])))
            }
            Event::Start(Tag::Link { link_type, ref dest_url, .. } | Tag::Image { link_type, ref dest_url, .. }) => {
                let is_image = matches!(event, Event::Start(Tag::Image { .. }));
                let class = if is_image { "image" } else { "link" };
                let is_wiki = matches!(link_type, LinkType::WikiLink { .. });
                let (element, end) = match safe_target(link_type, dest_url, &page_url) {
                    Some(target) if is_image => (html! { a.image href=(target) {} }, "</a>"),
                    Some(target) => (html! { a href=(target) {} }, "</a>"),
                    None if is_wiki && !is_image => (html! { span.broken title="There is no such page" {} }, "</span>"),
                    None => (html! { span.unreachable.(class) title={ "Not in the dashboard: " (dest_url) } {} }, "</span>"),
                };
                open_links.push(end);
                Some(Event::InlineHtml(element.into_string().trim_end_matches(end).to_owned().into()))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => Some(Event::InlineHtml(open_links.pop()?.into())),
            harmless => Some(harmless),
        });
    let mut events = link_bare_urls(events);
    let outline = name_headings(&mut events);
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
    Rendered { html: PreEscaped(rendered), outline }
}

fn link_bare_urls<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    let (mut linked, mut depth, mut finder) = (Vec::new(), 0, LinkFinder::new());
    finder.kinds(&[LinkKind::Url]);
    for event in events {
        match &event {
            Event::Start(Tag::CodeBlock(_)) => depth += 1,
            Event::End(TagEnd::CodeBlock) => depth -= 1,
            // Only links have become HTML by now.
            Event::InlineHtml(tag) => depth += if tag.starts_with("</") { -1 } else { 1 },
            Event::Text(text) if depth == 0 && text.contains("://") => {
                let pieces = finder.spans(text).map(|span| (span.kind().is_some(), span.as_str()));
                linked.extend(pieces.map(|(is_url, piece)| {
                    match is_url
                        && ["https://", "http://"].iter().any(|scheme| piece.starts_with(scheme))
                    {
                        true => Event::InlineHtml(
                            html! { a href=(piece) { (piece) } }.into_string().into(),
                        ),
                        false => Event::Text(piece.to_owned().into()),
                    }
                }));
                continue;
            }
            _ => {}
        }
        linked.push(event);
    }
    linked
}

/// The prefix keeps a heading's or a footnote's id apart from the dashboard's own.
fn id(prefix: &str, words: &str) -> String {
    format!("{prefix}-{}", Slug::from_title(&words.to_lowercase()).as_str())
}

fn safe_target(
    kind: LinkType,
    target: &str,
    page_url: impl Fn(&Reference) -> Option<String>,
) -> Option<String> {
    let scheme = target.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    let decoded = percent_encoding::percent_decode_str(target).decode_utf8_lossy();
    let (name, section) = decoded.split_once('#').unwrap_or((&decoded, ""));
    let section = if section.is_empty() { String::new() } else { format!("#{}", id("s", section)) };
    match (kind, scheme.as_deref()) {
        (LinkType::Email, _) => Some(format!("mailto:{target}")),
        (_, Some("http" | "https" | "mailto")) => Some(target.to_owned()),
        _ if name.is_empty() => Some(section),
        _ => Some(page_url(&Reference::in_text(kind, target))? + &section),
    }
}

/// A heading that repeats gets a number, as on GitHub.
fn name_headings(events: &mut [Event]) -> Vec<(String, String)> {
    let (mut outline, mut seen) = (Vec::new(), HashMap::new());
    for start in 0..events.len() {
        let [Event::Start(Tag::Heading { level, id: own, .. }), rest @ ..] = &mut events[start..]
        else {
            continue;
        };
        let inner =
            rest.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
        let texts = inner.filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(&**text),
            _ => None,
        });
        let words: String = texts.collect();
        let plain = id("s", &words);
        let name = match *seen.entry(plain.clone()).and_modify(|count| *count += 1).or_insert(0) {
            0 => plain,
            number => format!("{plain}-{number}"),
        };
        *own = Some(name.clone().into());
        if *level == HeadingLevel::H2 {
            outline.push((name, words));
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use ctx_knowledge::page::{Meta, Resolver};

    use super::*;

    fn rendered(markdown: &str) -> String {
        let (mut pages, meta) = (Resolver::default(), Meta::default());
        pages.add(&"wiki/concepts/prices.md".parse().unwrap(), "Prices", &meta);
        render(markdown, |link| Some(format!("/{}", pages.resolve(&meta, link)?.slug())))
            .html
            .into_string()
    }

    #[test]
    fn nothing_in_a_page_becomes_a_script_or_a_request() {
        for markdown in [
            "<script>alert(1)</script>",
            "a <img src=x onerror=alert(1)> b",
            "[a](javascript:alert(1))",
            "[a](JaVaScRiPt&#58;alert(1))",
            "<javascript:alert(1)>",
            "[[javascript:alert(1)]]",
            "[a][b]\n\n[b]: data:text/html,x",
            "![a](//example.com/a.png)",
            "[a](/logout)",
            "[a](../../../docs/prices.md)",
        ] {
            let html = rendered(markdown);
            assert!(!["<script", "<img", "href"].iter().any(|sign| html.contains(sign)), "{html}");
        }
    }

    #[test]
    fn each_heading_and_footnote_has_an_id_of_its_own() {
        let html = rendered(
            "## Why\n## Why\n## Цены\n[a](#%D1%86%D0%B5%D0%BD%D1%8B)[^main]\n\n[^main]: b",
        );
        let prices = id("s", "цены");
        for id in ["s-why-1", &prices, "n-main"] {
            assert!(html.contains(&format!("id=\"{id}\"")), "{html}");
        }
        assert!(html.contains(&format!("#{prices}")) && html.contains("#n-main"), "{html}");
    }

    #[test]
    fn links_reach_pages_sections_and_the_web() {
        assert_eq!(
            rendered(
                "## Why `i64`\n[[prices#Why i64]] [a](prices.md) [[gone]] ![b](https://example.com/b)"
            ),
            "<h2 id=\"s-why-i64\">Why <code>i64</code></h2>\n<p><a href=\"/prices#s-why-i64\">prices#Why i64</a> \
             <a href=\"/prices\">a</a> <span class=\"broken\" title=\"There is no such page\">gone</span> \
             <a class=\"image\" href=\"https://example.com/b\">b</a></p>\n"
        );
    }

    #[test]
    fn a_bare_url_is_a_link_except_in_code() {
        let html = rendered(
            "See https://example.com/a_b_(c)?d&e.\n\n    https://example.com/f\n\nftp://example.com",
        );
        assert!(html.contains("href=\"https://example.com/a_b_(c)?d&amp;e\""), "{html}");
        assert_eq!(html.matches("href").count(), 1, "{html}");
    }
}
