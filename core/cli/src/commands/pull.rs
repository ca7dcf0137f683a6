//! `ctx pull`.

use ctx_app::pull::{self, PullRequest};
use ctx_base::{Result, text};
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::sync::{PullDoc, RuleChange, WriteKind};

use super::skips::skips;
use crate::cli::Cli;
use crate::lines::{listing, warnings};
use crate::report::Report;
use crate::style;

/// Get teammates' changes, without overwriting your own edits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx pull --merge")]
pub struct Args {
    /// Also merge each conflict whose edits do not overlap
    #[arg(long)]
    merge: bool,
    /// Also take the pages in .contexo-outbox/, which a cloud agent committed with its code
    #[arg(long)]
    outbox: bool,
    /// Contexo's clients pass it, and every pull is a full one
    #[arg(long, hide = true)]
    full: bool,
    /// As an agent's start runs it
    #[arg(long, hide = true)]
    background: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        if self.background {
            return pull::run_in_background(&project);
        }
        let request = PullRequest { merge: self.merge, may_prompt: cli.is_interactive() };
        let pull = if self.outbox { pull::pull_with_outbox } else { pull::pull };
        cli.emit(&cli.waiting("Pulling", || pull(&project, &request))?)
    }
}

pub fn rule_changes(changes: &[RuleChange]) -> String {
    listing(changes, |change| {
        let what = if change.added { "new rule" } else { "dropped rule" };
        [style::caution(what), change.rule.clone(), style::dim(change.page.slug())]
    })
}

impl Report for PullDoc {
    fn human(&self) -> String {
        let adopted = match self.adopted.len() {
            0 => String::new(),
            pages => format!(", and adopted {pages} that you had already"),
        };
        let heading = match self.head {
            None if self.server_url.is_empty() => {
                format!("Pulled {}", text::count(self.followed.len(), "followed remote"))
            }
            None => format!("{} has no pages yet", self.server_url),
            Some(head) => format!(
                "Pulled {}{adopted}; HEAD={}",
                text::count(self.written.len() + self.removed.len(), "page"),
                head.short()
            ),
        };
        let is_stuck =
            self.written.is_empty() && self.removed.is_empty() && !self.skipped.is_empty();
        let heading = if is_stuck { heading } else { style::done(heading) };
        let written = listing(&self.written, |page| {
            let what = match page.kind {
                _ if self.merged.iter().any(|merged| merged.path == page.path) => "merged",
                WriteKind::Create => "new",
                WriteKind::Update => "updated",
            };
            [style::good(what), page.path.to_string()]
        });
        let carried =
            listing(&self.from_outbox, |path| [style::good("from the outbox"), path.to_string()]);
        let merged = if self.merged.is_empty() && self.from_outbox.is_empty() {
            ""
        } else {
            "Merged pages are yours until you run ctx push.\n"
        };
        let removed = listing(&self.removed, |page| {
            let (what, kept) = if page.purged {
                ("purged", "lines that you added")
            } else {
                ("removed", "backup")
            };
            let backup = page.backup_file.as_ref().map(|file| format!("{kept}: {FOLDER}/{file}"));
            [style::caution(what), page.path.to_string(), style::dim(backup.unwrap_or_default())]
        });
        let followed = self.followed.iter().flat_map(|remote| {
            let written =
                remote.written.iter().map(|path| [style::good("followed"), path.to_string()]);
            written.chain(
                remote.removed.iter().map(|path| [style::caution("removed"), path.to_string()]),
            )
        });
        let followed = listing(&Vec::from_iter(followed), |row| row.clone());
        let rules = rule_changes(&self.rules);
        format!(
            "{heading}\n{written}{carried}{removed}{followed}{rules}{merged}{}{}",
            skips(&self.skipped),
            warnings(&self.warnings)
        )
    }
}
