//! Settles one page: by keeping the local text, taking the remote's, or joining the two.

use ctx_base::{Code, Error, Result, text};

use super::install::{Expected, Staging, back_up, invalid_page_warning};
use super::renames::Carry;
use super::rows::{Relation, Row, page_rows};
use super::session::{Session, base_bytes};
use super::{Note, ResolveDoc, State, Strategy, removal};
use crate::catalog::Catalog;
use crate::git::Sha;
use crate::history::{self, Version};
use crate::page::{self, Page, PagePath};
use crate::{Project, store};

pub struct ResolveRequest {
    pub path: PagePath,
    pub strategy: Strategy,
    /// Refuse unless the page's last commit on the remote is still this one.
    pub if_server_sha: Option<String>,
    pub may_prompt: bool,
}

pub fn resolve(project: &Project, request: &ResolveRequest) -> Result<ResolveDoc> {
    let ResolveRequest { path, strategy, .. } = request;
    request.if_server_sha.as_deref().map(Sha::check_prefix).transpose()?;
    let (mut session, mut catalog) = Session::open(project, Some("resolve"), request.may_prompt)?;
    session.apply_purges(&mut catalog)?;
    let remote = session.remote_pages(&catalog)?;
    let rows = page_rows(&catalog, &session.ledger, &remote);
    let found =
        rows.iter().find(|row| row.path == path).and_then(|row| Some((row, row.last_change()?)));
    let (row, version) = found.ok_or_else(|| not_on_remote(path))?;
    check(request, row, version)?;
    if *strategy == Strategy::Merge
        && let Some(carry) = Carry::plan(&session, &rows, row)
    {
        return carry_over(&mut session, carry?);
    }

    let (previous_state, base) = (row.state(), session.base_of(version)?);
    let (is_removed, is_removal) = (row.is(Relation::Removed), row.has(Note::RemovalPending));
    let replacement = match strategy {
        Strategy::Ours => None,
        Strategy::Theirs if is_removed || base.hash.as_deref() == row.hash() => None,
        Strategy::Theirs => Some(session.read(version).map_err(|error| error.within(path))?.bytes),
        Strategy::Merge => {
            let ours = store::read_bytes(project, path)?.unwrap_or_default();
            Some(merged_bytes(&session, row, &ours, version)?)
        }
    };
    let hash = replacement.as_deref().map(page::content_hash).or(row.hash().map(str::to_owned));
    let mut document = ResolveDoc {
        path: path.clone(),
        strategy: *strategy,
        previous_state,
        state: if hash == base.hash { State::Unchanged } else { State::Modified },
        base_sha: version.sha,
        file_written: replacement.is_some(),
        backup_file: None,
        renamed: row.renamed.clone(),
        warnings: Vec::new(),
    };
    let Some(bytes) = replacement else {
        match strategy {
            Strategy::Theirs if is_removed => {
                let _turn = store::lock_pages(project)?;
                document.backup_file = removal::delete_with_backup(project, path, path)?;
                (document.state, document.file_written) = (State::Unchanged, true);
                session.ledger.forget(path);
            }
            _ if is_removed => {
                document.state = State::New;
                session.ledger.keep_ours(path, None);
            }
            _ if is_removal => {
                document.state = State::DeletedLocal;
                session.ledger.keep_ours(path, Some(base));
            }
            _ => session.ledger.set_base(path.clone(), base),
        }
        return session.save().map(|()| document);
    };
    let found = match (strategy, row.hash()) {
        (Strategy::Merge, Some(hash)) => Expected::Content(hash.to_owned()),
        _ => Expected::now(project, path),
    };
    if project.page_file(path).symlink_metadata().is_ok_and(|file| file.is_file()) {
        document.backup_file = Some(back_up(project, path)?);
    }
    let mut staging = Staging::new(&session)?;
    staging.add(path, &bytes, base, found)?;
    if staging.finish(&mut session)?.is_empty() {
        return Err(saved_meanwhile(path));
    }
    document.warnings.extend(invalid_page_warning(&Catalog::load(project)?, [path]));
    Ok(document)
}

fn carry_over(session: &mut Session, carry: Carry) -> Result<ResolveDoc> {
    let backup_file = carry.apply(session)?;
    let state = match carry.rename.by {
        None => State::New,
        _ if carry.theirs.hash == Some(page::content_hash(&carry.bytes)) => State::Unchanged,
        _ => State::Modified,
    };
    Ok(ResolveDoc {
        path: carry.rename.to.clone(),
        strategy: Strategy::Merge,
        previous_state: State::Conflict,
        state,
        base_sha: carry.theirs.sha,
        file_written: true,
        backup_file: Some(backup_file),
        warnings: vec![carry.warning()],
        renamed: Some(carry.rename),
    })
}

