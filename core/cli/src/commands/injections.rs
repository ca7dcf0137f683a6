//! `ctx injections`.

use ctx_app::inject::switches::{self, Kind};
use ctx_app::inject::{self, upkeep};
use ctx_base::Result;
use ctx_knowledge::config::Inject;
use ctx_knowledge::journal::{Injection, Journal};
use ctx_knowledge::recall::note::Note;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

const MOST_REASONS_SHOWN: usize = 8;

/// Show what your agents were given unasked and why, or switch a kind off
///
/// The kinds are start (the brief), handoff (your last conversation), prompt (pages that fit a
/// prompt) and edit (pages that govern a file).
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx injections --full --limit 1\n  ctx injections --off prompt,handoff\n  ctx injections --try 'add a discount'"
)]
pub struct Args {
    /// Only this conversation: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The most to show, newest first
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
    /// Show which pages a prompt would bring
    #[arg(long = "try", value_name = "PROMPT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Injections {
    /// Which kinds are on.
    kinds: Inject,
    /// Newest first. Empty when switching or trying.
    injections: Vec<Injection>,
    /// The pages that the prompt of `--try` would bring.
    #[serde(skip_serializing_if = "Option::is_none")]
    fitting: Option<Vec<Note>>,
    #[serde(skip)]
    full: bool,
    #[serde(skip)]
    lists: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let kinds = switches::switch(project, &self.off, &self.on)?;
        let lists = self.off.is_empty() && self.on.is_empty();
        let mut report =
            Injections { kinds, injections: Vec::new(), fitting: None, full: self.full, lists };
        if let Some(prompt) = &self.prompt {
            upkeep::reindex(project)?;
            report.fitting = Some(inject::pages_for_prompt(project, prompt)?);
        } else if lists && let Some(journal) = Journal::open_existing(project)? {
            report.injections =
                journal.injections(&self.session.unwrap_or_default(), self.limit)?;
        }
        cli.emit(&report)
    }
}

impl Report for Injections {
    const SCHEMA: &'static str = "ctx.injections.v1";

    fn human(&self) -> String {
        match self.fitting.as_deref() {
            Some([]) => "No page clearly fits, so this prompt would bring nothing.".to_owned(),
            Some(notes) => notes
                .iter()
                .map(|note| format!("- {}\n  {}\n", note.headline(), style::dim(&note.why)))
                .collect(),
            None => {
                let state = |kind: Kind| match kind.is_on(self.kinds) {
                    true => format!("{} {}", kind.name(), style::good("on")),
                    false => format!("{} {}", kind.name(), style::caution("off")),
                };
                let log: String =
                    self.injections.iter().map(|injection| self.describe(injection)).collect();
                let log = if log.is_empty() && self.lists {
                    "Nothing has been given to an agent yet."
                } else {
                    &log
                };
                format!("Injection: {}\n{log}", Kind::ALL.map(state).join(", "))
            }
        }
    }
}

impl Injections {
    fn describe(&self, injection: &Injection) -> String {
        let Injection { time, agent, session_id, kind, reasons, text } = injection;
        let about = style::dim(format!(
            "{time}, {agent}, {session_id}, {} characters",
            text.chars().count()
        ));
        let shown = if self.full { reasons.len() } else { MOST_REASONS_SHOWN };
        let rows =
            reasons.iter().take(shown).map(|reason| [reason.path.clone(), reason.why.clone()]);
        let rest = match reasons.len().saturating_sub(shown) {
            _ if self.full => format!("{text}\n"),
            0 => String::new(),
            more => format!("  and {more} more; see them with --full\n"),
        };
        format!("\n{}  {about}\n{}{rest}", style::bold(kind), style::table(rows))
    }
}
