//! Which pages other pages have replaced.

use std::collections::HashSet;

use super::{Meta, PagePath, Status};

/// The slugs that these pages replace. A mere proposal replaces nothing. Neither does a page that
/// names itself, nor do two that name each other: in doubt, a page holds.
pub fn superseded<'a>(
    pages: impl IntoIterator<Item = (&'a PagePath, &'a Meta)>,
) -> HashSet<String> {
    let decided = pages.into_iter().filter(|(_, meta)| meta.status != Status::Proposed);
    let claims: HashSet<(&str, &str)> = decided
        .flat_map(|(path, meta)| meta.supersedes.iter().map(|old| (path.slug(), old.as_str())))
        .collect();
    let settled = claims.iter().filter(|(new, old)| !claims.contains(&(old, new)));
    settled.map(|(_, old)| (*old).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_decided_and_uncontested_claim_replaces_a_page() {
        let claims = [
            ("new", "old", Status::Active),
            ("idea", "kept", Status::Proposed),
            ("itself", "itself", Status::Active),
            ("left", "right", Status::Active),
            ("right", "left", Status::Active),
        ];
        let pages = claims.map(|(slug, old, status)| {
            let path: PagePath = format!("wiki/concepts/{slug}.md").parse().unwrap();
            (path, Meta { status, supersedes: vec![old.into()], ..Meta::default() })
        });
        assert_eq!(
            superseded(pages.iter().map(|(path, meta)| (path, meta))),
            ["old".into()].into()
        );
    }
}
