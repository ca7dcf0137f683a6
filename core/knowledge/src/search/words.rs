//! Cuts text into the words that are indexed and asked for. Pages and queries take the same way.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Anything longer is a hash or a blob, and is known by its start.
const MAX_WORD_BYTES: usize = 80;
/// More parts than any name has: the changes of case in base64 mean nothing.
const MAX_PARTS: usize = 10;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word,
    /// `retry` in `parseRetryAfter`.
    Part,
    /// `parseretryafter`, at the position of its first part.
    Identifier,
    /// Two neighbours in a script without spaces, or a character that stands alone.
    Pair,
    /// One character of a longer run, so that a query of one character finds it.
    Character,
}

pub struct Word<'a> {
    /// In lower case and without accents, but not stemmed.
    pub text: &'a str,
    pub form: Form,
    pub position: u32,
    /// Where the whole word starts in the text, in bytes.
    pub offset: usize,
}

/// Calls `visit` for each word in order, and returns how many positions they took.
pub fn scan(text: &str, visit: impl FnMut(Word)) -> u32 {
    let mut scanner = Scanner { visit, position: 0, buffer: String::new() };
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let belongs = |c: char| match c {
            _ if c.is_ascii() => !unspaced && (c.is_ascii_alphanumeric() || c == '_'),
            _ => is_combining_mark(c) || (c.is_alphanumeric() && is_unspaced(c) == unspaced),
        };
        let offset = text.len() - rest.len();
        let (run, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        if unspaced {
            scanner.characters(run, offset);
        } else {
            scanner.word(&run[..run.floor_char_boundary(MAX_WORD_BYTES)], offset);
        }
        rest = after;
    }
    scanner.position
}

/// Where the word at a position starts, in bytes. A long text is read only that far.
pub fn offset_of(text: &str, position: u32) -> usize {
    let (mut start, mut passed, mut found) = (0, 0, None);
    for line in text.split_inclusive('\n') {
        passed += scan(line, |word| {
            found = found.or((passed + word.position >= position).then_some(start + word.offset));
        });
        if found.is_some() {
            break;
        }
        start += line.len();
    }
    found.unwrap_or_default()
}

/// The words of a list, each with the number of its line.
pub fn by_line(list: &str) -> HashMap<&str, u8> {
    let lines = (1..).zip(list.lines());
    lines
        .flat_map(|(number, line)| line.split_whitespace().map(move |word| (word, number)))
        .collect()
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

/// Whether a word is likelier a value or a version, such as `utf8`, than a name.
pub fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

/// The form under which a word is indexed.
pub fn stem(word: &str) -> String {
    // The stemmer keeps the `s` of a word without a vowel, such as `JWTs` or `PRs`.
    if let Some(one) = word.strip_suffix('s').filter(|one| one.len() > 1 && *one != "http")
        && one.chars().all(|c| c.is_ascii_lowercase() && !"aeiouy".contains(c))
        && !one.ends_with('s')
    {
        return one.to_owned();
    }
    let language = match word.chars().next() {
        Some('a'..='z') => Algorithm::English,
        Some('α'..='ω') => Algorithm::Greek,
        Some('а'..='я') => Algorithm::Russian,
        Some('\u{621}'..='\u{64a}') => Algorithm::Arabic,
        _ => return word.to_owned(),
    };
    Stemmer::create(language).stem(word).into_owned()
}

struct Scanner<F> {
    visit: F,
    position: u32,
    buffer: String,
}

impl<F: FnMut(Word)> Scanner<F> {
    fn word(&mut self, word: &str, offset: usize) {
        let plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let parts = if plain { Vec::new() } else { parts_of(word) };
        if (2..=MAX_PARTS).contains(&parts.len()) {
            self.emit(word, Form::Identifier, offset);
            for part in parts {
                self.emit(part, Form::Part, offset);
                self.position += 1;
            }
        } else {
            self.emit(word, Form::Word, offset);
            self.position += 1;
        }
    }

    fn characters(&mut self, run: &str, offset: usize) {
        let run: String = run.nfkc().collect();
        let bounds: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        let single = if bounds.len() == 2 { Form::Pair } else { Form::Character };
        for (number, ends) in bounds.windows(2).enumerate() {
            self.emit(&run[ends[0]..ends[1]], single, offset + ends[0]);
            if let Some(&end) = bounds.get(number + 2) {
                self.emit(&run[ends[0]..end], Form::Pair, offset + ends[0]);
            }
            self.position += 1;
        }
    }

    fn emit(&mut self, word: &str, form: Form, offset: usize) {
        self.buffer.clear();
        if word.is_ascii() {
            self.buffer.extend(word.split('_'));
            self.buffer.make_ascii_lowercase();
        } else {
            // The breve of `й` makes a letter of its own, which the stemmer must see.
            let cyrillic = word.starts_with(|c| matches!(c, 'А'..='я'));
            let kept = |c: &char| {
                !matches!(c, '_' | '\u{300}'..='\u{36f}') || (cyrillic && *c == '\u{306}')
            };
            let folded = word.nfkd().flat_map(char::to_lowercase).filter(kept).nfc();
            self.buffer = folded.collect::<String>().replace('ß', "ss").replace('ς', "σ");
        }
        (self.visit)(Word { text: &self.buffer, form, position: self.position, offset });
    }
}

/// Splits at `_`, at a change of case, and between letters and digits.
fn parts_of(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let letters: Vec<(usize, char)> = piece.char_indices().collect();
        let mut start = 0;
        for (number, pair) in letters.windows(2).enumerate() {
            let [(_, before), (at, here)] = [pair[0], pair[1]];
            // `HTTPServer` breaks before the S, but `URLs` is one word.
            let after = &letters[number + 2..];
            let starts_word = after.first().is_some_and(|(_, next)| next.is_lowercase())
                && !matches!(after, [(_, 's')]);
            let case_changes = here.is_uppercase() && (before.is_lowercase() || starts_word);
            if case_changes || before.is_numeric() != here.is_numeric() {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// Scripts whose words cannot be told by spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        scan(text, |word| words.push(format!("{}@{}", word.text, word.position)));
        words.join(" ")
    }

    #[test]
    fn every_spelling_of_an_identifier_gives_the_same_words() {
        for spelling in ["parseRetryAfter", "PARSE_RETRY_AFTER", "__parse_retry_after__()"] {
            assert_eq!(words(spelling), "parseretryafter@0 parse@0 retry@1 after@2");
        }
        assert_eq!(words("HTTPServer URLs v2"), "httpserver@0 http@0 server@1 urls@2 v2@3 v@3 2@4");
    }

    #[test]
    fn accents_width_and_case_are_folded() {
        assert_eq!(words("Café cafe\u{301} ＡＰＩ Straße"), "cafe@0 cafe@1 api@2 strasse@3");
    }

    #[test]
    fn a_script_without_spaces_gives_pairs() {
        assert_eq!(words("用Redis缓存。"), "用@0 redis@1 缓@2 缓存@2 存@3");
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(5),
            ..Default::default()
        })]
        #[test]
        fn positions_never_go_back(text in "\\PC{0,60}") {
            let mut positions = Vec::new();
            let end = scan(&text, |word| positions.push(word.position));
            proptest::prop_assert!(positions.is_sorted() && positions.iter().all(|at| *at < end));
        }
    }
}
