//! Flags the pages whose code has moved on, or is gone.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::{Arc, OnceLock};
use std::time::UNIX_EPOCH;

use ctx_base::time::Time;
use ctx_base::{Warning, text, threads};

use super::commits::Commits;
use super::note::Note;
use super::place;
use crate::Project;
use crate::catalog::{Catalog, Summary};
use crate::page::{Meta, PagePath, PathGlob};

/// A glob that matches none of this many files in a larger folder gets the benefit of the doubt.
const MAX_LISTED_FILES: usize = 20_000;
/// The stale pages beyond these share one warning.
const MOST_WARNINGS: usize = 10;

/// A warning for each page in force that should be looked at again.
pub fn warnings(project: &Project, catalog: &Catalog) -> Vec<Warning> {
    let governing: Vec<_> = catalog.in_force_where(|hints| hints.has_paths).collect();
    let commits = Arc::default();
    let mut warnings = threads::in_shares(&governing, |share| {
        let mut freshness = Freshness { commits: Arc::clone(&commits), ..Freshness::new(project) };
        let pages = share.iter().filter_map(|entry| entry.page());
        pages
            .filter_map(|(path, page)| Some(freshness.staleness(path, &page.meta)?.warning(path)))
            .collect()
    });
    let rest = warnings.split_off(MOST_WARNINGS.min(warnings.len()));
    if !rest.is_empty() {
        let message =
            format!("{} more may be stale; `--json` names them", text::count(rest.len(), "page"));
        warnings.push(
            Warning::new("stale_page", message)
                .about(rest.iter().flat_map(|warning| &warning.paths)),
        );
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

/// A folder's files, listed only as far as some glob needed.
struct Listing {
    seen: Vec<String>,
    rest: Box<dyn Iterator<Item = String>>,
}

/// Judges pages one by one. It reads the history and the folders once, and only if a page has paths.
pub struct Freshness<'a> {
    project: &'a Project,
    threshold: usize,
    commits: Arc<OnceLock<Commits>>,
    touching: HashMap<String, BTreeSet<usize>>,
    exists: HashMap<String, bool>,
    files_by_folder: HashMap<String, Listing>,
}

impl<'a> Freshness<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            threshold: project.config().unwrap_or_default().stale_after_commits,
            commits: Arc::default(),
            touching: HashMap::new(),
            exists: HashMap::new(),
            files_by_folder: HashMap::new(),
        }
    }

    /// A page's note, flagged if it may be out of date.
    pub fn note(&mut self, path: &PagePath, summary: &Summary, why: String) -> Note {
        let stale = self.staleness(path, &summary.meta);
        let stale = stale.map(|(Staleness::Gone(why) | Staleness::Changed(why))| why);
        Note { stale, ..Note::new(path, summary, why) }
    }

    fn staleness(&mut self, path: &PagePath, meta: &Meta) -> Option<Staleness> {
        let globs: Vec<PathGlob> = meta.paths.iter().map(|glob| PathGlob::new(glob)).collect();
        if globs.is_empty() {
            return None;
        }
        if !globs.iter().any(|glob| self.exists(glob)) {
            let paths = text::one_line(&meta.paths.join(", "), 80);
            return Some(Staleness::Gone(format!("its paths no longer exist ({paths})")));
        }
        let count = self.commits_since_confirmed(path, meta, &globs)?;
        let since = if meta.verified.is_some() { "confirmed" } else { "written" };
        let commits = text::count(count, "commit");
        Some(Staleness::Changed(format!("{commits} changed its paths since it was {since}")))
    }

    /// `None` below the threshold.
    fn commits_since_confirmed(
        &mut self,
        path: &PagePath,
        meta: &Meta,
        globs: &[PathGlob],
    ) -> Option<usize> {
        if self.threshold == 0 {
            return None;
        }
        let commits = self.commits.get_or_init(|| Commits::recent(self.project));
        let mut touching = BTreeSet::<usize>::new();
        for glob in globs {
            let known = self.touching.entry(glob.as_str().to_owned());
            touching.extend(known.or_insert_with(|| commits.touching(glob)).iter());
        }
        if touching.len() < self.threshold {
            return None;
        }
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

    pub(super) fn exists(&mut self, glob: &PathGlob) -> bool {
        if let Some(known) = self.exists.get(glob.as_str()) {
            return *known;
        }
        let plain = self.project.checkout().join(glob.as_str().trim_end_matches("**"));
        let is_there =
            plain.is_file() || fs::read_dir(&plain).is_ok_and(|mut inside| inside.next().is_some());
        let exists =
            is_there || (glob.literal_prefix() != glob.as_str() && self.matches_a_file(glob));
        self.exists.insert(glob.as_str().to_owned(), exists);
        exists
    }

    fn matches_a_file(&mut self, glob: &PathGlob) -> bool {
        let (folder, _) = glob.literal_prefix().rsplit_once('/').unwrap_or_default();
        let checkout = self.project.checkout();
        // A pulled page must not make us list the user's other folders.
        if self.project.relative(checkout, folder.as_ref()).is_none() {
            return false;
        }
        let Listing { seen, rest } =
            self.files_by_folder.entry(folder.to_owned()).or_insert_with(|| {
                let rest =
                    Box::new(place::files_in(self.project, folder).take(MAX_LISTED_FILES).fuse());
                Listing { seen: Vec::new(), rest }
            });
        seen.iter().any(|file| glob.covers(file))
            || rest.by_ref().inspect(|file| seen.push(file.clone())).any(|file| glob.covers(&file))
            || seen.len() == MAX_LISTED_FILES
    }
}

fn saved_at(project: &Project, path: &PagePath) -> Option<i64> {
    let modified = fs::metadata(project.page_file(path)).ok()?.modified().ok()?;
    modified.duration_since(UNIX_EPOCH).ok()?.as_secs().try_into().ok()
}
