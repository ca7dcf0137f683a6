//! What is valid in a page, and would still keep it from the agents that it was written for.

use super::freshness::Freshness;
use crate::page::{PagePath, PathGlob};
use crate::{Project, Warning, store};

/// The kinds that briefs and rendered files tell apart. Any other word is allowed.
const KINDS: [&str; 7] =
    ["decision", "convention", "constraint", "failure", "howto", "codemap", "preference"];

/// For whoever has just written the page.
pub fn in_page(project: &Project, path: &PagePath) -> Vec<Warning> {
    let Ok(page) = store::read(project, path) else { return Vec::new() };
    let mut files = Freshness::new(project);
    let unmatched = page.meta.paths.iter().filter(|glob| !files.exists(&PathGlob::new(glob)));
    let unmatched = unmatched.map(|glob| {
        let message = format!("paths: `{glob}` matches no file; paths start at the project's top");
        Warning::new("unmatched_path", message)
    });
    let kind = page.meta.kind.as_deref().and_then(|kind| {
        let message =
            format!("kind: `{kind}` ranks low in briefs; did you mean `{}`?", meant(kind)?);
        Some(Warning::new("unusual_kind", message))
    });
    unmatched.chain(kind).collect()
}

fn meant(kind: &str) -> Option<&'static str> {
    let kind = kind.to_lowercase();
    let near = match kind.as_str() {
        "pitfall" | "gotcha" => Some("failure"),
        _ => KINDS
            .into_iter()
            .find(|known| !similar::get_close_matches(&*kind, &[known], 1, 0.8).is_empty()),
    };
    near.filter(|near| *near != kind)
}
