//! Splits Markdown at its headings. A `#` in a code block, a quote or a list is no heading.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// What a decision record says of itself before it says anything else, as `Date: …` or `## Status`.
const RECORD_FIELDS: &str = "author|authors|consulted|date|deciders|decision-makers|informed|\
    status|superseded by|supersedes|tags|technical story";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// 1 to 6, or 0 for the text before the first heading.
    pub level: u8,
    /// Without markup.
    pub heading: String,
    /// From the heading's line up to the next heading of any level.
    pub range: Range<usize>,
    /// Where the text under the heading starts.
    pub content_start: usize,
}

/// The sections of a page's body. Their ranges follow one another and cover all of it.
pub fn sections(body: &str) -> Vec<Section> {
    let mut sections =
        vec![Section { level: 0, heading: String::new(), range: 0..body.len(), content_start: 0 }];
    for section in headings(body) {
        if let Some(previous) = sections.last_mut() {
            previous.range.end = section.range.start;
        }
        sections.push(section);
    }
    sections.retain(|section| !section.range.is_empty());
    sections
}

pub(super) fn headings(body: &str) -> impl Iterator<Item = Section> {
    let mut events = Parser::new(body).into_offset_iter();
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        loop {
            match events.next()? {
                (Event::Start(Tag::Heading { level, .. }), range) if depth == 0 => {
                    let inner = events.by_ref().map(|(event, _)| event);
                    let inner =
                        inner.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
                    let line_start =
                        body[..range.start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
                    return Some(Section {
                        level: level as u8,
                        heading: plain_text(inner),
                        range: line_start..body.len(),
                        content_start: range.end,
                    });
                }
                (Event::Start(_), _) => depth += 1,
                (Event::End(_), _) => depth -= 1,
                _ => {}
            }
        }
    })
}

/// The paragraph that says most of a page, without markup: its opening, or where it starts with a
/// section, that of its decision.
pub(super) fn lead(body: &str) -> String {
    let is_field =
        |name: &str| RECORD_FIELDS.split('|').any(|field| field.eq_ignore_ascii_case(name.trim()));
    let mut prose = paragraphs(body).filter(|(heading, text)| {
        !is_field(heading) && !text.split_once(':').is_some_and(|(name, _)| is_field(name))
    });
    let decides = |(heading, _): &(String, String)| {
        ["decision", "decision outcome"].iter().any(|name| name.eq_ignore_ascii_case(heading))
    };
    match prose.next() {
        Some(first) if first.0.is_empty() || decides(&first) => first.1,
        first => prose.find(decides).or(first).unwrap_or_default().1,
    }
}

/// Each paragraph or list item that is more than pictures, such as a README's badges, after the
/// `##` heading that it stands under.
fn paragraphs(body: &str) -> impl Iterator<Item = (String, String)> {
    let ends_block = |event: &Event| {
        matches!(event, Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)))
    };
    let is_words = |event: &Event| matches!(event, Event::Text(text) | Event::Code(text) if !text.trim().is_empty());
    let mut in_picture = false;
    let mut events = Parser::new_ext(body, Options::ENABLE_TABLES).filter(move |event| {
        match event {
            Event::Start(Tag::Image { .. }) => in_picture = true,
            Event::End(TagEnd::Image) => in_picture = false,
            _ => {}
        }
        !in_picture
    });
    let mut heading = String::new();
    std::iter::from_fn(move || {
        loop {
            let start = events.next()?;
            let block = events.by_ref().take_while(|event| !ends_block(event));
            match start {
                Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }) => {
                    heading = plain_text(block);
                }
                Event::Start(Tag::Paragraph | Tag::Item) => {
                    let block: Vec<_> = block.collect();
                    if block.iter().any(is_words) {
                        return Some((heading.clone(), plain_text(block.into_iter())));
                    }
                }
                _ => {}
            }
        }
    })
}

fn plain_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut plain = String::new();
    for event in events {
        match event {
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => {
                plain.push_str(&text)
            }
            Event::SoftBreak | Event::HardBreak | Event::Start(Tag::Item) => plain.push(' '),
            _ => {}
        }
    }
    plain.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_cover_the_body_and_skip_code() {
        let body = "intro\n\n# One `x`\n```\n# not\n```\n> # nor\n\nTwo\n---\nend";
        let found = sections(body);
        let headings: Vec<_> =
            found.iter().map(|section| (section.level, section.heading.as_str())).collect();
        assert_eq!(headings, [(0, ""), (1, "One x"), (2, "Two")]);
        assert_eq!(
            found.iter().map(|section| &body[section.range.clone()]).collect::<String>(),
            body
        );
    }
}
