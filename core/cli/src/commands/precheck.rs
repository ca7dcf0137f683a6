//! `ctx precheck`.

use std::path::PathBuf;

use ctx_app::precheck::{Hit, Precheck, Verdict, precheck};
use ctx_base::Result;
use ctx_knowledge::page::Action;

use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Test a command or a file write against the team's rules, without running it
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("subject").required(true).multiple(true),
    after_help = "Examples:\n  ctx precheck --command 'npm install'\n  ctx precheck --path db/applied/001.sql"
)]
pub struct Args {
    /// A shell command
    #[arg(long, group = "subject", allow_hyphen_values = true)]
    command: Option<String>,
    /// A file to be written; may be repeated
    #[arg(long, group = "subject")]
    path: Vec<PathBuf>,
    /// The whole text that the file would get, for rules on content
    #[arg(long, value_name = "TEXT", requires = "path", allow_hyphen_values = true)]
    content: Option<String>,
    /// Fail when the verdict is ask or block, for scripts
    #[arg(long, visible_alias = "check")]
    strict: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let precheck = precheck(
            &cli.project()?,
            &cli.working_dir()?,
            self.command.as_deref(),
            self.path,
            self.content,
        )?;
        cli.emit(&precheck)?;
        if self.strict { precheck.outcome() } else { Ok(()) }
    }
}

impl Report for Precheck {
    fn human(&self) -> String {
        let allowed =
            (self.verdict == Verdict::Allow).then(|| style::done("No rule applies to this."));
        let snoozed = self.snoozed.iter().map(|hit| {
            style::dim(format!(
                "The rule \"{}\" ({}) would apply, but it is snoozed.",
                hit.title, hit.id
            ))
        });
        let found = allowed.into_iter().chain(self.hits.iter().map(hit)).chain(snoozed);
        found.map(|line| line + "\n").collect::<String>() + &lines::warnings(&self.warnings)
    }
}

fn hit(hit: &Hit) -> String {
    let mark = if hit.action == Action::Block { style::failed } else { style::warning };
    let page = hit.page.as_ref().map(|page| format!("{page}, ")).unwrap_or_default();
    format!(
        "{}\n  {}: {}\n  {}",
        mark(format!("{}: {}", hit.action, hit.matched)),
        style::bold(&hit.title),
        hit.reason,
        style::dim(format!("{page}rule {}", hit.id)),
    )
}
