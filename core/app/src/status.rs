//! The sync state of every page, and whether the distill guard would hold a push.

use ctx_base::{Result, Warning, threads};
use ctx_knowledge::sync::{self, Captures, Network, State, StatusDoc};
use ctx_knowledge::{Project, config};

use crate::distill::guard::{self, carries_reasoning};
use crate::distill::pending;

pub fn status(project: &Project, network: Network) -> Result<StatusDoc> {
    let (document, pending) =
        threads::both(|| sync::status(project, network), || pending::pending(project, None));
    let mut document = document?;
    let pending = pending.unwrap_or_else(|error| {
        document.warnings.push(Warning::new("journal_unreadable", error.message));
        Vec::new()
    });
    let ahead = document.changed.iter().filter(|page| page.state.is_ahead());
    let mut reasoned = ahead.filter(|page| {
        let is_new = page.state == State::New;
        page.path.parse().is_ok_and(|path| carries_reasoning(project, &path, is_new))
    });
    let fresh = pending.iter().filter(|pending| pending.session.fresh).count();
    let check = guard::check(fresh > 0 && reasoned.next().is_some(), false);
    document.captures = Captures {
        pending: pending.len(),
        fresh,
        blocks_push: check.blocks() && document.project.mode == config::Mode::Branch,
        sessions: pending.into_iter().map(|pending| pending.session).collect(),
    };
    Ok(document)
}
