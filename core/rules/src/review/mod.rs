//! Proposals: pages, or changes to pages, that take effect only once a person accepts them.
//!
//! They come from commands that keep failing (`failures`), from agents that write a rule (`held`),
//! from past conversations (`lessons`), and from shared pages with `status: proposed`. All but the
//! last stay on this machine until they are accepted (`drafts`).

mod drafts;
mod failures;
mod held;
mod lessons;
mod normalized_command;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, Warning, files, text};
use ctx_knowledge::catalog::{Catalog, Entry};
use ctx_knowledge::page::{Edit, Meta, Page, PagePath, Status};
use ctx_knowledge::recall::verify::Proof;
use ctx_knowledge::trust::Trust;
use ctx_knowledge::{Project, store};
use drafts::Draft;
pub use failures::{Attempt, forget_runs, note_attempt};
pub use held::{AgentWrite, may_be_held, write_for_agent};
use itertools::Itertools;
pub use lessons::propose_lesson;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gate::rule_changes;

/// After it, a diff is still right, but may not be the shortest.
const MAX_DIFF_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A command kept failing.
    Failure,
    /// An agent changed a rule or a verify command through MCP.
    #[default]
    Agent,
    /// A page has `status: proposed`.
    Page,
    /// `ctx learn` found it in a past conversation.
    Conversation,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Proposal {
    pub id: String,
    pub origin: Origin,
    pub title: String,
    /// The page that it becomes or changes.
    pub path: PagePath,
    /// Where its text can be edited.
    pub file: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Time>,
    /// What accepting it does to rules and verify commands.
    pub changes: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Proposals {
    pub proposals: Vec<Proposal>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    pub proposal: Proposal,
    /// The page as it would be.
    pub text: String,
    /// Against the page as it is, in unified form.
    pub diff: String,
}

/// Sorted by path. A proposal that no longer parses is listed too, with a warning.
pub fn list(project: &Project) -> Result<Proposals> {
    let catalog = Catalog::load(project)?;
    let drafts = Draft::all(project)?;
    let is_proposed =
        |entry: &&Entry| entry.hints().is_some_and(|it| it.status == Status::Proposed);
    let shared = catalog.entries().iter().filter(is_proposed).filter_map(Entry::page);
    let shared = shared.filter(|(path, _)| !path.is_followed());
    let drafted: HashSet<_> = drafts.iter().map(|draft| &draft.path).collect();
    let shared = shared.filter(|(path, _)| !drafted.contains(path));
    let mut proposals: Vec<_> = shared
        .map(|(path, page)| Proposal {
            id: path.slug().into(),
            origin: Origin::Page,
            title: page.title.clone(),
            path: path.clone(),
            file: project.page_file(path),
            created: page.meta.created,
            changes: rule_changes::between(
                &Meta::default(),
                &Meta { status: Status::Active, ..page.meta.clone() },
            ),
        })
        .collect();
    let mut warnings = Vec::new();
    for draft in &drafts {
        let (proposal, problem) = draft.describe(project, &catalog);
        proposals.push(proposal);
        warnings.extend(problem.map(|error| Warning::new("invalid_proposal", error.message)));
    }
    proposals.sort_by(|a, b| a.path.cmp(&b.path));
    let doubled: HashSet<_> = proposals.iter().map(|it| it.id.clone()).duplicates().collect();
    for proposal in &mut proposals {
        if doubled.contains(&proposal.id) {
            proposal.id = proposal.path.to_string();
        }
    }
    Ok(Proposals { proposals, warnings })
}

pub fn show(project: &Project, proposal: Proposal) -> Result<Shown> {
    let current = store::read_bytes(project, &proposal.path)?;
    let text = text::plain(&outcome(project, &proposal, current.as_deref())?);
    let before = text::plain(&current.unwrap_or_default());
    let diff = similar::TextDiff::configure()
        .timeout(MAX_DIFF_TIME)
        .diff_lines(&before, &text)
        .unified_diff()
        .header("page", "proposal")
        .to_string();
    Ok(Shown { proposal, text, diff })
}

/// Replaces a proposal's text. It stays a proposal.
pub fn edit(project: &Project, proposal: &Proposal, bytes: &[u8]) -> Result<()> {
    parse(&proposal.path, bytes)?;
    match Draft::load(project, &proposal.path)? {
        Some(draft) => draft.save_edited(project, bytes),
        None => store::update(project, &proposal.path, |_| {
            with_status(&proposal.path, bytes, Status::Proposed)
        })
        .map(drop),
    }
}

/// With `seen`, only if that is still the text: an agent may rewrite its proposal while a person reads it.
pub fn accept(project: &Project, proposal: &Proposal, seen: Option<&str>) -> Result<()> {
    let path = &proposal.path;
    let mut new_verify = None;
    store::update(project, path, |current| {
        if Draft::load(project, path)?.is_some_and(|draft| draft.is_outdated(current)) {
            let message = format!(
                "{path} has changed since this proposal, and accepting would undo that; edit the change into the proposal, or reject it"
            );
            return Err(
                Error::new(Code::Stale, message).advise(format!("ctx review edit {}", proposal.id))
            );
        }
        let bytes = outcome(project, proposal, current)?;
        let page = parse(path, &bytes)?;
        if seen.is_some_and(|seen| seen != page.text) {
            let message =
                format!("the proposal `{}` changed while you were reading it", proposal.id);
            return Err(Error::new(Code::Stale, message).advise("ctx review"));
        }
        // A verify command that came with a pull still needs `ctx trust`.
        let before = current.and_then(|bytes| Page::parse(path, bytes).ok()?.meta.verify);
        new_verify = page.meta.verify.filter(|command| Some(command) != before.as_ref());
        Ok(bytes)
    })?;
    if let Some(command) = new_verify {
        let proof = Proof { path: path.clone(), command };
        Trust::pin(project, &proof.subject(), &proof.hash())?;
    }
    drafts::remove(project, path)
}

/// The text is kept in the private folder. A shared page is marked as rejected, so that the team learns of it.
pub fn reject(project: &Project, proposal: &Proposal) -> Result<()> {
    let path = &proposal.path;
    match Draft::load(project, path)? {
        Some(draft) => {
            files::write_private(&drafts::rejected_file(project, path), &draft.bytes)?;
            drafts::remove(project, path)
        }
        None => store::update(project, path, |bytes| {
            with_status(path, bytes.unwrap_or_default(), Status::Rejected)
        })
        .map(drop),
    }
}

/// The bytes that accepting would write over `current`.
fn outcome(project: &Project, proposal: &Proposal, current: Option<&[u8]>) -> Result<Vec<u8>> {
    match (Draft::load(project, &proposal.path)?, current) {
        (Some(draft), _) => draft.outcome(current),
        (None, Some(bytes)) if proposal.origin == Origin::Page => {
            with_status(&proposal.path, bytes, Status::Active)
        }
        _ => Err(Error::new(Code::NotFound, format!("the proposal `{}` is gone", proposal.id))
            .advise("ctx review list")),
    }
}

fn with_status(path: &PagePath, bytes: &[u8], status: Status) -> Result<Vec<u8>> {
    apply(path, &Edit::default().set("status", status), bytes)
}

fn apply(path: &PagePath, edit: &Edit, bytes: &[u8]) -> Result<Vec<u8>> {
    edit.apply(bytes).map_err(|invalid| invalid.into_error(path))
}

fn parse(path: &PagePath, bytes: &[u8]) -> Result<Page> {
    Page::parse(path, bytes).map_err(|invalid| invalid.into_error(path))
}
