//! The versions of a page that a teammate changed: for a merge, a drift notice or the rules.

use ctx_base::{Logged, Result, files, text};

use super::ledger::{Base, KnownConflict, Ledger};
use super::lock::Lock;
use super::rows::{Relation, page_rows};
use super::session::{Session, base_bytes};
use super::{Rename, State, remote};
use crate::catalog::{self, Catalog};
use crate::git::{Repo, Sha, Timeout};
use crate::history::{self, Commit, PageDiff};
use crate::page::{self, Page, PagePath};
use crate::{Project, store};

/// The remote's bytes of every page that is known to be in conflict. It starts no program.
pub fn conflict_versions(project: &Project) -> Result<Vec<(PagePath, Vec<u8>)>> {
    let conflicts = Ledger::header(project).conflicts;
    if conflicts.is_empty() {
        return Ok(Vec::new());
    }
    let repo = Repo::of(project)?;
    let versions =
        conflicts.into_iter().filter(|(_, seen)| !seen.removed).filter_map(|(path, seen)| {
            Some((path, history::read_bytes(&repo.objects, seen.remote.blob).logged()?))
        });
    Ok(versions.collect())
}

/// Changes whenever [`conflict_versions`] would.
pub fn conflicts_stamp(project: &Project) -> u64 {
    let conflicts = Ledger::header(project).conflicts.into_iter();
    catalog::hash(Vec::from_iter(conflicts.map(|(path, seen)| (path, seen.remote.blob))))
}

/// The three sides of a conflict, with LF line endings. A side that removed the page is empty.
pub struct ConflictTexts {
    pub path: PagePath,
    /// `None` where the two sides share none.
    pub ancestor: Option<String>,
    pub ours: String,
    pub theirs: String,
    pub their_commit: Sha,
    pub renamed: Option<Rename>,
}

impl ConflictTexts {
    fn read(
        project: &Project,
        repo: &Repo,
        path: &PagePath,
        base: Option<&Base>,
        seen: &KnownConflict,
        ours: &[u8],
    ) -> Self {
        let base = base.filter(|_| !seen.diverged);
        let ancestor = base.and_then(|base| base_bytes(project, repo, path, base));
        Self {
            path: path.clone(),
            ancestor: ancestor.as_deref().map(text::plain),
            ours: text::plain(ours),
            theirs: match seen.removed {
                true => String::new(),
                false => history::read_text(&repo.objects, seen.remote.blob)
                    .unwrap_or_else(|error| format!("({error})")),
            },
            their_commit: seen.remote.sha,
            renamed: seen.renamed.clone(),
        }
    }
}

/// The sides of known conflicts. From now on a push may name these pages as resolved, for as long
/// as the remote keeps the versions that are given here.
pub fn show_conflicts(project: &Project, paths: &[PagePath]) -> Result<Vec<ConflictTexts>> {
    let _lock = Lock::wait(project, "merge")?;
    let (mut ledger, repo) = (Ledger::load(project)?, Repo::of(project)?);
    let mut shown = Vec::new();
    for path in paths {
        let Some(seen) = ledger.header.conflicts.get_mut(path) else { continue };
        let saved = store::read_bytes(project, path)?.unwrap_or_default();
        shown.push(ConflictTexts::read(project, &repo, path, ledger.bases.get(path), seen, &saved));
        seen.shown = Some(seen.remote.sha);
    }
    ledger.save(project)?;
    Ok(shown)
}

/// Brings a teammate's changes to the keys into a page whose conflict was shown. Whoever merges it
/// may well send only the text, and its push would then undo those changes.
pub fn take_their_keys(project: &Project, path: &PagePath) -> Result<()> {
    let header = Ledger::header(project);
    let shown = header.conflicts.get(path).filter(|seen| seen.shown == Some(seen.remote.sha));
    let Some(seen) = shown else { return Ok(()) };
    let (ledger, repo) = (Ledger::load(project)?, Repo::of(project)?);
    let _turn = store::lock_pages(project)?;
    let saved = store::read_bytes(project, path)?.unwrap_or_default();
    let ConflictTexts { ancestor, ours, theirs, .. } =
        ConflictTexts::read(project, &repo, path, ledger.bases.get(path), seen, &saved);
    let joined = history::merge_keys(&ancestor.unwrap_or_default(), &ours, &theirs);
    let is_page = |text: &str| Page::parse(path, text.as_bytes()).is_ok();
    match page::decode(&saved) {
        Ok(saved) if joined != ours && !ours.is_empty() && is_page(&theirs) && is_page(&joined) => {
            files::write(&project.page_file(path), saved.encode_with_endings(&joined))
        }
        _ => Ok(()),
    }
}

/// What the remote has done to a page since it was last synced.
pub struct RemoteChange {
    /// Newest first.
    pub commits: Vec<Commit>,
    pub diff: PageDiff,
    pub edited_here: bool,
}

/// With `fetch` it asks the remote, briefly. Otherwise, or if that fails, it goes by the last fetch.
pub fn remote_change(
    project: &Project,
    path: &PagePath,
    fetch: bool,
) -> Result<Option<RemoteChange>> {
    let transport = remote::connect(project, &project.config()?, Timeout::BRIEF)?;
    let ledger = Ledger::load(project)?;
    if fetch {
        transport.fetch().logged();
    }
    let Some(head) = transport.last_head() else { return Ok(None) };
    let blob = history::page_blob(&transport.repo.objects, head, "", path)?;
    if blob.is_none() || blob == ledger.bases.get(path).and_then(|base| base.blob) {
        return Ok(None);
    }
    let mut session = Session::at(project, transport, ledger, Some(head))?;
    let catalog = Catalog::load(project)?;
    let remote = session.remote_pages(&catalog)?;
    let rows = page_rows(&catalog, &session.ledger, &remote);
    let has_changed_remotely = |state| matches!(state, State::Incoming | State::Conflict);
    let Some(row) = rows.iter().find(|row| row.path == path && has_changed_remotely(row.state()))
    else {
        return Ok(None);
    };
    let (repo, base) = (&session.transport.repo, row.base.filter(|_| row.is(Relation::Ahead)));
    let old = match base.and_then(|base| base_bytes(project, repo, path, base)) {
        Some(bytes) => bytes,
        None => store::read_bytes(project, path)?.unwrap_or_default(),
    };
    let new =
        blob.map(|blob| history::read_text(&repo.objects, blob)).transpose()?.unwrap_or_default();
    let commits =
        session.timeline.revisions(path).into_iter().map(|revision| revision.commit.clone());
    Ok(Some(RemoteChange {
        commits: commits
            .take_while(|commit| base.is_none_or(|base| base.sha != commit.sha))
            .collect(),
        diff: history::diff(&text::plain(&old), &new),
        edited_here: row.state() == State::Conflict,
    }))
}
