//! Arguments that several commands take.

use std::io::{self, Read};
use std::path::Path;

use ctx_base::{Code, Error, IoContext, Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::page::{MAX_PAGE_BYTES, PagePath, PageType};
use ctx_knowledge::sync::Network;

use crate::cli::Cli;
use crate::style;

#[derive(clap::Args)]
pub struct Offline {
    /// Do not contact the remote
    #[arg(long, alias = "no-drift")]
    offline: bool,
}

impl Offline {
    pub fn network(&self, cli: &Cli) -> Network {
        if self.offline {
            Network::Offline
        } else {
            Network::Online { may_prompt: cli.is_interactive() }
        }
    }
}

#[derive(clap::Args)]
pub struct PageName {
    /// A slug, or a path such as wiki/concepts/prices.md
    #[arg(value_name = "PAGE")]
    pub slug: String,
    /// The page's type, if two pages share the slug: concept, entity, analysis or source
    #[arg(long = "type", value_name = "TYPE")]
    pub page_type: Option<PageType>,
}

/// A page's path. A person may also give its slug, or the path as their shell completes it.
pub fn page_argument(cli: &Cli, project: &Project, argument: &str) -> Result<PagePath> {
    if cli.json { argument.parse() } else { ctx_app::pages::path_of(project, argument) }
}

/// A file that is yet to be written may be asked about, but more often the path is a typo.
pub fn note_if_absent(cli: &Cli, project: &Project, path: &str, hint: &str) {
    if !path.contains(['*', '?', '[', '{']) && !project.checkout().join(path).exists() {
        cli.note(&style::warning(format!("there is no file or folder {path}; {hint}")));
    }
}

/// The bytes of a file that holds a page's text, or of stdin for `-`.
pub fn read_page_file(file: &Path) -> Result<Vec<u8>> {
    if file != Path::new("-") {
        let missing = || Error::new(Code::NotFound, "no such file").within(file.display());
        return files::read_any(file, MAX_PAGE_BYTES)?.ok_or_else(missing);
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_PAGE_BYTES + 1).read_to_end(&mut bytes).at("stdin")?;
    Ok(bytes)
}

#[derive(clap::Args)]
pub struct Tools {
    /// These agents, as `ctx mcp guide` names them, or `all`
    #[arg(long = "tool", visible_alias = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    pub names: Vec<String>,
}

#[derive(clap::Args)]
pub struct Agents {
    #[command(flatten)]
    pub tools: Tools,
    /// Use the agents' files in your home folder, which apply to every project
    #[arg(long)]
    pub user: bool,
}

#[derive(clap::Args)]
pub struct Writing {
    /// Show the changes as a diff, and make none
    #[arg(long)]
    pub dry_run: bool,
    /// Follow the repository's symbolic links, even those that point outside it
    #[arg(long)]
    pub follow_links: bool,
}
