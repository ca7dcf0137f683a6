//! Decides what a push sends. The caller may look at the batch, and then sends it or drops it.

use std::collections::HashSet;
use std::path::Path;

use ctx_base::{Code, Error, Logged, Result, Warning, secrets, text};

use super::ledger::Base;
use super::rows::{self, Row, page_rows};
use super::session::Session;
use super::{
    ConflictKind, Note, PushConflict, PushDoc, Skip, SkipReason, State, WriteKind, remote,
};
use crate::catalog::Catalog;
use crate::config::Remote;
use crate::git::{PushTarget, Repo};
use crate::history::{self, PageDiff, Version};
use crate::page::{self, Page, PagePath, PageType};
use crate::project::FOLDER;
use crate::{Project, store};

#[derive(Clone, Debug, Default)]
pub struct PushRequest {
    /// Only these pages. Empty means all that changed.
    pub paths: Vec<PagePath>,
    /// Only pages that have all these tags.
    pub tags: Vec<String>,
    pub page_type: Option<PageType>,
    /// Pages that go along whatever the filters say.
    pub along: Vec<PagePath>,
    /// Conflicts whose file now holds a merge with the remote version that was last shown.
    pub resolved: Vec<PagePath>,
    pub message: Option<String>,
    pub dry_run: bool,
    /// Write the pages into the outbox, and send nothing.
    pub outbox: bool,
    /// Nobody asked for this push, so `paths` only narrows it and names no page.
    pub is_automatic: bool,
    /// For a page that only looks as if it held a secret.
    pub allow_secrets: bool,
    pub may_prompt: bool,
}

impl PushRequest {
    /// `is_named` says that `paths` holds the page.
    fn selects(&self, row: &Row, is_named: bool) -> bool {
        let has = |wanted: &String| {
            let page = row.file.and_then(|file| file.last_valid());
            page.is_some_and(|page| {
                page.meta.tags.iter().any(|tag| tag.eq_ignore_ascii_case(wanted))
            })
        };
        let passes = (self.paths.is_empty() || is_named)
            && self.page_type.is_none_or(|wanted| wanted == row.path.page_type())
            && self.tags.iter().all(has);
        passes || self.along.contains(row.path) || self.resolved.contains(row.path)
    }

    fn is_filtered(&self) -> bool {
        !self.paths.is_empty() || !self.tags.is_empty() || self.page_type.is_some()
    }
}

/// A page on its way out, as it was read for this push.
pub struct Outgoing {
    pub path: PagePath,
    pub bytes: Vec<u8>,
    pub(super) hash: String,
    /// What it replaces on the remote.
    pub(super) replaces: Option<Version>,
}

impl Outgoing {
    pub fn kind(&self) -> WriteKind {
        if self.replaces.is_some() { WriteKind::Update } else { WriteKind::Create }
    }
}

/// A page that a push takes off the branch.
pub struct Removal {
    pub path: PagePath,
    pub moved_to: Option<PagePath>,
    pub(super) replaces: Version,
}

/// A push that is ready to be sent. It holds the sync lock.
pub struct Push {
    pub(super) session: Session,
    pub(super) target: PushTarget,
    pub(super) request: PushRequest,
    pub(super) batch: Vec<Outgoing>,
    pub(super) removals: Vec<Removal>,
    purge_warnings: Vec<Warning>,
    /// The session shows the history of the remote before this one, which this one still lacks.
    pub(super) moves_history: bool,
    pub(super) document: PushDoc,
}

impl Push {
    pub fn prepare(project: &Project, request: PushRequest) -> Result<Self> {
        let command = (!request.dry_run).then_some("push");
        let (mut session, mut catalog) = Session::open(project, command, request.may_prompt)?;
        refuse_code_branch(&session)?;
        let (purged, mut purge_warnings) = session.apply_purges(&mut catalog)?;
        if !purged.is_empty() {
            let kept = purged.iter().filter_map(|page| page.backup_file.as_ref());
            let kept: String =
                kept.map(|file| format!("; lines that you added are in {FOLDER}/{file}")).collect();
            let message =
                format!("a teammate purged these pages, so your copies were erased{kept}");
            purge_warnings
                .push(Warning::new("purged", message).about(purged.iter().map(|page| &page.path)));
        }
        let target = session.transport.push_target()?;
        let former = session.ledger.header.source.as_ref().filter(|_| !session.is_source());
        let former = former.and_then(|source| session.transport.repo.tip(source));
        let moves_history = former.is_some() && session.head().is_none() && !request.is_filtered();
        if moves_history {
            session.move_to(former)?;
        }
        for path in &request.resolved {
            let shown = session.ledger.header.conflicts.get(path).and_then(|seen| seen.shown);
            let is_shown = |version: &&Version| Some(version.sha) == shown;
            if let Some(&version) = session.versions.get(path).filter(is_shown) {
                let base = session.base_of(version)?;
                session.ledger.keep_ours(path, Some(base));
            } else if session.removed.get(path).filter(is_shown).is_some() {
                session.ledger.keep_ours(path, None);
            }
        }
        let document = PushDoc {
            dry_run: request.dry_run,
            server_url: session.transport.address.shown(),
            repo_id: remote::repo_id(&session.transport.address),
            ..PushDoc::default()
        };
        let mut push = Self {
            session,
            target,
            request,
            batch: Vec::new(),
            removals: Vec::new(),
            purge_warnings,
            moves_history,
            document,
        };
        push.gather(&catalog)?;
        Ok(push)
    }

