//! Reads one page, or lists them all.

use std::collections::BTreeSet;

use ctx_base::{Logged, Result, text};
use ctx_knowledge::catalog::{Catalog, Summary, listing};
use ctx_knowledge::journal::Journal;
use ctx_knowledge::page::{Page, PagePath, PageType, Status};
use ctx_knowledge::{Project, store, sync};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct PageText {
    pub path: PagePath,
    slug: String,
    #[serde(rename = "type")]
    page_type: PageType,
    /// Left out for a page that is not valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// The whole page, front matter included.
    pub text: String,
}

/// A page that is not valid can still be read, since that is how it gets corrected.
pub fn read(project: &Project, name: &str, page_type: Option<PageType>) -> Result<PageText> {
    let path = store::find(project, name, page_type)?;
    let bytes = store::read_bytes(project, &path)?.unwrap_or_default();
    let journal = Journal::open_existing(project).logged().flatten();
    journal.and_then(|journal| journal.count_read(path.as_str()).logged());
    Ok(PageText {
        slug: path.slug().to_owned(),
        page_type: path.page_type(),
        title: Page::parse(&path, &bytes).ok().map(|page| page.title),
        text: text::plain(&bytes),
        path,
    })
}

#[derive(Serialize, JsonSchema)]
pub struct Pages {
    /// The valid ones, sorted by path.
    pub pages: Vec<Listed>,
    /// The project has no page here, and the team's have not been pulled yet.
    #[serde(skip)]
    pub awaits_first_pull: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    pub path: PagePath,
    slug: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Also superseded when another page says so.
    pub status: Status,
}

pub fn list(project: &Project) -> Result<Pages> {
    let catalog = Catalog::load(project)?;
    let pages = catalog.pages_with_status().map(|(path, Summary { title, meta, .. })| Listed {
        path: path.clone(),
        slug: path.slug().to_owned(),
        title,
        kind: meta.kind,
        status: meta.status,
    });
    let pages: Vec<_> = pages.collect();
    let has_own = pages.iter().any(|page| page.path.is_own());
    Ok(Pages { pages, awaits_first_pull: !has_own && sync::awaits_first_pull(project) })
}

/// What a person may want to type.
#[derive(Default)]
pub struct Names {
    /// Also those of pages that are not valid.
    pub paths: Vec<PagePath>,
    pub titles: Vec<(PagePath, String)>,
    pub tags: BTreeSet<String>,
}

pub fn names(project: &Project) -> Result<Names> {
    let (catalog, mut names) = (Catalog::load(project)?, Names::default());
    names.paths.extend(catalog.entries().iter().map(|entry| entry.path.clone()));
    for (path, page) in catalog.pages() {
        names.titles.push((path.clone(), page.title));
        names.tags.extend(page.meta.tags);
    }
    Ok(names)
}

/// Every page with its title, as Markdown.
pub fn index(project: &Project) -> Result<String> {
    Ok(listing::index(&Catalog::load(project)?))
}

/// The pages by tag, as Markdown.
pub fn tags(project: &Project) -> Result<String> {
    Ok(listing::tags(&Catalog::load(project)?))
}

/// The concept, entity or analysis with this slug, which a source page may have too.
pub fn find_in_wiki(project: &Project, slug: &str) -> Result<PagePath> {
    let in_wiki =
        |path: &PagePath| path.page_type() != PageType::Source && project.page_file(path).exists();
    store::choose(project, slug, None, in_wiki)
}

/// A path is taken as given, since the page may be only on the remote.
pub fn path_of(project: &Project, name: &str) -> Result<PagePath> {
    match name.contains('/') {
        true => store::choose(project, name, None, |_| true),
        false => crate::history::find_page(project, name),
    }
}
