//! The other pages that a page points to.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::Page;

impl Page {
    /// Each `[[name]]` and each link to a page's file in the body, as its line and the name.
    pub fn body_links(&self) -> Vec<(usize, String)> {
        let (mut line, mut counted_to) = (1, 0);
        let events = Parser::new_ext(self.body(), Options::ENABLE_WIKILINKS).into_offset_iter();
        let links = events.filter_map(|(event, range)| {
            let Event::Start(Tag::Link { link_type, dest_url, .. }) = event else { return None };
            let target = dest_url.split('#').next()?.trim();
            let name = match link_type {
                LinkType::WikiLink { .. } => target.rsplit('/').next()?.trim_end_matches(".md"),
                _ => page_named_by(target)?,
            };
            let offset = (self.body_start + range.start).max(counted_to);
            line += ctx_base::text::line_of(&self.text[counted_to..], offset - counted_to) - 1;
            counted_to = offset;
            (!name.is_empty()).then(|| (line, name.to_owned()))
        });
        links.collect()
    }

    /// Every name that the body or the front matter links to. Not all need be pages that exist.
    pub fn linked_slugs(&self) -> BTreeSet<String> {
        let meta = &self.meta;
        let named = meta.related.iter().chain(&meta.sources).chain(&meta.supersedes);
        let named = named.chain(meta.links.iter().map(|link| &link.to)).cloned();
        named.chain(self.body_links().into_iter().map(|(_, name)| name)).collect()
    }
}

/// A file beside the page or in another page folder; any other `.md` belongs to the code.
pub fn page_named_by(target: &str) -> Option<&str> {
    let stem = target.strip_suffix(".md").filter(|stem| !stem.contains(':'))?;
    let (folder, name) = stem.rsplit_once('/').unwrap_or((".", stem));
    let folder = folder.trim_start_matches("../");
    let is_page_folder = super::PageType::ALL.iter().any(|known| {
        known.folder() == folder || known.folder().strip_prefix("wiki/") == Some(folder)
    });
    (folder == "." || is_page_folder).then_some(name)
}
