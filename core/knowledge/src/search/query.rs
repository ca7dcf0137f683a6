//! Reads a query: which of its words are looked up, and how much each one counts.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ctx_base::text;

use super::words::{self, Form};

/// A longer query, such as one with a pasted log, is read by its start and its end.
const MAX_BYTES: usize = 4000;
const MAX_WORDS: usize = 128;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// Kept as stems, since a hook has no time to stem a list.
static EVERYDAY_STEMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("everyday_stems.txt").split_whitespace().collect());

/// Line N of the file has the stems whose BM25 weight is N in writing on software.
static COMMON_STEMS: LazyLock<HashMap<&str, u8>> = LazyLock::new(|| {
    let lines = (1..).zip(include_str!("common_stems.txt").lines());
    lines
        .flat_map(|(weight, line)| line.split_whitespace().map(move |stem| (stem, weight)))
        .collect()
});

#[derive(Debug)]
pub struct Term {
    pub stem: String,
    /// The first of the query's words that has this stem, in lower case.
    pub word: String,
    pub form: Form,
    /// Not asked for as such: `login` for "log in". It can add to a match and is never missed.
    pub guessed: bool,
    /// It stands only in pasted output, such as a traceback, and not in the sentences around that.
    pub pasted: bool,
    /// It is one word, but written as code: in backticks, or as a call.
    is_code: bool,
    pub repeats: u32,
}

impl Term {
    /// Whether the query names something in the code by it.
    pub fn is_name(&self) -> bool {
        self.is_code || (self.form == Form::Identifier && !self.guessed)
    }

    /// The most that it can weigh, if it is common in writing on software. A few texts cannot
    /// show which words are common.
    pub fn max_rarity(&self) -> Option<f32> {
        COMMON_STEMS.get(self.stem.as_str()).copied().map(f32::from)
    }

    /// Whether it says little about a prompt's subject in any project, like "add" or "test".
    pub fn is_everyday(&self) -> bool {
        let stem = self.stem.as_str();
        let is_filler = stem.chars().count() < 2 || stem.parse::<u8>().is_ok();
        // Hiragana spells a sentence's grammar.
        is_filler || stem.chars().any(|c| matches!(c, 'ぁ'..='ゖ')) || EVERYDAY_STEMS.contains(stem)
    }
}

/// Two terms that follow each other in the query, `distance` words apart.
#[derive(Debug, PartialEq, Eq)]
pub struct Phrase {
    pub first: usize,
    pub second: usize,
    pub distance: u32,
}

#[derive(Debug, Default)]
pub struct Query {
    pub terms: Vec<Term>,
    pub phrases: Vec<Phrase>,
    /// It has nothing but words such as "the" and "what", so those are looked up after all.
    pub only_stop_words: bool,
}

struct Token {
    text: String,
    form: Form,
    position: u32,
    is_stop_word: bool,
    pasted: bool,
    is_code: bool,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let tokens = tokens(text);
        let mut query = Self::of(&tokens);
        query.guess_identifiers(&tokens);
        query
    }

    /// Without guessed terms, which take most of the time.
    pub fn as_written(text: &str) -> Self {
        Self::of(&tokens(text))
    }

    fn of(tokens: &[Token]) -> Self {
        let only_stop_words = tokens.iter().all(|word| word.is_stop_word);
        let mut query = Self { only_stop_words, ..Self::default() };
        let mut previous: Option<(usize, u32)> = None;
        let mut informative: Vec<_> =
            tokens.iter().filter(|word| only_stop_words || !word.is_stop_word).collect();
        if informative.len() > MAX_WORDS {
            informative.retain(|word| !word.pasted || word.form != Form::Part);
        }
        if informative.len() > MAX_WORDS {
            informative.drain(MAX_WORDS / 2..informative.len() - MAX_WORDS / 2);
        }
        for word in informative {
            let second = query.add(&word.text, word.form, false);
            query.terms[second].pasted &= word.pasted;
            query.terms[second].is_code |= word.is_code;
            if word.form == Form::Identifier {
                continue;
            }
            if let Some((first, position)) = previous.replace((second, word.position)) {
                let phrase = Phrase { first, second, distance: word.position - position };
                if first != second && !query.phrases.contains(&phrase) {
                    query.phrases.push(phrase);
                }
            }
        }
        query
    }

    /// "parse retry after" may mean `parseRetryAfter`, and "set up" may mean "setup".
    fn guess_identifiers(&mut self, tokens: &[Token]) {
        let start = &tokens[..tokens.len().min(MAX_WORDS / 4)];
        for run in (2..=4).flat_map(|length| start.windows(length)) {
            if !run[0].is_stop_word && run.iter().all(|word| word.form == Form::Word) {
                let joined: String = run.iter().map(|word| word.text.as_str()).collect();
                self.add(&joined, Form::Identifier, true);
            }
        }
    }

    fn add(&mut self, word: &str, form: Form, guessed: bool) -> usize {
        let stem = words::stem(word);
        let known = self.terms.iter().position(|term| term.stem == stem);
        let number = known.unwrap_or_else(|| {
            self.terms.push(Term {
                stem,
                word: word.to_owned(),
                form,
                guessed,
                pasted: !guessed,
                is_code: false,
                repeats: 0,
            });
            self.terms.len() - 1
        });
        self.terms[number].repeats += u32::from(!guessed || known.is_none());
        number
    }
}

