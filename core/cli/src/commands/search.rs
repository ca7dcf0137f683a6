//! `ctx search`.

use ctx_app::search::{self, Found};
use ctx_base::Result;
use ctx_knowledge::page::Status;
use ctx_knowledge::search::{DEFAULT_LIMIT, Filter, Hit, Request};

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

const READ_MORE: &str =
    "Read a whole commit with `git show ID`, and a conversation with `ctx capture show ID`.\n";

/// Search the team's pages, your own conversations and commit messages
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx search why do we retry webhooks?\n  ctx search --kind decision --path src/billing -- rounding"
)]
pub struct Args {
    /// A question, some words, or an identifier in any spelling
    #[arg(required_unless_present_any = ["of_type", "kind", "tags", "path"])]
    text: Vec<String>,
    /// Show at most this many results
    #[arg(long, short = 'n', value_name = "N", default_value_t = DEFAULT_LIMIT)]
    limit: usize,
    /// Only this type of result: concept, entity, analysis, source, turn (your conversations) or commit
    #[arg(long = "type", value_name = "TYPE", value_parser = Filter::parse_type)]
    of_type: Option<String>,
    /// Only pages of this kind, such as decision
    #[arg(long)]
    kind: Option<String>,
    /// Only pages with this tag; repeat it to ask for several
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// Only pages that govern this file, folder or glob, and turns that touched it
    #[arg(long)]
    path: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let Self { text, limit, of_type, kind, tags, path } = self;
        let filter = Filter { of_type, kind, tags, ..Filter::default() };
        let request = Request { text: text.join(" "), limit, filter };
        let found = search::search(&cli.project()?, request, &cli.working_dir()?, path.as_deref())?;
        cli.note(&lines::warnings(&found.external.warnings));
        cli.emit(&found)
    }
}

impl Report for Found {
    fn human(&self) -> String {
        let show = |Hit { card, snippet, .. }: &Hit| {
            let status = card.status.filter(|status| *status != Status::Active);
            let status = status.map(|status| style::caution(format!(" [{}]", status.name())));
            let title = style::bold(&card.title) + &status.unwrap_or_default();
            // A commit message of one line is its own title.
            let adds_nothing = snippet.is_empty() || *snippet == card.title;
            let snippet = if adds_nothing { String::new() } else { format!("  {snippet}\n") };
            format!("{title}  {}\n{snippet}", style::dim(format!("({})", card.origin())))
        };
        let hits = if self.hits.is_empty() {
            "Nothing matches.\n".to_owned()
        } else {
            self.hits.iter().map(show).collect()
        };
        let hint = if self.awaits_first_pull { lines::NOT_PULLED } else { "" };
        // A decision is often beyond the snippet, or a few turns from it.
        let has_record = self.hits.iter().any(|hit| hit.card.page_type.is_none());
        let more = if has_record { READ_MORE } else { "" };
        hits + more + &self.external.text() + hint
    }
}
