//! `ctx check`.

use ctx_app::{in_repo, pages};
use ctx_base::{Result, text};
use ctx_knowledge::check::{CheckDoc, Problem};

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Check for invalid pages, broken links, secrets and outdated rendered files
///
/// It also finds duplicate slugs, conflict markers, and paths that match no file.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx check")]
pub struct Args {
    /// Check only the staged versions of staged pages, and skip their links and paths
    #[arg(long)]
    staged: bool,
    /// Also check the code changed since this branch or commit against content rules
    #[arg(long, value_name = "REF", conflicts_with = "staged")]
    base: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let doc = if self.staged {
            in_repo::check_staged(&project)?
        } else if let Some(base) = &self.base {
            ctx_app::precheck::branch::check(&project, &cli.registry(), base)?
        } else {
            pages::check(&project, &cli.registry())?
        };
        cli.emit(&doc)?;
        doc.outcome()
    }
}

impl Report for CheckDoc {
    fn human(&self) -> String {
        // `file:line: message`, which editors and CI logs turn into a link.
        let placed = |problem: &Problem| {
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}: {}", problem.file, problem.message)
        };
        let mut lines: Vec<_> =
            self.warnings.iter().map(|problem| style::warning(placed(problem))).collect();
        lines.extend(self.problems.iter().map(|problem| style::failed(placed(problem))));
        if self.problems.is_empty() {
            lines.push(style::done(format!("Checked {}.", text::count(self.pages, "page"))));
        }
        lines.join("\n")
    }
}
