//! `ctx brief`.

use ctx_app::brief::{self, Briefed};
use ctx_base::Result;

use super::arguments::note_if_absent;
use crate::cli::Cli;
use crate::lines;
use crate::report::Report;

/// Show the decisions, conventions and pitfalls that apply to some files or a task
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx brief src/billing\n  ctx brief --task 'add refunds'")]
pub struct Args {
    /// Files, folders or globs that you are about to work on
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The same as PATH
    #[arg(long, visible_alias = "path", value_name = "PATH")]
    focus: Vec<String>,
    /// What you are about to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Print at most this many bytes [default: brief_chars of the config, or 8000]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (project, from) = (cli.project()?, cli.working_dir()?);
        let focus = [self.paths, self.focus].concat();
        let briefed = brief::brief(&project, &from, &focus, self.task, self.budget)?;
        for path in &briefed.focus {
            note_if_absent(cli, &project, path, "--task takes words");
        }
        cli.note(&lines::warnings(&briefed.external.warnings));
        cli.emit(&briefed)
    }
}

impl Report for Briefed {
    fn human(&self) -> String {
        self.brief.text.clone()
    }
}
