//! Finds lost bases again in the remote's history. It never changes a page.

use ctx_base::{Logged, Result};

use super::documents::CAPABILITIES;
use super::ledger::Base;
use super::rows::page_rows;
use super::session::{Session, base_bytes};
use super::{PageAt, RepairDoc, RepairReason, RepairSkip, RepairedPage, State};
use crate::Project;
use crate::catalog::Catalog;
use crate::git::Sha;
use crate::history::{self, Version};
use crate::page::PagePath;

pub fn repair(project: &Project, dry_run: bool, may_prompt: bool) -> Result<RepairDoc> {
    let (mut session, catalog) =
        Session::open(project, (!dry_run).then_some("repair"), may_prompt)?;
    let before = session.ledger.bases.clone();
    backfill(&mut session, &catalog)?;
    let mut document =
        RepairDoc { dry_run, server_capabilities: CAPABILITIES.into(), ..RepairDoc::default() };
    for path in session.versions.keys().cloned().collect::<Vec<_>>() {
        let wanted = match session.ledger.bases.get(&path) {
            Some(base) if base_bytes(project, &session.transport.repo, &path, base).is_some() => {
                continue;
            }
            Some(base) => base.hash.as_deref(),
            None => catalog.get(&path).map(|file| file.content_hash()),
        };
        let Some(wanted) = wanted else { continue };
        match session.find_in_history(&path, wanted)? {
            Some(base) => session.ledger.set_base(path, base),
            None => document.skipped.push(RepairSkip { path, reason: RepairReason::NotInHistory }),
        }
    }
    let remote = session.compare(&catalog)?;
    for row in page_rows(&catalog, &session.ledger, &remote) {
        let path = row.path.clone();
        match (before.get(row.path), row.base) {
            _ if row.state() == State::Unverified => document.unverified.push(path),
            (Some(old), Some(new)) if old.sha != new.sha => {
                let (old_sha, new_sha) = (old.sha, new.sha);
                let reason = RepairReason::ContentMatchesOtherCommit;
                document.repaired.push(RepairedPage { path, old_sha, new_sha, reason });
            }
            (old, Some(new)) if old != Some(new) => {
                document.backfilled.push(PageAt { path, sha: new.sha })
            }
            _ => {}
        }
    }
    if !dry_run {
        session.remember_conflicts(&catalog, &remote, |_| true);
        session.save()?;
    }
    Ok(document)
}

/// Gives a base to each page that has only a commit on record. A version that equals the file is
/// the safer choice, since the record may be wrong.
pub(super) fn backfill(session: &mut Session, catalog: &Catalog) -> Result<()> {
    let unverified = session.ledger.bases.iter().filter(|(_, base)| base.hash.is_none());
    let unverified: Vec<_> = unverified.map(|(path, base)| (path.clone(), base.sha)).collect();
    for (path, recorded) in unverified {
        let like_file =
            catalog.get(&path).map(|file| session.find_in_history(&path, file.content_hash()));
        if let Some(base) =
            like_file.transpose()?.flatten().or_else(|| at_commit(session, &path, recorded))
        {
            session.ledger.set_base(path, base);
        }
    }
    Ok(())
}

fn at_commit(session: &Session, path: &PagePath, sha: Sha) -> Option<Base> {
    let blob = history::page_blob(&session.transport.repo.objects, sha, "", path).logged()??;
    session.base_of(Version { sha, blob }).logged()
}
