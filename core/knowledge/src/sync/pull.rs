//! Brings in what teammates changed, and leaves every local edit alone.

use std::collections::HashSet;

use ctx_base::{Code, Logged, Result, Warning, files};

use super::background::empty_pull_mark;
use super::install::{Expected, Staging, back_up, invalid_page_warning};
use super::ledger::Base;
use super::renames::Carry;
use super::resolve::merged_bytes;
use super::rows::{self, Relation, RemotePages, Row, page_rows};
use super::session::Session;
use super::{
    MergedPage, Note, PageAt, PullDoc, RemovedPage, Skip, SkipReason, State, WriteKind,
    WrittenPage, remote, removal,
};
use crate::catalog::Catalog;
use crate::history::Version;
use crate::page::{self, PagePath};
use crate::{Project, credentials, store};

#[derive(Debug, Default)]
pub struct PullRequest {
    /// Also merge each conflict whose edits do not overlap.
    pub merge: bool,
    pub may_prompt: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Step {
    Leave,
    Write(Version),
    Remove,
    /// Both sides may have changed: adopt the page if they agree.
    Reconcile(Version),
    Skip(SkipReason),
}

fn step(row: &Row) -> Step {
    let Some(version) = row.last_change() else { return Step::Leave };
    let is_as_pulled = row.base.is_some_and(|base| base.hash.as_deref() == row.hash());
    let has_moved = row.has(Note::RemoteChanged) && row.is(Relation::Ahead);
    match row.state() {
        _ if row.collides => Step::Skip(SkipReason::CaseCollision),
        State::Unchanged | State::New => Step::Leave,
        State::DeletedLocal if row.has(Note::RemovalPending) => Step::Leave,
        State::Incoming | State::Invalid if row.is(Relation::Removed) && is_as_pulled => {
            Step::Remove
        }
        state if row.is(Relation::Removed) => Step::Skip(state.into()),
        State::Modified if row.is_lost => Step::Skip(SkipReason::MissingOnServer),
        State::Incoming | State::IncomingNew => Step::Write(version),
        // A teammate has mended a page that came broken.
        State::Invalid if is_as_pulled && has_moved => Step::Write(version),
        State::Conflict | State::Unverified => Step::Reconcile(version),
        state => Step::Skip(state.into()),
    }
}

pub fn pull(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    pull_observed(project, request, |_| {})
}

/// `observe` is shown the pages before the pull, and again after it if any changed.
pub fn pull_observed(
    project: &Project,
    request: &PullRequest,
    mut observe: impl FnMut(&Catalog),
) -> Result<PullDoc> {
    let (mut session, mut catalog) = Session::open(project, Some("pull"), request.may_prompt)?;
    observe(&catalog);
    let (removed, purge_warnings) = session.apply_purges(&mut catalog)?;
    let mut remote = session.remote_pages(&catalog)?;
    let address = &session.transport.address;
    let document = PullDoc {
        server_url: address.shown(),
        repo_id: remote::repo_id(address),
        head: session.head(),
        removed,
        ..PullDoc::default()
    };
    let staging = Staging::new(&session)?;
    let mut pull = Pull { staging, document, adopted: Vec::new(), carried: Vec::new() };
    pull.follow_renames(&mut session, &catalog, &remote)?;
    if !pull.carried.is_empty() {
        catalog = Catalog::load(project)?;
        remote = session.remote_pages(&catalog)?;
    }
    session.remember_conflicts(&catalog, &remote, |_| true);
    let rows = page_rows(&catalog, &session.ledger, &remote);
    pull.document.warnings.extend(rows::warnings(&rows, &session.ledger));
    pull.document.warnings.extend(purge_warnings);
    // A team server shows an unknown id as empty, so that a first push can create it.
    let team_repo = credentials::team_repo(&session.transport.address.url);
    if let (None, Some((_, repo))) = (session.head(), team_repo) {
        let message = format!(
            "nobody has pushed to {repo}; if the id is mistyped, ctx remote set-repo lists yours"
        );
        pull.document.warnings.push(Warning::new("repo_not_found", message));
    }
    for row in &rows {
        match step(row) {
            _ if pull.carried.contains(row.path) => {}
            Step::Leave => {}
            Step::Remove => pull.remove(project, row)?,
            Step::Write(version) => pull.stage(&session, row, version)?,
            Step::Reconcile(version) => pull.reconcile(&session, row, version, request.merge)?,
            Step::Skip(reason) => pull.document.skipped.push(row.skip(reason)),
        }
    }
    pull.finish(&mut session, observe)
}

struct Pull {
    staging: Staging,
    document: PullDoc,
    adopted: Vec<(PagePath, Base)>,
    /// The renamed pages that an edit was carried over to.
    carried: Vec<PagePath>,
}

impl Pull {
    fn follow_renames(
        &mut self,
        session: &mut Session,
        catalog: &Catalog,
        remote: &RemotePages,
    ) -> Result<()> {
        if remote.renames.is_empty() && session.ledger.header.removals.is_empty() {
            return Ok(());
        }
        let rows = page_rows(catalog, &session.ledger, remote);
        let plan = |row: &Row| Some((row.path.clone(), Carry::plan(session, &rows, row)?));
        for (from, plan) in rows.iter().filter_map(plan).collect::<Vec<_>>() {
            match plan.and_then(|carry| Ok((carry.apply(session)?, carry))) {
                Ok((backup_file, carry)) => self.report_carry(carry, backup_file),
                Err(error) if error.code == Code::Internal => return Err(error),
                Err(error) => {
                    let warning = Warning::new("not_merged", error.message).about([&from]);
                    self.document.warnings.push(warning);
                }
            }
        }
        Ok(())
    }

