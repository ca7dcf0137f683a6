//! The tools that share pages and look into their history.

use ctx_app::conflicts::{merge_required, take_conflicts};
use ctx_app::history::{self, DiffRequest, PageQuery};
use ctx_app::push::{Distill, GuardedPush};
use ctx_app::{distill, pull, status};
use ctx_base::{Error, Result, text};
use ctx_knowledge::page::{PagePath, PageType};
use ctx_knowledge::store::Writer;
use ctx_knowledge::sync::{Network, PullRequest, PushRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::one_or_many;
use super::{Call, given};
use crate::commands::history::evolution_text;
use crate::commands::push::push_text;
use crate::report::plain;
use crate::style;

const UNATTENDED: Network = Network::Online { may_prompt: false };
/// Agents cut or refuse a tool's answer that is much longer.
const MAX_DIFF_BYTES: usize = 40_000;

/// Pages to push or pull, and conflicts.
#[derive(Deserialize, JsonSchema)]
pub struct StatusArgs {}

pub fn status(call: &Call, _: StatusArgs) -> Result<String> {
    Ok(plain(&status::status(&call.project, UNATTENDED)?))
}

/// Share changed pages with the team, when the user asks or agrees. Follow a <PUSH_PAUSED> or <MERGE_REQUIRED> answer.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PushArgs {
    /// Same as tag
    feature: Option<String>,
    /// Only pages with this tag
    tag: Option<String>,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    /// Only these slugs
    // Were one of these names ignored, every page would be pushed.
    #[serde(alias = "paths", alias = "slugs", alias = "page", alias = "path", alias = "slug")]
    #[serde(deserialize_with = "one_or_many")]
    pages: Vec<String>,
    dry_run: bool,
    message: Option<String>,
    /// Skip the source page, if the user says so
    no_distill: bool,
    distill_done: bool,
    source_slug: Option<String>,
    /// Why, and what was rejected, as Markdown; saved and shared as a source page
    source_body: Option<String>,
    /// Paths merged after <MERGE_REQUIRED>
    resolved: Vec<String>,
}

pub fn push(call: &Call, args: PushArgs) -> Result<String> {
    let slug = given(args.source_slug)
        .map(|name| name.parse::<PagePath>().as_ref().map_or(&*name, PagePath::slug).parse());
    let distill = match (given(args.source_body), slug.transpose()?) {
        (Some(body), slug) => Distill::Write {
            slug,
            body,
            writer: Writer { author: None, agent: call.client.clone() },
        },
        (None, Some(slug)) if args.distill_done => Distill::Done(slug),
        _ if args.distill_done && !args.dry_run => {
            return Err(Error::usage(
                "distill_done needs source_slug, the slug of the source page",
            ));
        }
        _ if args.no_distill || args.distill_done => Distill::Skip,
        _ => Distill::NotYet,
    };
    let find = |names: &[String]| {
        names.iter().map(|name| history::find_page(&call.project, name)).collect::<Result<_>>()
    };
    let request = PushRequest {
        paths: find(&args.pages)?,
        dry_run: args.dry_run,
        tags: [args.feature, args.tag].into_iter().filter_map(given).collect(),
        page_type: args.page_type,
        resolved: find(&args.resolved)?,
        message: args.message,
        ..PushRequest::default()
    };
    let mut document = match GuardedPush::prepare(&call.project, request, distill)? {
        Ok(push) => push.send()?,
        Err(paused) => return paused.instructions(&call.project),
    };
    let mut conflicts = take_conflicts(&mut document.skipped);
    conflicts.extend(document.conflicts.iter().map(|conflict| conflict.path.clone()));
    let pushed: Vec<_> = document.pushed.iter().map(|page| page.path.as_str()).collect();
    let pushed = text::one_line(&pushed.join(", "), 1000);
    let pushed = if pushed.is_empty() { pushed } else { format!("  {pushed}\n") };
    Ok(style::strip(&push_text(&document, &pushed)) + &merge_required(&call.project, &conflicts)?)
}

/// Get teammates' pages. Never overwrites a local edit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PullArgs {
    /// Join edits that do not clash
    merge: bool,
}

pub fn pull(call: &Call, args: PullArgs) -> Result<String> {
    let mut document =
        pull::pull(&call.project, &PullRequest { merge: args.merge, may_prompt: false })?;
    let conflicts = take_conflicts(&mut document.skipped);
    Ok(plain(&document) + &merge_required(&call.project, &conflicts)?)
}

fn query(name: String, page_type: Option<PageType>) -> PageQuery {
    PageQuery { name, page_type, network: UNATTENDED }
}

/// A page's commits: who changed it, and when.
#[derive(Deserialize, JsonSchema)]
pub struct HistoryArgs {
    slug: String,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    limit: Option<usize>,
}

pub fn history(call: &Call, args: HistoryArgs) -> Result<String> {
    let limit = args.limit.filter(|limit| *limit > 0).unwrap_or(history::DEFAULT_COMMITS);
    Ok(plain(&history::history(&call.project, &query(args.slug, args.page_type), limit)?))
}

/// Compare two commits of a page by section; by default its last change.
#[derive(Deserialize, JsonSchema)]
pub struct DiffArgs {
    slug: String,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    from: Option<String>,
    to: Option<String>,
    #[serde(default)]
    blame: bool,
}

pub fn diff(call: &Call, args: DiffArgs) -> Result<String> {
    let request = DiffRequest {
        from: given(args.from),
        to: given(args.to),
        blame: args.blame,
        ..DiffRequest::default()
    };
    let answer = plain(&history::diff(&call.project, &query(args.slug, args.page_type), &request)?);
    Ok(text::cut_middle(&answer, MAX_DIFF_BYTES).into_owned())
}

/// Each commit of a page with its diff.
#[derive(Deserialize, JsonSchema)]
pub struct EvolutionArgs {
    slug: String,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    limit: Option<usize>,
    #[serde(default)]
    blame: bool,
}

pub fn evolution(call: &Call, args: EvolutionArgs) -> Result<String> {
    let limit = args.limit.filter(|limit| *limit > 0).unwrap_or(history::DEFAULT_DIFFS);
    let document =
        history::evolution(&call.project, &query(args.slug, args.page_type), limit, args.blame)?;
    let answer = style::strip(&evolution_text(&document));
    Ok(text::cut_middle(&answer, MAX_DIFF_BYTES).into_owned())
}

/// The captured turns and a template, to record decisions as a source page.
#[derive(Deserialize, JsonSchema)]
pub struct CaptureArgs {
    session_id: Option<String>,
}

pub fn capture_session(call: &Call, args: CaptureArgs) -> Result<String> {
    distill::capture_session(&call.project, given(args.session_id).as_deref())
}
