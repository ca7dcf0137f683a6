//! `.sync/ledger`: the base of every page, the conflicts that were seen, and work that may have been
//! cut short. It is one file, replaced whole, so that no kill leaves its parts at odds: a line of
//! JSON, then a line for each page, which reads several times faster than JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{Error, IoContext, Logged, Result, files};
use serde::{Deserialize, Serialize};

use super::{Rename, contexo};
use crate::Project;
use crate::git::Sha;
use crate::history::{Tombstone, Version};
use crate::page::PagePath;

const FORMAT: u32 = 1;
const SHORTEST_WHOLE_ROW_BYTES: u64 = 180;

/// The version of a page that this machine and the remote last agreed on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Base {
    pub sha: Sha,
    pub blob: Option<Sha>,
    /// Without it the page is unverified.
    pub hash: Option<String>,
    pub synced_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct KnownConflict {
    pub remote: Version,
    /// The remote commit that was last put before an agent to merge with.
    pub shown: Option<Sha>,
    /// The remote's version does not descend from the base.
    pub diverged: bool,
    /// The commit of `remote` removed the page, and its blob is the last that it had.
    #[serde(default)]
    pub removed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed: Option<Rename>,
}

/// A commit that was on its way to the remote. If it turns up there, these are the new bases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PendingPush {
    pub commit: Sha,
    pub parent: Option<Sha>,
    pub bases: Vec<(PagePath, Base)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Header {
    format: u32,
    /// The tracking ref of the remote that the bases came from.
    pub source: Option<String>,
    pub last_pull: Option<Sha>,
    pub conflicts: BTreeMap<PagePath, KnownConflict>,
    pub pushes: Vec<PendingPush>,
    /// Pages staged by position. One whose staged file is gone has been moved into place.
    pub writes: Vec<(PagePath, Base)>,
    /// The pages that the next push removes, each with the path that it was moved to, if any.
    pub removals: BTreeMap<PagePath, Option<PagePath>>,
    /// Pages that may be pushed although they have a base and the remote lacks them: it never had
    /// them, or the user chose to keep them.
    pub unsent: BTreeSet<PagePath>,
    /// The purges that were carried out here.
    pub purged: BTreeSet<Tombstone>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ledger {
    pub header: Header,
    pub bases: BTreeMap<PagePath, Base>,
    /// Some of the file could not be read, and counts as empty.
    pub damaged: bool,
}

impl Base {
    pub fn new(version: Version, hash: String) -> Self {
        Self {
            sha: version.sha,
            blob: Some(version.blob),
            hash: Some(hash),
            synced_at: Time::now(),
        }
    }
}

impl Ledger {
    pub fn load(project: &Project) -> Result<Self> {
        let mut ledger = match Self::read(&file(project))? {
            Some(ledger) => ledger,
            None => contexo::ledger(project),
        };
        ledger.recover_writes(project);
        Ok(ledger)
    }

    pub fn read(file: &Path) -> Result<Option<Self>> {
        let opened = match File::open(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.at(file)?,
        };
        let most_rows = opened.metadata().at(file)?.len() / SHORTEST_WHOLE_ROW_BYTES;
        let rows = Vec::with_capacity(most_rows.min(1 << 20) as usize);
        let ledger = Self::parse(BufReader::with_capacity(64 << 10, opened), rows).at(file)?;
        if ledger.header.format > FORMAT {
            let message = format!("format {} is newer than this ctx", ledger.header.format);
            return Err(Error::internal(message).within(file.display()).advise("ctx update"));
        }
        Ok(Some(ledger))
    }

    /// Only the first line, for callers that cannot afford a line for each page.
    pub fn header(project: &Project) -> Header {
        let first =
            File::open(file(project)).logged().and_then(|file| BufReader::new(file).lines().next());
        first.and_then(|line| serde_json::from_str(&line.logged()?).ok()).unwrap_or_default()
    }

    /// Line by line, since fresh memory for the whole file would cost more than the parsing.
    fn parse(mut reader: impl BufRead, mut rows: Vec<(PagePath, Base)>) -> io::Result<Self> {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        let header: Option<Header> = serde_json::from_slice(&line).ok();
        let mut damaged = header.is_none();
        line.clear();
        while reader.read_until(b'\n', &mut line)? > 0 {
            let row = str::from_utf8(line.trim_ascii_end()).ok().and_then(parse_row);
            damaged |= row.is_none();
            rows.extend(row);
            line.clear();
        }
        Ok(Self { header: header.unwrap_or_default(), bases: rows.into_iter().collect(), damaged })
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        files::write_private(&file(project), self.to_text()?)
    }

    pub fn to_text(&self) -> Result<String> {
        let mut text = serde_json::to_string(&Header { format: FORMAT, ..self.header.clone() })?;
        for (path, Base { sha, blob, hash, synced_at }) in &self.bases {
            let blob = blob.map(|blob| blob.to_string()).unwrap_or_default();
            let (hash, seconds) = (hash.as_deref().unwrap_or_default(), synced_at.seconds());
            let _ = write!(text, "\n{path}\t{sha}\t{blob}\t{hash}\t{seconds}");
        }
        Ok(text + "\n")
    }

    /// A new base ends the page's conflict.
    pub fn set_base(&mut self, path: PagePath, base: Base) {
        self.forget(&path);
        self.bases.insert(path, base);
    }

    pub fn forget(&mut self, path: &PagePath) {
        self.header.conflicts.remove(path);
        self.header.removals.remove(path);
        self.header.unsent.remove(path);
        self.bases.remove(path);
    }

    /// Settles a conflict for this side, whether that is an edit or a removal. `theirs` is `None`
    /// where the remote removed the page.
    pub fn keep_ours(&mut self, path: &PagePath, theirs: Option<Base>) {
        self.header.conflicts.remove(path);
        match theirs {
            Some(base) => drop(self.bases.insert(path.clone(), base)),
            None => drop(self.header.unsent.insert(path.clone())),
        }
    }

    /// Takes over the bases of the staged pages that reached their place, and says which did.
    pub fn recover_writes(&mut self, project: &Project) -> Vec<PagePath> {
        let mut written = Vec::new();
        for (position, (path, base)) in
            std::mem::take(&mut self.header.writes).into_iter().enumerate()
        {
            if staged_file(project, position).try_exists().is_ok_and(|exists| !exists) {
                written.push(path.clone());
                self.set_base(path, base);
            }
        }
        written
    }
}

fn parse_row(line: &str) -> Option<(PagePath, Base)> {
    const HASH_LENGTH: usize = "sha256:".len() + 64;
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\t', line.as_bytes()).chain([line.len()]);
    let mut columns = ends.map(|end| &line[std::mem::replace(&mut start, end + 1)..end]);
    let (path, sha) = (columns.next()?.parse().ok()?, columns.next()?.parse().ok()?);
    let blob = columns.next().and_then(|blob| blob.parse().ok());
    let hash = columns.next().filter(|hash| hash.len() == HASH_LENGTH).map(str::to_owned);
    let seconds = columns.next().and_then(|seconds| seconds.parse().ok());
    Some((
        path,
        Base { sha, blob, hash, synced_at: Time::from_seconds(seconds.unwrap_or_default()) },
    ))
}

fn file(project: &Project) -> PathBuf {
    project.sync_dir().join("ledger")
}

pub(super) fn staging_dir(project: &Project) -> PathBuf {
    project.sync_dir().join("staged")
}

pub(super) fn staged_file(project: &Project, position: usize) -> PathBuf {
    staging_dir(project).join(position.to_string())
}
