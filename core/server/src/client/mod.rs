//! The calls that `ctx` makes to a team server. Pages do not travel here, but through git.

pub mod login;
pub mod remote;

use std::io::Read;
use std::time::Duration;

use ctx_app::http;
use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::credentials::{Credentials, Login, RepoId, ServerUrl};
use reqwest::blocking::RequestBuilder;
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::api::{
    Failure, Invite, InviteRequest, Key, LoginOutcome, Member, MintedInvite, Person, Repo, Role,
    RoleChange, WaitingLogin,
};

const MAX_ANSWER_BYTES: u64 = 16 << 20;

pub struct Client {
    server: ServerUrl,
    http: reqwest::blocking::Client,
    token: Option<String>,
}

impl Client {
    fn new(server: &ServerUrl, token: Option<&str>) -> Result<Self> {
        let mut http =
            http::builder(server.url()).redirect(Policy::none()).timeout(Duration::from_secs(30));
        if !server.is_https() {
            // Plain HTTP also works on a machine that has no root certificates.
            http = http.tls_certs_only([]);
        }
        let http = http.build().map_err(|error| Error::internal(http::explain(&error)))?;
        Ok(Self { server: server.clone(), http, token: token.map(str::to_owned) })
    }

    /// A client with the token that was saved for this server.
    pub fn signed_in(server: &ServerUrl) -> Result<Self> {
        Self::new(server, Some(&saved_login(server)?.token))
    }

    pub fn me(&self) -> Result<Person> {
        self.send(self.request(Method::GET, &["me"]))
    }

    fn repos(&self) -> Result<Vec<Repo>> {
        self.send(self.request(Method::GET, &["repos"]))
    }

    pub fn join(&self, key: &str) -> Result<Repo> {
        self.send(self.request(Method::POST, &["join"]).json(&Key { key: key.to_owned() }))
    }

    pub fn members(&self, repo: &RepoId) -> Result<Vec<Member>> {
        self.send(self.request(Method::GET, &["repos", repo.as_str(), "members"]))
    }

    /// Gives a member another role, or removes them for `None`.
    pub fn set_role(&self, repo: &RepoId, email: &str, role: Option<Role>) -> Result<()> {
        let path = ["repos", repo.as_str(), "members", email];
        self.command(match role {
            Some(role) => self.request(Method::PUT, &path).json(&RoleChange { role }),
            None => self.request(Method::DELETE, &path),
        })
    }

    pub fn invites(&self, repo: &RepoId) -> Result<Vec<Invite>> {
        self.send(self.request(Method::GET, &["repos", repo.as_str(), "invites"]))
    }

    pub fn mint_invite(&self, repo: &RepoId, asked: &InviteRequest) -> Result<MintedInvite> {
        self.send(self.request(Method::POST, &["repos", repo.as_str(), "invites"]).json(asked))
    }

    pub fn revoke_invite(&self, repo: &RepoId, id: i64) -> Result<()> {
        self.command(
            self.request(Method::DELETE, &["repos", repo.as_str(), "invites", &id.to_string()]),
        )
    }

    fn revoke_own_token(&self) -> Result<()> {
        self.command(self.request(Method::DELETE, &["me", "token"]))
    }

    fn start_login(&self) -> Result<WaitingLogin> {
        self.send(self.request(Method::POST, &["logins"]))
    }

    fn login_outcome(&self, key: &str) -> Result<LoginOutcome> {
        self.send(
            self.request(Method::POST, &["logins", "outcome"]).json(&Key { key: key.to_owned() }),
        )
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.server.url().clone();
        url.path_segments_mut().expect("an http URL has a path").extend(["api", "v1"]).extend(path);
        self.token.iter().fold(self.http.request(method, url), RequestBuilder::bearer_auth)
    }

    fn command(&self, request: RequestBuilder) -> Result<()> {
        self.send::<IgnoredAny>(request).map(drop)
    }

    fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let unreachable = |cause: String| {
            Error::new(Code::Network, format!("{} could not be reached: {cause}", self.server))
        };
        let response =
            request.send().map_err(|error| unreachable(http::explain(&error.without_url())))?;
        let status = response.status();
        let mut body = Vec::new();
        let read = response.take(MAX_ANSWER_BYTES).read_to_end(&mut body);
        read.map_err(|error| unreachable(error.to_string()))?;
        let answer = status.is_success().then(|| serde_json::from_slice(&body).ok()).flatten();
        answer.ok_or_else(|| {
            self.failure(status, &body).within(&self.server).with_http_status(status.as_u16())
        })
    }

    fn failure(&self, status: StatusCode, body: &[u8]) -> Error {
        let Ok(Failure { code, message, advice }) = serde_json::from_slice(body) else {
            let message = match status.is_redirection() {
                true => {
                    "answered with a redirect, which a token never follows; use the final address"
                        .to_owned()
                }
                false => format!("did not answer as a ctx server does ({status})"),
            };
            return Error::new(Code::ServerError, message);
        };
        let mut error = Error::new(code, text::one_line(&message, 500));
        if status == StatusCode::UNAUTHORIZED {
            return error.advise(format!("ctx login --server {}", self.server));
        }
        // Advice is there to be pasted into a shell, so a server can only offer plain commands of ours.
        let is_plain = |line: &String| {
            line.starts_with("ctx ")
                && !line.contains(" -")
                && line.chars().all(|c| " -".contains(c) || c.is_ascii_alphabetic())
        };
        error.advice.extend(advice.into_iter().filter(is_plain));
        error
    }
}

pub fn saved_login(server: &ServerUrl) -> Result<Login> {
    Credentials::load()?.login(server).cloned().ok_or_else(|| {
        Error::new(Code::NotAuthenticated, format!("you are not signed in to {server}"))
            .advise(format!("ctx login --server {server}"))
    })
}
