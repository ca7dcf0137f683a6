//! `ctx_write_page`.

use ctx_app::pages::{self, Caller, WriteRequest};
use ctx_base::Result;
use ctx_knowledge::page::{Edit, Link, PageType, Status};
use ctx_knowledge::store::Writer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, given};
use crate::report;

// Each field that is serialized is a key of the page.
/// Create or update a team page. What is left out stays as it is. It stays local until ctx_push.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct WriteArgs {
    /// kebab-case
    #[serde(skip_serializing)]
    slug: String,
    #[serde(rename = "type", skip_serializing)]
    page_type: Option<PageType>,
    /// For this user's own taste, in all their projects; never shared
    #[serde(skip_serializing)]
    personal: Option<bool>,
    /// Markdown: # Title, what holds, ## Rationale with the options rejected and why
    #[serde(skip_serializing)]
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
    #[serde(skip_serializing)]
    author: Option<String>,
    #[serde(skip_serializing)]
    agent: Option<String>,
}

// Only describes a rule to the model; the page's own parser reads it, with its own messages.
#[derive(JsonSchema)]
#[expect(dead_code)]
struct RuleShape {
    command: Option<String>,
    path: Option<String>,
    /// Text that edits may not add
    content: Option<String>,
    #[schemars(extend("enum" = ["warn", "ask", "block"]))]
    action: String,
}

pub fn write(call: &Call, args: WriteArgs) -> Result<String> {
    let request = WriteRequest {
        keys: Edit::default().set_fields(&args),
        name: args.slug,
        page_type: args.page_type,
        personal: args.personal.unwrap_or(false),
        body: args.body,
        body_is_implied: false,
        writer: Writer {
            author: given(args.author),
            agent: given(args.agent).or_else(|| call.client.clone()),
        },
        caller: Caller::Agent,
    };
    Ok(report::plain(&pages::write(&call.project, &request)?))
}
