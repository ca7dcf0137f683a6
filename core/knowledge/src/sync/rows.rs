//! Lines up each page's file, base and remote version, and gives the page its state.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::Peekable;

use ctx_base::Warning;

use super::ledger::{Base, Ledger};
use super::state::{BaseState, Classification, FileState, RemoteState, classify};
use super::{Note, Rename, Skip, SkipReason, State};
use crate::catalog::{Catalog, Entry};
use crate::history::Version;
use crate::page::PagePath;

/// The remote's version of a page, compared with its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Same,
    Ahead,
    /// The remote was rewound to before the base.
    Behind,
    /// The remote's history has lost the base, and went on another way.
    Diverged,
    /// A later commit removed the page. The version is that commit, with the blob that went.
    Removed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OnRemote {
    pub version: Version,
    pub relation: Relation,
    /// The file is what a power cut left of an earlier pull, and has to be pulled again.
    pub torn: bool,
}

#[derive(Default)]
pub(super) struct RemotePages {
    pub pages: BTreeMap<PagePath, OnRemote>,
    /// Whether a page that is not listed is known to be missing.
    pub complete: bool,
    /// Pages whose text was taken off the remote, perhaps on purpose.
    pub lost: HashSet<PagePath>,
    /// The removed pages that live on under another name.
    pub renames: HashMap<PagePath, Rename>,
}

impl RemotePages {
    /// All that is known offline: the conflicts that were seen.
    pub fn remembered(ledger: &Ledger) -> Self {
        let pages = ledger.header.conflicts.iter().map(|(path, seen)| {
            let relation = match (seen.removed, seen.diverged) {
                (true, _) => Relation::Removed,
                (_, true) => Relation::Diverged,
                _ => Relation::Ahead,
            };
            (path.clone(), OnRemote { version: seen.remote, relation, torn: false })
        });
        let renames = ledger.header.conflicts.iter();
        let renames =
            renames.filter_map(|(path, seen)| Some((path.clone(), seen.renamed.clone()?)));
        Self { pages: pages.collect(), renames: renames.collect(), ..Self::default() }
    }
}

pub(super) struct Row<'a> {
    pub path: &'a PagePath,
    pub file: Option<&'a Entry>,
    pub base: Option<&'a Base>,
    pub remote: Option<OnRemote>,
    pub class: Classification,
    /// Another path differs only in letter case.
    pub collides: bool,
    /// It is new or modified only because the remote lost it, so a push must name it.
    pub is_lost: bool,
    /// One side gave the page another name.
    pub renamed: Option<Rename>,
}

/// Sorted by path.
pub(super) fn page_rows<'a>(
    catalog: &'a Catalog,
    ledger: &'a Ledger,
    remote: &'a RemotePages,
) -> Vec<Row<'a>> {
    let mut files = catalog.own().iter().map(|entry| (&entry.path, entry)).peekable();
    let (mut bases, mut remotes) = (ledger.bases.iter().peekable(), remote.pages.iter().peekable());
    let mut rows = Vec::with_capacity(catalog.own().len());
    loop {
        let next = [
            files.peek().map(|it| it.0),
            bases.peek().map(|it| it.0),
            remotes.peek().map(|it| it.0),
        ];
        let Some(path) = next.into_iter().flatten().min() else { break };
        let (file, base) = (take(&mut files, path), take(&mut bases, path));
        let on_remote = take(&mut remotes, path).copied();
        let is_removed = ledger.header.removals.contains_key(path);
        let Some(mut class) = classify_page(file, base, on_remote, remote.complete, is_removed)
        else {
            continue;
        };
        let is_lost = class.state.is_ahead() && remote.lost.contains(path);
        if is_lost {
            class.note = Some(Note::MissingOnServer);
        }
        let renamed = match class.note {
            Some(Note::RemovedOnServer) => remote.renames.get(path).cloned(),
            Some(Note::RemovalPending) => (ledger.header.removals[path].clone())
                .filter(|to| catalog.get(to).is_some())
                .map(|to| Rename { to, by: None }),
            _ => None,
        };
        rows.push(Row {
            path,
            file,
            base,
            remote: on_remote,
            class,
            collides: false,
            is_lost,
            renamed,
        });
    }
    mark_collisions(&mut rows);
    rows
}

fn take<'a, T>(
    side: &mut Peekable<impl Iterator<Item = (&'a PagePath, T)>>,
    path: &PagePath,
) -> Option<T> {
    side.next_if(|(next, _)| *next == path).map(|(_, item)| item)
}

