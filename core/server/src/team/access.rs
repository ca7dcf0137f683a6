//! Who is asking.

use std::net::IpAddr;
use std::time::Instant;

use axum::response::Response;
use ctx_base::{Code, Error, Result};
use ctx_knowledge::credentials::ServerUrl;

use super::Team;
use super::log::Caller;
use crate::accounts::{SESSION_SECONDS, Token, User};
use crate::api::Repo;
use crate::secret;
use crate::web::{Incoming, reply};

/// A request of someone who is signed in.
pub struct Call<'a> {
    pub team: &'a Team,
    pub request: &'a Incoming,
    pub user: User,
    /// What this browser's forms must carry. Another site cannot know it.
    pub form_key: String,
}

impl Team {
    pub fn address_of(&self, request: &Incoming) -> String {
        let forwarded = request.header("x-forwarded-for").filter(|_| self.options.trust_proxy);
        let forwarded =
            forwarded.and_then(|list| list.rsplit(',').next()?.trim().parse::<IpAddr>().ok());
        forwarded.unwrap_or(request.peer).to_string()
    }

    pub fn note_caller(&self, response: &mut Response, request: &Incoming, user: Option<&User>) {
        let email = user.map(|user| user.email.clone());
        response.extensions_mut().insert(Caller { address: self.address_of(request), email });
    }

    /// The address that the client sees.
    pub fn url_for(&self, request: &Incoming) -> String {
        let asked = || format!("http://{}", request.header("host").unwrap_or(&self.options.listen));
        self.options.public_url.as_ref().map_or_else(asked, ServerUrl::to_string)
    }

    pub fn verify_token(&self, request: &Incoming, token: &str) -> Result<(User, Token)> {
        let address = self.address_of(request);
        let found = self.accounts.find_token(token)?;
        // People already at work stay in, or one stale token would lock out a whole office.
        if !found.as_ref().is_some_and(|(_, token)| token.was_last_used_from(&address)) {
            self.limiter.check(&address, Instant::now())?;
        }
        let (user, token) = found.ok_or_else(|| {
            self.limiter.note_failure(&address, Instant::now());
            unknown_token()
        })?;
        self.accounts.note_token_use(&token, &address)?;
        Ok((user, token))
    }

    /// Goes by a bearer token, or else by the cookie if `from_browser`.
    pub fn identify<'a>(&'a self, request: &'a Incoming, from_browser: bool) -> Result<Call<'a>> {
        if let Some(token) = request.authorization("Bearer") {
            let (user, _) = self.verify_token(request, token)?;
            return Ok(Call { team: self, request, user, form_key: String::new() });
        }
        let cookie = self.session_of(request).filter(|_| from_browser).ok_or_else(not_signed_in)?;
        let user = self.accounts.user_of_session(cookie)?.ok_or_else(not_signed_in)?;
        Ok(Call { team: self, request, user, form_key: secret::hash(&format!("form {cookie}")) })
    }

    /// Browsers say where a form comes from. This also covers signing in, which has no form key.
    pub fn refuse_other_sites(&self, request: &Incoming) -> Result<()> {
        let is_ours = match (request.header("sec-fetch-site"), request.header("origin")) {
            (Some(site), _) => site == "same-origin",
            (None, Some(origin)) => origin == self.url_for(request),
            (None, None) => true,
        };
        if is_ours { Ok(()) } else { Err(foreign_form()) }
    }

    /// Over HTTPS, the prefix keeps other hosts of the same domain from setting the cookie.
    pub fn cookie_name(&self, purpose: &str) -> String {
        let is_https = self.options.public_url.as_ref().is_some_and(ServerUrl::is_https);
        format!("{}ctx_{purpose}", if is_https { "__Host-" } else { "" })
    }

    pub fn session_of<'a>(&self, request: &'a Incoming) -> Option<&'a str> {
        request.cookie(&self.cookie_name("session"))
    }

    /// Signs a browser in and sends it on to `next`, if that is a place on this server.
    pub fn welcome(&self, user: &User, token: Option<&Token>, next: &str) -> Result<Response> {
        let is_here = next.starts_with('/')
            && !next.starts_with("//")
            && next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
        let mut response = reply::redirect(if is_here { next } else { "/" });
        let cookie = self.accounts.open_session(user, token)?;
        let name = self.cookie_name("session");
        reply::set_cookie(&mut response, "/", &name, &cookie, SESSION_SECONDS);
        tracing::info!(user = user.email, "signed in");
        Ok(response)
    }
}

impl Call<'_> {
    pub fn check_form_key(&self) -> Result<()> {
        let is_right = secret::same(&self.request.field("form_key"), &self.form_key);
        if is_right { Ok(()) } else { Err(foreign_form()) }
    }

    pub fn join(&self, key: &str) -> Result<Repo> {
        let address = self.team.address_of(self.request);
        self.team.limiter.check(&address, Instant::now())?;
        self.team.accounts.join(&self.user, key)?.ok_or_else(|| {
            self.team.limiter.note_failure(&address, Instant::now());
            let message = "this invite is unknown, expired or revoked; ask an owner for a new one";
            Error::new(Code::Forbidden, message)
        })
    }
}

pub fn not_signed_in() -> Error {
    Error::new(Code::NotAuthenticated, "sign in first")
}

pub fn unknown_token() -> Error {
    Error::new(Code::AuthRejected, "this token is unknown here, or was revoked")
}

fn foreign_form() -> Error {
    Error::new(Code::Forbidden, "this form came from another site or an earlier sign-in; reload it")
}
