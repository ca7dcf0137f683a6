//! Matches a glob directly. A hook tries many globs once each, and compiling one to a regex would
//! cost more than the rest of the hook.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

const MAX_BYTES: usize = 2000;

#[derive(Clone, Debug)]
pub struct Wildcard<'a> {
    pattern: Cow<'a, str>,
    /// `*` stops at `/`.
    for_paths: bool,
    /// `None` for a pattern that is not valid.
    tokens: OnceLock<Option<Vec<Token>>>,
}

#[derive(Clone, Debug)]
enum Token {
    Literal(String),
    /// `[a-z]`, or `?` as the negation of no range.
    OneOf {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
    Star,
    /// `**/`: any number of folders, or none.
    Folders,
    /// A last `**`.
    Rest,
    Either(Vec<Vec<Token>>),
}

impl<'a> Wildcard<'a> {
    pub const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

    pub fn path(pattern: impl Into<Cow<'a, str>>) -> Self {
        Self { pattern: pattern.into(), for_paths: true, tokens: OnceLock::new() }
    }

    pub fn text(pattern: &'a str) -> Self {
        Self { for_paths: false, ..Self::path(pattern) }
    }

    pub fn matches(&self, text: &str) -> bool {
        let reaches_the_end = |tokens| self.advance(tokens, text, vec![0]).contains(&text.len());
        self.pattern == text
            || self.pattern.contains(Self::SPECIAL) && self.tokens().is_some_and(reaches_the_end)
    }

    pub fn is_valid(&self) -> bool {
        self.tokens().is_some()
    }

    /// Text that every match holds.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        let head = self.pattern.split(['[', '{']).next().unwrap_or_default();
        let tail = self.pattern.rsplit_once([']', '}']).map_or("", |(_, tail)| tail);
        [head, tail].into_iter().flat_map(|part| part.split(['*', '?', '/', '\\']))
    }

    fn tokens(&self) -> Option<&[Token]> {
        let mut rest = Some(&*self.pattern).filter(|pattern| pattern.len() <= MAX_BYTES)?;
        self.tokens.get_or_init(|| parse(&mut rest, false, true)).as_deref()
    }

    /// The offsets in `text` at which the tokens can end, given those at which they can start. Both
    /// are sorted. Following all of them at once keeps `*a*a*a…` from taking exponential time.
    fn advance(&self, tokens: &[Token], text: &str, mut offsets: Vec<usize>) -> Vec<usize> {
        let stops = |c: char| self.for_paths && c == '/';
        for token in tokens {
            let Some(&first) = offsets.first() else { break };
            let later = text[first..].char_indices().map(|(at, c)| (first + at + c.len_utf8(), c));
            match token {
                Token::Literal(literal) => offsets.retain_mut(|at| {
                    let is_there = text[*at..].starts_with(literal);
                    *at += literal.len();
                    is_there
                }),
                Token::OneOf { ranges, negated } => offsets.retain_mut(|at| {
                    let Some(c) = text[*at..].chars().next() else { return false };
                    *at += c.len_utf8();
                    !stops(c) && ranges.iter().any(|range| range.contains(&c)) != *negated
                }),
                Token::Star => {
                    let (mut starts, mut is_open) = (offsets.iter().skip(1).peekable(), true);
                    let ends = later.filter_map(|(end, c)| {
                        is_open = starts.next_if_eq(&&end).is_some() || is_open && !stops(c);
                        is_open.then_some(end)
                    });
                    offsets = [first].into_iter().chain(ends).collect();
                }
                Token::Folders => offsets.extend(later.filter(|it| it.1 == '/').map(|it| it.0)),
                Token::Rest => offsets.extend(later.map(|(end, _)| end)),
                Token::Either(choices) => {
                    let ends =
                        choices.iter().flat_map(|it| self.advance(it, text, offsets.clone()));
                    offsets = ends.collect();
                }
            }
            offsets.sort();
            offsets.dedup();
        }
        offsets
    }
}

/// Reads to the end of the pattern, or inside braces to the `,` or `}` that ends a choice.
fn parse(rest: &mut &str, in_braces: bool, mut starts_name: bool) -> Option<Vec<Token>> {
    let is_end = |rest: &str| rest.is_empty() || in_braces && rest.starts_with([',', '}']);
    let mut tokens = Vec::new();
    while !is_end(rest) {
        let c = take(rest)?;
        let token = match c {
            '*' if starts_name && rest.starts_with("*/") => {
                *rest = &rest[2..];
                tokens.push(Token::Folders);
                continue;
            }
            '*' if starts_name && rest.strip_prefix('*').is_some_and(is_end) => Token::Rest,
            '*' => Token::Star,
            '?' => Token::OneOf { ranges: Vec::new(), negated: true },
            '[' => parse_class(rest)?,
            '{' => {
                let mut choices = vec![parse(rest, true, starts_name)?];
                while take(rest)? == ',' {
                    choices.push(parse(rest, true, starts_name)?);
                }
                Token::Either(choices)
            }
            '}' => return None,
            '\\' => Token::Literal(take(rest)?.into()),
            c => Token::Literal(c.into()),
        };
        starts_name = c == '/';
        match (tokens.last_mut(), token) {
            (Some(Token::Literal(text)), Token::Literal(more)) => text.push_str(&more),
            (_, token) => tokens.push(token),
        }
    }
    Some(tokens)
}

/// After the `[`. A `]` at the start, and a `-` at either end, stand for themselves.
fn parse_class(rest: &mut &str) -> Option<Token> {
    let negated = rest.starts_with(['!', '^']);
    *rest = &rest[usize::from(negated)..];
    let mut ranges = Vec::new();
    loop {
        let low = take(rest)?;
        if low == ']' && !ranges.is_empty() {
            return Some(Token::OneOf { ranges, negated });
        }
        let is_range = rest.starts_with('-') && !rest.starts_with("-]");
        let high = if is_range { take(rest).and(take(rest))? } else { low };
        ranges.push(Some(low..=high).filter(|range| !range.is_empty())?);
    }
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

#[cfg(test)]
mod tests {
    use globset::GlobBuilder;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_globset(
            pattern in r"((\*\*|(\*?(a|b|\?|\[a-b\]|\{a,b\*\}|\{a/b,b\})){1,2}\*?)/){0,2}(\*\*|\*?[ab]?\??)",
            texts in prop::collection::vec("([abc]{1,3}/){0,3}[abc]{1,3}", 30),
            for_paths: bool,
        ) {
            prop_assume!(!pattern.ends_with('/'));
            let theirs = GlobBuilder::new(&pattern).literal_separator(for_paths).build().unwrap();
            let theirs = theirs.compile_matcher();
            let ours = Wildcard { for_paths, ..Wildcard::path(&*pattern) };
            for text in texts {
                prop_assert_eq!(ours.matches(&text), theirs.is_match(&text), "{}", text);
            }
        }
    }

    #[test]
    fn odd_patterns() {
        for invalid in ["[a", "{a,b", "a}", "[z-a]", "a\\"] {
            assert!(!Wildcard::path(invalid).is_valid(), "{invalid}");
        }
        for (pattern, text) in
            [("?.rs", "é.rs"), ("[]-]x", "-x"), ("a{,.{b,c}}", "a"), (r"\**", "*a")]
        {
            assert!(Wildcard::path(pattern).matches(text), "{pattern}");
        }
        assert!(!Wildcard::path("*a".repeat(500) + "b").matches(&"a".repeat(1000)));
    }
}
