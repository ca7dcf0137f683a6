//! `ctx manual`: one manual page for each command, made from its help.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Command;
use clap_mangen::Man;
use ctx_app::version;
use ctx_base::{IoContext, Result, system, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::help;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Install the man pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx manual && man ctx-push")]
pub struct Args {
    /// The folder to write them to [default: ~/.local/share/man/man1]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&install(self.folder)?)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Manual {
    folder: PathBuf,
    files: Vec<String>,
}

/// `man` finds it by itself when `~/.local/bin` is on PATH.
fn default_folder() -> Result<PathBuf> {
    Ok(system::home_dir()?.join(".local/share/man/man1"))
}

pub fn is_installed() -> bool {
    default_folder().is_ok_and(|folder| folder.join("ctx.1").exists())
}

fn install(folder: Option<PathBuf>) -> Result<Manual> {
    let folder = folder.map_or_else(default_folder, Ok)?;
    fs::create_dir_all(&folder).at(&folder)?;
    let mut root = help::plain_command().disable_help_subcommand(true);
    root.build();
    let mut files = Vec::new();
    write_tree(&root, &folder, &mut files)?;
    Ok(Manual { folder, files })
}

fn write_tree(command: &Command, folder: &Path, written: &mut Vec<String>) -> Result<()> {
    let page = Man::new(command.clone()).source(format!("ctx {}", version::NUMBER));
    let file = folder.join(page.get_filename());
    let mut roff = Vec::new();
    page.render(&mut roff).at(&file)?;
    fs::write(&file, name_the_examples(&String::from_utf8_lossy(&roff))).at(&file)?;
    written.push(page.get_filename());
    let mut shown = command.get_subcommands().filter(|entry| !entry.is_hide_set());
    shown.try_for_each(|entry| write_tree(entry, folder, written))
}

/// clap_mangen files our examples under EXTRA, where they would be reflowed like prose.
fn name_the_examples(roff: &str) -> String {
    let rename =
        |roff: String, label| roff.replace(&format!(".SH EXTRA\n{label}\n"), ".SH EXAMPLES\n.nf\n");
    ["Example:", "Examples:"].into_iter().fold(roff.to_owned(), rename)
}

impl Report for Manual {
    fn human(&self) -> String {
        let pages = text::count(self.files.len(), "manual page");
        style::done(format!("Wrote {pages} to {}", self.folder.display()))
    }
}
