//! `share: auto`: a page that stands on its own goes to the team when the turn ends.

use std::time::Duration;

use ctx_base::{Result, files, secrets, system};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{self, Page, PagePath, Status};
use ctx_knowledge::sync::{Bases, Push, PushRequest};
use ctx_knowledge::{Project, consent, store};

use super::has_remote;
use crate::distill::guard::is_as_made;

/// Words of a heading under which a page gives its reasons.
const RATIONALE: [&str; 6] = ["rationale", "why", "reason", "reasons", "reasoning", "because"];
/// A page that is still here after this long did not get through.
const USUAL_DELAY: Duration = Duration::from_secs(10 * 60);

/// For the end of a turn.
pub(crate) fn start(project: &Project) -> Result<()> {
    if is_on(project)? {
        system::spawn_self(&["push", "--background"], Some(project.checkout()))?;
    }
    Ok(())
}

/// Contacts the remote only if there is something to send.
pub fn push(project: &Project) -> Result<()> {
    let (catalog, bases) = (Catalog::load(project)?, Bases::load(project)?);
    let paths = due(project, &catalog, &bases)?;
    if paths.is_empty() {
        return Ok(());
    }
    // One page's secret would stop the others. They are all judged again as they were read.
    let request =
        PushRequest { paths, is_automatic: true, allow_secrets: true, ..PushRequest::default() };
    let mut push = Push::prepare(project, request)?;
    push.retain(|sent| {
        Page::parse(&sent.path, &sent.bytes).is_ok_and(|page| stands_alone(&page, &catalog, &bases))
    });
    push.send().map(drop)
}

/// The pages that nobody needs to be reminded of.
pub(super) fn on_their_way(
    project: &Project,
    catalog: &Catalog,
    bases: &Bases,
) -> Result<Vec<PagePath>> {
    let mut paths = due(project, catalog, bases)?;
    paths.retain(|path| files::age(&project.page_file(path)).is_none_or(|age| age < USUAL_DELAY));
    Ok(paths)
}

fn is_on(project: &Project) -> Result<bool> {
    Ok(consent::shares_unasked(project)? && has_remote(project))
}

fn due(project: &Project, catalog: &Catalog, bases: &Bases) -> Result<Vec<PagePath>> {
    if !is_on(project)? {
        return Ok(Vec::new());
    }
    let pages = bases
        .unshared(catalog)
        .into_iter()
        .filter_map(|entry| store::read(project, &entry.path).ok());
    let pages = pages.filter(|page| stands_alone(page, catalog, bases));
    let mut paths: Vec<_> = pages.map(|page| page.path).collect();
    if !paths.is_empty() {
        // The text of a rule that is held for review would tell teammates' agents the same.
        let waiting = ctx_rules::review::list(project)?.proposals;
        paths.retain(|path| waiting.iter().all(|proposal| proposal.path != *path));
    }
    Ok(paths)
}

/// Whatever adds, changes or retires a rule or a command waits for a person, as do a move, a
/// proposal and text that was only imported.
fn stands_alone(page: &Page, catalog: &Catalog, bases: &Bases) -> bool {
    let is_binding = |page: &Page| !page.meta.rules.is_empty() || page.meta.verify.is_some();
    let mut with_rules =
        catalog.entries().iter().filter(|it| it.hints().is_some_and(|hints| hints.has_rules));
    has_rationale(page)
        && page.meta.status != Status::Proposed
        && !is_as_made(page)
        && !is_binding(page)
        && bases.moved_from(&page.path).is_none()
        && (bases.hash(&page.path).is_none()
            || bases.page(&page.path).is_some_and(|base| !is_binding(&base)))
        && !with_rules
            .any(|other| page.meta.supersedes.iter().any(|slug| slug == other.path.slug()))
        && secrets::find(&page.text).is_empty()
}

/// A `reasoning_summary`, a section of reasons, or a line that starts with such a label.
fn has_rationale(page: &Page) -> bool {
    let body = page.body();
    let names_reasons = |label: &str| {
        label
            .split(|c: char| !c.is_alphabetic())
            .any(|word| RATIONALE.contains(&word.to_lowercase().as_str()))
    };
    let in_section = page::sections(body).into_iter().any(|section| {
        names_reasons(&section.heading)
            && !body[section.content_start..section.range.end].trim().is_empty()
    });
    let mut labelled = body.lines().filter_map(|line| line.split_once(':'));
    in_section
        || page.meta.reasoning_summary.as_ref().is_some_and(|summary| !summary.trim().is_empty())
        || labelled.any(|(label, rest)| label.len() < 20 && names_reasons(label) && rest.len() > 10)
}
