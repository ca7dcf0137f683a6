//! Flags the pages whose code has moved on, or is gone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use ctx_base::time::Time;
use ctx_base::{Warning, text, threads};

use super::commits::Commits;
use super::note::Note;
use crate::Project;
use crate::catalog::{Catalog, Entry, Summary};
use crate::page::{Meta, PagePath, PathGlob};
use crate::walk::CodeFiles;

/// Further warnings of one kind are summed up in one.
const MAX_WARNINGS: usize = 10;

/// A page that should be looked at again.
pub struct StalePage {
    pub path: PagePath,
    /// Why, and what to do about it.
    pub message: String,
}

pub fn stale_pages(project: &Project, catalog: &Catalog) -> Vec<StalePage> {
    let pages: Vec<_> = catalog.governing_entries().collect();
    let judged = Freshness::new(project).judge(&pages).into_iter().zip(&pages);
    judged.filter_map(|(staleness, entry)| Some(staleness?.of(&entry.path))).collect()
}

/// Warnings about the stale pages, and about the values in pages that cannot be read.
pub fn warnings(catalog: &Catalog, stale: &[StalePage]) -> Vec<Warning> {
    let stale =
        stale.iter().map(|page| Warning::new("stale_page", &page.message).about([&page.path]));
    let stale = abridged(stale.collect(), "stale_page", |rest| {
        format!("{} more may be stale; `--json` names them", text::count(rest, "page"))
    });
    let unreadable = abridged(catalog.unreadable_values(), "unreadable_value", |rest| {
        format!("{} more cannot be read; `ctx check` names them", text::count(rest, "value"))
    });
    unreadable.into_iter().chain(stale).collect()
}

/// A note for each page, flagged if the page may be out of date. Each comes with the reason why it
/// is shown. The pages are judged in batches that grow, since a caller may stop after a few.
pub fn notes<'a>(
    project: &Project,
    pages: impl IntoIterator<Item = ((&'a PagePath, Summary), String)>,
) -> impl Iterator<Item = Note> {
    let (freshness, mut pages, mut size) = (Freshness::new(project), pages.into_iter(), 4);
    let next_batch = move || {
        size *= 4;
        let (batch, reasons): (Vec<_>, Vec<_>) = pages.by_ref().take(size).unzip();
        let judged = freshness.judge(&batch).into_iter().zip(&batch).zip(reasons);
        let notes = judged.map(|((staleness, (path, summary)), why)| Note {
            stale: staleness.map(|(Staleness::Gone(why) | Staleness::Changed(why))| why),
            ..Note::new(path, summary, why)
        });
        Some(notes.collect::<Vec<_>>()).filter(|notes| !notes.is_empty())
    };
    std::iter::from_fn(next_batch).flatten()
}

fn abridged(
    mut warnings: Vec<Warning>,
    code: &'static str,
    sum_up: fn(usize) -> String,
) -> Vec<Warning> {
    let rest = warnings.split_off(MAX_WARNINGS.min(warnings.len()));
    if !rest.is_empty() {
        let paths = rest.iter().flat_map(|warning| &warning.paths);
        warnings.push(Warning::new(code, sum_up(rest.len())).about(paths));
    }
    warnings
}

/// Why a page may be out of date: its code is gone, or has changed.
enum Staleness {
    Gone(String),
    Changed(String),
}

impl Staleness {
    fn of(self, path: &PagePath) -> StalePage {
        let slug = path.slug();
        let message = match self {
            // Confirming it would not bring them back.
            Self::Gone(why) => {
                format!("{slug} may be stale: {why}; correct its `paths`, or supersede it")
            }
            Self::Changed(why) => {
                format!("{slug} may be stale: {why}; check it, then `ctx confirm {slug}`")
            }
        };
        StalePage { path: path.clone(), message }
    }
}

/// What is judged of a page.
trait Governor: Sync {
    fn path(&self) -> &PagePath;
    fn globs(&self) -> &[String];
    /// Asked only of the few pages whose code has changed much.
    fn meta(&self) -> Option<Meta>;
}

impl Governor for &Entry {
    fn path(&self) -> &PagePath {
        &self.path
    }

    fn globs(&self) -> &[String] {
        &self.globs
    }

    fn meta(&self) -> Option<Meta> {
        self.summary().map(|page| page.meta)
    }
}

impl Governor for (&PagePath, Summary) {
    fn path(&self) -> &PagePath {
        self.0
    }

    fn globs(&self) -> &[String] {
        &self.1.meta.paths
    }

    fn meta(&self) -> Option<Meta> {
        Some(self.1.meta.clone())
    }
}

/// Each glob by its spelling.
type Globs<'a> = HashMap<&'a str, PathGlob>;

/// The numbers of the recent commits that changed a file of each glob, by the glob's spelling.
type Touching<'a> = HashMap<&'a str, Vec<usize>>;

/// Judges pages. It reads the history and lists the files once, and only if a page needs that.
struct Freshness<'a> {
    project: &'a Project,
    threshold: usize,
    commits: OnceLock<Commits>,
    files: CodeFiles<'a>,
}

