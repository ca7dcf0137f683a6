//! `ctx capture status`, `show`, `import` and `forget`.

use std::path::PathBuf;

use ctx_app::capture::{self, Forgotten, Imported, Selection, Shown, Status};
use ctx_base::Result;
use ctx_base::text::count;
use ctx_base::time::Time;

use super::hook;
use crate::cli::Cli;
use crate::lines::warnings;
use crate::report::Report;
use crate::style;

/// Show, import or delete the conversations captured on this machine
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx capture status")]
pub enum Command {
    /// List the captured conversations
    #[command(after_help = "Example:\n  ctx capture status")]
    Status {
        #[command(flatten)]
        which: Which,
    },
    /// Print captured turns
    #[command(after_help = "Examples:\n  ctx capture show --limit 1\n  ctx capture show 0bf330ca")]
    Show {
        #[command(flatten)]
        which: Which,
        /// Only this many conversations, the newest first
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
    },
    /// Import this project's past conversations from the agents' own stores
    #[command(
        after_help = "Examples:\n  ctx capture import\n  ctx capture import --tool codex rollout.jsonl"
    )]
    Import {
        /// Transcript files to import, even from another project
        #[arg(value_name = "FILE", requires = "tool")]
        files: Vec<PathBuf>,
        /// Only this agent's
        #[arg(long, visible_alias = "agent", value_name = "AGENT")]
        tool: Option<String>,
        /// Count what would be added
        #[arg(long)]
        dry_run: bool,
    },
    /// Delete captured turns: all, or those of the conversations that you name
    #[command(
        after_help = "Examples:\n  ctx capture forget 0bf330ca\n  ctx capture forget --before 2026-11-01 --yes"
    )]
    Forget {
        #[command(flatten)]
        which: Which,
        /// Every conversation, which is also the default
        #[arg(long, conflicts_with_all = ["id", "session", "tool", "before"])]
        all: bool,
        /// Count what would be deleted
        #[arg(long)]
        dry_run: bool,
        /// Do not ask. A script needs this to delete every conversation
        #[arg(long, short)]
        yes: bool,
    },
    /// Handle a hook's payload from stdin, as wired by Contexo
    #[command(after_help = "Example:\n  ctx capture turn --agent codex < payload.json")]
    Turn(hook::TurnArgs),
}

#[derive(clap::Args)]
pub struct Which {
    /// A conversation's id, or its start
    #[arg(value_name = "ID")]
    id: Option<String>,
    /// The same as ID
    #[arg(long, value_name = "ID", conflicts_with = "id")]
    session: Option<String>,
    /// Only this agent's conversations
    #[arg(long, visible_alias = "agent", value_name = "AGENT")]
    tool: Option<String>,
    /// Only conversations that were last active before this day
    #[arg(long, value_name = "DATE")]
    before: Option<Time>,
}

impl Which {
    pub fn selection(self, cli: &Cli) -> Result<Selection> {
        let agent =
            self.tool.map(|tool| cli.registry().get(&tool).map(|adapter| adapter.id.clone()));
        let session = self.id.or(self.session);
        Ok(Selection { session, agent: agent.transpose()?, before: self.before })
    }
}

