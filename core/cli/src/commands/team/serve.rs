//! `ctx serve`, and what its operator does to the data folder.

use std::io;
use std::path::{Path, PathBuf};

use ctx_base::{Error, IoContext, Result, text};
use ctx_server::admin::{self, Copied, MintedToken, Revoked};
use ctx_server::push_check;
use ctx_server::team::{self, DEFAULT_MAX_PUSH_MIB, OpenId, Options};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Run a team server: a git remote with accounts and a dashboard
///
/// It needs only git. It speaks plain HTTP, so put a proxy with TLS in front of it for a network.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx serve --data ./team --listen 127.0.0.1:8080\n  ctx serve token --data ./team --name Dev --email dev@example.com"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The folder of the repositories and accounts
    #[arg(long, global = true, env = "CONTEXO_DATA_ROOT", value_name = "DIR")]
    data: Option<PathBuf>,
    /// HOST:PORT, or a port on loopback [default: 8080]
    #[arg(long, env = "PORT", value_name = "ADDR")]
    listen: Option<String>,
    /// The address at which people reach the server through a proxy
    #[arg(long, env = "CONTEXO_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// Take clients' addresses from the X-Forwarded-For of a proxy
    #[arg(long)]
    trust_proxy: bool,
    /// The largest push, in MiB
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MAX_PUSH_MIB, value_parser = clap::value_parser!(u32).range(1..))]
    max_push: u32,
    /// An OpenID Connect provider to sign in with; its secret is read from CONTEXO_OIDC_CLIENT_SECRET
    #[arg(long, env = "CONTEXO_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// This server's client id at that provider
    #[arg(long, env = "CONTEXO_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// The email domains that may sign in that way, or '*' for anyone
    #[arg(long, env = "CONTEXO_OIDC_DOMAINS", value_name = "DOMAIN", value_delimiter = ',')]
    oidc_domain: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create a token for a person, even while the server runs
    #[command(
        after_help = "Example:\n  ctx serve token --data ./team --name Dev --email dev@example.com"
    )]
    Token {
        /// The person's email address, which identifies them
        #[arg(long)]
        email: String,
        /// The person's name [default: the one they have, or the start of their address]
        #[arg(long)]
        name: Option<String>,
        /// What the token is for
        #[arg(long, default_value = "ctx serve token")]
        label: String,
    },
    /// Revoke all of a person's tokens and browser sessions
    #[command(after_help = "Example:\n  ctx serve revoke --data ./team --email dev@example.com")]
    Revoke {
        /// The person's email address
        #[arg(long)]
        email: String,
    },
    /// Copy the accounts and repositories into a new folder, even while the server runs
    #[command(after_help = "Example:\n  ctx serve backup --data ./team ./backup")]
    Backup {
        /// A new or empty folder
        to: PathBuf,
    },
    /// Restore a backup into a new data folder
    #[command(after_help = "Example:\n  ctx serve restore --data ./team ./backup")]
    Restore {
        /// The folder that `ctx serve backup` wrote
        from: PathBuf,
    },
    /// What git calls to check a push
    #[command(hide = true)]
    PreReceive,
}

#[derive(Serialize, JsonSchema)]
pub struct Serving {
    url: String,
}

#[derive(Serialize, JsonSchema)]
pub struct BackedUp(Copied);

#[derive(Serialize, JsonSchema)]
pub struct Restored(Copied);

impl Args {
    pub fn run(mut self, cli: &Cli) -> Result<()> {
        let data = self.data.take().ok_or_else(|| {
            Error::usage("name the server's folder with --data or CONTEXO_DATA_ROOT")
                .advise("ctx serve --data ./team")
        })?;
        match self.command.take() {
            Some(command) => command.run(cli, &data),
            None => self.serve(cli, data),
        }
    }

    /// The options are checked here and not by clap, since their variables also reach the other
    /// commands, among them the one that git calls for each push.
    fn serve(self, cli: &Cli, data: PathBuf) -> Result<()> {
        let listen = filled(self.listen).unwrap_or_else(|| "8080".to_owned());
        let port = listen.trim_start_matches(':').parse::<u16>();
        let public_url = filled(self.public_url).map(|url| url.parse()).transpose();
        let open_id = match (filled(self.oidc_issuer), filled(self.oidc_client_id)) {
            (None, None) => None,
            (Some(issuer), Some(id)) => {
                let secret = filled(std::env::var("CONTEXO_OIDC_CLIENT_SECRET").ok());
                Some(OpenId::new(issuer, id, secret, self.oidc_domain)?)
            }
            _ => return Err(Error::usage("--oidc-issuer and --oidc-client-id need each other")),
        };
        let listening = team::bind(Options {
            data,
            listen: port.map_or(listen, |port| format!("127.0.0.1:{port}")),
            public_url: public_url.map_err(|error: Error| error.within("--public-url"))?,
            trust_proxy: self.trust_proxy,
            max_push_mib: self.max_push,
            open_id,
        })?;
        cli.emit(&Serving { url: format!("http://{}", listening.address()) })?;
        listening.run()
    }
}

/// Service files and containers often pass a variable that has no value as an empty one.
fn filled(value: Option<String>) -> Option<String> {
    value.filter(|value| !value.trim().is_empty())
}

impl Command {
    fn run(self, cli: &Cli, data: &Path) -> Result<()> {
        match self {
            Self::Token { email, name, label } => {
                let is_new = !admin::holds_accounts(data);
                let minted = admin::mint_token(data, &email, name.as_deref(), &label)?;
                if is_new {
                    cli.note(&style::warning(format!(
                        "{} is a new data folder; the token works only on a server started there",
                        data.display()
                    )));
                }
                cli.emit(&minted)
            }
            Self::Revoke { email } => cli.emit(&admin::revoke(data, &email)?),
            Self::Backup { to } => cli.emit(&BackedUp(admin::copy(data, &to)?)),
            Self::Restore { from } => cli.emit(&Restored(admin::copy(&from, data)?)),
            Self::PreReceive => {
                push_check::run(data, &io::read_to_string(io::stdin()).at("stdin")?)
            }
        }
    }
}

impl Report for Serving {
    fn human(&self) -> String {
        format!("Listening on {}", style::accent(&self.url))
    }
}

impl Report for MintedToken {
    /// The token alone, for a script to take.
    fn human(&self) -> String {
        self.token.clone()
    }
}

impl Report for Revoked {
    fn human(&self) -> String {
        style::done(format!(
            "Revoked {} of {}, and signed their browsers out",
            text::count(self.tokens, "token"),
            self.email
        ))
    }
}

impl Report for BackedUp {
    fn human(&self) -> String {
        copied("Saved", &self.0)
    }
}

impl Report for Restored {
    fn human(&self) -> String {
        copied("Restored", &self.0)
    }
}

fn copied(verb: &str, Copied { folder, repos }: &Copied) -> String {
    style::done(format!(
        "{verb} the accounts and {} in {}",
        text::count(*repos, "repo"),
        folder.display()
    ))
}
