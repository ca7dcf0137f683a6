//! Writes a page for an agent, and holds back what would change the rules that agents are under.

use ctx_base::{Error, Logged, Result};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Meta, PagePath};
use ctx_knowledge::store::{self, Written};

use super::drafts::Draft;
use super::{Origin, Proposal, apply, parse};
use crate::gate;
use crate::gate::rule_changes::{self, Key};

#[derive(Debug)]
pub struct AgentWrite {
    pub written: Written,
    /// What was left out of the page until a person accepts it.
    pub proposal: Option<Proposal>,
}

/// Like [`store::update`]. The text is saved at once; rules and verify commands stay as they were.
pub fn write_for_agent(
    project: &Project,
    path: &PagePath,
    compose: impl FnOnce(Option<&[u8]>) -> Result<Vec<u8>>,
) -> Result<AgentWrite> {
    let mut draft = None;
    let written = store::update(project, path, |old| {
        let wanted = compose(old)?;
        let after = parse(path, &wanted)?.meta;
        let catalog = Catalog::load(project)?;
        let before = rule_changes::current(project, &catalog, path);
        let has_rules = |slug: &str| rule_changes::has_rules(project, &catalog, slug);
        let held = rule_changes::needing_review(&before, &after, has_rules);
        if held.is_empty() {
            return Ok(wanted);
        }
        refuse_useless_rules(&before, &after)?;
        let kept = apply(path, &rule_changes::taken_from(&before, &held), &wanted)?;
        let (proposed, held) = with_earlier_proposal(project, path, &kept, wanted, held)?;
        draft.insert(Draft::new(path, proposed, Origin::Agent, held, Some(&kept))).save(project)?;
        Ok(kept)
    })?;
    let catalog = Catalog::load(project)?;
    Ok(AgentWrite { written, proposal: draft.map(|draft| draft.describe(project, &catalog).0) })
}

/// False where a new page with these bytes is sure to be saved whole. It looks at no other page.
pub fn may_be_held(path: &PagePath, bytes: &[u8]) -> Result<bool> {
    Ok(!rule_changes::needing_review(&Meta::default(), &parse(path, bytes)?.meta, |_| true)
        .is_empty())
}

fn refuse_useless_rules(before: &Meta, after: &Meta) -> Result<()> {
    let mut added = after.rules.iter().filter(|rule| !before.rules.contains(rule));
    added.find_map(gate::rule_problem).map_or(Ok(()), |problem| Err(Error::usage(problem)))
}

/// A page has one proposal, so what an earlier write still has waiting is carried over.
fn with_earlier_proposal(
    project: &Project,
    path: &PagePath,
    page: &[u8],
    bytes: Vec<u8>,
    held: Vec<Key>,
) -> Result<(Vec<u8>, Vec<Key>)> {
    let earlier = Draft::load(project, path)?.and_then(|draft| {
        Some((parse(path, &draft.outcome(Some(page)).logged()?).ok()?.meta, draft.note.held))
    });
    let Some((meta, mut waiting)) = earlier else {
        return Ok((bytes, held));
    };
    waiting.retain(|key| !held.contains(key));
    Ok((apply(path, &rule_changes::taken_from(&meta, &waiting), &bytes)?, [held, waiting].concat()))
}
