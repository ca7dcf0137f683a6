//! Pulling teammates' pages: when asked, and in the background while an agent works.

use std::collections::HashSet;

use ctx_base::{Logged, Result};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::git::Timeout;
use ctx_knowledge::page::{PagePath, Rule};
pub use ctx_knowledge::sync::PullRequest;
use ctx_knowledge::sync::{self, PullDoc, RuleChange};
use ctx_rules::gate;

use crate::sharing::{self, arrivals};

pub fn pull(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut document = pull_branch(project, request)?;
    document.warnings.extend(sync::outbox_warning(project));
    Ok(document)
}

/// Also takes the pages that came back on a branch of the code.
pub fn pull_with_outbox(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut document = pull_branch(project, request)?;
    sync::empty_outbox(project, &mut document);
    Ok(document)
}

fn pull_branch(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut rules = Vec::new();
    let mut document = sync::pull_observed(project, request, |pages| rules.push(rules_in(pages)))?;
    if let [before, after] = &rules[..] {
        document.rules = [only_in(before, after, false), only_in(after, before, true)]
            .into_iter()
            .flatten()
            .collect();
    }
    arrivals::record(project, document.written.iter().map(|page| &page.path)).logged();
    Ok(document)
}

/// Does nothing while another such pull runs.
pub fn run_in_background(project: &Project) -> Result<()> {
    let alone = sharing::note_pull(project)?;
    if alone.try_lock().is_err() {
        return Ok(());
    }
    // The slow part comes before the sync lock, so that a remote that hangs keeps nobody waiting.
    sync::connect(project, &project.config()?, Timeout::syncing(false))?.fetch()?;
    pull(project, &PullRequest::default()).map(drop)
}

fn rules_in(catalog: &Catalog) -> Vec<(PagePath, Rule)> {
    let pages = catalog.in_force_where(|hints| hints.has_rules).filter_map(|entry| entry.page());
    pages
        .flat_map(|(path, page)| page.meta.rules.into_iter().map(|rule| (path.clone(), rule)))
        .collect()
}

/// A rule that only went to another page has not changed.
fn only_in(
    these: &[(PagePath, Rule)],
    others: &[(PagePath, Rule)],
    added: bool,
) -> Vec<RuleChange> {
    let others: HashSet<_> = others.iter().map(|(_, rule)| rule).collect();
    let changed = these.iter().filter(|(_, rule)| !others.contains(rule));
    changed
        .map(|(page, rule)| RuleChange { page: page.clone(), added, rule: gate::describe(rule) })
        .collect()
}
