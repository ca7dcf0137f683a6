//! Cuts the part of a text that a reader needs to judge it.

use ctx_base::text;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::words;

/// How far a snippet reaches back for the start of its sentence, in bytes.
const LEAD: usize = 60;

/// About `chars` characters from the sentence that holds the word at `focus`.
pub fn as_written(text: &str, focus: u32, chars: usize) -> String {
    around(text, words::offset_of(text, focus), chars, compact)
}

/// The same on one line, without the marks of Markdown.
pub fn plain(markdown: &str, focus: u32, chars: usize) -> String {
    let (text, offset) = without_marks(markdown, words::offset_of(markdown, focus));
    around(&text, offset, chars, text::one_line)
}

/// Markdown in at most `chars` characters, with a line for each paragraph, heading, list item, table
/// row and line of code. It ends in `…` if it was cut.
pub fn compact(markdown: &str, chars: usize) -> String {
    let (mut text, mut in_code, mut in_paragraph) = (String::new(), false, false);
    for line in markdown.lines() {
        let words = text::one_line(line, chars + 1);
        let first = words.split(' ').next().unwrap_or_default();
        let is_fence = first.starts_with("```") || first.starts_with("~~~");
        let is_numbered =
            first.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok());
        let stands_alone = in_code || is_fence || first.starts_with(['#', '|']);
        if in_paragraph
            && !stands_alone
            && !is_numbered
            && !["", "-", "*", "+", ">"].contains(&first)
        {
            text.extend([" ", words.as_str()]);
        } else if !words.is_empty() {
            let indent = if text.is_empty() { 0 } else { line.len() - line.trim_start().len() };
            text.extend(["\n", " ".repeat(indent.min(8)).as_str(), words.as_str()]);
        }
        (in_code, in_paragraph) = (in_code != is_fence, !stands_alone && !words.is_empty());
        if text.len() > 4 * (chars + 2) {
            break;
        }
    }
    let text = text.trim_start();
    match text.char_indices().nth(chars.saturating_sub(1)).filter(|_| text.chars().count() > chars)
    {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn around(text: &str, offset: usize, chars: usize, shorten: fn(&str, usize) -> String) -> String {
    if text.len() <= chars {
        return shorten(text, chars);
    }
    let offset = text.floor_char_boundary(offset);
    let earliest = text.ceil_char_boundary(offset.saturating_sub(LEAD));
    let lead = &text[earliest..offset];
    let ends = [". ", "? ", "! ", "\n", "。"];
    let sentence = ends.iter().filter_map(|end| Some(lead.rfind(end)? + end.len())).max();
    let (mark, skip) = match sentence {
        Some(start) => ("", start),
        None if earliest == 0 => ("", 0),
        None => ("…", lead.find(' ').unwrap_or_default()),
    };
    format!("{mark}{}", shorten(&text[earliest + skip..], chars))
}

/// The text with a line for each block, and where `offset` has moved to.
fn without_marks(markdown: &str, offset: usize) -> (String, usize) {
    let (mut text, mut moved) = (String::new(), 0);
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_WIKILINKS;
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        // Markdown takes `__init__.py` and `a*b*c` for emphasis, which their writers did not mean.
        let is_meant = || {
            let starts_word = |before: char| before.is_whitespace() || "*([|\"".contains(before);
            markdown[range.start..].starts_with('*')
                && markdown[..range.start].chars().next_back().is_none_or(starts_word)
        };
        match event {
            Event::Text(words)
            | Event::Code(words)
            | Event::Html(words)
            | Event::InlineHtml(words) => {
                if range.start <= offset {
                    moved = text.len() + words.len().min(offset - range.start);
                }
                text += &words;
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if !is_meant() => {
                text += &markdown[range.start..][..1];
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if !is_meant() => {
                text += &markdown[range.start..][..2];
            }
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::End(TagEnd::Heading(_)) => end_line(&mut text, ':'),
            Event::End(TagEnd::TableCell) => end_line(&mut text, ','),
            Event::Start(Tag::List(_) | Tag::CodeBlock(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::CodeBlock) => {
                end_line(&mut text, ';');
            }
            _ => {}
        }
    }
    text.truncate(text.trim_end().trim_end_matches([';', ',', ':']).len());
    (text, moved)
}

/// On one line, blocks would run into each other without a mark between them.
fn end_line(text: &mut String, mark: char) {
    if text.ends_with(|last: char| !last.is_whitespace() && !".,:;?!…。：？！".contains(last))
    {
        text.push(mark);
    }
    text.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_starts_with_its_sentence() {
        let text = format!("{}It ended. Then the needle came, and went.", "Some hay. ".repeat(30));
        assert_eq!(plain(&text, 64, 21), "Then the needle came…");
        let run_on = format!("{}needle", "hay ".repeat(100));
        assert!(plain(&run_on, 100, 80).starts_with("…hay hay"));
        assert!(plain(&run_on, 100, 80).ends_with("needle"));
    }
}