    /// Reads the batch again, after a file of it was changed.
    pub fn refresh(&mut self) -> Result<()> {
        self.gather(&Catalog::load(&self.session.project)?)
    }

    fn gather(&mut self, catalog: &Catalog) -> Result<()> {
        let remote = self.session.remote_pages(catalog)?;
        let Self { session, request, document, batch, removals, purge_warnings, .. } = self;
        let rows = page_rows(catalog, &session.ledger, &remote);
        (*batch, *removals, document.conflicts) = Default::default();
        document.warnings = rows::warnings(&rows, &session.ledger);
        document.warnings.extend(purge_warnings.iter().cloned());
        if !request.is_filtered() && !catalog.strays().is_empty() {
            let message = "these files are not named as pages, so they stay here; see `ctx status`";
            let paths = catalog.strays().iter().map(|stray| &stray.path);
            document.warnings.push(Warning::new("invalid_path", message).about(paths));
        }
        let is_unknown =
            |path: &&PagePath| rows.binary_search_by(|row| row.path.cmp(path)).is_err();
        document.skipped = request.paths.iter().filter(is_unknown).map(not_found).collect();
        let mut agreed: Vec<(PagePath, Base)> = Vec::new();
        let named: HashSet<_> = request.paths.iter().collect();
        let objects = &session.transport.repo.objects;
        let obstacles = session.head().map(|head| history::obstacles(objects, head)).transpose()?;
        let is_taken = |path: &PagePath| {
            obstacles.iter().flatten().any(|place| Path::new(path.as_str()).starts_with(place))
        };
        let selected = rows.iter().filter(|row| request.selects(row, named.contains(row.path)));
        let mut selected: HashSet<_> = selected.map(|row| row.path).collect();
        // The two halves of a move go together.
        let pending = &session.ledger.header.removals;
        for (from, to) in pending.iter().filter_map(|(from, to)| Some((from, to.as_ref()?))) {
            if selected.contains(from) || selected.contains(to) {
                selected.extend([from, to]);
            }
        }
        for row in rows.iter().filter(|row| selected.contains(row.path)) {
            let is_named = named.contains(row.path) && !request.is_automatic;
            match (row.state(), row.last_change()) {
                _ if row.is_lost && !is_named => {
                    document.skipped.push(row.skip(SkipReason::MissingOnServer))
                }
                (State::DeletedLocal, Some(replaces)) if row.has(Note::RemovalPending) => {
                    let moved_to = pending.get(row.path).cloned().flatten();
                    removals.push(Removal { path: row.path.clone(), moved_to, replaces });
                }
                (State::New, _) if row.collides => {
                    document.skipped.push(row.skip(SkipReason::CaseCollision))
                }
                (State::New, _) if is_taken(row.path) => {
                    document.skipped.push(row.skip(SkipReason::PathTaken))
                }
                (State::Modified | State::New, _) => match read(&session.project, row)? {
                    Some(outgoing) => batch.push(outgoing),
                    None => document.skipped.push(row.skip(State::Invalid)),
                },
                (State::Conflict, Some(version)) => {
                    let base = session.base_of(version)?;
                    if base.hash.as_deref() == row.hash() && row.version().is_some() {
                        agreed.push((row.path.clone(), base));
                    } else if request.dry_run
                        || session.ledger.header.conflicts.contains_key(row.path)
                    {
                        document.skipped.push(row.skip(State::Conflict));
                    } else {
                        document.conflicts.push(conflict(row.path, row.base, version));
                    }
                }
                (State::Unchanged | State::Incoming | State::IncomingNew, _) if !is_named => {}
                (state, _) => document.skipped.push(row.skip(state)),
            }
        }
        // The new name of a page in conflict would reach the team without the teammate's edit.
        let in_conflict = rows.iter().filter(|row| row.state() == State::Conflict);
        for rename in in_conflict.filter_map(|row| row.renamed.as_ref()) {
            batch.retain(|page| rename.by.is_some() || page.path != rename.to);
        }
        // A move whose new page stays here would be a removal.
        let sent: HashSet<_> = batch.iter().map(|page| &page.path).collect();
        let is_shared = |to: &PagePath| sent.contains(to) || session.versions.contains_key(to);
        removals.retain(|removal| removal.moved_to.as_ref().is_none_or(is_shared));
        agreed.into_iter().for_each(|(path, base)| session.ledger.set_base(path, base));
        if request.allow_secrets { Ok(()) } else { refuse_secrets(batch) }
    }

