//! The tokens of team servers, kept in the user's config folder. A token is filed under its
//! server's address and found only by that address, so no project's config can redirect it.

mod address;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::LazyLock;

pub use address::{RepoId, ServerUrl, team_repo};
use ctx_base::{Code, Error, Result, files, system};
use serde::{Deserialize, Serialize};

/// Tells a team server which requests come from one run of `ctx`, so that pushes can take turns.
pub const RUN_HEADER: &str = "ctx-run";

/// A person's way into one server. It has no `Debug`, so that the token reaches no log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    pub server: ServerUrl,
    pub token: String,
    /// The author of this person's commits.
    pub name: String,
    pub email: String,
    /// The user asked for plain HTTP to this server.
    #[serde(default)]
    pub allow_http: bool,
}

impl Login {
    /// The value of the `Authorization` header.
    pub fn authorization(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// Settings for git, to be passed in `GIT_CONFIG_*` variables. Each is tied to the server's
    /// address, so a URL that git rewrites with `insteadOf` gets no token.
    pub fn git_config(&self) -> Vec<(String, String)> {
        static RUN: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0));
        let key = |name: &str| format!("http.{}/git/.{name}", self.server);
        let mut settings = vec![
            (key("extraHeader"), format!("Authorization: {}", self.authorization())),
            (key("extraHeader"), format!("{RUN_HEADER}: {:x}", *RUN)),
            (key("followRedirects"), "false".to_owned()),
            ("credential.helper".to_owned(), String::new()),
        ];
        if self.server.is_loopback() {
            settings.push((key("proxy"), String::new()));
        }
        settings
    }
}

/// All that the user has saved.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    /// The servers that the user named in a command, the latest first.
    servers: Vec<ServerUrl>,
    logins: Vec<Login>,
}

impl Credentials {
    pub fn file() -> Result<PathBuf> {
        Ok(system::config_dir()?.join("credentials.json"))
    }

    pub fn load() -> Result<Self> {
        let file = Self::file()?;
        files::read_json(&file).map_err(|error| match error.code {
            // The parser's words are not repeated, since they may quote a token.
            Code::Usage => Error::usage(
                "cannot be read as saved logins; fix it, or remove it and sign in again",
            )
            .within(file.display())
            .advise("ctx login --server URL"),
            _ => error,
        })
    }

    pub fn update(change: impl FnOnce(&mut Self)) -> Result<()> {
        files::update_json(&Self::file()?, Self::load, change)
    }

    pub fn servers(&self) -> &[ServerUrl] {
        &self.servers
    }

    pub fn login(&self, server: &ServerUrl) -> Option<&Login> {
        let may_send = |login: &&Login| login.allow_http || !login.server.is_exposed();
        self.logins.iter().find(|login| login.server == *server).filter(may_send)
    }

    pub fn remember(&mut self, server: &ServerUrl) {
        self.servers.retain(|known| known != server);
        self.servers.insert(0, server.clone());
    }

    pub fn sign_in(&mut self, login: Login) {
        self.remember(&login.server);
        self.sign_out(&login.server);
        self.logins.push(login);
    }

    pub fn sign_out(&mut self, server: &ServerUrl) {
        self.logins.retain(|login| login.server != *server);
    }
}

/// The login that may be sent to a git URL.
pub fn for_git_url(git_url: &str) -> Result<Option<Login>> {
    let Some((server, _)) = team_repo(git_url) else {
        return Ok(None);
    };
    Ok(Credentials::load()?.login(&server).cloned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(text: &str) -> ServerUrl {
        text.parse().unwrap()
    }

    #[test]
    fn plain_http_off_loopback_needs_the_users_word() {
        for (address, allow_http, is_sent) in [
            ("https://example.com", false, true),
            ("http://localhost:8080", false, true),
            ("http://[::1]:8080", false, true),
            ("http://localhost.example.com", false, false),
            ("http://example.com", true, true),
        ] {
            let (token, name, email) = Default::default();
            let mut saved = Credentials::default();
            saved.sign_in(Login { server: server(address), token, name, email, allow_http });
            assert_eq!(saved.login(&server(address)).is_some(), is_sent, "{address}");
            assert!(saved.login(&server("https://example.org")).is_none());
        }
    }
}
