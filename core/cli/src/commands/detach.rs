//! `ctx detach`.

use ctx_app::detach::{Detach, DetachDoc, Knowledge};
use ctx_base::{Result, text};
use ctx_knowledge::page::PagePath;
use ctx_runtime::wiring;

use super::arguments::Writing;
use super::wiring::changes;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Remove ctx from this project and its agents, saving unpushed pages first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx detach\n  ctx detach --yes --keep-knowledge")]
pub struct Args {
    /// Keep .contexo/, and only remove ctx from the agents' config files
    #[arg(long)]
    keep_knowledge: bool,
    /// Also remove ctx from the agents' config files in your home folder
    #[arg(long)]
    user: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    writing: Writing,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (location, registry) = cli.location(self.user)?;
        let Writing { dry_run, follow_links } = self.writing;
        let detach = Detach {
            location,
            registry: &registry,
            keep_knowledge: self.keep_knowledge,
            follow_links,
        };
        if !self.yes && !dry_run {
            let preview = detach.preview()?;
            if !preview.changes_nothing() {
                cli.note(&summary(&preview));
                if !cli.confirm(false, "Detach?", false)? {
                    cli.note("Nothing was changed.");
                    return Ok(());
                }
            }
        }
        let document = if dry_run { detach.preview()? } else { detach.apply()? };
        cli.emit(&document)?;
        wiring::refusal(&document.files)
    }
}

impl Report for DetachDoc {
    fn human(&self) -> String {
        summary(self) + &changes::diffs(&self.files) + &changes::next_steps(&self.next_steps)
    }
}

fn summary(detach: &DetachDoc) -> String {
    let root = &detach.root;
    let heading = match detach.dry_run {
        _ if detach.changes_nothing() => format!("Nothing to detach in {root}"),
        true => style::bold(format!("Plan for {root}")),
        false => style::done(format!("Detached {root}")),
    };
    let delete = if detach.dry_run { "Delete" } else { "Deleted" };
    let knowledge = match detach.knowledge {
        Knowledge::Deleted => {
            format!(
                "{delete} .contexo/ and the private folder, with the captured conversations and the graph's notes.\n"
            )
        }
        Knowledge::PagesKept => {
            format!(
                "{delete} the private files. The pages in .contexo/ stay, since they are committed with the code.\n"
            )
        }
        Knowledge::Kept => ".contexo/ stays.\n".to_owned(),
        Knowledge::Absent => String::new(),
    };
    let pages = detach.unpushed.iter().filter(|path| path.parse::<PagePath>().is_ok()).count();
    let counts = [(pages, "unpushed page"), (detach.unpushed.len() - pages, "other file")];
    let counts = counts.into_iter().filter(|(number, _)| *number > 0);
    let what =
        counts.map(|(number, noun)| text::count(number, noun)).collect::<Vec<_>>().join(" and ");
    let saved = match &detach.saved_to {
        Some(folder) => style::warning(format!(
            "Saved what exists nowhere else ({what}) in {}\n",
            folder.display()
        )),
        None if detach.unpushed.is_empty() => String::new(),
        None => style::warning(format!(
            "{what} will be saved under your home folder. To share pages instead: ctx push\n"
        )),
    };
    format!("{heading}\n{}{knowledge}{saved}", changes::files(&detach.files, !detach.dry_run))
}