fn classify_page(
    file: Option<&Entry>,
    base: Option<&Base>,
    remote: Option<OnRemote>,
    complete: bool,
    is_removed: bool,
) -> Option<Classification> {
    if remote.is_some_and(|remote| remote.torn) {
        return classify(FileState::Untouched, BaseState::Good, RemoteState::Moved);
    }
    let relation = remote.map(|remote| remote.relation);
    // A base that the remote has lost holds work that only this machine has.
    let base_is_shared = !matches!(relation, Some(Relation::Behind | Relation::Diverged));
    let base_hash = base.and_then(|base| base.hash.as_deref());
    let file_state = match file {
        None if is_removed && base.is_some() => FileState::Removed,
        None => FileState::Missing,
        Some(file) if file.invalid.is_some() => FileState::Invalid,
        Some(file) if base_is_shared && base_hash == Some(file.content_hash()) => {
            FileState::Untouched
        }
        Some(_) => FileState::Edited,
    };
    let base_state = match (base, base_hash) {
        (None, _) => BaseState::None,
        (Some(_), None) => BaseState::Unreadable,
        (Some(_), Some(_)) => BaseState::Good,
    };
    let remote_state = match relation {
        None if complete => RemoteState::Missing,
        None => RemoteState::Unknown,
        Some(Relation::Same | Relation::Behind) => RemoteState::AtBase,
        Some(Relation::Ahead | Relation::Diverged) => RemoteState::Moved,
        Some(Relation::Removed) => RemoteState::Removed,
    };
    classify(file_state, base_state, remote_state)
}

fn mark_collisions(rows: &mut [Row]) {
    // Of two paths that differ only in case, at least one has a capital.
    let has_capital = |row: &&Row| row.path.as_str().bytes().any(|byte| byte.is_ascii_uppercase());
    let folded = |row: &Row| row.path.as_str().to_ascii_lowercase();
    let mut spellings: HashMap<_, _> =
        rows.iter().filter(has_capital).map(|row| (folded(row), 0)).collect();
    if spellings.is_empty() {
        return;
    }
    // A path that is on its way out makes room for the same in other letters.
    let stays = |row: &Row| {
        !(row.has(Note::RemovalPending)
            || row.has(Note::RemovedOnServer) && row.state() == State::Incoming)
    };
    for row in rows.iter().filter(|row| (row.file.is_some() || row.remote.is_some()) && stays(row))
    {
        spellings.entry(folded(row)).and_modify(|count| *count += 1);
    }
    for row in rows {
        row.collides = spellings.get(&folded(row)).is_some_and(|count| *count > 1);
    }
}

impl Row<'_> {
    pub fn state(&self) -> State {
        self.class.state
    }

    pub fn version(&self) -> Option<Version> {
        self.last_change().filter(|_| !self.is(Relation::Removed))
    }

    /// Like [`Self::version`], also where the last change removed the page.
    pub fn last_change(&self) -> Option<Version> {
        self.remote.map(|remote| remote.version)
    }

    pub fn has(&self, note: Note) -> bool {
        self.class.note == Some(note)
    }

    pub fn is(&self, relation: Relation) -> bool {
        self.remote.is_some_and(|remote| remote.relation == relation)
    }

    pub fn hash(&self) -> Option<&str> {
        self.file.map(Entry::content_hash)
    }

    pub fn skip(&self, reason: impl Into<SkipReason>) -> Skip {
        let server_sha = self.last_change().map(|version| version.sha);
        Skip {
            path: self.path.clone(),
            state: Some(self.state()),
            reason: reason.into(),
            server_sha,
        }
    }
}

/// What every command says about the pages as a whole.
pub(super) fn warnings(rows: &[Row], ledger: &Ledger) -> Vec<Warning> {
    let about = |code, message: &str, applies: fn(&Row) -> bool| {
        let paths = rows.iter().filter(|row| applies(row)).map(|row| row.path);
        Some(Warning::new(code, message).about(paths)).filter(|warning| !warning.paths.is_empty())
    };
    let unreadable = "the record of what was synced is damaged; `ctx repair` rebuilds it";
    let warnings = [
        ledger.damaged.then(|| Warning::new("state_unreadable", unreadable)),
        about(
            "case_collision",
            "these paths differ only in letter case, so they are not synced; rename one",
            |row| row.collides,
        ),
        about(
            "remote_rewound",
            "the remote no longer has these pages or their latest versions, perhaps on purpose. `ctx push PAGE` sends one again, and `ctx rm PAGE` or `ctx resolve PAGE --theirs` accepts the loss",
            |row| row.is_lost || (row.file.is_some() && row.is(Relation::Diverged)),
        ),
        about(
            "base_repair_skipped",
            "the sync state of these pages is missing or damaged, so they are neither pushed nor pulled; run `ctx repair`",
            |row| row.state() == State::Unverified,
        ),
    ];
    warnings.into_iter().flatten().collect()
}
