//! Looks at the page files without opening them.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File, Metadata, ReadDir};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ctx_base::threads::lock;
use ctx_base::{IoContext, Logged, Result, files, system, threads};

use crate::Project;
use crate::cache::{self, Cache};
use crate::page::{Origin, PagePath, PageType};

const BATCH_FILES: usize = 256;
/// A project that small is done before another thread has started.
const BATCHES_ALONE: usize = 2;
/// With more, they only wait for the listing.
const MOST_THREADS: usize = 4;

static WAS_MADE: AtomicBool = AtomicBool::new(false);

/// Every `.md` file in the page folders, with a stamp that changes whenever the file does.
#[derive(Debug)]
pub struct Scan {
    batches: Vec<Vec<ScannedFile>>,
    fingerprint: u64,
}

#[derive(Debug)]
pub(super) struct ScannedFile {
    /// Relative to `.contexo/`. It may be no valid page path.
    pub path: String,
    /// Of its path too, so no two files share one.
    pub stamp: u64,
    pub is_regular: bool,
}

impl Scan {
    pub fn of(project: &Project) -> Result<Self> {
        // Taken first, so that a change during the scan leaves it outdated.
        let (folders, now) = (folders_stamp(project), SystemTime::now());
        let listing = Listing::of(project)?;
        let has_followed = listing.open.iter().any(|(folder, _)| is_followed(folder));
        let listing = Mutex::new(listing);
        let look = |batches| look_at(&listing, batches, now);
        // Only one thread can list a folder, so the others look at what it has listed meanwhile.
        let mut batches = look(BATCHES_ALONE)?;
        if !lock(&listing).open.is_empty() {
            let helpers = threads::cores().min(MOST_THREADS) - 1;
            for more in threads::with_helpers(helpers, |_| look(usize::MAX)) {
                batches.extend(more?);
            }
        }
        if has_followed {
            drop_shadowed(&mut batches);
        }
        // A sum, so that the order of the folder's listing does not matter.
        let fingerprint =
            batches.iter().flatten().map(|file| file.stamp).fold(0, u64::wrapping_add);
        let found = [fingerprint, batches.iter().flatten().count() as u64, folders];
        if last_scan(project) != Some(found) {
            cache::remove_outdated(project);
            let bytes = found.map(u64::to_le_bytes);
            files::write_derived(&Cache::Fingerprint.path(project), bytes.as_flattened()).logged();
        }
        WAS_MADE.store(true, Ordering::Relaxed);
        Ok(Self { batches, fingerprint })
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &ScannedFile> {
        self.batches.iter().flatten()
    }

    /// Whether this process has scanned already.
    pub fn was_made() -> bool {
        WAS_MADE.load(Ordering::Relaxed)
    }

    /// Equal for two scans only if no page was added, removed or changed between them.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}

/// Leaves out each followed page that a page of the project takes the place of.
fn drop_shadowed(batches: &mut [Vec<ScannedFile>]) {
    let own = batches.iter().flatten().filter_map(|file| file.path.parse::<PagePath>().ok());
    let own: HashSet<_> = own.map(|path| shadow_key(&path)).collect();
    let is_taken = |file: &ScannedFile| {
        PagePath::of_any_origin(&file.path).is_ok_and(|path| own.contains(&shadow_key(&path)))
    };
    for batch in batches {
        batch.retain(|file| !(is_followed(&file.path) && is_taken(file)));
    }
}

fn is_followed(path: &str) -> bool {
    matches!(Origin::split(path).0, Origin::Followed(_))
}

/// The project's page takes the place of a followed one with the same key. A source page gets its
/// slug from a conversation, so it must not hide a rule by chance.
pub(super) fn shadow_key(path: &PagePath) -> (String, bool) {
    (path.slug().to_owned(), path.page_type() == PageType::Source)
}

/// The fingerprint of the latest scan by any process.
pub fn last_fingerprint(project: &Project) -> Option<u64> {
    last_scan(project).map(|[fingerprint, ..]| fingerprint)
}

/// How many files that scan saw.
pub fn last_count(project: &Project) -> Option<u64> {
    last_scan(project).map(|[_, count, _]| count)
}

pub(super) fn fingerprint_unless_folders_changed(project: &Project) -> Option<u64> {
    let [fingerprint, _, folders] = last_scan(project)?;
    (folders == folders_stamp(project)).then_some(fingerprint)
}

fn last_scan(project: &Project) -> Option<[u64; 3]> {
    // Where it cannot be written, as in a sandbox, scans have not kept it up to date.
    let mut file =
        File::options().read(true).write(true).open(Cache::Fingerprint.path(project)).logged()?;
    let mut bytes = [[0; 8]; 3];
    file.read_exact(bytes.as_flattened_mut()).logged().map(|()| bytes.map(u64::from_le_bytes))
}

/// A stamp of the page folders alone. It shows a page added, removed or replaced, but not one
/// edited in place.
pub fn folders_stamp(project: &Project) -> u64 {
    let now = SystemTime::now();
    let of_origin = |origin: Origin| {
        let dir = project.pages_dir(&origin);
        PageType::ALL.map(|page_type| {
            fs::metadata(dir.join(page_type.folder())).ok().map(|folder| stamp("", &folder, now))
        })
    };
    hash(Vec::from_iter(project.origins().into_iter().map(of_origin)))
}

/// The `.md` files of the page folders. Those in subfolders and elsewhere in `wiki/` are listed
/// too, so that status can say why they are no pages.
struct Listing {
    dir: PathBuf,
    open: Vec<(String, ReadDir)>,
}

impl Listing {
    fn of(project: &Project) -> Result<Self> {
        let mut listing = Self { dir: project.dir(), open: Vec::new() };
        for folder in PageType::ALL.map(PageType::folder).into_iter().chain(["wiki"]) {
            listing.enter(folder.to_owned())?;
        }
        // A sandbox may hide the data folder, and the project's own pages still hold then.
        for origin in project.origins().iter().skip(1) {
            for folder in PageType::ALL.map(PageType::folder) {
                let entries = fs::read_dir(project.pages_dir(origin).join(folder)).ok();
                listing.open.extend(entries.map(|entries| (origin.prefix() + folder, entries)));
            }
        }
        Ok(listing)
    }

    fn enter(&mut self, folder: String) -> Result<()> {
        let dir = self.dir.join(&folder);
        match fs::read_dir(&dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            entries => self.open.push((folder, entries.at(&dir)?)),
        }
        Ok(())
    }

    /// Empty at the end.
    fn batch(&mut self) -> Result<Vec<(String, DirEntry)>> {
        let mut found = Vec::with_capacity(BATCH_FILES);
        while let Some((folder, entries)) =
            self.open.last_mut().filter(|_| found.len() < BATCH_FILES)
        {
            let Some(entry) = entries.next() else {
                self.open.pop();
                continue;
            };
            let entry = entry.at(&self.dir)?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if name.starts_with('.') {
                continue;
            }
            let path = [folder.as_str(), "/", &name].concat();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if Origin::split(&path).0 == Origin::Project
                    && PageType::ALL.iter().all(|page_type| page_type.folder() != path)
                {
                    self.enter(path)?;
                }
            } else if name
                .rsplit_once('.')
                .is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("md"))
            {
                found.push((path, entry));
            }
        }
        Ok(found)
    }
}