impl<'a> Freshness<'a> {
    fn new(project: &'a Project) -> Self {
        Self {
            project,
            threshold: project.config().unwrap_or_default().stale_after_commits,
            commits: OnceLock::new(),
            files: CodeFiles::new(project.checkout()),
        }
    }

    /// One pass over the files, and one over the commits, serves all of these pages.
    fn judge(&self, pages: &[impl Governor]) -> Vec<Option<Staleness>> {
        let own = || pages.iter().filter(|page| page.path().is_own()).map(Governor::globs);
        let globs = PathGlob::by_spelling(own().flatten());
        let (unmatched, touching) =
            threads::both(|| self.unmatched(own(), &globs), || self.commits_touching(&globs));
        let is_unmatched = |pattern: &String| unmatched.contains(pattern.as_str());
        threads::in_parallel(pages, |page| {
            let is_gone = !page.globs().is_empty() && page.globs().iter().all(is_unmatched);
            self.staleness(page, is_gone, &touching)
        })
    }

    /// Leaves out the pages that plainly name a file, since one match is all that a page needs.
    fn unmatched<'m>(
        &self,
        pages: impl Iterator<Item = &'m [String]>,
        globs: &Globs,
    ) -> HashSet<&'m str> {
        let (mut is_plain, mut open) = (HashMap::new(), HashSet::<&str>::new());
        for patterns in pages.map(|patterns| patterns.iter().map(String::as_str)) {
            let names_a_file = |pattern: &'m str| {
                *is_plain.entry(pattern).or_insert_with(|| self.files.names_a_file(&globs[pattern]))
            };
            if !patterns.clone().any(names_a_file) {
                open.extend(patterns);
            }
        }
        let unmatched = self.files.unmatched(open.iter().map(|pattern| &globs[*pattern]));
        open.retain(|pattern| unmatched.contains(globs[*pattern].as_str()));
        open
    }

    fn commits_touching<'g>(&self, globs: &Globs<'g>) -> Touching<'g> {
        if self.threshold == 0 || globs.is_empty() {
            return Touching::new();
        }
        let commits = self.commits.get_or_init(|| Commits::recent(self.project));
        globs.keys().copied().zip(commits.touching_each(globs.values())).collect()
    }

    fn staleness(
        &self,
        page: &impl Governor,
        is_gone: bool,
        touching: &Touching,
    ) -> Option<Staleness> {
        // Such a page is written for many projects, and not for this one's code.
        if !page.path().is_own() {
            return None;
        }
        if is_gone {
            let paths = text::one_line(&page.globs().join(", "), 80);
            return Some(Staleness::Gone(format!("its paths match no file ({paths})")));
        }
        let touching = page.globs().iter().filter_map(|glob| touching.get(glob.as_str()));
        let touching: BTreeSet<_> = touching.flatten().copied().collect();
        let commits = self.commits.get().filter(|_| touching.len() >= self.threshold)?;
        let meta = page.meta()?;
        let count = self.commits_since_confirmed(commits, page.path(), &meta, touching)?;
        let since = if meta.verified.is_some() { "confirmed" } else { "written" };
        let commits = text::count(count, "commit");
        Some(Staleness::Changed(format!("{commits} changed its paths since it was {since}")))
    }

    /// `None` below the threshold.
    fn commits_since_confirmed(
        &self,
        commits: &Commits,
        path: &PagePath,
        meta: &Meta,
        mut touching: BTreeSet<usize>,
    ) -> Option<usize> {
        let verified = meta.verified.as_ref();
        if let Some(confirmed) =
            verified.and_then(|verified| commits.find(verified.commit.as_ref()?))
        {
            let known = commits.reached_from([confirmed]);
            touching.retain(|number| !known[*number]);
        } else {
            // The commit was rebased away, is on another branch, or was never noted.
            let time =
                verified.and_then(|verified| verified.time).or(meta.updated).or(meta.created);
            let since = time.or_else(|| Time::of_file(&self.project.page_file(path)))?.seconds();
            touching.retain(|number| commits.all[*number].seconds >= since);
        }
        Some(touching.len()).filter(|count| *count >= self.threshold)
    }
}
