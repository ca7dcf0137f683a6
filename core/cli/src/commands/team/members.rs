//! `ctx members`.

use ctx_base::Result;
use ctx_server::api::{Member, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::team_repo;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// List or change the members of this project's repository on a team server
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx members\n  ctx members remove dev@example.com")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Give a member another role
    #[command(after_help = "Example:\n  ctx members role dev@example.com owner")]
    Role {
        /// The member's email address
        email: String,
        /// reader, writer or owner
        role: Role,
    },
    /// Remove a member, who loses access immediately
    #[command(after_help = "Example:\n  ctx members remove dev@example.com")]
    Remove {
        /// The member's email address
        email: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct Members {
    repo_id: String,
    members: Vec<Member>,
}

#[derive(Serialize, JsonSchema)]
pub struct Changed {
    repo_id: String,
    email: String,
    /// Left out for someone who was removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (client, repo) = team_repo(cli)?;
        let repo_id = repo.to_string();
        let (email, role) = match self.command {
            None => return cli.emit(&Members { repo_id, members: client.members(&repo)? }),
            Some(Command::Role { email, role }) => (email, Some(role)),
            Some(Command::Remove { email }) => (email, None),
        };
        client.set_role(&repo, &email, role)?;
        cli.emit(&Changed { repo_id, email, role })
    }
}

impl Report for Members {
    fn human(&self) -> String {
        style::table(self.members.iter().map(|member| {
            let joined = style::dim(format!("joined {}", member.joined_at.date()));
            [member.email.clone(), member.name.clone(), style::accent(member.role), joined]
        }))
    }
}

impl Report for Changed {
    fn human(&self) -> String {
        style::done(match self.role {
            Some(role) => format!("{} now has the role {role} in {}", self.email, self.repo_id),
            None => format!("Removed {} from {}", self.email, self.repo_id),
        })
    }
}
