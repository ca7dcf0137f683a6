//! `ctx injections`.

use ctx_app::inject::report::{Injections, View};
use ctx_app::inject::switches::{self, Kind};
use ctx_base::Result;
use ctx_knowledge::journal::Injection;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

const MOST_REASONS_SHOWN: usize = 8;

/// Show the context that ctx added to your conversations, or turn some of it off
///
/// The kinds are start (the brief), handoff (your last conversation), prompt (pages that fit a
/// prompt), conversation and commit (earlier ones that match a prompt), edit (pages that govern
/// a file) and reminder (to write a page).
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx injections --full --limit 1\n  ctx injections --off prompt,handoff\n  ctx injections --try 'add a discount'"
)]
pub struct Args {
    /// Only this conversation: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Show at most this many, newest first
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Also print the texts
    #[arg(long)]
    full: bool,
    /// Switch these kinds off in this project
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    off: Vec<Kind>,
    /// Switch these kinds on again
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    on: Vec<Kind>,
    /// Show which pages, conversations and commits would be added to this prompt
    #[arg(long = "try", value_name = "PROMPT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        switches::switch(project, &self.off, &self.on)?;
        let view = if self.full { View::LogWithTexts } else { View::Log };
        cli.emit(&match &self.prompt {
            Some(prompt) => Injections::try_prompt(project, prompt)?,
            None if !self.off.is_empty() || !self.on.is_empty() => Injections::settings(project)?,
            None => Injections::log(project, &self.session.unwrap_or_default(), self.limit, view)?,
        })
    }
}

impl Report for Injections {
    fn human(&self) -> String {
        match self.fitting.as_deref() {
            Some(notes) => {
                let pages = notes
                    .iter()
                    .map(|note| format!("- {}\n  {}\n", note.headline(), style::dim(&note.why)));
                let records = self.records.iter().flatten().map(|record| {
                    format!("{}{}\n", record.text, style::dim(format!("({})", record.why)))
                });
                match pages.chain(records).collect::<String>().trim_start() {
                    "" => "No page, conversation or commit matches well, so ctx would add nothing to this prompt.",
                    found => found,
                }
                .to_owned()
            }
            None => {
                let state = |kind: &Kind| match kind.is_on(self.kinds) {
                    true => format!("{} {}", kind.name(), style::good("on")),
                    false => format!("{} {}", kind.name(), style::caution("off")),
                };
                let log: String = self
                    .injections
                    .iter()
                    .map(|injection| describe(injection, self.view == View::LogWithTexts))
                    .collect();
                let log = if log.is_empty() && self.view != View::Settings {
                    "Nothing has been given to an agent yet."
                } else {
                    &log
                };
                format!(
                    "Injection: {}\n{log}",
                    Vec::from_iter(Kind::ALL.iter().map(state)).join(", ")
                )
            }
        }
    }
}

fn describe(injection: &Injection, full: bool) -> String {
    let Injection { time, agent, session_id, kind, reasons, text } = injection;
    let about =
        style::dim(format!("{time}, {agent}, {session_id}, {} characters", text.chars().count()));
    let shown = if full { reasons.len() } else { MOST_REASONS_SHOWN };
    let rows = reasons.iter().take(shown).map(|reason| [reason.path.clone(), reason.why.clone()]);
    let rest = match reasons.len().saturating_sub(shown) {
        _ if full => format!("{text}\n"),
        0 => String::new(),
        more => format!("  and {more} more; see them with --full\n"),
    };
    format!("\n{}  {about}\n{}{rest}", style::bold(kind), style::table(rows))
}
