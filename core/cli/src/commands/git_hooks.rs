//! `ctx git-hooks`.

use std::path::PathBuf;

use ctx_app::in_repo;
use ctx_app::in_repo::git_hooks::{self, GitHooksDoc};
use ctx_base::{IoContext, Result};
use ctx_runtime::render::Change;

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Check staged pages at each commit, and add Decision: trailers
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx git-hooks install")]
pub enum Command {
    /// Add the git hooks beside existing ones; works with husky, lefthook and core.hooksPath
    #[command(after_help = "Example:\n  ctx git-hooks install")]
    Install {
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Remove the git hooks
    #[command(after_help = "Example:\n  ctx git-hooks uninstall")]
    Uninstall,
    /// List the files that hold the hooks
    #[command(after_help = "Example:\n  ctx git-hooks status")]
    Status,
    /// What the hooks call. It prints nothing unless it stops the commit
    #[command(after_help = "Example:\n  ctx git-hooks run commit-msg .git/COMMIT_EDITMSG")]
    Run {
        /// The hook's name
        #[arg(value_parser = ["pre-commit", "commit-msg"])]
        hook: String,
        /// The file with the commit's message
        #[arg(required_if_eq("hook", "commit-msg"))]
        message_file: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self {
            Self::Install { dry_run } => cli.emit(&git_hooks::install(&cli.project()?, dry_run)?),
            Self::Uninstall => cli.emit(&git_hooks::uninstall(&cli.project()?)?),
            Self::Status => cli.emit(&git_hooks::status(&cli.project()?)?),
            Self::Run { hook, message_file } => {
                run_hook(cli, message_file.filter(|_| hook == "commit-msg"))
            }
        }
    }
}

fn run_hook(cli: &Cli, message_file: Option<PathBuf>) -> Result<()> {
    // There is none on a branch from before `ctx`, or in another repository that shares the hooks.
    let Some(project) = cli.project_if_any()? else { return Ok(()) };
    if let Some(file) = message_file {
        // A missing trailer is not worth the message that someone has just typed.
        if let Err(error) = in_repo::add_trailers(&project, &std::path::absolute(&file).at(&file)?)
        {
            cli.note(&style::warning(format!("ctx added no Decision: trailer: {error}")));
        }
        return Ok(());
    }
    let doc = in_repo::check_staged(&project)?;
    doc.outcome().inspect_err(|_| cli.note(&doc.human()))
}

impl Report for GitHooksDoc {
    fn human(&self) -> String {
        let word = |change| {
            if change == Change::Unchanged {
                style::good("installed")
            } else {
                super::render::change_word(change, self.dry_run)
            }
        };
        let mut files =
            style::table(self.files.iter().map(|file| [word(file.change), file.path.clone()]));
        if files.is_empty() {
            files = "No git hook of ctx is installed.\n".to_owned();
        }
        let ending = if self.dry_run { "Nothing was written." } else { "" };
        files
            + &lines::warnings(&self.warnings)
            + &lines::commands("next", &self.next_steps)
            + ending
    }
}
