//! Finds what is wrong with a set of pages, for CI and for the pre-commit hook.

mod content;
mod links;
pub mod similar;

use std::collections::HashMap;

use ctx_base::threads::{both, in_parallel};
use ctx_base::{Code, Error, Result, text};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::content::check_file;
use self::links::LinkCheck;
use crate::catalog::{Catalog, Entry};
use crate::page::{PagePath, PathGlob, Resolver, Status, Statuses, Unreadable};
use crate::project::FOLDER;
use crate::walk::CodeFiles;
use crate::{Project, store};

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
    UnreadableValue,
    NearDuplicate,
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
    /// What is worth a look, and does not fail the check.
    pub warnings: Vec<Problem>,
}

impl CheckDoc {
    pub fn merge(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.warnings.extend(other.warnings);
    }

    /// A rule that does not apply fails the check, since the team counts on it.
    fn add_unreadable(&mut self, path: &str, values: &[Unreadable]) {
        for value in values {
            let (list, code) = match value.key.as_str() {
                "rules" => (&mut self.problems, Kind::InvalidPage),
                _ => (&mut self.warnings, Kind::UnreadableValue),
            };
            list.push(Problem::in_page(code, path, value.line, &value.message()));
        }
    }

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
    let (mut doc, paths) =
        both(|| check_pages(project, catalog), || unmatched_paths(project, catalog));
    doc.merge(paths);
    doc
}

fn check_pages(project: &Project, catalog: &Catalog) -> CheckDoc {
    let (resolver, statuses) = (catalog.resolver(), catalog.statuses());
    let mut doc =
        CheckDoc { pages: catalog.own().len() + catalog.strays().len(), ..Default::default() };
    for found in
        in_parallel(catalog.own(), |entry| check_entry(project, entry, &resolver, &statuses))
    {
        doc.merge(found);
    }
    let strays = catalog.strays().iter();
    doc.problems.extend(
        strays.map(|stray| {
            Problem::in_page(Kind::InvalidPage, &stray.path, None, &stray.invalid.cause)
        }),
    );
    doc.problems.extend(duplicate_slugs(catalog.own().iter().map(|entry| &entry.path)));
    doc.warnings.extend(similar::near_duplicates(project, catalog));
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
        (Ok(bytes), None) => doc = check_file(path.as_str(), &bytes),
        (Ok(bytes), Some(page)) => {
            let (meta, text) = (&page.meta, &text::plain(&bytes));
            let links = LinkCheck { project, resolver, path, meta, text };
            doc.problems = content::check_text(path.as_str(), text);
            doc.problems.extend(links.in_keys());
            doc.add_unreadable(path.as_str(), &page.unreadable);
            match statuses.of(path, meta.status) {
                // The page is history, and so may be the code that it links to.
                Status::Superseded | Status::Rejected => {}
                // The text of an imported file is kept as it was.
                _ if meta.imported_from.is_some() => doc.warnings.extend(links.in_text()),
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
                format!("the slug `{}` is also used by {other}; rename one of them", path.slug());
            Problem::in_page(Kind::DuplicateSlug, path.as_str(), None, &message)
        })
    });
    duplicates.collect()
}

/// A rule's `path` is not looked at, as it may guard a file that must never come to exist. Nor is
/// a page that is not in force.
fn unmatched_paths(project: &Project, catalog: &Catalog) -> CheckDoc {
    let (root, mut doc) = (project.checkout(), CheckDoc::default());
    let pages: Vec<_> = catalog.governing_entries().filter(|entry| entry.path.is_own()).collect();
    let globs = PathGlob::by_spelling(pages.iter().flat_map(|entry| &entry.globs));
    let unmatched = CodeFiles::new(root).unmatched(globs.values());
    for entry @ Entry { path, .. } in pages {
        let has_original = || {
            let file = entry.summary().and_then(|page| page.meta.imported_from);
            file.is_some_and(|file| root.join(file).is_file())
        };
        for pattern in
            entry.globs.iter().filter(|it| unmatched.contains(globs[it.as_str()].as_str()))
        {
            let message =
                format!("paths: `{pattern}` matches no file; correct it, or supersede the page");
            let list = if has_original() { &mut doc.warnings } else { &mut doc.problems };
            list.push(Problem::in_page(Kind::UnmatchedPath, path.as_str(), None, &message));
        }
    }
    doc
}
