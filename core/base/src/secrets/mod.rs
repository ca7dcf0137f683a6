//! Finds credentials in text: capture masks them, and push and check refuse them.
//!
//! A secret is known by its prefix or by what labels it, never by looking random alone, so that
//! commit ids, UUIDs and long names pass. No pattern is compiled, since hooks pay for that.

mod assignments;
mod haystack;
mod markdown;
mod names;
mod shapes;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    /// What it looks like, such as "GitHub token".
    pub kind: &'static str,
    pub line: usize,
    #[serde(skip)]
    pub range: Range<usize>,
}

type Hit = (Range<usize>, &'static str);

const MASK_OPENING: &str = "[masked ";

/// The secrets in a text, in order and without overlap.
pub fn find(text: &str) -> Vec<Finding> {
    find_in(text, std::slice::from_ref(&(0..text.len())))
}

/// Key blocks are looked for everywhere, since that is quick and they can be long.
fn find_in(text: &str, parts: &[Range<usize>]) -> Vec<Finding> {
    let mut hits = Vec::new();
    shapes::private_keys(text, &mut hits);
    for part in parts {
        let (part_text, mut found) = (&text[part.clone()], Vec::new());
        shapes::prefixed_tokens(part_text, &mut found);
        shapes::url_passwords(part_text, &mut found);
        assignments::find(part_text, &mut found);
        markdown::find(part_text, &mut found);
        let in_text = |range: Range<usize>| part.start + range.start..part.start + range.end;
        hits.extend(found.into_iter().map(|(range, kind)| (in_text(range), kind)));
    }
    hits.sort_by_key(|(range, _)| range.start);
    let mut findings: Vec<Finding> = Vec::new();
    let (mut line, mut counted_to) = (1, 0);
    for (range, kind) in hits {
        match findings.last_mut() {
            Some(last) if range.start < last.range.end => {
                last.range.end = last.range.end.max(range.end)
            }
            _ => {
                line += text::line_of(&text[counted_to..], range.start - counted_to) - 1;
                counted_to = range.start;
                findings.push(Finding { kind, line, range });
            }
        }
    }
    findings
}

/// The text with `[masked <kind>]` in place of each secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    masked(text, find(text))
}

/// Masks a text and cuts its middle out. Cutting first could leave half a secret that nothing
/// recognises, so a long text is searched well past both cuts, but not all the way.
pub fn mask_and_cut(text: &str, max_bytes: usize) -> String {
    const MARGIN: usize = 128 << 10;
    let kept = max_bytes + MARGIN;
    let at_both_ends = (text.len() > 2 * kept).then(|| {
        let (head, tail) =
            (text.floor_char_boundary(kept), text.ceil_char_boundary(text.len() - kept));
        find_in(text, &[0..head, tail..text.len()])
    });
    // Each mask may be shorter than its secret, and so draw more of the middle into what is kept.
    let leaves_margin = |findings: &Vec<Finding>| {
        findings.iter().map(|finding| finding.range.len()).sum::<usize>() < MARGIN / 2
    };
    let findings = at_both_ends.filter(leaves_margin).unwrap_or_else(|| find(text));
    text::cut_middle(&masked(text, findings), max_bytes).into_owned()
}

fn masked(text: &str, findings: Vec<Finding>) -> Cow<'_, str> {
    if findings.is_empty() {
        return text.into();
    }
    let (mut masked, mut copied_to) = (String::with_capacity(text.len()), 0);
    for Finding { kind, range, .. } in findings {
        masked.extend([&text[copied_to..range.start], MASK_OPENING, kind, "]"]);
        copied_to = range.end;
    }
    (masked + &text[copied_to..]).into()
}

#[cfg(test)]
mod tests;
