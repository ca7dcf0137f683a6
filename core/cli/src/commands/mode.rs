//! `ctx mode`.

use ctx_app::in_repo::{self, ModeDoc};
use ctx_base::Result;
use ctx_knowledge::config::Mode;

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Show or switch how pages are shared: on their own branch, or with the code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx mode in-repo")]
pub struct Args {
    /// The mode to switch to
    #[arg(value_parser = ["branch", "in-repo"])]
    mode: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        cli.emit(&match self.mode.as_deref() {
            None => in_repo::describe(&project)?,
            Some("branch") => in_repo::switch(&project, Mode::Branch)?,
            Some(_) => in_repo::switch(&project, Mode::InRepo)?,
        })
    }
}

impl Report for ModeDoc {
    fn human(&self) -> String {
        let meaning = match self.mode {
            Mode::Branch => {
                "branch: pages are shared on a branch of their own, with ctx push and ctx pull."
            }
            Mode::InRepo => "in-repo: pages are committed with the code.",
        };
        let first = if self.changed {
            style::done(format!("Switched to {meaning}"))
        } else {
            meaning.to_owned()
        };
        first + "\n" + &lines::warnings(&self.warnings) + &lines::commands("next", &self.next_steps)
    }
}
