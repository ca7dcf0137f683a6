//! `ctx login`, `ctx logout` and `ctx auth`.

use std::io::{self, BufRead, IsTerminal, Read};

use ctx_base::{Error, IoContext, Result, system, text};
use ctx_knowledge::credentials::{RepoId, ServerUrl};
use ctx_server::api::Person;
use ctx_server::client::login::{self, Destination};
use ctx_server::client::{self, Client, remote};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::{Cli, prompt_failed};
use crate::report::Report;
use crate::style;

/// Sign in to a team server
///
/// The token is saved in your config folder, and is only ever sent to this server.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx login --server https://ctx.example.com --repo shop\n  ctx login --server https://ctx.example.com --token - < token.txt"
)]
pub struct LoginArgs {
    #[command(flatten)]
    server: ServerArg,
    /// A ctxp_… token instead of the browser, or - to read it from stdin
    #[arg(long, conflicts_with = "browser")]
    token: Option<String>,
    /// Use the browser even without a terminal
    #[arg(long, conflicts_with = "no_browser")]
    browser: bool,
    /// Paste a token instead of using the browser
    #[arg(long)]
    no_browser: bool,
    /// Share this project through that repository of the server
    #[arg(long, value_name = "ID")]
    repo: Option<RepoId>,
    /// Where browsers reach the server, if that is another address
    #[arg(long, value_name = "URL")]
    dashboard: Option<ServerUrl>,
    /// The author of your commits [default: your name on the server]
    #[arg(long)]
    name: Option<String>,
    /// That author's email address [default: yours on the server]
    #[arg(long)]
    email: Option<String>,
    /// Send the token to this server over plain HTTP, though it is not on loopback
    #[arg(long, requires = "server")]
    allow_http: bool,
}

/// Sign out of a team server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx logout --revoke")]
pub struct LogoutArgs {
    #[command(flatten)]
    server: ServerArg,
    /// Also revoke the token on the server
    #[arg(long)]
    revoke: bool,
}

#[derive(clap::Args)]
pub struct ServerArg {
    /// The server [default: the project's if you have named it before, else the last one used]
    #[arg(long, value_name = "URL")]
    server: Option<ServerUrl>,
}

/// Sign in to a team server, sign out, or see who you are there
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx auth status")]
pub enum Auth {
    Login(Box<LoginArgs>),
    Logout(LogoutArgs),
    /// Ask the server who you are
    #[command(after_help = "Example:\n  ctx auth status")]
    Status {
        #[command(flatten)]
        server: ServerArg,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct SignedIn {
    server_url: String,
    #[serde(flatten)]
    person: Person,
    /// The repository that the project now shares through.
    #[serde(skip_serializing_if = "Option::is_none")]
    repo_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Identity(SignedIn);

#[derive(Serialize, JsonSchema)]
pub struct SignedOut {
    server_url: String,
    was_signed_in: bool,
    revoked: bool,
}

impl ServerArg {
    pub fn resolve(&self, cli: &Cli) -> Result<ServerUrl> {
        self.server
            .clone()
            .map_or_else(|| remote::implied_server(cli.project_if_any()?.as_ref()), Ok)
    }
}

impl Auth {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self {
            Self::Login(args) => args.run(cli),
            Self::Logout(args) => args.run(cli),
            Self::Status { server } => {
                let server = server.resolve(cli)?;
                let person = Client::signed_in(&server)?.me()?;
                cli.emit(&Identity(SignedIn {
                    server_url: server.to_string(),
                    person,
                    repo_id: None,
                }))
            }
        }
    }
}

impl LoginArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let server = self.server.resolve(cli)?;
        let was_allowed = client::saved_login(&server).is_ok_and(|login| login.allow_http);
        let destination = Destination::new(server.clone(), self.allow_http || was_allowed)?;
        let token = self.obtain_token(cli, &destination)?;
        let login = destination.sign_in(&token, self.name, self.email)?;
        let target = cli.project_if_any()?.zip(self.repo.as_ref());
        match &target {
            Some((project, repo)) => {
                remote::point_at(project, &server, repo, self.dashboard.as_ref())?;
                if let Some(obstacle) = remote::obstacle(&server, repo) {
                    cli.note(&style::warning(obstacle));
                }
            }
            None if self.repo.is_some() => cli.note(&style::warning(
                "--repo needs a project: run `ctx init`, then `ctx remote set-repo`",
            )),
            None => {}
        }
        cli.emit(&SignedIn {
            server_url: server.to_string(),
            person: Person { name: login.name, email: login.email },
            repo_id: target.map(|(_, repo)| repo.to_string()),
        })
    }

    fn obtain_token(&self, cli: &Cli, destination: &Destination) -> Result<String> {
        match self.token.as_deref() {
            Some("-") => read_token(),
            Some(token) => Ok(token.to_owned()),
            None if self.no_browser => {
                cli.note(&format!("Create a token at {}/tokens", destination.server));
                read_token()
            }
            None if self.browser || cli.is_interactive() => {
                let waiting = destination.start_in_browser(self.dashboard.as_ref())?;
                let (code, url) = (style::bold(&waiting.code), style::accent(&waiting.url));
                cli.note(&format!("Approve the code {code} at {url}"));
                system::open_in_browser(&waiting.url);
                let _spinner = cli.progress("Waiting for your approval", None);
                waiting.wait_for_token()
            }
            None => {
                let repo = self.repo.iter().map(|id| format!(" --repo {id}")).collect::<String>();
                let start = format!("ctx login --server {}{repo}", destination.server);
                Err(Error::usage("no terminal, so no browser is opened unless you ask for one")
                    .advise(format!("{start} --browser"))
                    .advise(format!("{start} --token - < token.txt")))
            }
        }
    }
}

fn read_token() -> Result<String> {
    if io::stdin().is_terminal() {
        return dialoguer::Password::new().with_prompt("Token").interact().map_err(prompt_failed);
    }
    let mut line = Vec::new();
    io::stdin().lock().take(4096).read_until(b'\n', &mut line).at("stdin")?;
    Ok(text::with_lf(&text::decode(&line).text).lines().next().unwrap_or_default().to_owned())
}

impl LogoutArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let server = self.server.resolve(cli)?;
        let was_signed_in = login::sign_out(&server, self.revoke)?;
        cli.emit(&SignedOut {
            server_url: server.to_string(),
            was_signed_in,
            revoked: was_signed_in && self.revoke,
        })
    }
}

impl Report for SignedIn {
    fn human(&self) -> String {
        let Person { name, email } = &self.person;
        let signed_in =
            style::done(format!("Signed in to {} as {name} <{email}>", self.server_url));
        let sharing = self
            .repo_id
            .iter()
            .map(|repo| format!("\nThis project now shares through {}.", style::accent(repo)));
        signed_in + &sharing.collect::<String>()
    }
}

impl Report for Identity {
    fn human(&self) -> String {
        self.0.human()
    }
}

impl Report for SignedOut {
    fn human(&self) -> String {
        let server = &self.server_url;
        match (self.was_signed_in, self.revoked) {
            (false, _) => format!("You were not signed in to {server}."),
            (true, true) => style::done(format!("Signed out of {server}, and revoked the token")),
            (true, false) => style::done(format!(
                "Signed out of {server}; the token stays valid until you revoke it at {server}/tokens"
            )),
        }
    }
}
