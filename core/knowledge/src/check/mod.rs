//! Finds what is wrong with a set of pages, for CI and for the pre-commit hook.

mod content;
mod links;

use std::collections::HashMap;

use ctx_base::threads::in_parallel;
use ctx_base::{Code, Error, Result, text};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::content::check_file;
use self::links::LinkCheck;
use crate::catalog::{Catalog, Entry};
use crate::page::{PagePath, PathGlob, Resolver, Status, Statuses};
use crate::project::FOLDER;
use crate::{Project, store, walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    InvalidPage,
    DuplicateSlug,
    BrokenLink,
    Secret,
    ConflictMarker,
    UnmatchedPath,
    RenderDrift,
    PrivateFile,
    UnknownSetting,
    BrokenRule,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Problem {
    /// The file, from the project's root.
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub code: Kind,
    pub message: String,
}

impl Problem {
    pub fn new(code: Kind, file: &str, line: impl Into<Option<usize>>, message: &str) -> Self {
        Self {
            file: file.to_owned(),
            line: line.into(),
            code,
            message: text::one_line(message, 400),
        }
    }

    /// In the file at this path of `.contexo/`.
    pub fn in_page(code: Kind, path: &str, line: impl Into<Option<usize>>, message: &str) -> Self {
        Self::new(code, &format!("{FOLDER}/{path}"), line, message)
    }
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct CheckDoc {
    /// How many pages were looked at.
    pub pages: usize,
    /// Any of these fails the check.
    pub problems: Vec<Problem>,
    /// Broken links and unmatched paths that an imported file brought with it.
    pub warnings: Vec<Problem>,
}

impl CheckDoc {
    /// The error that ends a check with problems.
    pub fn outcome(&self) -> Result<()> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let message = format!("the check found {}", text::count(self.problems.len(), "problem"));
        Err(Error::new(Code::CheckFailed, message).detail("problems", &self.problems))
    }
}

/// Checks the pages on disk against each other and against the project's files.
pub fn check(project: &Project, catalog: &Catalog) -> CheckDoc {
    let (resolver, statuses) = (catalog.resolver(), catalog.statuses());
    let mut doc =
        CheckDoc { pages: catalog.entries().len() + catalog.strays().len(), ..Default::default() };
    for found in
        in_parallel(catalog.entries(), |entry| check_entry(project, entry, &resolver, &statuses))
    {
        doc.problems.extend(found.problems);
        doc.warnings.extend(found.warnings);
    }
    let strays = catalog.strays().iter();
    doc.problems.extend(
        strays.map(|stray| {
            Problem::in_page(Kind::InvalidPage, &stray.path, None, &stray.invalid.cause)
        }),
    );
    doc.problems.extend(duplicate_slugs(catalog.entries().iter().map(|entry| &entry.path)));
    note_unmatched_paths(project, catalog, &mut doc);
    doc
}

/// The catalog has a valid page's keys already, and parsing them again would take most of the time.
fn check_entry(
    project: &Project,
    entry: &Entry,
    resolver: &Resolver,
    statuses: &Statuses,
) -> CheckDoc {
    let (path, mut doc) = (&entry.path, CheckDoc::default());
    match (store::read_bytes(project, path).map(Option::unwrap_or_default), entry.summary()) {
        (Err(error), _) => {
            let cause = entry.invalid.as_ref().map_or(&error.message, |invalid| &invalid.cause);
            doc.problems.push(Problem::in_page(Kind::InvalidPage, path.as_str(), None, cause));
        }
        (Ok(bytes), None) => doc.problems = check_file(path.as_str(), &bytes),
        (Ok(bytes), Some(page)) => {
            let (meta, text) = (&page.meta, &text::plain(&bytes));
            let links = LinkCheck { project, resolver, path, meta, text };
            doc.problems = content::check_text(path.as_str(), text);
            doc.problems.extend(links.in_keys());
            match statuses.of(path, meta.status) {
                // The page is history, and so may be the code that it links to.
                Status::Superseded | Status::Rejected => {}
                // The text of an imported file is kept as it was.
                _ if meta.imported_from.is_some() => doc.warnings = links.in_text(),
                _ => doc.problems.extend(links.in_text()),
            }
        }
    }
    doc
}

/// Slugs that differ only in letter case count too: such files cannot both exist on most laptops.
pub fn duplicate_slugs<'a>(paths: impl Iterator<Item = &'a PagePath>) -> Vec<Problem> {
    let mut first: HashMap<String, &PagePath> = HashMap::new();
    let duplicates = paths.filter_map(|path| {
        let other = *first.entry(path.slug().to_lowercase()).or_insert(path);
        (other != path).then(|| {
            let message =
                format!("the slug `{}` is also that of {other}; rename one of them", path.slug());
            Problem::in_page(Kind::DuplicateSlug, path.as_str(), None, &message)
        })
    });
    duplicates.collect()
}

/// A rule's `path` is not looked at, as it may guard a file that must never come to exist. Nor is
/// a page that is only proposed or has been superseded.
fn note_unmatched_paths(project: &Project, catalog: &Catalog, doc: &mut CheckDoc) {
    let root = project.checkout();
    let files = std::cell::LazyCell::new(|| walk::code_files(root));
    let mut known: HashMap<String, bool> = HashMap::new();
    for (path, page) in catalog.governing() {
        let mirrors_a_file =
            page.meta.imported_from.as_ref().is_some_and(|file| root.join(file).is_file());
        let problems = if mirrors_a_file { &mut doc.warnings } else { &mut doc.problems };
        for pattern in &page.meta.paths {
            let matches = *known.entry(pattern.clone()).or_insert_with(|| {
                let glob = PathGlob::new(pattern);
                let plain = glob.as_str().trim_end_matches("**");
                let from_prefix = || {
                    &files[files.partition_point(|file| file.as_str() < glob.literal_prefix())..]
                };
                // What git ignores, such as generated code, is not listed and may still be there.
                root.join(plain).exists()
                    || from_prefix()
                        .iter()
                        .take_while(|file| file.starts_with(glob.literal_prefix()))
                        .any(|file| glob.covers(file))
            });
            if !matches {
                let message = format!(
                    "paths: `{pattern}` matches no file; correct it, or supersede the page"
                );
                problems.push(Problem::in_page(Kind::UnmatchedPath, path.as_str(), None, &message));
            }
        }
    }
}
