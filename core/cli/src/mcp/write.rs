//! `ctx_write_page`.

use ctx_knowledge::page::{Edit, Link, PageType, Status};
use ctx_knowledge::recall::slips;
use ctx_knowledge::store::{self, Writer};
use ctx_knowledge::{Error, Result, text};
use ctx_runtime::review;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Call, Tool, given};
use crate::commands::write::Saved;
use crate::report;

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
        store::compose(&call.project, &path, old, body.as_deref(), &keys, &writer)
    };
    let outcome = review::write_for_agent(&call.project, &path, compose)?;
    let held = outcome.proposal.map(|proposal| {
        text::fill(HELD, &[("changes", &proposal.changes.join("\n- ")), ("id", &proposal.id)])
    });
    let saved = Saved { written: outcome.written, warnings: slips::in_page(&call.project, &path) };
    Ok(report::plain(&saved) + &held.unwrap_or_default())
}
