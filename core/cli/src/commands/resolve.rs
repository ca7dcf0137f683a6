//! `ctx resolve`.

use ctx_app::sync;
use ctx_base::Result;
use ctx_knowledge::sync::{ResolveDoc, ResolveRequest, State, Strategy};

use super::arguments::page_argument;
use crate::cli::Cli;
use crate::lines::{backup_line, warnings};
use crate::report::Report;
use crate::style;

/// Resolve a conflict, or restore the remote's version of a page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx resolve prices --merge")]
#[command(group = clap::ArgGroup::new("strategy").required(true).args(["ours", "theirs", "merge"]))]
pub struct Args {
    /// A slug, or a path such as wiki/concepts/prices.md
    #[arg(value_name = "PAGE")]
    path: String,
    /// Keep your text; the next push replaces the teammate's
    #[arg(long, alias = "mine")]
    ours: bool,
    /// Take the remote's text; yours is saved under .contexo/.sync/backup/
    #[arg(long)]
    theirs: bool,
    /// Merge both sides' edits; if they overlap, change nothing
    #[arg(long)]
    merge: bool,
    /// Refuse unless this is still the page's last commit on the remote
    #[arg(long, value_name = "SHA")]
    if_server_sha: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let request = ResolveRequest {
            path: page_argument(cli, &project, &self.path)?,
            strategy: match (self.ours, self.theirs) {
                (true, _) => Strategy::Ours,
                (_, true) => Strategy::Theirs,
                _ => Strategy::Merge,
            },
            if_server_sha: self.if_server_sha,
            may_prompt: cli.is_interactive(),
        };
        cli.emit(&sync::resolve(&project, &request)?)
    }
}

impl Report for ResolveDoc {
    fn human(&self) -> String {
        let what = match self.strategy {
            Strategy::Ours if self.state == State::DeletedLocal && self.renamed.is_some() => {
                "Kept your rename of"
            }
            Strategy::Theirs if self.renamed.as_ref().is_some_and(|it| it.by.is_some()) => {
                "Accepted the rename of"
            }
            Strategy::Ours if self.state == State::DeletedLocal => "Kept your removal of",
            Strategy::Ours => "Kept your version of",
            Strategy::Theirs => "Took the remote's version of",
            Strategy::Merge => "Merged both edits of",
        };
        let next = if self.state == State::Unchanged { "" } else { "; ctx push shares it" };
        style::done(format!(
            "{what} {}{next}\n{}",
            self.path,
            backup_line(self.backup_file.as_ref())
        )) + &warnings(&self.warnings)
    }
}
