//! Every commit that touched a page, read once and then kept up to date in a cache file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, files, text};
use git2::{Oid, Repository};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trailers::{Move, Tombstone};
use super::tree::{is_regular_file, page_blobs};
use crate::git::{self, Sha, log};
use crate::page::PagePath;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub sha: Sha,
    pub author: String,
    pub email: String,
    pub time: Time,
    /// The first line.
    pub message: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LogEntry {
    #[serde(flatten)]
    pub commit: Commit,
    /// The pages that it touched.
    pub paths: Vec<PagePath>,
}

/// A page's content, and the last commit that touched it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub sha: Sha,
    pub blob: Sha,
}

/// What one commit did to one page. A side is `None` where the page did not exist.
#[derive(Clone, Copy, Debug)]
pub struct Revision<'a> {
    pub commit: &'a Commit,
    /// Where the page was after that commit.
    pub path: &'a PagePath,
    pub before: Option<Sha>,
    pub after: Option<Sha>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Timeline {
    head: Option<Sha>,
    folder: String,
    /// A shallow clone gains history without a new head.
    shallow: bool,
    /// Children before their parents.
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    commit: Commit,
    changes: Vec<FileChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    moves: Vec<Move>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tombstones: Vec<Tombstone>,
}

impl Entry {
    fn revisions(&self) -> impl Iterator<Item = Revision<'_>> {
        let commit = &self.commit;
        (self.changes.iter()).map(move |&FileChange(ref path, before, after)| Revision {
            commit,
            path,
            before,
            after,
        })
    }

    fn revision_of(&self, page: &PagePath) -> Option<Revision<'_>> {
        self.revisions().find(|revision| revision.path == page)
    }
}

/// A page's path, and its blob before and after.
#[derive(Serialize, Deserialize)]
struct FileChange(PagePath, Option<Sha>, Option<Sha>);

impl Timeline {
    /// The history of the pages under `folder`, which is empty or ends with `/`. Only commits that
    /// the cache file lacks are read.
    pub fn load(repo: &Repository, head: Oid, folder: &str, cache_file: &Path) -> Result<Self> {
        let shallow = repo.is_shallow();
        let cached = std::fs::read(cache_file).logged();
        let mut timeline = (cached
            .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).logged()))
        .filter(|cached| cached.folder == folder && cached.shallow == shallow)
        .filter(|cached| cached.head.is_some_and(|head| repo.find_commit(head.0).is_ok()))
        .unwrap_or_else(|| Self { folder: folder.to_owned(), shallow, ..Self::default() });
        if timeline.head != Some(Sha(head)) {
            timeline.move_to(repo, Sha(head))?;
            // A full or read-only disk only makes the next run slower.
            files::write_derived(cache_file, serde_json::to_vec(&timeline)?).logged();
        }
        Ok(timeline)
    }

    fn move_to(&mut self, repo: &Repository, head: Sha) -> Result<()> {
        let mut range = head.to_string();
        if let Some(known) = self.head {
            let mut left_behind = repo.revwalk()?;
            left_behind.push(known.0)?;
            left_behind.hide(head.0)?;
            let left_behind = left_behind.collect::<Result<HashSet<Oid>, _>>()?;
            self.entries.retain(|entry| !left_behind.contains(&entry.commit.sha.0));
            range = format!("{known}..{head}");
        }
        // `git log` compares trees several times faster than git2, which hashes each again.
        let format = log::format(&["%H", "%an", "%ae", "%at", "%s", "%b"]);
        let mut arguments = [log::COMMAND, &[&format, "--raw", "-c", "--no-abbrev"]].concat();
        arguments.extend(["--date-order", "--no-relative", "--no-follow", &range, "--"]);
        let only_folder = format!(":(top,literal){}", self.folder);
        if !self.folder.is_empty() {
            arguments.push(&only_folder);
        }
        let printed = git::local_output(repo, &arguments)?;
        let printed = String::from_utf8_lossy(&printed);
        let entries = log::parse(&printed).filter_map(|it| parse_entry(it, &self.folder));
        self.entries.splice(..0, entries);
        self.head = Some(head);
        Ok(())
    }

    pub fn head(&self) -> Option<Sha> {
        self.head
    }

    /// The pages at the head.
    pub fn pages(&self, repo: &Repository) -> Result<BTreeMap<PagePath, Version>> {
        let Some(head) = self.head else { return Ok(BTreeMap::new()) };
        let mut written_by = HashMap::new();
        for Entry { commit, changes, .. } in &self.entries {
            for FileChange(path, _, after) in changes {
                written_by.entry((path, *after)).or_insert(commit.sha);
            }
        }
        let pages = page_blobs(repo, head, &self.folder)?.into_iter().map(|(path, blob)| {
            let sha = written_by.get(&(&path, Some(blob))).copied().unwrap_or(head);
            (path, Version { sha, blob })
        });
        Ok(pages.collect())
    }

    /// Newest first.
    pub fn commits(&self) -> impl Iterator<Item = &Commit> {
        self.entries.iter().map(|entry| &entry.commit)
    }

    /// Newest first.
    pub fn log(&self, limit: usize) -> Vec<LogEntry> {
        let entries =
            self.entries.iter().take(limit).map(|Entry { commit, changes, .. }| LogEntry {
                commit: commit.clone(),
                paths: changes.iter().map(|change| change.0.clone()).collect(),
            });
        entries.collect()
    }

    /// Every change to every page, newest first.
    pub fn changes(&self) -> impl Iterator<Item = (&PagePath, Revision<'_>)> {
        self.entries.iter().flat_map(Entry::revisions).map(|revision| (revision.path, revision))
    }

    /// The changes to one page, newest first, also from before it was moved.
    pub fn revisions(&self, page: &PagePath) -> Vec<Revision<'_>> {
        let (mut path, mut revisions) = (page, Vec::new());
        for entry in &self.entries {
            let Some(mut revision) = entry.revision_of(path) else { continue };
            let moved = entry.moves.iter().find(|moved| moved.to == *path);
            if let Some(former) = moved.and_then(|moved| entry.revision_of(&moved.from)) {
                (revision.before, path) = (former.before, former.path);
            }
            revisions.push(revision);
        }
        revisions
    }

    /// The name that a page has now, and the commit that gave it, if its last change moved it.
    pub fn moved_to(&self, page: &PagePath) -> Option<(&PagePath, &Commit)> {
        let last = self.entries.iter().position(|entry| entry.revision_of(page).is_some())?;
        let mut found = None;
        for entry in self.entries[..=last].iter().rev() {
            let path = found.map_or(page, |(path, _)| path);
            if entry.revision_of(path).is_some_and(|revision| revision.after.is_none()) {
                let moved = entry.moves.iter().find(|moved| moved.from == *path)?;
                found = Some((&moved.to, &entry.commit));
            }
        }
        found
    }

    /// For each path that a commit removed, the last such commit and the blob that went.
    pub fn removals(&self) -> BTreeMap<PagePath, Version> {
        let mut removals = BTreeMap::new();
        for (path, revision) in self.changes() {
            if let (Some(blob), None) = (revision.before, revision.after) {
                removals.entry(path.clone()).or_insert(Version { sha: revision.commit.sha, blob });
            }
        }
        removals
    }

    /// The purges. Anyone can write such a message, so it counts only if the page really is in no
    /// earlier commit.
    pub fn tombstones(&self) -> impl Iterator<Item = &Tombstone> {
        self.entries.iter().enumerate().flat_map(move |(position, entry)| {
            let is_true = move |tombstone: &&Tombstone| {
                self.entries[position..].iter().all(|it| it.revision_of(&tombstone.path).is_none())
            };
            entry.tombstones.iter().filter(is_true)
        })
    }
}

