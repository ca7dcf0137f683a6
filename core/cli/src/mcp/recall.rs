//! `ctx_search`, `ctx_brief`, `ctx_why` and `ctx_confirm`, and the resource `ctx://search`.

use ctx_app::external::External;
use ctx_app::{brief, confirm, search, why};
use ctx_base::{Error, Result};
use ctx_knowledge::search::{DEFAULT_LIMIT, Filter, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::arguments::one_or_many;
use super::{Call, given};
use crate::report::{Report, plain};
use crate::{lines, style};

/// More would crowd a model's context.
const MOST_HITS: usize = 50;

/// The team's decisions, conventions and pitfalls for some paths or a task. Call it before you change code.
#[derive(Deserialize, JsonSchema)]
pub struct BriefArgs {
    /// Files or folders
    #[serde(default, alias = "paths", alias = "path", deserialize_with = "one_or_many")]
    focus: Vec<String>,
    task: Option<String>,
    budget: Option<usize>,
}

/// Search team pages, commits and the user's past conversations. Takes a question or an identifier.
#[derive(Deserialize, JsonSchema)]
pub struct SearchArgs {
    #[serde(default, alias = "text", alias = "q")]
    #[schemars(!default)]
    query: String,
    /// concept, entity, analysis, source, turn or commit
    #[serde(rename = "type")]
    of_type: Option<String>,
    kind: Option<String>,
    tag: Option<String>,
    path: Option<String>,
    limit: Option<usize>,
}

/// Why code is as it is: its pages, blame and past conversations.
#[derive(Deserialize, JsonSchema)]
pub struct WhyArgs {
    /// PATH or PATH:LINE
    path: String,
}

/// After checking a page against the code, record that it holds, or challenge it.
#[derive(Deserialize, JsonSchema)]
pub struct ConfirmArgs {
    slug: String,
    /// Only if it does not hold: why not
    challenge: Option<String>,
}

fn with_warnings(report: &impl Report, external: &External) -> String {
    plain(report) + &style::strip(&lines::warnings(&external.warnings))
}

pub fn brief(call: &Call, args: BriefArgs) -> Result<String> {
    let project = &call.project;
    let briefed = brief::brief(project, project.checkout(), &args.focus, args.task, args.budget)?;
    Ok(with_warnings(&briefed, &briefed.external))
}

pub fn search(call: &Call, args: SearchArgs) -> Result<String> {
    let project = &call.project;
    let filter = Filter {
        of_type: given(args.of_type).map(|name| Filter::parse_type(&name)).transpose()?,
        kind: given(args.kind),
        tags: given(args.tag).into_iter().collect(),
        ..Filter::default()
    };
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MOST_HITS);
    let request = Request { text: args.query, limit, filter };
    let found = search::search(project, request, project.checkout(), given(args.path).as_deref())?;
    Ok(with_warnings(&found, &found.external))
}

pub fn search_resource(call: &Call, url: &Url) -> Result<String> {
    let value = |name: &str| {
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    };
    let limit = given(value("limit")).map(|limit| limit.parse()).transpose();
    let args = SearchArgs {
        query: value("q").unwrap_or_default(),
        of_type: value("type"),
        kind: value("kind"),
        tag: value("tag"),
        path: value("path"),
        limit: limit.map_err(|_| Error::usage("`limit` must be a whole number"))?,
    };
    search(call, args)
}

pub fn why(call: &Call, args: WhyArgs) -> Result<String> {
    Ok(plain(&why::why(&call.project, call.project.checkout(), &args.path)?))
}

pub fn confirm(call: &Call, args: ConfirmArgs) -> Result<String> {
    Ok(match given(args.challenge) {
        Some(reason) => plain(&confirm::challenge(&call.project, &args.slug, &reason)?),
        None => plain(&confirm::confirm(&call.project, &[args.slug])?),
    })
}
