//! `ctx review`: a person looks at proposals, and accepts, edits or rejects them.

use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_rules::review;
pub use ctx_rules::review::{Origin, Proposal, Proposals, Shown, edit, list};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Reject,
}

/// The proposals that ids or page paths name, or all if none is given. An unknown id fails them all.
pub fn select(project: &Project, ids: &[String]) -> Result<Vec<Proposal>> {
    let is_named =
        |proposal: &Proposal, id: &String| proposal.id == *id || proposal.path.as_str() == id;
    let mut proposals = list(project)?.proposals;
    if let Some(id) = ids.iter().find(|id| !proposals.iter().any(|proposal| is_named(proposal, id)))
    {
        return Err(Error::new(Code::NotFound, format!("there is no proposal `{id}`"))
            .advise("ctx review list"));
    }
    proposals.retain(|proposal| ids.is_empty() || ids.iter().any(|id| is_named(proposal, id)));
    Ok(proposals)
}

pub fn show(project: &Project, id: &str) -> Result<Shown> {
    review::show(project, select(project, &[id.into()])?.remove(0))
}

/// With `seen`, a proposal is accepted only if that is still its text.
pub fn decide(
    project: &Project,
    decision: Decision,
    proposals: Vec<Proposal>,
    seen: Option<&str>,
) -> Result<Proposals> {
    proposals.iter().try_for_each(|proposal| match decision {
        Decision::Accept => review::accept(project, proposal, seen),
        Decision::Reject => review::reject(project, proposal),
    })?;
    Ok(Proposals { proposals, warnings: Vec::new() })
}
