//! Flags the pages whose code has moved on, or is gone.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use ctx_base::time::Time;
use ctx_base::{Warning, text, threads};

use super::commits::Commits;
use super::note::Note;
use crate::Project;
use crate::catalog::{Catalog, Summary};
use crate::page::{Meta, PagePath, PathGlob};
use crate::walk::CodeFiles;

/// Further warnings of one kind are summed up in one.
const MAX_WARNINGS: usize = 10;

/// A warning for each page that should be looked at again.
pub fn warnings(project: &Project, catalog: &Catalog) -> Vec<Warning> {
    let (freshness, globs) = (Freshness::new(project), catalog.globs_in_force());
    let (unmatched, touching) = threads::both(
        || freshness.files.unmatched(globs.values()),
        || freshness.commits_touching(&globs),
    );
    let governing: Vec<_> = catalog.in_force_where(|hints| hints.has_paths).collect();
    let stale = threads::in_parallel(&governing, |entry| {
        let (path, Summary { meta, .. }) = entry.page()?;
        let is_unmatched =
            |it| globs.get(it).is_some_and(|it: &PathGlob| unmatched.contains(it.as_str()));
        let is_gone = meta.paths.iter().map(String::as_str).all(is_unmatched);
        Some(freshness.staleness(path, &meta, is_gone, &touching)?.warning(path))
    });
    let stale = abridged(stale.into_iter().flatten().collect(), "stale_page", |rest| {
        format!("{} more may be stale; `--json` names them", text::count(rest, "page"))
    });
    let unreadable = abridged(catalog.unreadable_values(), "unreadable_value", |rest| {
        format!("{} more cannot be read; `ctx check` names them", text::count(rest, "value"))
    });
    unreadable.into_iter().chain(stale).collect()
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
    fn warning(self, path: &PagePath) -> Warning {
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
        Warning::new("stale_page", message).about([path])
    }
}

/// The numbers of the recent commits that changed a file of each glob, by the glob's spelling.
type Touching<'a> = HashMap<&'a str, Vec<usize>>;

/// Judges pages. It reads the history and lists the files once, and only if a page needs that.
pub struct Freshness<'a> {
    project: &'a Project,
    threshold: usize,
    commits: OnceLock<Commits>,
    files: CodeFiles<'a>,
}

impl<'a> Freshness<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            threshold: project.config().unwrap_or_default().stale_after_commits,
            commits: OnceLock::new(),
            files: CodeFiles::new(project.checkout()),
        }
    }

    /// A page's note, flagged if it may be out of date.
    pub fn note(&mut self, path: &PagePath, summary: &Summary, why: String) -> Note {
        let paths = summary.meta.paths.iter();
        let globs: HashMap<_, _> = paths.map(|glob| (glob.clone(), PathGlob::new(glob))).collect();
        let is_gone =
            !globs.is_empty() && !globs.values().any(|glob| self.files.names_a_file(glob)) && {
                let unmatched = self.files.unmatched(globs.values());
                globs.values().all(|glob| unmatched.contains(glob.as_str()))
            };
        let staleness =
            self.staleness(path, &summary.meta, is_gone, &self.commits_touching(&globs));
        let stale = staleness.map(|(Staleness::Gone(why) | Staleness::Changed(why))| why);
        Note { stale, ..Note::new(path, summary, why) }
    }

    fn commits_touching<'g>(&self, globs: &'g HashMap<String, PathGlob>) -> Touching<'g> {
        if self.threshold == 0 || globs.is_empty() {
            return Touching::new();
        }
        let commits = self.commits.get_or_init(|| Commits::recent(self.project));
        globs.keys().map(String::as_str).zip(commits.touching_each(globs.values())).collect()
    }

    fn staleness(
        &self,
        path: &PagePath,
        meta: &Meta,
        is_gone: bool,
        touching: &Touching,
    ) -> Option<Staleness> {
        // Such a page is written for many projects, and not for this one's code.
        if !path.is_own() {
            return None;
        }
        if is_gone {
            let paths = text::one_line(&meta.paths.join(", "), 80);
            return Some(Staleness::Gone(format!("its paths no longer exist ({paths})")));
        }
        let touching = meta.paths.iter().filter_map(|glob| touching.get(glob.as_str())).flatten();
        let count = self.commits_since_confirmed(path, meta, touching.copied().collect())?;
        let since = if meta.verified.is_some() { "confirmed" } else { "written" };
        let commits = text::count(count, "commit");
        Some(Staleness::Changed(format!("{commits} changed its paths since it was {since}")))
    }

    /// `None` below the threshold.
    fn commits_since_confirmed(
        &self,
        path: &PagePath,
        meta: &Meta,
        mut touching: BTreeSet<usize>,
    ) -> Option<usize> {
        let commits = self.commits.get().filter(|_| touching.len() >= self.threshold)?;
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
            let since = time.map(Time::seconds).or_else(|| saved_at(self.project, path))?;
            touching.retain(|number| commits.all[*number].seconds >= since);
        }
        Some(touching.len()).filter(|count| *count >= self.threshold)
    }
}

fn saved_at(project: &Project, path: &PagePath) -> Option<i64> {
    let modified = fs::metadata(project.page_file(path)).ok()?.modified().ok()?;
    modified.duration_since(UNIX_EPOCH).ok()?.as_secs().try_into().ok()
}
