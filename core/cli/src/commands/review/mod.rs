//! `ctx review` and its subcommands.

mod session;

use std::path::PathBuf;

use ctx_app::review::{self, Decision, Origin, Proposal, Proposals, Shown, show};
use ctx_base::{Error, Result, text};
use ctx_knowledge::Project;
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::read_page_file;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Accept or reject proposed rules and pages
///
/// At a terminal it goes through them one by one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx review")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the proposals
    #[command(after_help = "Example:\n  ctx review list")]
    List,
    /// Show a proposal and what it would change
    #[command(after_help = "Example:\n  ctx review show use-pnpm")]
    Show {
        /// As `ctx review list` shows it
        id: String,
    },
    /// Accept proposals, so that they take effect
    #[command(after_help = "Example:\n  ctx review accept use-pnpm")]
    Accept(Chosen),
    /// Change a proposal's text, in your editor or from a file
    #[command(after_help = "Example:\n  ctx review edit use-pnpm")]
    Edit {
        /// As `ctx review list` shows it
        id: String,
        /// A file with the text, or - for stdin
        #[arg(long)]
        file: Option<PathBuf>,
    },
    /// Reject proposals; a rejected failure is not proposed again
    #[command(after_help = "Example:\n  ctx review reject use-pnpm")]
    Reject(Chosen),
}

#[derive(clap::Args)]
struct Chosen {
    /// As `ctx review list` shows them
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every proposal
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Do not ask before deciding on all
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted(pub Proposals);

#[derive(Serialize, JsonSchema)]
pub struct Rejected(pub Proposals);

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        match self.command {
            None if cli.is_interactive() => session::run(cli, &project),
            None | Some(Command::List) => cli.emit(&review::list(&project)?),
            Some(Command::Show { id }) => cli.emit(&show(&project, &id)?),
            Some(Command::Accept(chosen)) => {
                cli.emit(&Accepted(chosen.decide(cli, &project, Decision::Accept)?))
            }
            Some(Command::Reject(chosen)) => {
                cli.emit(&Rejected(chosen.decide(cli, &project, Decision::Reject)?))
            }
            Some(Command::Edit { id, file }) => {
                let shown = show(&project, &id)?;
                match file {
                    Some(file) => review::edit(&project, &shown.proposal, &read_page_file(&file)?)?,
                    None if cli.is_interactive() => session::edit(cli, &project, &shown)?,
                    None => {
                        let advice = format!("ctx review edit {id} --file FILE");
                        return Err(Error::usage(
                            "no terminal for an editor; give the text with --file",
                        )
                        .advise(advice));
                    }
                }
                cli.emit(&show(&project, &id)?)
            }
        }
    }
}

impl Chosen {
    fn decide(&self, cli: &Cli, project: &Project, decision: Decision) -> Result<Proposals> {
        let mut proposals = review::select(project, &self.ids)?;
        let verb = if decision == Decision::Accept { "accept" } else { "reject" };
        let question = format!("Really {verb} {}?", text::count(proposals.len(), "proposal"));
        if self.all && !proposals.is_empty() && !cli.confirm(self.yes, &question, false)? {
            proposals.clear();
        }
        review::decide(project, decision, proposals, None)
    }
}

fn summary(proposal: &Proposal) -> String {
    let origin = match proposal.origin {
        Origin::Failure => "a repeated failure",
        Origin::Agent => "written by an agent",
        Origin::Conversation => "a past conversation",
        Origin::Page => "a proposed page",
    };
    let changes: String = proposal
        .changes
        .iter()
        .map(|change| format!("\n  {}", style::spelled_out(change)))
        .collect();
    let heading = format!(
        "{}  {} {}",
        style::accent(&proposal.id),
        proposal.title,
        style::dim(format!("({origin})"))
    );
    style::bullet(heading) + &changes
}

impl Report for Proposals {
    fn human(&self) -> String {
        if self.proposals.is_empty() {
            return style::done("Nothing to review");
        }
        self.proposals.iter().map(|proposal| summary(proposal) + "\n").collect::<String>()
            + &lines::warnings(&self.warnings)
            + &lines::commands("next", ["ctx review show|accept|edit|reject ID"])
    }
}

impl Report for Shown {
    fn human(&self) -> String {
        let has_text_to_compare = self.proposal.origin == Origin::Agent && !self.diff.is_empty();
        let diff: Vec<_> = self
            .diff
            .lines()
            .skip(2)
            .filter(|_| has_text_to_compare)
            .map(lines::diff_line)
            .collect();
        format!("{}\n\n{}\n{}", summary(&self.proposal), self.text, diff.join("\n"))
            .trim_end()
            .into()
    }
}

impl Report for Accepted {
    fn human(&self) -> String {
        decided(&self.0, |proposal| {
            format!(
                "Accepted {}; it applies here now, and to the team once it is shared",
                proposal.path
            )
        })
    }
}

impl Report for Rejected {
    fn human(&self) -> String {
        decided(&self.0, |proposal| format!("Rejected {}", proposal.id))
    }
}

fn decided(decided: &Proposals, line: impl Fn(&Proposal) -> String) -> String {
    let lines: Vec<_> = decided.proposals.iter().map(|each| style::done(line(each))).collect();
    if lines.is_empty() { "Nothing was changed".into() } else { lines.join("\n") }
}