/// `None` for a commit that concerns no page. `--raw` lists each file as a line and then its path.
fn parse_entry((fields, listed): ([&str; 6], Vec<&str>), folder: &str) -> Option<Entry> {
    let changes = listed
        .windows(2)
        .filter_map(|pair| parse_change(pair[1].strip_prefix(folder)?.parse().ok()?, pair[0]));
    let (changes, [fields @ .., body]) = (changes.collect::<Vec<_>>(), fields);
    let (moves, tombstones) = (moves_among(&changes, body), Tombstone::all_in(body));
    if changes.is_empty() && tombstones.is_empty() {
        return None;
    }
    // What other people wrote is printed on terminals, so it keeps no control character.
    let [sha, author, email, seconds, message] = fields.map(|field| text::one_line(field, 300));
    let time = Time::from_seconds(seconds.parse().unwrap_or_default());
    let message = message.replace(git::SKIP_CI, "");
    Some(Entry {
        commit: Commit { sha: sha.parse().ok()?, author, email, time, message },
        changes,
        moves,
        tombstones,
    })
}

/// The moves that a message names, and those of `git mv`, which keep the blob.
fn moves_among(changes: &[FileChange], message: &str) -> Vec<Move> {
    let gone = changes.iter().filter(|change| change.2.is_none());
    let gone: HashMap<_, _> = gone.map(|change| (change.1, &change.0)).collect();
    if gone.is_empty() {
        return Vec::new();
    }
    let added = changes.iter().filter(|change| change.1.is_none());
    let same_blob = added.filter_map(|FileChange(to, _, blob)| {
        Some(Move { from: (*gone.get(blob)?).clone(), to: to.clone() })
    });
    Move::all_in(message).into_iter().chain(same_blob).collect()
}

/// A colon for each parent, then the modes and the blobs: those of the parents first.
fn parse_change(path: PagePath, line: &str) -> Option<FileChange> {
    let columns = line.trim_start_matches(':');
    let parents = line.len() - columns.len();
    let columns: Vec<_> = columns.split(' ').collect();
    let side = |index: usize| {
        i32::from_str_radix(columns.get(index)?, 8).ok().filter(|mode| is_regular_file(*mode))?;
        columns.get(parents + 1 + index)?.parse().ok()
    };
    let (before, after) = (side(0), side(parents));
    (before != after).then_some(FileChange(path, before, after))
}
