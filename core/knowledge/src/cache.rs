//! Names every cache file. A cache is derived from the pages, the journal or git, and may be deleted
//! at any time. Each release has its own folder of them, since it may derive them differently.

use std::fs;
use std::path::PathBuf;

use ctx_base::{Logged, files};

use crate::Project;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cache {
    Catalog,
    CatalogChanges,
    /// The fingerprint of the latest scan of the pages, their number, and the stamp of their folders.
    Fingerprint,
    Rules,
    Governing,
    StartBrief,
    StalePages,
    #[strum(serialize = "search.db")]
    SearchIndex,
    RecentCommits,
    #[strum(serialize = "timeline.json")]
    Timeline,
    /// Of the followed remote whose history was last rewritten.
    #[strum(serialize = "followed-timeline.json")]
    FollowedTimeline,
    /// The bases of pages that are committed with the code.
    CommittedBases,
    /// The files that imported pages follow, as they were last seen.
    #[strum(serialize = "followed-files.json")]
    FollowedFiles,
    /// The day on which old turns were last deleted.
    LastExpiry,
    /// This and the next two are empty files, which hold a time as their modification time.
    ScanRequested,
    /// The time of the request that the latest scan served.
    ScanDone,
    ReindexStarted,
}

impl Cache {
    pub fn path(self, project: &Project) -> PathBuf {
        project.cache_dir().join(VERSION).join(self.as_ref())
    }
}

/// Deletes the caches of earlier releases. A later one's stay, or two installed releases would
/// keep deleting each other's.
pub(crate) fn remove_outdated(project: &Project) {
    let numbers = |version: &str| -> Option<Vec<u64>> {
        version.split(['.', '-']).take(3).map(|number| number.parse().ok()).collect()
    };
    for entry in files::entries(project.cache_dir()) {
        let version = entry.file_name().to_str().and_then(numbers);
        if version.is_some_and(|version| version.len() == 3 && Some(version) < numbers(VERSION)) {
            fs::remove_dir_all(entry.path()).logged();
        }
    }
}

/// Deletes the caches of every other release, which may still hold what was just forgotten.
pub(crate) fn remove_other_releases(project: &Project) -> ctx_base::Result<()> {
    let entries = files::entries(project.cache_dir());
    let mut others = entries.filter(|entry| entry.file_name() != VERSION);
    others.try_for_each(|entry| files::remove_all(&entry.path()))
}