fn tokens(text: &str) -> Vec<Token> {
    let text = text::cut_middle(text, MAX_BYTES);
    let (mut tokens, mut start) = (Vec::new(), 0);
    let has_prose = text.lines().any(is_prose);
    for line in text.lines() {
        let pasted = has_prose && !is_prose(line);
        start += words::scan(line, |word| {
            // The `2` of `oauth2` would find every page with a 2 in it.
            let is_fragment = word.text.len() < 2 || word.text.parse::<u8>().is_ok();
            if word.form == Form::Character || (word.form == Form::Part && is_fragment) {
                return;
            }
            let (before, rest) = line.split_at_checked(word.offset).unwrap_or_default();
            let after = rest.trim_start_matches(char::is_alphanumeric);
            tokens.push(Token {
                text: word.text.to_owned(),
                form: word.form,
                position: start + word.position,
                is_stop_word: STOP_WORDS.contains(word.text),
                pasted,
                is_code: word.form == Form::Word
                    && (after.starts_with('(')
                        || (before.ends_with('`') && after.starts_with('`'))),
            });
        });
    }
    tokens
}

/// Whether a line reads like a sentence. Code and a program's output are indented or full of symbols.
fn is_prose(line: &str) -> bool {
    let (mut all, mut plain, mut stop_words) = (0, 0, 0);
    for word in line.split_whitespace() {
        let bare = word.trim_matches(|c| ".,:;!?()\"'`*".contains(c));
        let is_symbol = |c: char| c.is_ascii() && !c.is_ascii_alphabetic() && !"'-".contains(c);
        all += 1;
        plain += usize::from(bare.contains(char::is_alphabetic) && !bare.contains(is_symbol));
        stop_words += usize::from(STOP_WORDS.contains(word));
    }
    (2 * plain > all && !line.starts_with([' ', '\t'])) || (all > 5 && 4 * stop_words >= all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::terms;

    #[test]
    fn stop_words_count_only_when_there_is_nothing_else() {
        assert_eq!(terms("Why don't we \"retry\" the (webhooks)?"), ["retri", "webhook"]);
        assert_eq!(terms("to be or not"), ["to", "be", "or", "not"]);
        assert!(terms("*** -- \"").is_empty());
    }

    #[test]
    fn a_question_after_a_pasted_log_is_read() {
        let asked = terms(&format!("cents {} webhook", "noise ".repeat(300)));
        assert_eq!(asked, ["cent", "nois", "webhook"]);
    }

    #[test]
    fn names_and_pasted_output_are_told_from_sentences() {
        let those = |text, has: fn(&Term) -> bool| -> Vec<String> {
            Query::parse(text).terms.into_iter().filter(has).map(|term| term.stem).collect()
        };
        let report = "Both `slug` and trim() drop a plus\r\n  raise Oops(slug)\r\njob.py:12: boom";
        assert_eq!(those(report, |term| term.is_code), ["slug", "trim", "oop"]);
        assert_eq!(those(report, |term| term.pasted), ["rais", "oop", "job", "py", "12", "boom"]);
        assert!(those("job.py:12: boom", |term| term.pasted).is_empty());
    }

    #[test]
    fn a_phrase_remembers_its_gap() {
        let phrases = Query::parse("rate of change").phrases;
        assert_eq!(phrases, [Phrase { first: 0, second: 1, distance: 2 }]);
    }
}
