//! Which page a link leads to. `ctx check`, the graph and the dashboard all ask here.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use ctx_base::paths::{slashed, without_dots};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use serde::{Deserialize, Serialize};

use super::{Meta, Page, PagePath, PageType, Slug};

/// Where a link is written, which decides how its target is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LinkKind {
    Related,
    Source,
    Supersedes,
    /// In the key `links`.
    Typed,
    /// `[[name]]` in the text.
    Wiki,
    /// `[words](target)` in the text.
    Markdown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub kind: LinkKind,
    pub target: String,
}

impl Reference {
    pub fn new(kind: LinkKind, target: &str) -> Self {
        Self { kind, target: target.to_owned() }
    }

    pub fn in_text(link_type: LinkType, target: &str) -> Self {
        let is_wiki = matches!(link_type, LinkType::WikiLink { .. });
        Self::new(if is_wiki { LinkKind::Wiki } else { LinkKind::Markdown }, target)
    }

    /// The target without its `#section` or `?query`, and with `%20` and the like decoded.
    pub fn path(&self) -> String {
        let path = self.target.split(['#', '?']).next().unwrap_or_default();
        percent_encoding::percent_decode_str(path.trim()).decode_utf8_lossy().into_owned()
    }

    /// `https://…`, `pr:12` and `Topic:3`, but not `src/main.rs:40` or the title `Fix: prices`.
    pub fn is_external(&self) -> bool {
        let has_scheme = self.target.split_once(':').is_some_and(|(scheme, rest)| {
            scheme != "ctx" && !scheme.contains(['/', '.', ' ', '#']) && !rest.starts_with(' ')
        });
        has_scheme || self.target.starts_with("//")
    }
}

/// The links and images of a Markdown text, each with its offset.
pub fn references_in(body: &str) -> impl Iterator<Item = (usize, Reference)> {
    let body = if body.contains('[') { body } else { "" };
    let events = Parser::new_ext(body, Options::ENABLE_WIKILINKS | Options::ENABLE_FOOTNOTES);
    events.into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        ) => {
            let is_shell_test = dest_url.starts_with(' ') && dest_url.ends_with(' ');
            (link_type != LinkType::Email && !is_shell_test)
                .then(|| (range.start, Reference::in_text(link_type, &dest_url)))
        }
        _ => None,
    })
}

impl Meta {
    /// The keys that list other pages, each with its kind of link and its value.
    pub fn slug_lists(&self) -> [(&'static str, LinkKind, &Vec<String>); 3] {
        [
            ("related", LinkKind::Related, &self.related),
            ("sources", LinkKind::Source, &self.sources),
            ("supersedes", LinkKind::Supersedes, &self.supersedes),
        ]
    }

    /// The links in the front matter, each with its key.
    pub fn references(&self) -> impl Iterator<Item = (&'static str, Reference)> {
        let listed = self.slug_lists().into_iter().flat_map(|(key, kind, names)| {
            names.iter().map(move |name| (key, Reference::new(kind, name)))
        });
        listed.chain(
            self.links.iter().map(|link| ("links", Reference::new(LinkKind::Typed, &link.to))),
        )
    }
}

impl Page {
    /// The links in the text that may lead to a page, each once.
    pub fn page_links(&self) -> Vec<Reference> {
        let links = references_in(self.body()).map(|(_, link)| link);
        Vec::from_iter(links.filter(|link| !link.is_external()).collect::<BTreeSet<_>>())
    }
}

#[derive(Default)]
pub struct Resolver {
    by_slug: HashMap<Slug, Vec<PagePath>>,
    /// By title, and by the name of the file that a page was imported from.
    by_other_name: HashMap<Slug, Vec<PagePath>>,
    by_origin: HashMap<String, PagePath>,
}

impl Resolver {
    pub fn add(&mut self, path: &PagePath, title: &str, meta: &Meta) {
        self.by_slug.entry(Slug::from_title(path.slug())).or_default().push(path.clone());
        let origin = meta.imported_from.as_deref();
        for name in [Some(title), origin.map(|origin| split_path(origin).1)].into_iter().flatten() {
            self.by_other_name.entry(Slug::from_title(name)).or_default().push(path.clone());
        }
        self.by_origin.extend(origin.map(|origin| (origin.to_owned(), path.clone())));
    }

