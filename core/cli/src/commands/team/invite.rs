//! `ctx invite` and `ctx join`.

use ctx_base::{Error, Result};
use ctx_knowledge::credentials::RepoId;
use ctx_server::api::{INVITE_PREFIX, Invite, InviteRequest, MintedInvite, Role};
use ctx_server::client::{Client, remote};
use schemars::JsonSchema;
use serde::Serialize;

use super::login::ServerArg;
use super::team_repo;
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Make, list and revoke the invites of this project's repository on a team server
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx invite mint --role reader")]
pub enum Command {
    /// Create a key that lets teammates join until it expires
    #[command(after_help = "Example:\n  ctx invite mint --role reader --expires 2d --label design")]
    Mint {
        /// reader, writer or owner
        #[arg(long, default_value = "writer")]
        role: Role,
        /// How long it lasts, such as 12h or 30d
        #[arg(long, value_name = "TIME", default_value = "7d", value_parser = seconds)]
        expires: i64,
        /// A note that says who it is for
        #[arg(long)]
        label: Option<String>,
    },
    /// List the invites
    #[command(after_help = "Example:\n  ctx invite list")]
    List,
    /// Revoke an invite; people who already joined stay members
    #[command(after_help = "Example:\n  ctx invite revoke 3")]
    Revoke {
        /// As `ctx invite list` shows it
        id: i64,
    },
}

/// Join a repository on a team server, and share this project through it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx join ctxi_…")]
pub struct JoinArgs {
    /// The ctxi_… key of an invite
    key: String,
    #[command(flatten)]
    server: ServerArg,
}

#[derive(Serialize, JsonSchema)]
pub struct Invites {
    invites: Vec<Invite>,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    id: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Joined {
    server_url: String,
    repo_id: String,
    role: Role,
    /// False outside a project, where there is no remote to set.
    remote_set: bool,
}

fn seconds(text: &str) -> Result<i64, &'static str> {
    ctx_base::time::seconds_in(text).ok_or("write it like 90m, 12h or 30d")
}

impl Command {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (client, repo) = team_repo(cli)?;
        match self {
            Self::Mint { role, expires, label } => {
                let asked = InviteRequest {
                    role,
                    label: label.unwrap_or_default(),
                    expires_in_seconds: expires,
                };
                cli.emit(&client.mint_invite(&repo, &asked)?)
            }
            Self::List => cli.emit(&Invites { invites: client.invites(&repo)? }),
            Self::Revoke { id } => {
                client.revoke_invite(&repo, id).and_then(|()| cli.emit(&Revoked { id }))
            }
        }
    }
}

impl JoinArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        if !self.key.trim().starts_with(INVITE_PREFIX) {
            return Err(Error::usage(format!("the key of an invite starts with {INVITE_PREFIX}")));
        }
        let server = self.server.resolve(cli)?;
        let joined = Client::signed_in(&server)?.join(&self.key)?;
        let repo: RepoId = joined.id.parse()?;
        let project = cli.project_if_any()?;
        project.iter().try_for_each(|project| remote::point_at(project, &server, &repo, None))?;
        cli.emit(&Joined {
            server_url: server.to_string(),
            repo_id: joined.id,
            role: joined.role,
            remote_set: project.is_some(),
        })
    }
}

impl Report for MintedInvite {
    fn human(&self) -> String {
        let Invite { role, expires_at, .. } = self.invite;
        let how = format!(
            "Until {expires_at}, `ctx join KEY` makes anyone who is signed in a member, as {role}."
        );
        format!("{}\n{}", self.key, style::dim(how))
    }
}

impl Report for Invites {
    fn human(&self) -> String {
        if self.invites.is_empty() {
            return "There are no invites. `ctx invite mint` makes one.".to_owned();
        }
        let rows = self.invites.iter().map(|invite| {
            let expires =
                if invite.expired { style::dim("expired") } else { invite.expires_at.to_string() };
            [
                invite.id.to_string(),
                invite.role.to_string(),
                expires,
                invite.uses.to_string(),
                invite.label.clone(),
            ]
        });
        style::table(
            [["ID", "ROLE", "EXPIRES", "JOINED", "LABEL"].map(style::dim)].into_iter().chain(rows),
        )
    }
}

impl Report for Revoked {
    fn human(&self) -> String {
        style::done(format!("Revoked invite {}", self.id))
    }
}

impl Report for Joined {
    fn human(&self) -> String {
        let next = match self.remote_set {
            true => "This project now shares through it. `ctx pull` brings its pages.".to_owned(),
            false => format!(
                "In your project, run `ctx init` and `ctx remote set-repo {}`.",
                self.repo_id
            ),
        };
        style::done(format!(
            "Joined {} on {} as {}\n{next}",
            self.repo_id, self.server_url, self.role
        ))
    }
}
