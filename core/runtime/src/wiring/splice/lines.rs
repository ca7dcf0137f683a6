//! Inserts and removes whole lines. New lines bring the line ending in front of them and removed
//! ones take it along, so a file keeps or lacks its last one as before.

use std::ops::Range;

use ctx_base::text::line_ending;

pub const BREAKS: [char; 2] = ['\r', '\n'];

pub fn start_of(text: &str, offset: usize) -> usize {
    text[..offset].rfind(BREAKS).map_or(0, |found| found + 1)
}

pub fn end_of(text: &str, offset: usize) -> usize {
    text[offset..].find(BREAKS).map_or(text.len(), |found| offset + found)
}

/// Where the line above ends, unless this is the first.
pub fn end_above(text: &str, offset: usize) -> Option<usize> {
    let above = &text[..start_of(text, offset)];
    above.strip_suffix("\r\n").or_else(|| above.strip_suffix(BREAKS)).map(str::len)
}

/// The white space that opens the line.
pub fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[start_of(text, offset)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Puts `new`, which is written with LF, at an offset and gives it the text's line ending.
pub fn splice(text: &str, offset: usize, new: &str) -> String {
    [&text[..offset], &new.replace('\n', line_ending(text)), &text[offset..]].concat()
}

pub fn insert_below(text: &str, offset: usize, lines: &str) -> String {
    splice(text, end_of(text, offset), &format!("\n{lines}"))
}

pub fn insert_above(text: &str, offset: usize, lines: &str) -> String {
    match end_above(text, offset) {
        Some(end) => insert_below(text, end, lines),
        None => splice(text, 0, &format!("{lines}\n")),
    }
}

pub fn append(text: &str, lines: &str) -> String {
    if start_of(text, text.len()) == text.len() {
        insert_above(text, text.len(), lines)
    } else {
        insert_below(text, text.len(), lines)
    }
}

/// Removes every line that the span touches.
pub fn remove(text: &str, span: Range<usize>) -> String {
    let after = &text[end_of(text, span.end)..];
    match end_above(text, span.start) {
        Some(end) => [&text[..end], after].concat(),
        None => after
            .strip_prefix("\r\n")
            .or_else(|| after.strip_prefix(BREAKS))
            .unwrap_or(after)
            .to_owned(),
    }
}
