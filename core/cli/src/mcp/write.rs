//! `ctx_write_page`.

use ctx_knowledge::page::{Edit, Link, PageType, Status};
use ctx_knowledge::store::{self, Writer};
use ctx_knowledge::{Error, Result, text};
use ctx_runtime::review;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Call, Tool};
use crate::report;

const HELD: &str = template!("rules/held");

pub fn tools() -> Vec<Tool> {
    let description = "Create or update a team page. Keys left out stay as they are. It stays local until ctx_push.";
    vec![Tool::new("ctx_write_page", description, Access::Writes, write)]
}

#[derive(Deserialize, JsonSchema)]
struct WriteArgs {
    /// kebab-case
    slug: String,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    /// Markdown: # Title, what holds, ## Rationale with the options rejected and why
    body: String,
    /// One sentence
    reasoning_summary: Option<String>,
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
    if args.body.trim().is_empty() {
        return Err(Error::usage("the body is empty; send the page's whole text"));
    }
    let path = store::place(&call.project, &args.slug, args.page_type)?;
    let keys = Edit::default()
        .set_some("title", args.title)
        .set_some("kind", args.kind)
        .set_some("status", args.status)
        .set_some("tags", args.tags)
        .set_some("paths", args.paths)
        .set_some("related", args.related)
        .set_some("sources", args.sources)
        .set_some("supersedes", args.supersedes)
        .set_some("rules", args.rules)
        .set_some(
            "verify",
            args.verify.map(|command| Some(command).filter(|command| !command.is_empty())),
        )
        .set_some("links", args.links)
        .set_some("reasoning_summary", args.reasoning_summary);
    let writer = Writer { author: args.author, agent: args.agent.or_else(|| call.client.clone()) };
    let compose = |old: Option<&[u8]>| {
        store::compose(&call.project, &path, old, Some(&args.body), &keys, &writer)
    };
    let outcome = review::write_for_agent(&call.project, &path, compose)?;
    let held = outcome.proposal.map(|proposal| {
        text::fill(HELD, &[("changes", &proposal.changes.join("\n- ")), ("id", &proposal.id)])
    });
    Ok([Some(report::plain(&outcome.written)), held]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n"))
}
