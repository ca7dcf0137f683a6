//! Takes a page out of the branch's history. The last commit tells teammates' machines to do the
//! same with their copies.

use std::hash::{BuildHasher, RandomState};

use ctx_base::{Code, Error, Result, Warning};

use super::PurgeDoc;
use super::session::Session;
use crate::git::{Pushed, Sha};
use crate::history::{self, Tombstone};
use crate::page::PagePath;
use crate::{Project, store};

const MAX_ATTEMPTS: usize = 5;

const NOT_REACHED: [&str; 5] = [
    "the machines of teammates until their next pull, and of those who never pull again",
    "clones and forks that fetched the branch with plain git, and backups of the remote",
    "the old commits on a git host, until it collects its garbage; its support can do that sooner",
    "conversations in which an agent was given the page; `ctx capture forget` erases ctx's record of one",
    "the page's name, the messages of commits that changed other pages too, and other pages or files that quote it",
];

/// `name` is a slug or a path, also of a page that is only in the history.
pub fn purge(project: &Project, name: &str, may_prompt: bool) -> Result<PurgeDoc> {
    let (mut session, mut catalog) = Session::open(project, Some("purge"), may_prompt)?;
    super::push::refuse_code_branch(&session)?;
    let path = shared_page(&session, name)?;
    let (new_head, paths) = rewrite_branch(&mut session, &path)?;
    session.move_to(Some(new_head))?;
    let (removed, mut warnings) = session.apply_purges(&mut catalog)?;
    let message = "if the page held a secret, change that secret now: others may have read it";
    warnings.push(Warning::new("change_the_secret", message));
    let mut backups = removed.into_iter().filter(|page| paths.contains(&page.path));
    Ok(PurgeDoc {
        backup_file: backups.find_map(|page| page.backup_file),
        paths,
        server_url: session.transport.address.shown(),
        new_head,
        not_reached: NOT_REACHED.into(),
        warnings,
    })
}

fn shared_page(session: &Session, name: &str) -> Result<PagePath> {
    let Session { project, ledger, timeline, .. } = session;
    let was_shared = |path: &PagePath| {
        ledger.bases.contains_key(path) || timeline.changes().any(|(changed, _)| changed == path)
    };
    store::choose(project, name, None, was_shared).or_else(|unknown| {
        let path = store::find(project, name, None).map_err(|_| unknown)?;
        let mut removals = ledger.header.removals.iter();
        let moved = removals.find(|(_, to)| to.as_ref() == Some(&path));
        moved.map(|(from, _)| from.clone()).ok_or_else(|| {
            let message = format!("{path} was never shared, so the remote has nothing to purge");
            Error::new(Code::PageNotFound, message).advise(format!("ctx rm {path}"))
        })
    })
}

/// Gives the new head and the page's paths. What a teammate pushes meanwhile is rewritten too.
fn rewrite_branch(session: &mut Session, path: &PagePath) -> Result<(Sha, Vec<PagePath>)> {
    let target = session.transport.push_target()?;
    let id = format!("{:016x}", RandomState::new().hash_one(path));
    for _ in 0..MAX_ATTEMPTS {
        let (transport, expected) = (&session.transport, session.head());
        let rewritten = history::without_page(&transport.repo.objects, &session.timeline, path)?;
        let tombstone =
            |path: &PagePath| Tombstone { path: path.clone(), id: id.clone() }.trailer();
        let trailers: String = rewritten.paths.iter().map(tombstone).collect();
        let message = format!("Purge {}\n\n{trailers}", path.slug());
        let commit = transport.commit(rewritten.head, &[], &message)?.sha;
        let Pushed::Rejected { error, .. } = transport.push(&target, commit, expected)? else {
            return Ok((commit, rewritten.paths));
        };
        let head = transport.fetch()?;
        if head == expected {
            return Err(error.within("nothing was purged, since that takes a force push"));
        }
        session.move_to(head)?;
    }
    let message = "others kept pushing first, so nothing was purged";
    Err(Error::new(Code::ServerError, message).advise(format!("ctx purge {path}")))
}
