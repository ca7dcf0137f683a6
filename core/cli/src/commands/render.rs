//! `ctx render`.

use ctx_app::wiring;
use ctx_base::{Result, text};
use ctx_runtime::render::{Change, RenderDoc};
use ctx_runtime::wiring::Action;

use super::wiring::changes;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Write the active rules into the agents' own instruction files
///
/// For agents without hooks, and teammates without ctx. The rules go into marked blocks, in
/// files chosen so that each agent reads them once.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx render\n  ctx render --tool cursor --dry-run")]
pub struct Args {
    /// The agents to write for, or all [default: those that the project is set up for]
    #[arg(long, visible_alias = "agent", value_name = "AGENT", value_delimiter = ',', num_args = 1..)]
    tool: Vec<String>,
    /// Remove every rendered block
    #[arg(long, conflicts_with = "tool")]
    remove: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (project, registry) = (cli.project()?, cli.registry());
        if self.remove {
            return cli.emit(&wiring::remove_rendered(&project, &registry, self.dry_run)?);
        }
        cli.emit(&wiring::render(&project, &registry, &self.tool, self.dry_run)?)
    }
}

impl Report for RenderDoc {
    fn human(&self) -> String {
        let files = style::table(self.files.iter().map(|file| {
            [
                change_word(file.change, self.dry_run),
                file.path.clone(),
                style::dim(text::one_line(&file.read_by.join(", "), 70)),
            ]
        }));
        let summary = if self.dry_run {
            "Nothing was written.".to_owned()
        } else if self.files.iter().all(|file| file.change == Change::Removed) {
            style::done("No file has a rendered block.")
        } else {
            style::done(format!(
                "Rendered the rules of {}. Commit the files to share them.",
                text::count(self.pages, "page")
            ))
        };
        format!("{files}{}{summary}", lines::warnings(&self.warnings))
    }
}

/// What was done to a file, or would be, in the words of `ctx init`.
pub fn change_word(change: Change, dry_run: bool) -> String {
    let action = match change {
        Change::Created => Action::Create,
        Change::Updated => Action::Edit,
        Change::Removed => return style::caution(if dry_run { "remove" } else { "removed" }),
        Change::Unchanged => Action::Unchanged,
    };
    changes::verb(action, !dry_run)
}