impl Command {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self {
            Self::Status { which } => {
                cli.emit(&capture::status(&cli.project()?, &which.selection(cli)?)?)
            }
            Self::Show { which, limit } => {
                let limit = limit.unwrap_or(usize::MAX);
                cli.emit(&capture::show(&cli.project()?, &which.selection(cli)?, limit)?)
            }
            Self::Import { files, tool, dry_run } => {
                let (project, registry) = (cli.project()?, cli.registry());
                let bar = cli.progress("Reading transcripts", Some(0));
                let progress = |bytes, total| {
                    bar.set_length(total);
                    bar.inc(bytes);
                };
                let imported = capture::import(
                    &project,
                    &registry,
                    tool.as_deref(),
                    &files,
                    dry_run,
                    progress,
                );
                bar.finish_and_clear();
                cli.emit(&imported?)
            }
            Self::Forget { which, dry_run, yes, all: _ } => {
                let (project, selection) = (cli.project()?, which.selection(cli)?);
                let planned = capture::forget(&project, &selection, true)?;
                let question = format!("Delete {}?", amount(&planned));
                let is_nothing = planned.sessions == 0 && planned.damaged_journals.is_empty();
                // A script that lost its `$ID` must not erase everything.
                let is_scripted = !cli.is_interactive() && !selection.is_everything();
                let sure = yes || dry_run || is_nothing || is_scripted;
                let agreed = cli.confirm(sure, &question, false)?;
                cli.emit(&if agreed && !dry_run {
                    capture::forget(&project, &selection, false)?
                } else {
                    planned
                })
            }
            Self::Turn(arguments) => hook::run_turn(cli, arguments),
        }
    }
}

fn amount(forgotten: &Forgotten) -> String {
    let turns = count(forgotten.turns as usize, "turn");
    let amount = format!("{turns} of {}", count(forgotten.sessions, "conversation"));
    match forgotten.damaged_journals.len() {
        0 => amount,
        some => {
            format!("{amount}, and all of {} set aside earlier", count(some, "damaged journal"))
        }
    }
}

const NOTHING_CAPTURED: &str = "No captured turn was found. `ctx capture import` brings in past conversations, and `ctx doctor` checks the hooks.";

impl Report for Status {
    fn human(&self) -> String {
        if self.sessions.is_empty() {
            return NOTHING_CAPTURED.into();
        }
        let heading = ["CONVERSATION", "AGENT", "TURNS", "PENDING", "UPDATED"].map(String::from);
        let rows = self.sessions.iter().map(|session| {
            let (turns, pending) = (session.turns.to_string(), session.pending.to_string());
            let updated = session.updated_at.to_string();
            [session.session_id.clone(), session.agent.clone(), turns, pending, updated]
        });
        let (turns, sessions) =
            (count(self.turns as usize, "turn"), count(self.sessions.len(), "conversation"));
        let table = style::table(std::iter::once(heading).chain(rows));
        let (table, pending) = (table.trim_end(), self.pending);
        format!("{table}\n\n{turns} in {sessions}, {pending} not distilled yet.")
    }
}

impl Report for Shown {
    fn human(&self) -> String {
        let mut blocks = Vec::new();
        for session in &self.sessions {
            let (id, agent) = (style::bold(&session.session_id), style::dim(&session.agent));
            blocks.push(format!("{id} {agent}"));
            for turn in &session.turns {
                let mut lines = vec![style::dim(turn.at)];
                lines
                    .extend(turn.user.lines().map(|line| format!("{} {line}", style::accent(">"))));
                lines.extend(turn.assistant.lines().map(str::to_owned));
                lines.extend(turn.files.iter().map(|file| style::dim(format!("wrote {file}"))));
                blocks.push(lines.join("\n"));
            }
        }
        if blocks.is_empty() { NOTHING_CAPTURED.into() } else { blocks.join("\n\n") }
    }
}

impl Report for Imported {
    fn human(&self) -> String {
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        let (turns, sessions) = (count(self.added, "turn"), count(self.sessions, "conversation"));
        let known = self.known;
        let mut lines = vec![match self.sessions {
            0 => "Found no conversation of this project.".into(),
            _ => style::done(format!("{verb} {turns} from {sessions}; {known} captured before.")),
        }];
        for (agent, added) in self.agents.iter().filter(|(_, added)| **added > 0) {
            lines.push(style::bullet(format!("{agent}: {}", count(*added, "turn"))));
        }
        warnings(&self.warnings) + &lines.join("\n")
    }
}

impl Report for Forgotten {
    fn human(&self) -> String {
        let outcome = if self.dry_run {
            format!("Would delete {}.", amount(self))
        } else {
            style::done(format!("Deleted {}.", amount(self)))
        };
        format!("{outcome}\n{}", warnings(&self.warnings))
    }
}
