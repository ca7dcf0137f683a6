//! Log, history, diff, evolution and revert.

use ctx_base::{Code, Error, Logged, Result, Warning, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::config::Mode;
use ctx_knowledge::git::Sha;
use ctx_knowledge::history::{self, Blame, Commit, LogEntry, PageDiff, Revision};
use ctx_knowledge::page::{self, PagePath, PageType};
use ctx_knowledge::sync::{self, Archive, Network, back_up, not_in_commit};
use ctx_knowledge::{Project, store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::rename::at_path;

/// How many commits a list has, unless told otherwise; and how many with their diffs.
pub const DEFAULT_COMMITS: usize = 50;
pub const DEFAULT_DIFFS: usize = 20;

/// A page as a person names it.
#[derive(Clone, Debug)]
pub struct PageQuery {
    /// A slug or a path.
    pub name: String,
    pub page_type: Option<PageType>,
    pub network: Network,
}

impl PageQuery {
    fn open(&self, project: &Project) -> Result<(Archive, PagePath)> {
        let archive = Archive::open(project, self.network)?;
        let path = archive.find(project, &self.name, self.page_type)?;
        Ok((archive, path))
    }
}

/// The page that a slug or a path names, also one that is only in the history as last fetched.
pub fn find_page(project: &Project, name: &str) -> Result<PagePath> {
    store::find(project, name, None).or_else(|not_here| {
        let query = PageQuery { name: name.to_owned(), page_type: None, network: Network::Offline };
        query.open(project).map(|(_, path)| path).map_err(|_| not_here)
    })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LogDoc {
    /// Newest first.
    pub commits: Vec<LogEntry>,
    pub warnings: Vec<Warning>,
}

pub fn log(project: &Project, network: Network, limit: usize) -> Result<LogDoc> {
    let archive = Archive::open(project, network)?;
    Ok(LogDoc { commits: archive.timeline.log(limit), warnings: archive.warnings() })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryDoc {
    pub path: PagePath,
    /// Newest first.
    pub commits: Vec<Commit>,
    pub warnings: Vec<Warning>,
}

pub fn history(project: &Project, page: &PageQuery, limit: usize) -> Result<HistoryDoc> {
    let (archive, path) = page.open(project)?;
    let revisions = archive.timeline.revisions(&path);
    let commits = revisions.iter().take(limit).map(|revision| revision.commit.clone()).collect();
    Ok(HistoryDoc { path, commits, warnings: archive.warnings() })
}

#[derive(Debug, Default)]
pub struct DiffRequest {
    /// Without it, the version before `to`; with `local`, the newest.
    pub from: Option<String>,
    /// Without it, the newest version.
    pub to: Option<String>,
    /// Compare up to the file on disk.
    pub local: bool,
    /// Without `from` and `to`, take a page in conflict as `local`.
    pub local_in_conflict: bool,
    pub blame: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct DiffDoc {
    pub path: PagePath,
    /// Left out where the page did not exist before.
    pub from_sha: Option<Sha>,
    /// Left out for the file on disk.
    pub to_sha: Option<Sha>,
    #[serde(flatten)]
    pub diff: PageDiff,
    pub warnings: Vec<Warning>,
}

pub fn diff(project: &Project, page: &PageQuery, request: &DiffRequest) -> Result<DiffDoc> {
    let (archive, path) = page.open(project)?;
    let (sides, mut warnings) = (Sides::of(project, &archive, &path)?, archive.warnings());
    let is_plain = !request.local && request.from.is_none() && request.to.is_none();
    let in_conflict =
        is_plain && sync::has_remote(project) && sides.both_changed(project, &archive);
    let local = request.local || (in_conflict && request.local_in_conflict);
    if in_conflict {
        let shown = match local {
            true => "so this compares the remote's version (-) with yours (+)".to_owned(),
            false => {
                format!("and `ctx diff {path} --local` shows your edit, which this leaves out")
            }
        };
        warnings.push(Warning::new("conflict", format!("both sides changed this page, {shown}")));
    }
    let revisions =
        if local { archive.timeline.revisions(&sides.theirs) } else { archive.revisions(&path)? };
    let version_at = |digits: &String| {
        let commit = archive.commit(digits)?;
        Ok::<_, Error>((Some(commit), archive.blob_at(commit, &path)?))
    };
    let (to_sha, new, before) = if local {
        let bytes = store::read_bytes(project, &sides.ours)?.unwrap_or_default();
        (None, text::plain(&bytes), written(revisions.first()))
    } else {
        let (commit, blob) =
            request.to.as_ref().map_or(Ok(written(revisions.first())), version_at)?;
        let exactly = revisions.iter().position(|revision| Some(revision.commit.sha) == commit);
        let position =
            exactly.or_else(|| revisions.iter().position(|revision| revision.after == blob));
        let position = position.ok_or_else(|| match commit {
            Some(commit) => not_in_commit(&path, commit),
            None => Error::new(Code::PageNotFound, format!("{path} has no history")),
        })?;
        (commit, archive.text(blob)?, written(predecessor(&revisions, position)))
    };
    let (from_sha, old) = request.from.as_ref().map_or(Ok(before), version_at)?;
    let mut diff = history::diff(&archive.text(old)?, &new);
    if let Some(blame) = blame(&archive, &revisions, request.blame)? {
        blame.annotate(&mut diff);
    }
    Ok(DiffDoc { path, from_sha, to_sha, diff, warnings })
}

/// A page's path here and on the remote, which differ while one side lacks the other's rename.
struct Sides {
    ours: PagePath,
    theirs: PagePath,
    base_hash: Option<String>,
}

impl Sides {
    fn of(project: &Project, archive: &Archive, path: &PagePath) -> Result<Self> {
        if !sync::has_remote(project) {
            return Ok(Self { ours: path.clone(), theirs: path.clone(), base_hash: None });
        }
        let bases = sync::Bases::load(project)?;
        let synced = bases.moved_from(path).unwrap_or(path);
        let base_hash = bases.hash(synced).map(str::to_owned);
        let moved = base_hash.as_ref().and_then(|_| archive.timeline.moved_to(synced));
        Ok(Self {
            ours: bases.moved_to(path).unwrap_or(path).clone(),
            theirs: moved.map_or(synced, |(to, _)| to).clone(),
            base_hash,
        })
    }

    fn both_changed(&self, project: &Project, archive: &Archive) -> bool {
        let (_, newest) = written(archive.timeline.revisions(&self.theirs).first());
        let theirs = newest.and_then(|_| archive.text(newest).logged()).map(String::into_bytes);
        let ours = store::read_bytes(project, &self.ours).logged().flatten();
        let [ours, theirs] = [ours, theirs].map(|side| side.as_deref().map(page::content_hash));
        ours.is_some() && ours != theirs && ![ours, theirs].contains(&self.base_hash)
    }
}

/// A revision's commit, and the blob that it left.
fn written(revision: Option<&Revision>) -> (Option<Sha>, Option<Sha>) {
    (revision.map(|revision| revision.commit.sha), revision.and_then(|revision| revision.after))
}

/// The revision that the one at `position` changed. With merges it need not be the next.
fn predecessor<'a>(revisions: &'a [Revision<'a>], position: usize) -> Option<&'a Revision<'a>> {
    let before = revisions[position].before?;
    revisions[position + 1..].iter().find(|older| older.after == Some(before))
}

fn blame(archive: &Archive, revisions: &[Revision], wanted: bool) -> Result<Option<Blame>> {
    wanted.then(|| history::blame(&archive.repo.objects, revisions)).transpose()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EvolutionDoc {
    pub path: PagePath,
    /// Newest first.
    pub entries: Vec<EvolutionEntry>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EvolutionEntry {
    pub commit: Commit,
    pub diff: PageDiff,
}

pub fn evolution(
    project: &Project,
    page: &PageQuery,
    limit: usize,
    with_blame: bool,
) -> Result<EvolutionDoc> {
    let (archive, path) = page.open(project)?;
    let revisions = archive.timeline.revisions(&path);
    let blame = blame(&archive, &revisions, with_blame)?;
    // One version that is too large to read must not hide all the others.
    let text = |blob| match archive.text(blob) {
        Err(error) if error.code == Code::TooLarge => Ok(format!("({error})")),
        text => text,
    };
    let entries = revisions.iter().take(limit).map(|revision| {
        let mut diff = history::diff(&text(revision.before)?, &text(revision.after)?);
        blame.iter().for_each(|blame| blame.annotate(&mut diff));
        Ok(EvolutionEntry { commit: revision.commit.clone(), diff })
    });
    Ok(EvolutionDoc {
        entries: entries.collect::<Result<_>>()?,
        path,
        warnings: archive.warnings(),
    })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RevertDoc {
    pub path: PagePath,
    /// The commit whose version the file has now.
    pub sha: Sha,
    pub file_written: bool,
    /// Where an edit that is in no commit was saved, relative to `.contexo/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    pub warnings: Vec<Warning>,
}

/// Gives a page's file an earlier text, as an edit like any other. Without `to`, it is the version
/// before the last.
pub fn revert(project: &Project, page: &PageQuery, to: Option<&str>) -> Result<RevertDoc> {
    let (archive, path) = page.open(project)?;
    let revisions = archive.revisions(&path)?;
    let sha = match to {
        Some(digits) => archive.commit(digits)?,
        None => written(predecessor(&revisions, 0)).0.ok_or_else(|| {
            Error::new(Code::ShaNotFound, format!("{path} has no earlier version"))
                .advise(format!("ctx history {path}"))
        })?,
    };
    let blob = archive.blob_at(sha, &path)?.ok_or_else(|| not_in_commit(&path, sha))?;
    let earlier = history::read_bytes(&archive.repo.objects, blob)?;
    let then = revisions.iter().find(|revision| revision.after == Some(blob));
    let earlier = at_path(then.map_or(&path, |revision| revision.path), &path, &earlier)?;
    let newest = page::content_hash(archive.text(revisions[0].after)?.as_bytes());
    if project.config()?.mode == Mode::Branch {
        refuse_unpulled(project, &path, &revisions[0], &newest)?;
    }
    let mut backup_file = None;
    let written = store::update(project, &path, |old| {
        if old.is_some_and(|old| old != earlier && page::content_hash(old) != newest) {
            backup_file = Some(back_up(project, &path)?);
        }
        Ok(earlier)
    })?;
    Catalog::load(project)?;
    Ok(RevertDoc {
        path,
        sha,
        file_written: written.changed,
        backup_file,
        warnings: archive.warnings(),
    })
}

/// A revert is an edit of the newest version. Made on an older one it may be no edit at all, and
/// the next pull would bring back what it undid.
fn refuse_unpulled(
    project: &Project,
    path: &PagePath,
    newest: &Revision,
    hash: &str,
) -> Result<()> {
    if newest.after.is_none() || sync::Bases::load(project)?.hash(path) == Some(hash) {
        return Ok(());
    }
    let Commit { sha, author, .. } = newest.commit;
    let message = format!(
        "{path} was left as it is: you do not have its last version, {} by {author}. Get that version first",
        sha.short()
    );
    let error = Error::new(Code::Conflict, message).detail("paths", [path]);
    Err(error.advise(format!("ctx resolve {path} --theirs")))
}
