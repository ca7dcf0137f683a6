//! Reads a query: which of its words are looked up, and how much each one counts.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ctx_base::text;

use super::usage::{self, Usage};
use super::words::{self, Form};

/// A longer query, such as one with a pasted log, is read by its start and its end.
const MAX_BYTES: usize = 4000;
const MAX_WORDS: usize = 128;
const PAIR_WEIGHT: f32 = 0.7;

/// Kept as stems, since a hook has no time to stem a list.
static EVERYDAY_STEMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("everyday_stems.txt").split_whitespace().collect());

/// Line N of the file has the stems whose BM25 weight is N in writing on software.
static COMMON_STEMS: LazyLock<HashMap<&str, u8>> =
    LazyLock::new(|| words::by_line(include_str!("common_stems.txt")));

#[derive(Debug)]
pub struct Term {
    pub stem: String,
    /// The first of the query's words that has this stem, in lower case.
    pub word: String,
    pub form: Form,
    /// Not asked for as such: `login` for "log in". It can add to a match and is never missed.
    pub guessed: bool,
    pub usage: Usage,
    pub repeats: u32,
}

impl Term {
    /// Whether the query names something in the code by it.
    pub fn is_name(&self) -> bool {
        self.is_identifier() || self.is_code()
    }

    pub fn is_identifier(&self) -> bool {
        self.form == Form::Identifier && !self.guessed && !words::has_digit(&self.stem)
    }

    /// Whether a sentence has it, and it is written as code there or elsewhere.
    pub fn is_code(&self) -> bool {
        self.usage.as_code && self.usage.in_prose
    }

    /// Whether it stands only within identifiers.
    pub fn is_part(&self) -> bool {
        self.usage.whole == 0 && !self.guessed
    }

    /// Whether it stands only in pasted output, and not in the sentences around that.
    pub fn is_pasted(&self) -> bool {
        self.usage.in_pasted && !self.usage.in_prose
    }

    /// The product of the `factors` that apply to it. Pairs of characters overlap, so each counts less.
    pub fn factor<const N: usize>(&self, factors: [(bool, f32); N]) -> f32 {
        let factors = factors.into_iter().chain([(self.form == Form::Pair, PAIR_WEIGHT)]);
        factors.filter_map(|(applies, factor)| applies.then_some(factor)).product()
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
    usage: Usage,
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
            informative.retain(|word| word.usage.in_prose || word.form != Form::Part);
        }
        if informative.len() > MAX_WORDS {
            informative.drain(MAX_WORDS / 2..informative.len() - MAX_WORDS / 2);
        }
        for word in informative {
            let second = query.add(&word.text, word.form, false);
            query.terms[second].usage.add(word.usage);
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
                usage: Usage::default(),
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
    for (line, place) in usage::lines(&text) {
        start += words::scan(line, |word| {
            // The `2` of `oauth2` would find every page with a 2 in it.
            let is_fragment = word.text.len() < 2 || word.text.parse::<u8>().is_ok();
            if word.form == Form::Character || (word.form == Form::Part && is_fragment) {
                return;
            }
            tokens.push(Token {
                text: word.text.to_owned(),
                form: word.form,
                position: start + word.position,
                is_stop_word: words::is_stop_word(word.text),
                usage: Usage::of(&word, line, place),
            });
        });
    }
    tokens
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

    fn those(text: &str, has: fn(&Term) -> bool) -> Vec<String> {
        Query::parse(text).terms.into_iter().filter(has).map(|term| term.stem).collect()
    }

    #[test]
    fn names_and_pasted_output_are_told_from_sentences() {
        let report = "Both `slug` and trim() drop a plus\r\n  raise Oops(slug)\r\njob.py:12: boom";
        assert_eq!(those(report, Term::is_code), ["slug", "trim"]);
        assert_eq!(those(report, Term::is_pasted), ["rais", "oop", "job", "py", "12", "boom"]);
        assert!(those("job.py:12: boom", Term::is_pasted).is_empty());
    }

    #[test]
    fn a_title_and_a_fence_are_told_from_sentences() {
        let report =
            "days(2024) -> 365\r\n\r\nIt ignores `Year::leap`.\n```text\nwrong answer\n```";
        assert_eq!(those(report, |term| term.usage.in_title), ["day", "2024", "365"]);
        assert_eq!(those(report, Term::is_name), ["day", "leap"]);
        assert_eq!(those(report, Term::is_pasted), ["wrong", "answer"]);
        let traceback = "job.py:12: boom\n  run()\nPlease mend the job.";
        assert!(those(traceback, |term| term.usage.in_title).is_empty());
    }

    #[test]
    fn a_phrase_remembers_its_gap() {
        let phrases = Query::parse("rate of change").phrases;
        assert_eq!(phrases, [Phrase { first: 0, second: 1, distance: 2 }]);
    }
}
