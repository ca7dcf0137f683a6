//! `ctx log`, `history`, `diff`, `evolution` and `revert`.

mod text;

use ctx_app::history::{self, DiffRequest, PageQuery};
use ctx_base::Result;
pub use text::{changes, evolution_text};

use super::arguments::{Offline, PageName};
use crate::cli::Cli;
use crate::report;

#[derive(clap::Args)]
struct PageArgs {
    #[command(flatten)]
    name: PageName,
    #[command(flatten)]
    offline: Offline,
}

impl PageArgs {
    fn query(&self, cli: &Cli) -> PageQuery {
        let network = self.offline.network(cli);
        PageQuery { name: self.name.slug.clone(), page_type: self.name.page_type, network }
    }
}

/// List the commits of all pages: who changed what, and when
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx log --limit 5\n  ctx history prices      the commits of one page"
)]
pub struct LogArgs {
    /// List at most this many commits
    #[arg(long, short = 'n', value_name = "N", default_value_t = history::DEFAULT_COMMITS)]
    limit: usize,
    #[command(flatten)]
    offline: Offline,
}

impl LogArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&history::log(&cli.project()?, self.offline.network(cli), self.limit)?)
    }
}

/// List the commits of one page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx history prices")]
pub struct HistoryArgs {
    #[command(flatten)]
    page: PageArgs,
    /// List at most this many commits
    #[arg(long, short = 'n', value_name = "N", default_value_t = history::DEFAULT_COMMITS)]
    limit: usize,
}

impl HistoryArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&history::history(&cli.project()?, &self.page.query(cli), self.limit)?)
    }
}

/// Compare two versions of a page, section by section
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx diff prices --blame\n  ctx diff prices --local")]
pub struct DiffArgs {
    #[command(flatten)]
    page: PageArgs,
    /// The older commit [default: the version before --to]
    #[arg(long, value_name = "SHA")]
    from: Option<String>,
    /// The newer commit [default: the page's last]
    #[arg(long, value_name = "SHA", conflicts_with = "local")]
    to: Option<String>,
    /// Compare the shared version with your file: what a push would change
    #[arg(long)]
    local: bool,
    /// Show the commit that introduced each section
    #[arg(long)]
    blame: bool,
}

impl DiffArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let Self { page, from, to, local, blame } = self;
        // A program gets the same two versions, whatever state the page is in.
        let request = DiffRequest { from, to, local, local_in_conflict: !cli.json, blame };
        cli.emit(&history::diff(&cli.project()?, &page.query(cli), &request)?)
    }
}

/// List the commits of one page, each with what it changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx evolution prices --show-diff")]
pub struct EvolutionArgs {
    #[command(flatten)]
    page: PageArgs,
    /// Show at most this many commits
    #[arg(long, short = 'n', value_name = "N", default_value_t = history::DEFAULT_DIFFS)]
    limit: usize,
    /// Show the changed lines too
    #[arg(long)]
    show_diff: bool,
    /// Show the commit that introduced each section
    #[arg(long)]
    blame: bool,
}

impl EvolutionArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let document =
            history::evolution(&cli.project()?, &self.page.query(cli), self.limit, self.blame)?;
        if (self.show_diff || self.blame) && !cli.json {
            return report::print_text(&evolution_text(&document));
        }
        cli.emit(&document)
    }
}

/// Restore an earlier version of a page, as a new edit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx revert prices\n  ctx revert prices --to 3f2a9c1")]
pub struct RevertArgs {
    #[command(flatten)]
    page: PageArgs,
    /// The commit to restore [default: the one before the page's last]
    #[arg(value_name = "SHA")]
    sha: Option<String>,
    /// The same as SHA
    #[arg(long, alias = "at", value_name = "SHA", conflicts_with = "sha")]
    to: Option<String>,
}

impl RevertArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let to = self.to.as_deref().or(self.sha.as_deref());
        cli.emit(&history::revert(&cli.project()?, &self.page.query(cli), to)?)
    }
}
