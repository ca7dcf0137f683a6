//! Creates or changes a page, and guards against the usual ways of losing what it said.

use std::collections::HashSet;

use ctx_base::{Error, Logged, Result, Warning};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::check::similar::{SimilarPage, similar_to};
use ctx_knowledge::page::{self, Edit, Page, PageType, with_keys_of};
use ctx_knowledge::recall::lint;
use ctx_knowledge::store::{self, Writer, Written};
use ctx_knowledge::{Project, sync};
use ctx_rules::review::{self, Proposal};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    Person,
    /// Its rules and `verify` commands wait for a person's review.
    #[default]
    Agent,
}

#[derive(Default)]
pub struct WriteRequest {
    /// A slug or a path.
    pub name: String,
    pub page_type: Option<PageType>,
    /// For this person in every project, and never for the team.
    pub personal: bool,
    /// A blank text counts as none, so that a script without input cannot blank a page.
    pub body: Option<String>,
    /// The text was found on stdin, and no flag asked for it.
    pub body_is_implied: bool,
    pub keys: Edit,
    pub writer: Writer,
    pub caller: Caller,
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    #[serde(flatten)]
    pub written: Written,
    /// A copy of the page from before a write that dropped most of its text, below `.contexo/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    /// What was left out of the page until a person accepts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// Pages on the same subject, which the new text may repeat or contradict.
    pub similar: Vec<SimilarPage>,
    pub warnings: Vec<Warning>,
}

pub fn write(project: &Project, request: &WriteRequest) -> Result<Saved> {
    let place = if request.personal { store::place_personal } else { store::place };
    let path = &place(project, &request.name, request.page_type)?;
    let (owner, path_there) = store::owner_of(project, path)?;
    let body = request.body.as_deref().filter(|body| !body.trim().is_empty());
    if body.is_none() && !project.page_file(path).exists() {
        let near = store::did_you_mean(project, path.slug());
        let error = Error::usage(format!("a new page needs text in `body`{near}"));
        return Err(error.advise(format!("ctx write {} --body '# Title'", path.slug())));
    }
    if body.is_some_and(is_escaped_twice) {
        return Err(Error::usage(
            "nothing was saved: `body` has `\\n` in place of its line breaks",
        ));
    }
    sync::take_their_keys(&owner, &path_there)?;
    let mut backup_file = None;
    let compose = |old: Option<&[u8]>| {
        let before = old.and_then(|old| Page::parse(path, old).ok());
        let both = before.as_ref().zip(body);
        if request.body_is_implied && request.keys.has_keys() {
            both.map_or(Ok(()), |(before, piped)| refuse_stray_input(before, piped))?;
        }
        let completed = both.and_then(|(before, body)| with_keys_left_out(before, body));
        let text = completed.as_deref().or(body);
        let new = store::compose(project, path, old, text, &request.keys, &request.writer)?;
        if both.is_some_and(|(before, body)| drops_most(before.body(), body)) {
            backup_file = Some(sync::back_up(project, path)?);
        }
        Ok(new)
    };
    let (written, proposal) = match request.caller {
        Caller::Person => (store::update(project, path, compose)?, None),
        Caller::Agent => {
            review::write_for_agent(project, path, compose).map(|it| (it.written, it.proposal))?
        }
    };
    let catalog = Catalog::load(project)?;
    let has_new_text = body.is_some() && written.changed;
    let similar = if has_new_text { similar_to(project, &catalog, path) } else { Vec::new() };
    if written.changed && path.is_own() {
        crate::distill::authors::note_write(project, path).logged();
    }
    let is_agents_new_page = written.created && request.caller == Caller::Agent;
    let warnings = lint::in_page(project, path, is_agents_new_page);
    Ok(Saved { written, backup_file, proposal, similar, warnings })
}

/// In `while read slug; do ctx write $slug --tags x; done`, stdin is the loop's own list.
fn refuse_stray_input(page: &Page, piped: &str) -> Result<()> {
    let has_heading = |text: &str| page::sections(text).iter().any(|part| part.level > 0);
    if has_heading(piped) || !has_heading(page.body()) {
        return Ok(());
    }
    let message = "nothing was written: stdin holds a text without a heading, which may not be \
        meant for the page. Add `< /dev/null` to keep the page's text, or `--file -` to replace it";
    Err(Error::usage(message).within(&page.path))
}

/// The whole page would be one heading.
fn is_escaped_twice(body: &str) -> bool {
    body.trim().lines().count() == 1
        && body.starts_with(['#', '-'])
        && body.matches("\\n").count() > 1
}

/// Front matter that was copied from the page, as its `created` shows, lacks a key on purpose. One
/// that the writer made up only says what is to change.
fn with_keys_left_out(before: &Page, body: &str) -> Option<String> {
    let after = Page::parse(&before.path, body.as_bytes()).ok()?;
    let is_copy = after.meta.created.is_some() && after.meta.created == before.meta.created;
    if is_copy { None } else { with_keys_of(&before.text, &after.text) }
}

/// As when a model sends only what it wants to add, or takes a slug that it thinks is free.
fn drops_most(before: &str, after: &str) -> bool {
    let kept: HashSet<_> = after.lines().collect();
    let dropped = before.lines().filter(|line| !kept.contains(line)).map(str::len);
    2 * dropped.sum::<usize>() > before.len()
}
