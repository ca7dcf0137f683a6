//! `ctx remote`.

use ctx_app::sync;
use ctx_base::{Error, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::config::Mode;
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::sync::RemoteDoc;
use ctx_server::client::remote as team;

use crate::cli::{Cli, prompt_failed, tidy_up_on_interrupt};
use crate::report::Report;
use crate::style;

/// Show or choose where pages are shared
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx remote set origin")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show where pages are shared
    #[command(after_help = "Example:\n  ctx remote get")]
    Get,
    /// Choose where pages are shared. Everyone who can read that remote can read the pages
    #[command(
        after_help = "Examples:\n  ctx remote set origin\n  ctx remote set ../knowledge.git --branch main"
    )]
    Set {
        /// One of the project's git remotes, a git URL, or a team server
        url: String,
        /// The branch of the pages [default: contexo-pages]
        #[arg(long)]
        branch: Option<String>,
    },
    /// Choose the repository on a team server
    #[command(after_help = "Example:\n  ctx remote set-repo shop")]
    SetRepo {
        /// One that you are a member of, or a new id [default: pick from yours]
        id: Option<String>,
    },
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        match self.command.unwrap_or(Command::Get) {
            Command::Get => {}
            Command::SetRepo { id } => {
                team::set_repo(&project, &id.map_or_else(|| pick_repo(cli, &project), Ok)?)?
            }
            Command::Set { url, branch: None } if team::set_server(&project, &url)? => {}
            Command::Set { url, branch } => sync::set_remote(&project, &url, branch.as_deref())?,
        }
        cli.emit(&sync::describe_remote(&project)?)
    }
}

fn pick_repo(cli: &Cli, project: &Project) -> Result<String> {
    let mut repos = team::repos(project)?;
    if repos.is_empty() || !cli.is_interactive() {
        let ids =
            repos.iter().map(|repo| repo.id.as_str()).filter(|id| id.parse::<RepoId>().is_ok());
        let error = Error::usage("name one of your repositories, or a new id");
        return Err(ids
            .chain(["ID"])
            .fold(error, |error, id| error.advise(format!("ctx remote set-repo {id}"))));
    }
    let choices =
        repos.iter().map(|repo| text::one_line(&format!("{} ({})", repo.id, repo.role), 120));
    tidy_up_on_interrupt();
    let picker = dialoguer::Select::new().with_prompt("Repository").items(choices).default(0);
    Ok(repos.swap_remove(picker.interact().map_err(prompt_failed)?).id)
}

impl Report for RemoteDoc {
    fn human(&self) -> String {
        if self.mode == Mode::InRepo {
            return "Pages are committed with the code.".to_owned();
        }
        if self.url.is_none() {
            return "No remote, so pages stay on this machine. Choose one with ctx remote set <url>.".to_owned();
        }
        let facts = [
            ("Remote", &self.name),
            ("URL", &self.url),
            ("Branch", &self.branch),
            ("Repository", &self.repo_id),
            ("Dashboard", &self.dashboard_url),
        ];
        style::table(
            facts.into_iter().filter_map(|(name, value)| Some([style::dim(name), value.clone()?])),
        )
    }
}