fn look_at(
    listing: &Mutex<Listing>,
    batches: usize,
    now: SystemTime,
) -> Result<Vec<Vec<ScannedFile>>> {
    let mut files = Vec::new();
    for _ in 0..batches {
        let batch = lock(listing).batch()?;
        if batch.is_empty() {
            break;
        }
        let mut looked_at = Vec::with_capacity(batch.len());
        looked_at.extend(batch.into_iter().filter_map(|(path, entry)| {
            let metadata = entry.metadata().ok()?;
            let stamp = stamp(&path, &metadata, now);
            Some(ScannedFile { path, stamp, is_regular: metadata.is_file() })
        }));
        files.push(looked_at);
    }
    Ok(files)
}

fn stamp(path: &str, metadata: &Metadata, now: SystemTime) -> u64 {
    let identity = system::file_identity(metadata);
    // A second write within one tick of the file system's clock leaves the times as they are. So
    // a file that young gets a stamp which no later look will repeat.
    let counts_whole_seconds = identity.changed_at % 1_000_000_000 == 0;
    let tick = Duration::from_millis(if counts_whole_seconds { 2000 } else { 20 });
    let nanos =
        |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i128;
    let now_nanos = nanos(now);
    let is_unsettled = now_nanos.abs_diff(identity.changed_at) < tick.as_nanos();
    let modified = metadata.modified().map(nanos).unwrap_or_default();
    let times = [modified, identity.changed_at, if is_unsettled { now_nanos } else { 0 }];
    // As one array, the numbers are hashed in one step.
    let [modified, changed, unsettled] = times.map(|nanos| nanos as u64);
    hash((path, [metadata.len(), identity.number, modified, changed, unsettled]))
}

/// The same in every process of one build.
pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