    fn report_carry(&mut self, carry: Carry, backup_file: String) {
        let (document, to) = (&mut self.document, &carry.rename.to);
        document.warnings.push(carry.warning());
        let kind =
            if carry.replaces == Expected::Nothing { WriteKind::Create } else { WriteKind::Update };
        document.written.push(WrittenPage { path: to.clone(), sha: carry.theirs.sha, kind });
        document.merged.push(MergedPage { path: to.clone(), backup_file: backup_file.clone() });
        if carry.rename.by.is_some() {
            let backup_file = Some(backup_file);
            document.removed.push(RemovedPage { path: carry.from, backup_file, purged: false });
        }
        self.carried.push(carry.rename.to);
    }

    fn remove(&mut self, project: &Project, row: &Row) -> Result<()> {
        let _turn = store::lock_pages(project)?;
        if Expected::now(project, row.path)
            != Expected::Content(row.hash().unwrap_or_default().into())
        {
            self.document.skipped.push(row.skip(SkipReason::ChangedDuringPull));
            return Ok(());
        }
        let backup_file = removal::delete_with_backup(project, row.path, row.path)?;
        self.document.removed.push(RemovedPage {
            path: row.path.clone(),
            backup_file,
            purged: false,
        });
        Ok(())
    }

    fn stage(&mut self, session: &Session, row: &Row, version: Version) -> Result<()> {
        let reason = match session.read(version) {
            Ok(content) if page::decode(&content.bytes).is_ok() => {
                return self.write(row, &content.bytes, content.base);
            }
            Ok(_) => State::Invalid.into(),
            Err(error) if error.code == Code::TooLarge => SkipReason::TooLarge,
            Err(error) => return Err(error),
        };
        self.document.skipped.push(row.skip(reason));
        Ok(())
    }

    fn write(&mut self, row: &Row, bytes: &[u8], base: Base) -> Result<()> {
        let (kind, found) = match row.hash() {
            Some(hash) => (WriteKind::Update, Expected::Content(hash.to_owned())),
            None => (WriteKind::Create, Expected::Nothing),
        };
        self.document.written.push(WrittenPage { path: row.path.clone(), sha: base.sha, kind });
        self.staging.add(row.path, bytes, base, found)
    }

    fn reconcile(
        &mut self,
        session: &Session,
        row: &Row,
        version: Version,
        merge: bool,
    ) -> Result<()> {
        let base = session.base_of(version)?;
        if base.hash.as_deref() == row.hash() {
            self.adopted.push((row.path.clone(), base));
            return Ok(());
        }
        if row.state() == State::Conflict && only_follows_its_file(&session.project, row.path) {
            back_up(&session.project, row.path)?;
            return self.stage(session, row, version);
        }
        let merged = || {
            let ours = store::read_bytes(&session.project, row.path)?.unwrap_or_default();
            merged_bytes(session, row, &ours, version)
        };
        // Across a rename, a merge has been tried already.
        match (merge && row.state() == State::Conflict && row.renamed.is_none()).then(merged) {
            Some(Ok(bytes)) => {
                let backup_file = back_up(&session.project, row.path)?;
                self.document.merged.push(MergedPage { path: row.path.clone(), backup_file });
                self.write(row, &bytes, base)?;
                self.staging.flush_last();
                return Ok(());
            }
            Some(Err(clash)) => self
                .document
                .warnings
                .push(Warning::new("not_merged", clash.message).about([row.path])),
            None => {}
        }
        self.document.skipped.push(row.skip(row.state()));
        Ok(())
    }

    fn finish(self, session: &mut Session, mut observe: impl FnMut(&Catalog)) -> Result<PullDoc> {
        let Self { staging, mut document, adopted, carried } = self;
        for (path, base) in adopted {
            document.adopted.push(PageAt { path: path.clone(), sha: base.sha });
            session.ledger.set_base(path, base);
        }
        for page in document.removed.iter().filter(|page| !page.purged) {
            session.ledger.forget(&page.path);
        }
        session.ledger.header.last_pull = session.head();
        let written: HashSet<_> = staging.finish(session)?.into_iter().chain(carried).collect();
        if session.head().is_none() {
            files::write_derived(&empty_pull_mark(&session.project), "").logged();
        }
        let changed_meanwhile =
            document.written.extract_if(.., |page| !written.contains(&page.path));
        document.skipped.extend(changed_meanwhile.map(|page| Skip {
            path: page.path,
            state: None,
            reason: SkipReason::ChangedDuringPull,
            server_sha: Some(page.sha),
        }));
        document.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        document.merged.retain(|page| written.contains(&page.path));
        if !written.is_empty() || !document.removed.is_empty() {
            match Catalog::load(&session.project) {
                Ok(catalog) => {
                    let paths = document.written.iter().map(|page| &page.path);
                    document.warnings.extend(invalid_page_warning(&catalog, paths));
                    observe(&catalog);
                    document.reindexed = true;
                }
                Err(error) => document.warnings.push(Warning::new("reindex_failed", error.message)),
            }
        }
        Ok(document)
    }
}

/// An imported page changes with its file on every machine, which is nobody's edit.
fn only_follows_its_file(project: &Project, path: &PagePath) -> bool {
    store::read(project, path)
        .is_ok_and(|page| page.follows().is_some() && page.meta.updated.is_none())
}
