//! `ctx learn`.

use ctx_app::generate::Agent;
use ctx_app::learn::{self, Learned};
use ctx_base::Result;
use ctx_base::text::count;

use super::capture::Which;
use crate::cli::{Cli, tidy_up_on_interrupt};
use crate::lines::warnings;
use crate::report::Report;
use crate::style;

/// Have your agent turn past conversations into proposed pages
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx learn --dry-run\n  ctx learn --with claude --limit 5")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// The agent that reads the conversations [default: an installed one that you have used here]
    #[arg(long, value_name = "AGENT")]
    with: Option<String>,
    /// Start the agent at most this many times
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Only show how much the agent would be given
    #[arg(long)]
    dry_run: bool,
    /// Start the agent without asking
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (project, registry) = (cli.project()?, cli.registry());
        let plan = learn::plan(&project, &self.which.selection(cli)?, self.limit)?;
        let preview = plan.preview();
        if self.dry_run || preview.runs == 0 {
            return cli.emit(&Learned { dry_run: self.dry_run, ..preview });
        }
        let agent = match &self.with {
            Some(name) => Agent::of(registry.get(name)?)?,
            None => learn::usual_agent(&project, &registry)?,
        };
        let question = format!("Give {} {}, on your own account?", agent.id, amount(&preview));
        if !cli.confirm(self.yes, &question, false)? {
            return cli.emit(&preview);
        }
        tidy_up_on_interrupt();
        let tell = |number| cli.note(&style::bullet(format!("Run {number} of {}", preview.runs)));
        cli.emit(&plan.run(&project, &agent, tell)?)
    }
}

fn amount(learned: &Learned) -> String {
    let (turns, runs) = (count(learned.turns, "turn"), count(learned.runs, "run"));
    format!("{turns} (about {} tokens) in {runs}", learned.estimated_tokens)
}

impl Report for Learned {
    fn human(&self) -> String {
        let mut lines = vec![match (self.runs + self.turns_left, self.dry_run) {
            (0, _) => "There are no new turns to learn from. `ctx capture import` brings in past conversations.".into(),
            (_, true) => format!("The agent would read {}.", amount(self)),
            (_, false) => {
                let pages = count(self.proposals.len(), "page");
                style::done(format!("The agent read {} and proposed {pages}.", amount(self)))
            }
        }];
        lines.extend(self.proposals.iter().map(|path| style::bullet(path.slug())));
        if !self.proposals.is_empty() {
            lines.push(format!("Accept or reject each with: {}", style::accent("ctx review")));
        }
        if self.turns_left > 0 {
            lines.push(format!(
                "That leaves {} for the next `ctx learn`.",
                count(self.turns_left, "turn")
            ));
        }
        warnings(&self.warnings) + &lines.join("\n")
    }
}
