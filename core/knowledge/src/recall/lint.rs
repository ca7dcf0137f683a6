//! What is valid in a page, and would still keep it from the agents that it was written for.

use ctx_base::Warning;

use crate::page::{Page, PagePath, PageType, PathGlob};
use crate::walk::CodeFiles;
use crate::{Project, store};

/// The kinds that briefs and rendered files tell apart. Any other word is allowed.
const KINDS: [&str; 7] =
    ["decision", "convention", "constraint", "failure", "howto", "codemap", "preference"];

/// For whoever has just written the page. An agent that made it is also expected to fill `when`.
pub fn in_page(project: &Project, path: &PagePath, expects_when: bool) -> Vec<Warning> {
    let Ok(page) = store::read(project, path) else { return Vec::new() };
    let globs: Vec<_> = page.meta.paths.iter().map(|glob| PathGlob::new(glob)).collect();
    let missing = CodeFiles::new(project.checkout()).unmatched(&globs);
    let unmatched =
        page.meta.paths.iter().zip(&globs).filter(|it| {
            missing.contains(it.1.as_str()) && path.is_own() && !project.is_personal()
        });
    let unmatched = unmatched.map(|(glob, _)| {
        let message = format!("paths: `{glob}` matches no file; paths start at the project's top");
        Warning::new("unmatched_path", message)
    });
    let kind = page.meta.kind.as_deref().and_then(|kind| {
        let message =
            format!("kind: `{kind}` ranks low in briefs; did you mean `{}`?", intended_kind(kind)?);
        Some(Warning::new("unusual_kind", message))
    });
    let unknown =
        page.meta.supersedes.iter().filter(|slug| !store::has_slug(project, slug)).map(|slug| {
            let message = format!("supersedes: there is no page `{slug}`, so none is retired");
            Warning::new("broken_link", message)
        });
    let unreadable = page.unreadable.iter().map(|value| value.warning(path));
    let lacks_when =
        expects_when && page.meta.when.is_empty() && path.page_type() != PageType::Source;
    let when = lacks_when.then(|| {
        Warning::new(
            "missing_when",
            "when: add 3 to 6 phrases, so that requests in other words find this page",
        )
    });
    let keys = unmatched.chain(kind).chain(unknown).chain(when);
    unreadable.chain(keys).chain(singular_keys(&page)).collect()
}

/// Any key is allowed, so `rule:` would be kept and do nothing.
fn singular_keys(page: &Page) -> impl Iterator<Item = Warning> {
    let keys = page.fields().into_iter().map(|field| field.key);
    keys.filter(|key| ["rule", "path", "tag", "supersede"].contains(&key.as_str())).map(|key| {
        Warning::new("unusual_key", format!("`{key}` has no effect; did you mean `{key}s`?"))
    })
}

fn intended_kind(kind: &str) -> Option<&'static str> {
    let kind = kind.to_lowercase();
    let near = match kind.as_str() {
        "gotcha" => Some("failure"),
        _ => KINDS
            .into_iter()
            .find(|known| !similar::get_close_matches(&*kind, &[known], 1, 0.8).is_empty()),
    };
    near.filter(|near| *near != kind)
}