pub(super) fn saved_meanwhile(path: &PagePath) -> Error {
    let message = format!("{path} was saved again just now, and was left as it is");
    Error::new(Code::Conflict, message).detail("paths", [path]).advise("ctx status")
}

pub(super) fn not_on_remote(path: &PagePath) -> Error {
    Error::new(Code::PageNotFound, format!("the remote has no page {path}")).advise("ctx status")
}

fn check(request: &ResolveRequest, row: &Row, version: Version) -> Result<()> {
    let (path, state, sha) = (row.path, row.state(), version.sha);
    if let Some(expected) =
        request.if_server_sha.as_ref().filter(|expected| !sha.starts_with(expected))
    {
        let error =
            Error::new(Code::Stale, format!("{path}: the remote is at {sha}, not {expected}"));
        return Err(error
            .detail("path", path)
            .detail("expected_sha", expected)
            .detail("server_sha", sha));
    }
    match (request.strategy, state) {
        (Strategy::Theirs, _) if row.collides => {
            let cause = "another path differs from it only in letter case; rename one";
            Err(not_resolvable(row, request.strategy, cause))
        }
        (Strategy::Theirs, _) | (_, State::Conflict) | (Strategy::Ours, State::Unverified) => {
            Ok(())
        }
        (strategy, _) => {
            let cause = format!("it is {state}, and not in conflict");
            Err(not_resolvable(row, strategy, &cause).advise("ctx status"))
        }
    }
}

fn not_resolvable(row: &Row, strategy: Strategy, cause: &str) -> Error {
    let error = Error::new(Code::NotResolvable, format!("{} was left as it is: {cause}", row.path));
    error.detail("path", row.path).detail("state", row.state()).detail("strategy", strategy)
}

/// Says which file to merge by hand, and how to end the conflict afterwards.
pub(super) fn unmergeable(session: &Session, row: &Row, cause: &str) -> Error {
    let (path, rename) = (row.path, row.renamed.as_ref());
    let file = session.project.page_file(rename.map_or(path, |rename| &rename.to));
    let renamed = rename.map(|rename| format!("it was {rename}, and ")).unwrap_or_default();
    let edit = if file.exists() { "Edit" } else { "After `ctx pull`, edit" };
    let finish = format!("ctx resolve {path} --{}", rename.map_or("ours", |rename| rename.side()));
    let cause = format!(
        "{renamed}{cause}. {edit} {} until it has what you want from both, then run `{finish}`",
        file.display()
    );
    let error = not_resolvable(row, Strategy::Merge, &cause);
    let error = error.advise(format!("ctx diff {path}")).advise(finish);
    if rename.is_some() { error } else { error.advise(format!("ctx resolve {path} --theirs")) }
}

/// Both sides' edits in one valid page, saved the way `ours` is.
pub(super) fn merged_bytes(
    session: &Session,
    row: &Row,
    ours: &[u8],
    version: Version,
) -> Result<Vec<u8>> {
    let (project, repo, path) = (&session.project, &session.transport.repo, row.path);
    let refuse = |cause: &str| unmergeable(session, row, cause);
    if row.renamed.is_none() && (row.file.is_none() || row.is(Relation::Removed)) {
        let cause = "one side removed the page, and the other changed it. Choose a side";
        return Err(not_resolvable(row, Strategy::Merge, cause)
            .advise(format!("ctx resolve {path} --ours"))
            .advise(format!("ctx resolve {path} --theirs")));
    }
    // A base that the remote has lost is no ancestor: its text would look deleted by the teammate.
    let ancestor = row.base.filter(|_| row.is(Relation::Ahead) || row.is(Relation::Removed));
    let ancestor =
        ancestor.and_then(|base| base_bytes(project, repo, path, base)).unwrap_or_default();
    let theirs = session.read(version)?.bytes;
    let decode = |bytes| page::decode(bytes).map_err(|invalid| refuse(&invalid.to_string()));
    let (ancestor, ours, theirs) = (decode(&ancestor)?, decode(ours)?, decode(&theirs)?);
    let [base_text, our_text, their_text] =
        [&ancestor, &ours, &theirs].map(|side| text::with_lf(&side.text));
    let merged = history::merge(&base_text, &our_text, &their_text).map_err(|clash| {
        refuse(&format!("both sides changed {}", clash.places())).detail("clashes", clash.0)
    })?;
    let bytes = ours.encode_with_endings(&merged);
    Page::parse(row.renamed.as_ref().map_or(path, |rename| &rename.to), &bytes)
        .map_err(|invalid| refuse(&format!("the merged page would be invalid: {invalid}")))?;
    Ok(bytes)
}
