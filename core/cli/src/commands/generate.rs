//! `ctx generate`.

use std::path::PathBuf;

use ctx_app::generate::{self, Agent, GenerateDoc, Request};
use ctx_app::import::Selection;
use ctx_base::{Result, text};
use ctx_knowledge::page::PageType;

use crate::cli::{Cli, tidy_up_on_interrupt};
use crate::report::Report;
use crate::style;

/// Draft first pages from the code and its history, for your agent to complete
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx generate\n  ctx generate --with claude --limit 5")]
pub struct Args {
    /// Run this agent's CLI to complete the drafts, and fill in `when` for pages that lack it
    #[arg(long, value_name = "AGENT", visible_alias = "backend")]
    with: Option<String>,
    /// Give the agent at most this many tasks
    #[arg(long, short = 'n', value_name = "N", requires = "with")]
    limit: Option<usize>,
    /// Look only at this folder of the project
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Only entity (the code's areas) or concept (decisions)
    #[arg(long = "type", value_name = "TYPE")]
    page_type: Option<PageType>,
    /// Offer again the drafts that were skipped or deleted
    #[arg(long)]
    rescan: bool,
    /// Write all drafts without asking, as happens without a terminal
    #[arg(long, short, visible_alias = "all", overrides_with = "yes")]
    yes: bool,
    /// Only list the drafts
    #[arg(long, visible_alias = "list")]
    dry_run: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let registry = cli.registry();
        let agent = self.with.map(|name| registry.get(&name).and_then(Agent::of)).transpose()?;
        let here = cli.working_dir()?;
        let folder = self.from.map(|folder| here.join(folder));
        let request =
            Request { folder: folder.as_deref(), page_type: self.page_type, rescan: self.rescan };
        let found = generate::scan(&project, &request)?;
        if self.dry_run {
            return cli.emit(&found);
        }
        let mut pick = Some(Selection::all());
        if cli.is_interactive() && !self.yes && !found.drafts.is_empty() {
            cli.note(&listing(&found));
            pick = super::pick::ask("Draft", found.drafts.len())?;
        }
        let Some(pick) = pick else {
            cli.note("Nothing was written.");
            return Ok(());
        };
        let mut doc = generate::write(&project, found, &pick)?;
        if let Some(agent) = agent {
            let tell = |number, total, title: &str| {
                cli.note(&style::bullet(format!("{number}/{total} {title}")))
            };
            tidy_up_on_interrupt();
            generate::deepen(&project, &agent, self.limit, &mut doc, tell)?;
        }
        cli.emit(&doc)
    }
}

fn listing(doc: &GenerateDoc) -> String {
    style::table(doc.drafts.iter().map(|draft| {
        [
            draft.number.to_string(),
            draft.kind.to_owned(),
            text::one_line(&draft.title, 60),
            style::dim(text::one_line(draft.path.slug(), 40)),
        ]
    }))
}

impl Report for GenerateDoc {
    fn human(&self) -> String {
        let (drafts, commits) =
            (text::count(self.drafts.len(), "page"), text::count(self.commits, "commit"));
        let mut lines = vec![match (self.drafts.is_empty(), self.dry_run) {
            (true, _) => format!("Found nothing new to draft in the code and {commits}."),
            (false, true) => format!("{drafts} can be drafted from the code and {commits}."),
            (false, false) => style::done(format!("Drafted {drafts} from the code and {commits}.")),
        }];
        if self.deepened.len() + self.skipped.len() > 0 {
            let deepened = text::count(self.deepened.len(), "page");
            lines.push(style::done(format!(
                "The agent wrote {deepened} and skipped {}. Read them before you share them.",
                self.skipped.len()
            )));
        }
        if !self.when_filled.is_empty() {
            let pages = text::count(self.when_filled.len(), "page");
            lines.push(style::done(format!("The agent filled in `when` for {pages}.")));
        }
        let waiting = [
            (self.tasks.len(), "draft", "to deepen"),
            (self.lacking_when, "page", "without `when`"),
        ];
        let waiting = waiting.iter().filter(|(count, ..)| *count > 0);
        let waiting: Vec<_> = waiting
            .map(|(count, noun, rest)| format!("{} {rest}", text::count(*count, noun)))
            .collect();
        if !waiting.is_empty() {
            let waiting = waiting.join(", and ");
            lines.push(format!(
                "{waiting}. Ask your agent to call ctx_generate, or run: {}",
                style::accent("ctx generate --with AGENT")
            ));
        }
        listing(self) + &lines.join("\n")
    }
}
