//! How a prompt uses each word: in a title, a sentence or pasted output, and whether as code.

use super::words::{self, Form, Word};

const MAX_TITLE_BYTES: usize = 120;
/// What stands between a member and its owner.
const ACCESSORS: [&str; 3] = [".", "::", "#"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Title,
    Prose,
    /// Code, or a program's output such as a traceback.
    Pasted,
}

/// Of one occurrence, or of all those of a term.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// How often it stands by itself, and not within an identifier.
    pub whole: u32,
    pub in_title: bool,
    /// A title is prose too.
    pub in_prose: bool,
    pub in_pasted: bool,
    /// In backticks, or as a call, a member or an option.
    pub as_code: bool,
    /// It stands before a member, like the `os` of `os.access`.
    pub qualifies: bool,
    /// In the middle of a sentence.
    pub capitalized: bool,
}

impl Usage {
    pub fn of(word: &Word, line: &str, place: Place) -> Self {
        let (before, rest) = line.split_at_checked(word.offset).unwrap_or_default();
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let is_whole = matches!(word.form, Form::Word | Form::Identifier);
        let mut owners = ACCESSORS.iter().filter_map(|accessor| before.strip_suffix(accessor));
        let mut members = ACCESSORS.iter().filter_map(|accessor| after.strip_prefix(accessor));
        // The `py` of `job.py` is no member.
        let is_member = word.text.len() > 2 && owners.any(|it| it.ends_with(char::is_alphanumeric));
        let is_quoted = before.trim_end_matches('_').ends_with('`') && after.starts_with('`');
        let as_code = is_member || is_quoted || after.starts_with('(') || before.ends_with("--");
        let in_sentence = before.strip_suffix(' ').unwrap_or_default();
        Self {
            whole: u32::from(word.form != Form::Part),
            in_title: place == Place::Title,
            in_prose: place != Place::Pasted,
            in_pasted: place == Place::Pasted,
            as_code: is_whole && as_code,
            qualifies: is_whole && members.any(|it| it.starts_with(char::is_alphanumeric)),
            capitalized: word.form == Form::Word
                && place != Place::Pasted
                && rest.starts_with(char::is_uppercase)
                && in_sentence.ends_with(|c: char| c.is_lowercase() || c == ','),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.whole += other.whole;
        self.in_title |= other.in_title;
        self.in_prose |= other.in_prose;
        self.in_pasted |= other.in_pasted;
        self.as_code |= other.as_code;
        self.qualifies |= other.qualifies;
        self.capitalized |= other.capitalized;
    }
}

/// A text's lines, without its code fences. In a text with no sentence, nothing counts as pasted.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, Place)> {
    let (has_prose, has_title) = (text.lines().any(is_prose), has_title(text));
    let mut is_fenced = false;
    text.lines().enumerate().filter_map(move |(number, line)| {
        if line.trim_start().starts_with("```") && line.matches("```").count() == 1 {
            is_fenced = !is_fenced;
            return None;
        }
        let place = match line {
            _ if number == 0 && has_title => Place::Title,
            _ if has_prose && (is_fenced || !is_prose(line)) => Place::Pasted,
            _ => Place::Prose,
        };
        Some((line, place))
    })
}

/// A title is short, and no sentence or lead-in. A gap tells one full of code from pasted output.
fn has_title(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_end);
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    first.len() < MAX_TITLE_BYTES
        && !first.ends_with(['.', ':'])
        && (second.is_empty() || is_prose(first))
}

/// Whether a line reads like a sentence. Code and a program's output are indented or full of symbols.
fn is_prose(line: &str) -> bool {
    let (mut all, mut plain, mut stop_words) = (0, 0, 0);
    for word in line.split_whitespace() {
        let bare = word.trim_matches(|c| ".,:;!?()\"'`*".contains(c));
        let is_symbol = |c: char| c.is_ascii() && !c.is_ascii_alphabetic() && !"'-".contains(c);
        all += 1;
        plain += usize::from(bare.contains(char::is_alphabetic) && !bare.contains(is_symbol));
        stop_words += usize::from(words::is_stop_word(word));
    }
    (2 * plain > all && !line.starts_with([' ', '\t'])) || (all > 5 && 4 * stop_words >= all)
}
