//! `ctx follow` and `ctx unfollow`.

use ctx_app::follow::{self, FollowDoc, UnfollowDoc};
use ctx_base::{Result, text};
use ctx_knowledge::sync::Followed;

use super::pull::rule_changes;
use crate::cli::Cli;
use crate::lines::warnings;
use crate::report::{self, Report};
use crate::style;

const TO_COMMIT: &str = "Commit .contexo/config.json, so that teammates get the same.\n";

/// Use another remote's pages here, such as your organisation's
///
/// They are searched, shown to agents and enforced like this project's own, and are read-only.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx follow git@example.com:acme/conventions.git\n  ctx follow      list the followed remotes"
)]
pub struct FollowArgs {
    /// A git URL, a folder, or one of the project's git remotes
    url: Option<String>,
    /// The branch of its pages [default: contexo-pages]
    #[arg(long, requires = "url")]
    branch: Option<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl FollowArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let Some(url) = &self.url else { return cli.emit(&follow::list(&project)?) };
        let question = "Whoever can push to that remote can set rules here. Follow it?";
        if cli.is_interactive() && !cli.confirm(self.yes, question, true)? {
            return report::print_text("Nothing was changed.");
        }
        let work = || follow::follow(&project, url, self.branch.as_deref(), cli.is_interactive());
        cli.emit(&cli.waiting("Pulling", work)?)?;
        cli.note(TO_COMMIT);
        Ok(())
    }
}

/// Stop using a followed remote's pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx unfollow conventions")]
pub struct UnfollowArgs {
    /// Its name or URL [default: the only one]
    remote: Option<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl UnfollowArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let followed = follow::find(&project, self.remote.as_deref())?;
        let question = format!("Stop using the pages and rules of {}?", followed.url);
        if cli.is_interactive() && !cli.confirm(self.yes, &question, true)? {
            return report::print_text("Nothing was changed.");
        }
        cli.emit(&follow::unfollow(&project, followed)?)?;
        cli.note(TO_COMMIT);
        Ok(())
    }
}

impl Report for FollowDoc {
    fn human(&self) -> String {
        if self.followed.is_empty() {
            return "This project follows no remote. Choose one with ctx follow <url>.".to_owned();
        }
        let line = |Followed { name, url, branch, pages, .. }: &Followed| {
            let (name, pages) = (style::accent(name), text::count(*pages, "page"));
            format!("Following {name}: {pages} from the branch {branch} of {url}\n")
        };
        let lines: String = self.followed.iter().map(line).collect();
        lines + &rule_changes(&self.rules) + &warnings(&self.warnings)
    }
}

impl Report for UnfollowDoc {
    fn human(&self) -> String {
        let Followed { name, url, .. } = &self.unfollowed;
        style::done(format!("No longer following {name} ({url})\n")) + &rule_changes(&self.rules)
    }
}