    /// The pages that a page links to, in its front matter or its text.
    pub fn targets(&self, page: &Page) -> impl Iterator<Item = &PagePath> {
        let links = page.meta.references().map(|(_, link)| link).chain(page.page_links());
        links.filter_map(|link| self.resolve(&page.meta, &link))
    }

    /// The page that a link in the page `from` leads to. It may give a slug, a title or a page's
    /// path. A URL or a path into the code is no page, whatever it ends in.
    pub fn resolve(&self, from: &Meta, link: &Reference) -> Option<&PagePath> {
        let target = link.path();
        if target.is_empty() || link.is_external() {
            return None;
        }
        let (folder, name) = split_path(&target);
        let is_in_text = matches!(link.kind, LinkKind::Wiki | LinkKind::Markdown);
        let origin = from.imported_from.as_ref().filter(|_| is_in_text);
        let beside = origin.map(|origin| without_dots(&Path::new(origin).with_file_name(&target)));
        if let Some(page) = beside.and_then(|file| self.by_origin.get(&slashed(&file))) {
            return Some(page);
        }
        let is_markdown_file = target.ends_with(".md");
        if link.kind == LinkKind::Markdown && name.contains('.') && !is_markdown_file {
            return None;
        }
        let find = |name: &str, types: &[PageType]| {
            let spelled = Slug::from_title(name);
            [&self.by_slug, &self.by_other_name].into_iter().find_map(|names| {
                let pages = names.get(&spelled)?.iter();
                pages.filter(|page| types.contains(&page.page_type())).min_by_key(|page| {
                    let is_source = page.page_type() == PageType::Source;
                    (
                        page.slug() != name,
                        page.origin(),
                        is_source != (link.kind == LinkKind::Source),
                        *page,
                    )
                })
            })
        };
        let page = match page_types_in(folder) {
            Some(types) => find(name, types),
            // A title may hold a slash, and a vault's links name the vault's own folders.
            None if link.kind == LinkKind::Wiki => {
                find(&target, &PageType::ALL).or_else(|| origin.and(find(name, &PageType::ALL)))
            }
            None => None,
        };
        // Only its exact slug retires a page.
        page.filter(|page| link.kind != LinkKind::Supersedes || page.slug() == link.target)
    }
}

/// The folder, and the file's name without `.md`.
fn split_path(path: &str) -> (&str, &str) {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    (folder, name.strip_suffix(".md").unwrap_or(name))
}

/// The types of the pages in the folder that a link names. `None` for any other folder.
fn page_types_in(folder: &str) -> Option<&'static [PageType]> {
    let folder = folder.trim_start_matches("./").trim_start_matches("../").trim_start_matches('/');
    match folder.trim_start_matches(".contexo").trim_start_matches("ctx:").trim_start_matches('/') {
        "" | "." => Some(&PageType::ALL),
        "wiki" => Some(&[PageType::Concept, PageType::Entity, PageType::Analysis]),
        "raw" => Some(&[PageType::Source]),
        folder => PageType::ALL.chunks(1).find(|it| {
            it[0].folder() == folder || it[0].folder().strip_prefix("wiki/") == Some(folder)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_chooses_among_pages_with_one_slug() {
        let (mut resolver, meta) = (Resolver::default(), Meta::default());
        for page_type in PageType::ALL {
            resolver.add(
                &PagePath::new(page_type, &Slug::from_title("auth")),
                "CI/CD: login",
                &meta,
            );
        }
        for (kind, target, expected) in [
            (LinkKind::Wiki, "entities/auth", Some(PageType::Entity)),
            (LinkKind::Wiki, "CI/CD: login", Some(PageType::Analysis)),
            (LinkKind::Markdown, "../../raw/sessions/auth.md#why", Some(PageType::Source)),
            (LinkKind::Markdown, "ctx://raw/auth", Some(PageType::Source)),
            (LinkKind::Markdown, "../../../docs/auth.md", None),
            (LinkKind::Source, "auth", Some(PageType::Source)),
            (LinkKind::Typed, ".contexo/wiki/concepts/auth.md", Some(PageType::Concept)),
            (LinkKind::Typed, "https://example.test/auth", None),
            (LinkKind::Typed, "src/auth", None),
            (LinkKind::Supersedes, "Auth", None),
        ] {
            let page = resolver.resolve(&meta, &Reference::new(kind, target));
            assert_eq!(page.map(PagePath::page_type), expected, "{target}");
        }
    }
}
