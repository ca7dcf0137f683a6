//! Pulling teammates' pages: when asked, and in the background while an agent works.

use std::collections::HashSet;

use ctx_base::{Logged, Result, Warning};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::git::Timeout;
use ctx_knowledge::page::{PagePath, Rule};
pub use ctx_knowledge::sync::PullRequest;
use ctx_knowledge::sync::{self, PullDoc, RuleChange, State};
use ctx_rules::gate;

use crate::sharing::{self, arrivals};

pub fn pull(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut document = pull_all(project, request)?;
    document.warnings.extend(sync::outbox_warning(project));
    Ok(document)
}

/// Also takes the pages that came back on a branch of the code.
pub fn pull_with_outbox(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut document = pull_all(project, request)?;
    sync::empty_outbox(project, &mut document);
    Ok(document)
}

/// The project's own remote may fail, or be missing, without keeping the others from being pulled.
fn pull_all(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let only_follows = !sync::has_remote(project) && !project.config()?.follow.is_empty();
    let own = if only_follows { Ok(PullDoc::default()) } else { pull_branch(project, request) };
    let others = pull_others(project, request.may_prompt);
    let (mut document, others) = (own?, others?);
    document.followed = others.followed;
    document.rules.extend(others.rules);
    document.warnings.extend(others.warnings);
    Ok(document)
}

/// Pulls the followed and the personal pages. A remote that cannot be read costs a warning.
pub(crate) fn pull_others(project: &Project, may_prompt: bool) -> Result<PullDoc> {
    let pull = || sync::pull_followed(project, may_prompt);
    let ((followed, mut warnings), rules) = match project.config()?.follow.is_empty() {
        true => (pull()?, Vec::new()),
        false => watching_rules(project, pull)?,
    };
    let written: Vec<_> = followed.iter().flat_map(|remote| &remote.written).collect();
    arrivals::record(project, written.into_iter()).logged();
    let personal =
        Project::existing_personal().filter(|it| sync::has_remote(it) && !project.is_personal());
    let pulled = personal.map(|it| sync::pull(&it, &PullRequest { may_prompt, merge: false }));
    let problem = match pulled {
        Some(Err(error)) => Some(error.message),
        Some(Ok(pull)) if pull.skipped.iter().any(|it| it.state == Some(State::Conflict)) => {
            Some("some were changed on two machines; see `ctx status --personal`".to_owned())
        }
        _ => None,
    };
    let message = problem.map(|why| format!("your personal pages were not pulled: {why}"));
    warnings.extend(message.map(|message| Warning::new("personal_not_pulled", message)));
    Ok(PullDoc { followed, rules, warnings, ..PullDoc::default() })
}

/// Also gives the rules that `work` brought into force, or took out of it.
pub(crate) fn watching_rules<T>(
    project: &Project,
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, Vec<RuleChange>)> {
    let before = rules_in(&Catalog::load(project)?);
    let outcome = work()?;
    Ok((outcome, changes(&before, &rules_in(&Catalog::load(project)?))))
}

fn changes(before: &[(PagePath, Rule)], after: &[(PagePath, Rule)]) -> Vec<RuleChange> {
    only_in(before, after, false).into_iter().chain(only_in(after, before, true)).collect()
}

fn pull_branch(project: &Project, request: &PullRequest) -> Result<PullDoc> {
    let mut rules = Vec::new();
    let mut document = sync::pull_observed(project, request, |pages| rules.push(rules_in(pages)))?;
    if let [before, after] = &rules[..] {
        document.rules = changes(before, after);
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
    let pull_own = || {
        // The slow part comes before the sync lock, so that a remote that hangs keeps nobody waiting.
        sync::connect(project, &project.config()?, Timeout::syncing(false))?.fetch()?;
        pull_branch(project, &PullRequest::default()).map(drop)
    };
    let own = if sync::has_remote(project) { pull_own() } else { Ok(()) };
    pull_others(project, false).logged();
    own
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
