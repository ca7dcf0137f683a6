//! The team server, the dashboard, and the commands of accounts.

pub mod invite;
pub mod login;
pub mod members;
pub mod serve;
pub mod ui;

use ctx_base::Result;
use ctx_knowledge::credentials::RepoId;
use ctx_server::client::{Client, remote};

use crate::cli::Cli;

/// The project's repository on its team server, and a client that is signed in there.
fn team_repo(cli: &Cli) -> Result<(Client, RepoId)> {
    let (server, repo) = remote::team_repo(&cli.project()?)?;
    Ok((Client::signed_in(&server)?, repo))
}
