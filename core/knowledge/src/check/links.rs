//! Finds the links of a page that lead nowhere. URLs are never fetched.

use std::path::{Path, PathBuf};

use ctx_base::system::LONGEST_PATH;
use ctx_base::text;

use super::{Kind, Problem};
use crate::Project;
use crate::page::{LinkKind, Meta, PagePath, Reference, Resolver, references_in, yaml};

/// More broken links than this are not listed for one page's keys, or for its text.
const MAX_LISTED: usize = 100;

pub struct LinkCheck<'a> {
    pub project: &'a Project,
    pub resolver: &'a Resolver,
    pub path: &'a PagePath,
    pub meta: &'a Meta,
    /// The whole page, with LF line endings.
    pub text: &'a str,
}

impl LinkCheck<'_> {
    pub fn in_keys(&self) -> Vec<Problem> {
        let broken = self.meta.references().filter_map(|(key, link)| {
            let name = &link.target;
            let message = if self.is_page(&link) {
                return None;
            } else if self.is_page(&Reference::new(LinkKind::Related, name)) {
                format!(
                    "{key}: `{name}` is not a page, so nothing is superseded; give the page's slug"
                )
            } else if self.is_file_or_url(&link) {
                return None;
            } else {
                format!("{key}: there is no page or file `{name}`")
            };
            let offset = self.text[..self.body_start()].find(&format!("\n{key}:"));
            Some(self.problem(offset.map(|newline| newline + 1), &message))
        });
        broken.take(MAX_LISTED).collect()
    }

    pub fn in_text(&self) -> Vec<Problem> {
        let start = self.body_start();
        let links = references_in(&self.text[start..]);
        let broken = links.filter(|(_, link)| !self.is_page(link) && !self.is_file_or_url(link));
        let problems = broken.take(MAX_LISTED).map(|(offset, Reference { target, .. })| {
            self.problem(Some(start + offset), &format!("the link to `{target}` is broken"))
        });
        problems.collect()
    }

    fn body_start(&self) -> usize {
        yaml::layout(self.text).map_or(0, |layout| layout.body_start)
    }

    fn problem(&self, offset: Option<usize>, message: &str) -> Problem {
        let line = offset.map(|offset| text::line_of(self.text, offset));
        Problem::in_page(Kind::BrokenLink, self.path.as_str(), line, message)
    }

    fn is_page(&self, link: &Reference) -> bool {
        self.resolver.resolve(self.meta, link).is_some()
    }

    /// A path may start at the page, at `.contexo/`, at the project, or where the page was imported from.
    fn is_file_or_url(&self, link: &Reference) -> bool {
        let path = link.path();
        if path.is_empty() || link.is_external() {
            return true;
        }
        if let Some(resource) = path.strip_prefix("ctx://") {
            return !resource.contains('/');
        }
        let path = path.split(':').next().unwrap_or_default().trim_start_matches('/');
        let root = self.project.checkout();
        let folder_of = |file: PathBuf| file.parent().map(Path::to_owned);
        let origin = self.meta.imported_from.as_ref().filter(|origin| origin.len() <= LONGEST_PATH);
        let starts = [
            folder_of(self.project.page_file(self.path)),
            Some(self.project.dir()),
            Some(root.to_owned()),
            origin.and_then(|origin| folder_of(root.join(origin))),
        ];
        starts.into_iter().flatten().any(|start| start.join(path).exists())
    }
}
