//! A pick from a numbered list, as people and agents write it: `1,3,5-7` or `all`.

use std::ops::RangeInclusive;

use ctx_base::{Error, Result};

pub struct Selection(Vec<RangeInclusive<usize>>);

impl Selection {
    pub fn all() -> Self {
        Self(vec![1..=usize::MAX])
    }

    /// Reads a pick from the numbers 1 to `last`.
    pub fn parse(text: &str, last: usize) -> Result<Self> {
        if matches!(text.trim().to_lowercase().as_str(), "all" | "*") {
            return Ok(Self::all());
        }
        let range = |part: &str| {
            let (first, end) = part.split_once('-').unwrap_or((part, part));
            let range = first.parse().ok()?..=end.parse().ok()?;
            (*range.start() >= 1 && *range.end() <= last && !range.is_empty()).then_some(range)
        };
        let parts = text.split([',', ' ']).filter(|part| !part.is_empty());
        let ranges =
            parts.map(range).collect::<Option<Vec<_>>>().filter(|ranges| !ranges.is_empty());
        ranges.map(Self).ok_or_else(|| {
            Error::usage(format!(
                "`{text}` is not a selection from 1 to {last}; write it as 1,3,5-7 or all"
            ))
        })
    }

    pub fn contains(&self, number: usize) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}
