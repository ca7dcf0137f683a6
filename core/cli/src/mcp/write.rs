//! `ctx_write_page`.

use std::collections::HashSet;

use ctx_base::{Error, Result, text};
use ctx_knowledge::page::{Edit, Link, Page, PageType, Status, with_keys_of};
use ctx_knowledge::recall::lint;
use ctx_knowledge::store::{self, Writer};
use ctx_knowledge::sync;
use ctx_rules::review;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Call, Tool, given};
use crate::commands::write::Saved;
use crate::{lines, report};

const HELD: &str = template!("rules/held");

pub fn tools() -> Vec<Tool> {
    let description = "Create or update a team page. What is left out stays as it is. It stays local until ctx_push.";
    vec![Tool::new("ctx_write_page", description, Access::Writes, write)]
}

#[derive(Deserialize, JsonSchema)]
struct WriteArgs {
    /// kebab-case
    slug: String,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    /// Markdown: # Title, what holds, ## Rationale with the options rejected and why
    body: Option<String>,
    /// One sentence
    reasoning_summary: Option<String>,
    /// Always give 3 to 6 phrases: requests, symptoms or errors at which to show the page, in the words of someone who has not read it
    when: Option<Vec<String>>,
    /// decision, convention, constraint, failure, howto…
    kind: Option<String>,
    /// Globs of the code it governs
    paths: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    related: Option<Vec<String>>,
    sources: Option<Vec<String>>,
    supersedes: Option<Vec<String>>,
    status: Option<Status>,
    /// Each has a command or a path glob. Like verify, in force once the user accepts
    #[schemars(with = "Option<Vec<RuleShape>>")]
    rules: Option<Vec<serde_json::Value>>,
    /// A command that proves the page
    verify: Option<String>,
    #[schemars(skip)]
    title: Option<String>,
    #[schemars(skip)]
    links: Option<Vec<Link>>,
    author: Option<String>,
    agent: Option<String>,
}

// Only describes a rule to the model; the page's own parser reads it, with its own messages.
#[derive(JsonSchema)]
#[expect(dead_code)]
struct RuleShape {
    command: Option<String>,
    path: Option<String>,
    #[schemars(extend("enum" = ["warn", "ask", "block"]))]
    action: String,
}

fn write(call: &Call, args: WriteArgs) -> Result<String> {
    let path = store::place(&call.project, &args.slug, args.page_type)?;
    let body = given(args.body);
    if body.is_none() && !call.project.page_file(&path).exists() {
        let near = store::did_you_mean(&call.project, path.slug());
        return Err(Error::usage(format!("a new page needs its whole text as `body`{near}")));
    }
    if body.as_deref().is_some_and(is_escaped_twice) {
        return Err(Error::usage(
            "nothing was saved: `body` has `\\n` in place of its line breaks",
        ));
    }
    let text_or_none = |text: Option<String>| text.map(|text| given(Some(text)));
    let keys = Edit::default()
        .set_some("title", text_or_none(args.title))
        .set_some("kind", text_or_none(args.kind))
        .set_some("status", args.status)
        .set_some("when", args.when)
        .set_some("tags", args.tags)
        .set_some("paths", args.paths)
        .set_some("related", args.related)
        .set_some("sources", args.sources)
        .set_some("supersedes", args.supersedes)
        .set_some("rules", args.rules)
        .set_some("verify", text_or_none(args.verify))
        .set_some("links", args.links)
        .set_some("reasoning_summary", text_or_none(args.reasoning_summary));
    let writer = Writer {
        author: given(args.author),
        agent: given(args.agent).or_else(|| call.client.clone()),
    };
    sync::take_their_keys(&call.project, &path)?;
    let mut backup = None;
    let compose = |old: Option<&[u8]>| {
        let before = old.and_then(|old| Page::parse(&path, old).ok());
        let both = before.as_ref().zip(body.as_deref());
        let completed = both.and_then(|(before, body)| with_keys_left_out(before, body));
        let text = completed.as_deref().or(body.as_deref());
        let new = store::compose(&call.project, &path, old, text, &keys, &writer)?;
        if both.is_some_and(|(before, body)| drops_most(before.body(), body)) {
            backup = Some(sync::back_up(&call.project, &path)?);
        }
        Ok(new)
    };
    let outcome = review::write_for_agent(&call.project, &path, compose)?;
    let held = outcome.proposal.map(|proposal| {
        text::fill(HELD, &[("changes", &proposal.changes.join("\n- ")), ("id", &proposal.id)])
    });
    let saved = Saved { written: outcome.written, warnings: lint::in_page(&call.project, &path) };
    Ok(report::plain(&saved) + &lines::backup_line(backup.as_ref()) + &held.unwrap_or_default())
}

/// The whole page would be one heading.
fn is_escaped_twice(body: &str) -> bool {
    body.trim().lines().count() == 1
        && body.starts_with(['#', '-'])
        && body.matches("\\n").count() > 1
}

/// Front matter that was copied from the page, as its `created` shows, lacks a key on purpose. One
/// that the model made up only says what is to change.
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
