//! Glob matching that builds no regex until plain text comparison has failed to decide.

use std::cell::OnceCell;

use ctx_knowledge::page::parse_glob;
use globset::GlobMatcher;

pub const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

pub struct Wildcard<'a> {
    pattern: &'a str,
    /// `*` stops at `/`.
    for_paths: bool,
    matcher: OnceCell<Option<GlobMatcher>>,
}

impl<'a> Wildcard<'a> {
    pub fn path(pattern: &'a str) -> Self {
        Self { pattern, for_paths: true, matcher: OnceCell::new() }
    }

    pub fn text(pattern: &'a str) -> Self {
        Self { for_paths: false, ..Self::path(pattern) }
    }

    pub fn matches(&self, text: &str) -> bool {
        let is_possible = || {
            self.pattern.contains(SPECIAL) && self.literals().all(|literal| text.contains(literal))
        };
        self.pattern == text
            || is_possible() && self.matcher().is_some_and(|matcher| matcher.is_match(text))
    }

    pub fn is_valid(&self) -> bool {
        parse_glob(self.pattern, self.for_paths).is_some()
    }

    /// Text that every match holds.
    pub fn literals(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let head = self.pattern.split(['[', '{']).next().unwrap_or_default();
        let tail = self.pattern.rsplit_once([']', '}']).map_or("", |(_, tail)| tail);
        [head, tail].into_iter().flat_map(|part| part.split(['*', '?', '/', '\\']))
    }

    fn matcher(&self) -> Option<&GlobMatcher> {
        self.matcher
            .get_or_init(|| Some(parse_glob(self.pattern, self.for_paths)?.compile_matcher()))
            .as_ref()
    }
}
