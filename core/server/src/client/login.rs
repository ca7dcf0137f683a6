//! Getting a token, saving it, and giving it up.

use std::thread;
use std::time::Duration;

use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::credentials::{Credentials, Login, ServerUrl};

use super::Client;
use crate::api::{INVITE_PREFIX, WaitingLogin};
use crate::web::reply::with_query;

const POLL_INTERVAL: Duration = Duration::from_millis(750);

/// A server that a token may be sent to.
pub struct Destination {
    pub server: ServerUrl,
    allow_http: bool,
}

impl Destination {
    pub fn new(server: ServerUrl, allow_http: bool) -> Result<Self> {
        if server.is_exposed() && !allow_http {
            let message = format!(
                "{server} is plain HTTP, so others on the network could read your token; use its \
                 https address, or accept that with --allow-http"
            );
            return Err(
                Error::usage(message).advise(format!("ctx login --server {server} --allow-http"))
            );
        }
        Ok(Self { server, allow_http })
    }

    /// Asks the server whose token this is, and saves it if it is good. `name` and `email` stand in
    /// for the account's as the author of commits.
    pub fn sign_in(
        self,
        token: &str,
        name: Option<String>,
        email: Option<String>,
    ) -> Result<Login> {
        let token = token.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if token.starts_with(INVITE_PREFIX) {
            let message = "that is an invite; sign in with a token of your own, then join with it";
            return Err(Error::usage(message).advise("ctx join KEY"));
        }
        if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::usage(
                "that is not a token, which is one word that starts with ctxp_",
            ));
        }
        let person = Client::new(&self.server, Some(token))?.me()?;
        let login = Login {
            name: text::one_line(&name.unwrap_or(person.name), 200),
            email: text::one_line(&email.unwrap_or(person.email), 254),
            token: token.to_owned(),
            server: self.server,
            allow_http: self.allow_http,
        };
        Credentials::update(|saved| saved.sign_in(login.clone()))?;
        Ok(login)
    }

    pub fn start_in_browser(&self, dashboard: Option<&ServerUrl>) -> Result<BrowserLogin> {
        let client = Client::new(&self.server, None)?;
        let WaitingLogin { code, key } = client.start_login()?;
        let code = text::one_line(&code, 20);
        let page = format!("{}/authorize", dashboard.unwrap_or(&self.server));
        Ok(BrowserLogin { url: with_query(&page, &[("code", &code)]), code, key, client })
    }
}

pub struct BrowserLogin {
    pub url: String,
    pub code: String,
    key: String,
    client: Client,
}

impl BrowserLogin {
    /// The server ends the wait when the login is denied or expires.
    pub fn wait_for_token(self) -> Result<String> {
        loop {
            if let Some(token) = self.client.login_outcome(&self.key)?.token {
                return Ok(token);
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Forgets the token of a server, and says whether there was one. `revoke` first ends it there.
pub fn sign_out(server: &ServerUrl, revoke: bool) -> Result<bool> {
    if Credentials::load()?.login(server).is_none() {
        return Ok(false);
    }
    if revoke
        && let Err(error) = Client::signed_in(server)?.revoke_own_token()
        && error.code != Code::AuthRejected
    {
        return Err(error);
    }
    Credentials::update(|saved| saved.sign_out(server))?;
    Ok(true)
}