    /// Records the conflicts that this push reports, so that the next one skips them.
    pub(super) fn remember_conflicts(&mut self) -> Result<()> {
        let PushDoc { conflicts, skipped, .. } = &self.document;
        let skipped = skipped.iter().filter(|skip| skip.state == Some(State::Conflict));
        let reported: HashSet<_> =
            skipped.map(|skip| &skip.path).chain(conflicts.iter().map(|met| &met.path)).collect();
        if !reported.is_empty() {
            let catalog = Catalog::load(&self.session.project)?;
            let remote = self.session.compare(&catalog)?;
            self.session.remember_conflicts(&catalog, &remote, |row| reported.contains(&row.path));
        }
        Ok(())
    }

    pub fn batch(&self) -> &[Outgoing] {
        &self.batch
    }

    pub fn removals(&self) -> &[Removal] {
        &self.removals
    }

    /// Keeps the other pages out of this push.
    pub fn retain(&mut self, is_sent: impl Fn(&Outgoing) -> bool) {
        self.batch.retain(is_sent);
    }

    /// The remote's name, for people.
    pub fn repo_id(&self) -> &str {
        &self.document.repo_id
    }

    /// What sending a page would change on the remote.
    pub fn preview(&self, page: &Outgoing) -> PageDiff {
        let objects = &self.session.transport.repo.objects;
        let old =
            page.replaces.and_then(|version| history::read_text(objects, version.blob).logged());
        history::diff(&old.unwrap_or_default(), &text::plain(&page.bytes))
    }
}

/// `None` if the file has just gone, or turned invalid.
fn read(project: &Project, row: &Row) -> Result<Option<Outgoing>> {
    let Some(bytes) = store::read_bytes(project, row.path)? else { return Ok(None) };
    let hash = page::content_hash(&bytes);
    let is_valid = row.hash() == Some(&hash) || Page::parse(row.path, &bytes).is_ok();
    Ok(is_valid.then(|| Outgoing { path: row.path.clone(), bytes, hash, replaces: row.version() }))
}

fn not_found(path: &PagePath) -> Skip {
    Skip { path: path.clone(), state: None, reason: SkipReason::NotFound, server_sha: None }
}

pub(super) fn conflict(path: &PagePath, base: Option<&Base>, remote: Version) -> PushConflict {
    let kind = if base.is_some() { ConflictKind::BothModified } else { ConflictKind::BothAdded };
    let base_sha = base.map(|base| base.sha);
    PushConflict { path: path.clone(), kind, base_sha, server_sha: remote.sha }
}

/// What has reached a remote may be copied at once, so one secret stops the whole push.
fn refuse_secrets(batch: &[Outgoing]) -> Result<()> {
    let mut found = Vec::new();
    for page in batch {
        let findings = secrets::find(&text::plain(&page.bytes));
        found.extend(findings.into_iter().map(|finding| (&page.path, finding)));
    }
    let Some((first, _)) = found.first() else { return Ok(()) };
    let places =
        found.iter().take(20).map(|(path, it)| format!("{path}:{} ({})", it.line, it.kind));
    let message = format!(
        "nothing was pushed, since a page holds a secret: {}. Remove it and push again; if it is \
             not a secret, push that page with --allow-secrets",
        places.collect::<Vec<_>>().join(", ")
    );
    let mut paths: Vec<_> = found.iter().map(|(path, _)| path).collect();
    paths.dedup();
    let finding = |(path, it): &(&PagePath, secrets::Finding)| serde_json::json!({ "path": path, "line": it.line, "kind": it.kind });
    let error = Error::new(Code::SecretFound, message).advise(format!("ctx read {first}"));
    Err(error
        .detail("paths", paths)
        .detail("findings", found.iter().map(finding).collect::<Vec<_>>()))
}

/// A mistake, or a config that came with a clone, must not turn a push into a commit on `main`.
pub(super) fn refuse_code_branch(session: &Session) -> Result<()> {
    let (repo, branch) = (&session.transport.repo, &session.transport.address.branch);
    let head = session.head().filter(|_| *branch != Remote::default_branch());
    let Some((head, code)) = head.zip(Repo::around(session.project.root())) else { return Ok(()) };
    let mut commits = repo.objects.revwalk()?;
    commits.push(head.0)?;
    let known = commits.flatten().find(|id| code.objects.find_commit(*id).is_ok());
    let tips = known.zip(code.tip("HEAD"));
    if tips.is_some_and(|(known, head)| code.objects.merge_base(known, head.0).is_ok()) {
        let message =
            format!("the branch `{branch}` holds this project's code; pages need one of their own");
        return Err(Error::new(Code::RepoNotConfigured, message).advise("ctx remote set origin"));
    }
    Ok(())
}
