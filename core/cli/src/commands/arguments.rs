//! Arguments that several commands take.

use ctx_knowledge::page::PagePath;
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::sync::Reach;
use ctx_knowledge::{Project, Result, store};

use crate::app::App;

#[derive(clap::Args)]
pub struct Offline {
    /// Do not ask the remote
    #[arg(long, alias = "no-drift")]
    offline: bool,
}

impl Offline {
    pub fn reach(&self, app: &App) -> Reach {
        if self.offline {
            Reach::Offline
        } else {
            Reach::Online { may_prompt: app.is_interactive() }
        }
    }
}

/// A page's path. A person may also give its slug, or the path as their shell completes it.
pub fn page_argument(app: &App, project: &Project, argument: &str) -> Result<PagePath> {
    argument.parse().or_else(|invalid| match argument.strip_prefix(&format!("{FOLDER}/")) {
        _ if app.json => Err(invalid),
        Some(path) => path.parse(),
        None => store::find(project, argument, None).map_err(|_| invalid),
    })
}

pub fn find_all(project: &Project, names: &[String]) -> Result<Vec<PagePath>> {
    names.iter().map(|name| store::find(project, name, None)).collect()
}

#[derive(clap::Args)]
pub struct Tools {
    /// These agents, as `ctx mcp guide` names them, or `all`
    #[arg(long = "tool", value_name = "T", num_args = 1.., value_delimiter = ',')]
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
    /// Write through links that came with the repository, even where they lead out of it
    #[arg(long)]
    pub follow_links: bool,
}
