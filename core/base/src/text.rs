//! Text as people save it, and the small operations on it that every layer shares.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use sha2::{Digest, Sha256};

use crate::placeholders::Placeholders;
use crate::{Error, Result};

/// A file's text, and what it takes to write it back the way it was saved.
#[derive(Debug)]
pub struct Decoded<'a> {
    /// Without the byte order mark. Line endings are as saved.
    pub text: Cow<'a, str>,
    /// The line of the first bytes that are not text, which `text` shows as U+FFFD or NUL.
    pub malformed_line: Option<usize>,
    marked_as: Option<&'static Encoding>,
}

/// Reads UTF-8, or what a byte order mark announces.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, malformed) = UTF_8.decode(bytes);
    let first_bad = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
    // UTF-16 without its mark passes for UTF-8, but is full of NULs.
    let first_bad = first_bad.or_else(|| memchr::memchr(0, text.as_bytes()));
    Decoded {
        malformed_line: first_bad.map(|offset| line_of(&text, offset)),
        marked_as: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
        text,
    }
}

impl Decoded<'_> {
    /// For a text that is acted on or written back, where U+FFFD must not stand for lost bytes.
    pub fn refuse_malformed(&self, file: impl Display) -> Result<()> {
        let refusal =
            |line| Error::usage(format!("{file}:{line}: not UTF-8; save the file as UTF-8"));
        self.malformed_line.map(refusal).map_or(Ok(()), Err)
    }

    /// Like [`Self::encode`] for a text with LF line endings, which gets this file's own back.
    pub fn encode_with_endings(&self, edited: &str) -> Vec<u8> {
        self.encode(&with_endings_of(&self.text, edited))
    }

    /// The bytes of an edited text, in this file's encoding and with its byte order mark.
    pub fn encode(&self, edited: &str) -> Vec<u8> {
        let Some(encoding) = self.marked_as else {
            return edited.into();
        };
        let marked = format!("\u{feff}{edited}");
        if encoding == UTF_16LE {
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            marked.into()
        }
    }
}

/// The text with LF for every line ending.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// What a file says, however it was saved: without its byte order mark, and with LF line endings.
pub fn plain(bytes: &[u8]) -> String {
    with_lf(&decode(bytes).text).into_owned()
}

/// Undoes [`with_lf`] after an edit. The lines before and after the change keep their own endings,
/// since a file may mix them, and those between get the ending of the first.
fn with_endings_of<'a>(original: &str, edited: &'a str) -> Cow<'a, str> {
    if !original.contains('\r') {
        return edited.into();
    }
    let (mut old, mut rest) = (Vec::new(), original);
    while let Some(at) = rest.find(['\r', '\n']) {
        let (line, after) = rest.split_at(at + line_ending(&rest[at..]).len());
        old.push(line);
        rest = after;
    }
    old.extend((!rest.is_empty()).then_some(rest));
    let new: Vec<&str> = edited.split_inclusive('\n').collect();
    let is_kept = |(old, new): &(&&str, &&str)| with_lf(old) == **new;
    let head = old.iter().zip(&new).take_while(is_kept).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_kept).count();
    let changed = new[head..new.len() - tail].concat().replace('\n', line_ending(original));
    [old[..head].concat(), changed, old[old.len() - tail..].concat()].concat().into()
}

/// The line ending that a text uses, judged by its first line.
pub fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|offset| &text[offset..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// The line that holds a byte offset, counted from 1.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

/// Whether an offset lies in one of these ranges, which are in order and do not overlap.
pub fn is_within(ranges: &[Range<usize>], offset: usize) -> bool {
    let first = ranges.partition_point(|range| range.end <= offset);
    ranges.get(first).is_some_and(|range| range.contains(&offset))
}

/// Keeps the start and the end of a text within `max_bytes`, with a mark for what was left out.
pub fn cut_middle(text: &str, max_bytes: usize) -> Cow<'_, str> {
    const ROOM_FOR_MARK: usize = 40;
    if text.len() <= max_bytes {
        return text.into();
    }
    let half = max_bytes.saturating_sub(ROOM_FOR_MARK) / 2;
    let head = text.floor_char_boundary(half);
    let tail = text.ceil_char_boundary(text.len() - half);
    format!("{}\n[… {} bytes cut …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The text as one line of at most `max_chars`, without control characters.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let (mut line, mut chars) = (String::with_capacity(text.len().min(max_chars)), 0);
    let mut follows_gap = false;
    for c in text.chars() {
        if c.is_whitespace() || c.is_control() {
            follows_gap = chars > 0;
            continue;
        }
        if std::mem::take(&mut follows_gap) {
            line.push(' ');
            chars += 1;
        }
        line.push(c);
        chars += 1;
        if chars > max_chars {
            for _ in max_chars..=chars {
                line.pop();
            }
            return line + "…";
        }
    }
    line
}

/// Both texts with a gap between them, or the one that is there.
pub fn joined(first: Option<String>, gap: &str, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).reduce(|first, second| first + gap + &second)
}

/// "1 page", "2 pages".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `sha256:<hex>`, the form of every hash that we show or store.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// The last digits of that hash, to tell names apart.
pub fn short_hash(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let mut hash = sha256(bytes);
    hash.split_off(hash.len() - digits)
}

/// A text as one word of a shell command. Agents run our advice, and its names may be anyone's.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:@%+,=".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else {
        single_quoted(text).into()
    }
}

pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Fills each `{{name}}` of one of our own templates.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let add = |all: Placeholders, &(name, value)| all.with(&format!("{{{name}}}"), value);
    values.iter().fold(Placeholders::default(), add).fill_text(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_both_ends_and_whole_characters() {
        let text = format!("start{}end", "🦀".repeat(500));
        for limit in 60..70 {
            let cut = cut_middle(&text, limit);
            assert!(cut.len() <= limit && cut.starts_with("start") && cut.ends_with("end"));
            assert!(cut.contains("bytes cut"));
        }
    }

    #[test]
    fn an_edit_keeps_the_encoding() {
        for bytes in [&b"a\r\n"[..], b"\xef\xbb\xbfa", b"\xff\xfea\0", b"\xfe\xff\0a"] {
            let decoded = decode(bytes);
            assert!(decoded.text.starts_with('a'));
            assert_eq!(decoded.encode(&decoded.text), bytes);
        }
        assert_eq!(decode(b"a\ncaf\xe9").malformed_line, Some(2));
    }

    #[test]
    fn an_edit_keeps_mixed_line_endings() {
        let edited = with_endings_of("a\r\nb\nold\nc\rd\ne", "a\nb\nnew\nc\nd\ne");
        assert_eq!(edited, "a\r\nb\nnew\r\nc\rd\ne");
    }

    #[test]
    fn a_value_is_not_a_template() {
        assert_eq!(fill("{{a}} {{b}} {{c}}", &[("a", "{{b}}"), ("b", "2")]), "{{b}} 2 {{c}}");
    }

    #[test]
    fn one_line_folds_and_shortens() {
        assert_eq!(one_line(" a\n\tb\u{1b}c ", 5), "a b c");
        assert_eq!(one_line("abcdef", 5), "abcd…");
    }
}
