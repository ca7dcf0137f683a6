//! `ctx push`.

use ctx_app::distill::Paused;
use ctx_app::push::{Distill, GuardedPush};
use ctx_base::{Error, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::history::PageDiff;
use ctx_knowledge::page::{PagePath, PageType};
use ctx_knowledge::sync::{Outgoing, Push, PushDoc, PushRequest, Removal, WriteKind};

use super::arguments::page_argument;
use super::history::changes;
use super::skips::skips;
use crate::cli::{Cli, again_with};
use crate::lines::{MAX_LISTED, and_more, listing, warnings};
use crate::report::{self, Report};
use crate::style;

/// Share the pages that you changed
///
/// A page that a teammate has changed too is never overwritten: it becomes a conflict, and the
/// other pages still go.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx push -m 'Record the retry policy'\n  ctx push --tag billing --dry-run --show-diff"
)]
pub struct Args {
    /// Slugs or paths of pages [default: all that you changed]
    #[arg(value_name = "PAGE")]
    paths: Vec<String>,
    /// The commit message
    #[arg(long, short, allow_hyphen_values = true)]
    message: Option<String>,
    /// Only pages with this tag; repeat it to ask for several
    #[arg(long, visible_alias = "feature", value_delimiter = ',')]
    tag: Vec<String>,
    /// Only pages of this type: concept, entity, analysis or source
    #[arg(long = "type", value_name = "TYPE")]
    page_type: Option<PageType>,
    /// List what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the pages into .contexo-outbox/, to commit with the code, if you may push only to your own branch
    #[arg(long)]
    outbox: bool,
    /// Do not ask before changing pages that the team already has
    #[arg(long, short)]
    yes: bool,
    /// Show the changed lines in the preview
    #[arg(long)]
    show_diff: bool,
    /// Push without showing a preview or asking for confirmation
    #[arg(long)]
    no_preview: bool,
    /// Push without a source page that records the reasoning of your recent conversations
    #[arg(long)]
    no_distill: bool,
    /// Push the named pages even if they seem to contain a secret
    #[arg(long, requires = "paths")]
    allow_secrets: bool,
    /// As the end of a turn runs it, with `share: auto`
    #[arg(long, hide = true)]
    background: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        if self.background {
            return ctx_app::sharing::auto::push(&project);
        }
        let distill = if self.no_distill { Distill::Skip } else { Distill::NotYet };
        let request = self.request(cli, &project)?;
        let guarded = cli
            .waiting("Comparing", || GuardedPush::prepare(&project, request, distill))?
            .map_err(|paused| if cli.json { paused.error() } else { with_agent_prompt(&paused) })?;
        let (batch, removes) = (guarded.push.batch(), !guarded.push.removals().is_empty());
        if !cli.json && (removes || !batch.is_empty()) && (self.dry_run || !self.no_preview) {
            report::print_text(&self.preview(&guarded.push))?;
            let alters = removes || batch.iter().any(|page| page.kind() == WriteKind::Update);
            // The outbox changes nothing for the team until someone has reviewed it.
            if alters
                && !self.dry_run
                && !self.outbox
                && !cli.confirm(self.yes, "Proceed?", false)?
            {
                return report::print_text("Nothing was pushed.");
            }
        }
        let document = cli.waiting("Pushing", || guarded.send())?;
        cli.emit(&document)?;
        document.conflict_error().map_or(Ok(()), Err)
    }

    fn request(&self, cli: &Cli, project: &Project) -> Result<PushRequest> {
        let paths = self.paths.iter().map(|path| page_argument(cli, project, path));
        Ok(PushRequest {
            paths: paths.collect::<Result<Vec<PagePath>>>()?,
            tags: self.tag.clone(),
            page_type: self.page_type,
            message: self.message.clone(),
            dry_run: self.dry_run,
            outbox: self.outbox,
            allow_secrets: self.allow_secrets,
            may_prompt: cli.is_interactive(),
            ..PushRequest::default()
        })
    }

    fn preview(&self, push: &Push) -> String {
        let row = |page: &Outgoing| {
            let is_new = page.kind() == WriteKind::Create;
            let diff =
                if self.show_diff || !is_new { push.preview(page) } else { PageDiff::default() };
            let (label, summary) = match diff.summary() {
                _ if is_new => (style::good("[NEW] "), String::new()),
                summary if summary.is_empty() => {
                    (style::dim("[SAME]"), "  (only order, comments or layout)".to_owned())
                }
                summary => (style::caution("[EDIT]"), format!("  ({summary})")),
            };
            let lines = if self.show_diff { changes(&diff, "      ") } else { String::new() };
            format!("  {label}  {}{summary}\n{lines}", page.path)
        };
        // Someone who has already said yes needs no more than a screenful.
        let wants_all = !self.yes || self.dry_run || self.show_diff;
        let listed = if wants_all { usize::MAX } else { MAX_LISTED };
        let rows: String = push.batch().iter().take(listed).map(row).collect();
        let mut rows = rows + &and_more(push.batch().len().saturating_sub(listed));
        for Removal { path, moved_to, .. } in push.removals() {
            let moved = moved_to.as_ref().map(|to| format!("  (now {to})")).unwrap_or_default();
            rows += &format!("  {}  {path}{moved}\n", style::bad("[GONE]"));
        }
        format!(
            "About to push {} to {}:\n{rows}",
            text::count(push.batch().len() + push.removals().len(), "page"),
            push.repo_id()
        )
    }
}

/// Programs find the prompt in the error's details; people need it in the text.
fn with_agent_prompt(paused: &Paused) -> Error {
    let (mut error, prompt) = (paused.error(), paused.agent_prompt());
    error.message += &format!(
        ". You can paste this prompt:\n\n  {prompt}\n\nOr push the pages without the reasoning:"
    );
    error.advise(again_with("--no-distill"))
}

impl Report for PushDoc {
    fn human(&self) -> String {
        push_text(self, "")
    }
}

/// `pushed` names the pages that went, for a reader who was shown no preview.
pub fn push_text(push: &PushDoc, pushed: &str) -> String {
    let (pages, url) = (
        text::count(push.pushed.len() + push.removed.len(), "page"),
        push.outbox.unwrap_or(&push.server_url),
    );
    let heading = match push.new_head {
        _ if push.pushed.is_empty() && push.removed.is_empty() => {
            let is_idle = push.skipped.is_empty() && push.conflicts.is_empty();
            if is_idle { "Nothing to push" } else { "Nothing was pushed" }.into()
        }
        _ if push.dry_run => format!("Dry run: {pages} would go to {url}"),
        _ if push.outbox.is_some() => style::done(format!(
            "Wrote {pages} to {url}. Commit that folder with your work, and push your branch."
        )),
        Some(head) => style::done(format!("Pushed {pages} to {url}; HEAD={}", head.short())),
        None => format!("Pushed {pages}"),
    };
    let conflicts = listing(&push.conflicts, |it| [style::bad("conflict"), it.path.to_string()]);
    let removed = listing(&push.removed, |path| [style::caution("removed"), path.to_string()]);
    format!(
        "{heading}\n{pushed}{removed}{conflicts}{}{}",
        skips(&push.skipped),
        warnings(&push.warnings)
    )
}
