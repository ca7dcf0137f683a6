//! Finds the links of a page that lead nowhere. URLs are never fetched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ctx_base::system::LONGEST_PATH;
use ctx_base::text;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::{Kind, Problem};
use crate::catalog::Catalog;
use crate::page::{Meta, PagePath, Slug, Status, yaml};
use crate::{Project, store};

/// More broken links than this are not listed for one key, or for one page's text.
const MAX_LISTED: usize = 100;

/// All that a link may lead to.
pub struct Targets<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    slugs: OnceLock<HashSet<Slug>>,
    /// Each page's title and imported file, spelled as a slug. Most links need only `slugs`.
    other_names: OnceLock<HashSet<Slug>>,
}

/// A page whose links are to be followed.
pub struct Linking<'a> {
    pub path: &'a PagePath,
    pub meta: &'a Meta,
    /// All of it, with LF line endings.
    pub text: &'a str,
}

#[derive(Default)]
pub struct Broken {
    pub own: Vec<Problem>,
    /// In the text of an imported file, which is kept as it was.
    pub imported: Vec<Problem>,
}

impl<'a> Targets<'a> {
    pub fn of(project: &'a Project, catalog: &'a Catalog) -> Self {
        Self { project, catalog, slugs: OnceLock::new(), other_names: OnceLock::new() }
    }

    pub fn broken_links(&self, page: &Linking) -> Broken {
        let meta = page.meta;
        let body_start = yaml::layout(page.text).map_or(0, |layout| layout.body_start);
        let (front_matter, body) = page.text.split_at(body_start);
        let problem = |offset: Option<usize>, message: String| {
            let line = offset.map(|offset| text::line_of(page.text, offset));
            Problem::in_page(Kind::BrokenLink, page.path.as_str(), line, &message)
        };
        let mut broken = Broken::default();
        let typed: Vec<String> = meta.links.iter().map(|link| link.to.clone()).collect();
        let keys = [
            ("related", &meta.related),
            ("sources", &meta.sources),
            ("supersedes", &meta.supersedes),
            ("links", &typed),
        ];
        for (key, names) in keys {
            let missing = names.iter().filter(|name| match key {
                // Only its exact slug retires a page.
                "supersedes" if self.is_page(name) => !store::has_slug(self.project, name),
                _ => !self.is_page(name) && !self.is_file_or_url(page, name),
            });
            for name in missing.take(MAX_LISTED) {
                let offset = front_matter.find(&format!("\n{key}:")).map(|newline| newline + 1);
                let message = match self.is_page(name) {
                    true => format!("{key}: `{name}` retires nothing; give the page's slug"),
                    false => format!("{key}: there is no page or file `{name}`"),
                };
                broken.own.push(problem(offset, message));
            }
        }
        // A superseded page is history, and so may be the code that it links to.
        if meta.status == Status::Superseded || !body.contains('[') {
            return broken;
        }
        for (event, range) in
            Parser::new_ext(body, Options::ENABLE_WIKILINKS | Options::ENABLE_FOOTNOTES)
                .into_offset_iter()
        {
            let Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) = event
            else {
                continue;
            };
            let by_name = matches!(link_type, LinkType::WikiLink { .. })
                || meta.imported_from.is_some()
                || !dest_url.contains(['/', '.']);
            let is_shell_test = dest_url.starts_with(' ') && dest_url.ends_with(' ');
            if link_type == LinkType::Email
                || is_shell_test
                || (by_name && self.is_page(&dest_url))
                || self.is_file_or_url(page, &dest_url)
            {
                continue;
            }
            let list =
                if meta.imported_from.is_some() { &mut broken.imported } else { &mut broken.own };
            list.push(problem(
                Some(body_start + range.start),
                format!("the link to `{dest_url}` leads nowhere"),
            ));
            if list.len() >= MAX_LISTED {
                break;
            }
        }
        broken
    }

    fn is_page(&self, target: &str) -> bool {
        let slugs = || {
            self.catalog.entries().iter().map(|entry| Slug::from_title(entry.path.slug())).collect()
        };
        let other_names = || {
            let names = self.catalog.pages().flat_map(|(_, page)| {
                let origin = page.meta.imported_from.as_deref().map(name_of);
                [Some(page.title.as_str()), origin].map(|name| name.map(Slug::from_title))
            });
            names.flatten().collect()
        };
        let name = Slug::from_title(name_of(&without_fragment(target)));
        self.slugs.get_or_init(slugs).contains(&name)
            || self.other_names.get_or_init(other_names).contains(&name)
    }

    /// A path may start at the page, at `.contexo/`, at the project, or where the page was imported from.
    fn is_file_or_url(&self, page: &Linking, target: &str) -> bool {
        if let Some(slug) = target.strip_prefix("ctx://wiki/").or(target.strip_prefix("ctx://raw/"))
        {
            return self.is_page(slug);
        }
        let path = without_fragment(target);
        // `https:…`, `pr:12` and `Topic:3`, but not `src/main.rs:40`.
        let has_scheme =
            path.split_once(':').is_some_and(|(scheme, _)| !scheme.contains(['/', '.']));
        if path.is_empty() || has_scheme || path.starts_with("//") {
            return true;
        }
        let path = path.split(':').next().unwrap_or_default().trim_start_matches('/');
        let root = self.project.checkout();
        let folder_of = |file: PathBuf| file.parent().map(Path::to_owned);
        let origin = page.meta.imported_from.as_ref().filter(|origin| origin.len() <= LONGEST_PATH);
        let origin = origin.and_then(|origin| folder_of(root.join(origin)));
        let starts = [
            folder_of(self.project.page_file(page.path)),
            Some(self.project.dir()),
            Some(root.to_owned()),
            origin,
        ];
        starts.into_iter().flatten().any(|start| start.join(path).exists())
    }
}

fn without_fragment(target: &str) -> String {
    let path = target.split(['#', '?']).next().unwrap_or_default();
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}

fn name_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.strip_suffix(".md").unwrap_or(name)
}
