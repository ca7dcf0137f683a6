//! Whether a change adds the text that a rule's `content` forbids.

use std::collections::{HashMap, HashSet};

use ctx_base::text;
use ctx_knowledge::page::Rule;
use regex::{Regex, RegexBuilder};

/// A pulled rule must not make every edit slow.
const MAX_REGEX_BYTES: usize = 1 << 20;

pub enum ContentRule<'a> {
    Plain(&'a str),
    Regex(Regex),
}

impl<'a> ContentRule<'a> {
    /// `None` for a rule that is not about content, and an error for a pattern that is not valid.
    pub fn of(rule: &'a Rule) -> Option<Result<Self, String>> {
        let Some(content) = &rule.content_regex else {
            return rule.content.as_deref().map(|content| Ok(Self::Plain(content)));
        };
        let built = RegexBuilder::new(content).multi_line(true).size_limit(MAX_REGEX_BYTES).build();
        Some(built.map(Self::Regex).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("is not a valid regular expression ({})", text::one_line(cause, 100))
        }))
    }

    /// The matches that `after` has more of than `before`, each with its offset. Text that only
    /// moved is not among them. Of equal matches, those on lines that were there count as the old ones.
    pub fn added<'t>(&self, before: &str, after: &'t str) -> Vec<(usize, &'t str)> {
        let mut new = self.matches(after);
        if new.is_empty() {
            return new;
        }
        let old = self.matches(before);
        let mut spare = HashMap::<&str, usize>::new();
        old.iter().for_each(|(_, found)| *spare.entry(found).or_default() += 1);
        let old_lines: HashSet<_> = old.iter().map(|(at, _)| line_at(before, *at)).collect();
        new.sort_by_cached_key(|(at, _)| !old_lines.contains(line_at(after, *at)));
        new.retain(|(_, found)| {
            let spare = spare.get_mut(found).filter(|spare| **spare > 0);
            spare.map(|spare| *spare -= 1).is_none()
        });
        new
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.matches(text).is_empty()
    }

    fn matches<'t>(&self, text: &'t str) -> Vec<(usize, &'t str)> {
        match self {
            Self::Plain(content) => text.match_indices(content).collect(),
            Self::Regex(regex) => {
                let found = regex.find_iter(text).filter(|found| !found.is_empty());
                found.map(|found| (found.start(), found.as_str())).collect()
            }
        }
    }
}

/// The line around an offset, cut short in minified code.
fn line_at(text: &str, offset: usize) -> &str {
    const CONTEXT_BYTES: usize = 200;
    let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES));
    let end = text.ceil_char_boundary((offset + CONTEXT_BYTES).min(text.len()));
    let start = text[start..offset].rfind('\n').map_or(start, |at| start + at + 1);
    &text[start..text[offset..end].find('\n').map_or(end, |at| offset + at)]
}
