//! The sync state of every page, and whether the distill guard would hold a push.

use ctx_base::{Result, Warning, threads};
use ctx_knowledge::sync::{self, Bases, Captures, Network, StatusDoc};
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
    let fresh = pending.iter().filter(|pending| pending.fresh).count();
    let outgoing =
        document.changed.iter().filter(|page| page.is_outgoing() && page.local.is_some());
    let mut outgoing = outgoing.filter_map(|page| page.path.parse().ok());
    let required = fresh > 0 && {
        let bases = Bases::of_status(project, &document);
        outgoing.any(|path| carries_reasoning(project, &bases, &path))
    };
    let check = guard::check(required, false);
    document.captures = Captures {
        pending: pending.len(),
        fresh,
        blocks_push: check.blocks() && document.project.mode == config::Mode::Branch,
        sessions: pending,
    };
    Ok(document)
}
