//! `ctx why`.

use ctx_app::why::{self, Change, Why};
use ctx_base::{Result, text};

use super::arguments::note_if_absent;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// The document has all of them.
const MOST_PAGES_SHOWN: usize = 20;

/// Show the pages, commits and conversations behind a file or a line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx why src/billing/round.ts:40")]
pub struct Args {
    /// A file or a folder, or a line of a file
    #[arg(value_name = "PATH[:LINE]")]
    place: String,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let why = why::why(project, &cli.working_dir()?, &self.place)?;
        note_if_absent(cli, project, &why.file, "`ctx search` takes a question");
        cli.emit(&why)
    }
}

impl Report for Why {
    fn human(&self) -> String {
        let change = |change: &Change| {
            let Change { sha, author, time, message, body } = change;
            let body: String = body
                .lines()
                .filter(|line| !line.is_empty())
                .map(|line| format!("  {line}\n"))
                .collect();
            format!(
                "- {} {} {author}: {message}\n{body}",
                style::accent(format!("{sha:.8}")),
                time.date()
            )
        };
        let shown = self.pages.iter().take(MOST_PAGES_SHOWN);
        let mut pages: String =
            shown.map(|note| format!("- {}\n{}", note.headline(), note.excerpt_line())).collect();
        if self.pages.len() > MOST_PAGES_SHOWN {
            pages += &format!(
                "and {}\n",
                text::count(self.pages.len() - MOST_PAGES_SHOWN, "broader page")
            );
        }
        let conversations = self.conversations.iter().map(|it| {
            let about = format!("{} in {}, {}", it.session_id, it.agent, it.time.date());
            format!("- {about}\n  User: {}\n  Agent: {}\n", it.user, it.assistant)
        });
        let sections: [(String, String); 4] = [
            (format!("Pages that govern {}", self.file), pages),
            (
                format!("Last change to line {}", self.line.unwrap_or_default()),
                self.blame.iter().map(change).collect(),
            ),
            ("Latest commits".to_owned(), self.commits.iter().map(change).collect()),
            ("Your conversations".to_owned(), conversations.collect()),
        ];
        let filled = sections.iter().filter(|(_, list)| !list.is_empty());
        let sections: Vec<_> =
            filled.map(|(heading, list)| format!("{}\n{list}", style::bold(heading))).collect();
        if sections.is_empty() {
            return format!("No page, commit or conversation is about {}.", self.file);
        }
        sections.join("\n")
    }
}
