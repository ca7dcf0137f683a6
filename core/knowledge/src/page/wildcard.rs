//! Glob matching that builds no regex until plain text comparison has failed to decide.

use std::borrow::Cow;
use std::sync::OnceLock;

use ctx_base::Logged;
use globset::{Glob, GlobBuilder, GlobMatcher};

/// Globset would panic on the regex of a much longer pattern.
const MAX_BYTES: usize = 2000;

#[derive(Clone, Debug)]
pub struct Wildcard<'a> {
    pattern: Cow<'a, str>,
    /// `*` stops at `/`.
    for_paths: bool,
    matcher: OnceLock<Option<GlobMatcher>>,
}

impl<'a> Wildcard<'a> {
    pub const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

    pub fn path(pattern: impl Into<Cow<'a, str>>) -> Self {
        Self { pattern: pattern.into(), for_paths: true, matcher: OnceLock::new() }
    }

    pub fn text(pattern: &'a str) -> Self {
        Self { for_paths: false, ..Self::path(pattern) }
    }

    pub fn matches(&self, text: &str) -> bool {
        let is_possible = || {
            self.pattern.contains(Self::SPECIAL)
                && self.literals().all(|literal| text.contains(literal))
        };
        self.pattern == text
            || is_possible() && self.matcher().is_some_and(|matcher| matcher.is_match(text))
    }

    pub fn is_valid(&self) -> bool {
        self.parse().is_some()
    }

    /// Text that every match holds.
    pub(super) fn literals(&self) -> impl Iterator<Item = &str> {
        let head = self.pattern.split(['[', '{']).next().unwrap_or_default();
        let tail = self.pattern.rsplit_once([']', '}']).map_or("", |(_, tail)| tail);
        [head, tail].into_iter().flat_map(|part| part.split(['*', '?', '/', '\\']))
    }

    fn parse(&self) -> Option<Glob> {
        let builder = (self.pattern.len() <= MAX_BYTES).then(|| GlobBuilder::new(&self.pattern));
        builder?.literal_separator(self.for_paths).build().logged()
    }

    fn matcher(&self) -> Option<&GlobMatcher> {
        self.matcher.get_or_init(|| Some(self.parse()?.compile_matcher())).as_ref()
    }
}
