//! Git's smart HTTP protocol: who may fetch and push, and one push at a time per repository.

use std::fs::{self, File};
use std::io::Seek;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use ctx_base::{Code, Error, IoContext, Result, files};
use ctx_knowledge::credentials::{RUN_HEADER, RepoId};
use ctx_knowledge::git::{Repo, Sha};
use git2::{Oid, Repository};
use smart_default::SmartDefault;
use tokio::sync::Semaphore;

use super::Team;
use super::access::{not_signed_in, unknown_token};
use super::push_turns::{self, PushTurns, RepoQueues};
use super::routes::no_such_repo;
use crate::accounts::User;
use crate::api::Role;
use crate::web::{self, Incoming, reply};
use crate::{data, git_program, push_check};

pub const ROUTES: [(Method, &str); 3] = [
    (Method::GET, "/git/{repo}/info/refs"),
    (Method::POST, "/git/{repo}/git-upload-pack"),
    (Method::POST, "/git/{repo}/git-receive-pack"),
];

const FETCH: &str = "git-upload-pack";
const PUSH: &str = "git-receive-pack";
const MAX_FETCH_REQUEST_BYTES: u64 = 4 << 20;
const MAX_FETCHES_AT_ONCE: usize = 8;
const PUSHES_BETWEEN_GCS: u8 = 64;

/// Where requests wait for their turn, without holding a thread.
#[derive(SmartDefault)]
pub struct Queues {
    #[default(Arc::new(Semaphore::new(MAX_FETCHES_AT_ONCE)))]
    fetches: Arc<Semaphore>,
    pushes: RepoQueues,
    turns: PushTurns,
}

/// A request that was let in.
struct Exchange {
    team: Arc<Team>,
    request: Arc<Incoming>,
    token: String,
    user: User,
    repo: RepoId,
    service: &'static str,
}

pub async fn respond(State(team): State<Arc<Team>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let request = Arc::new(Incoming::without_body(parts).await);
    let (for_team, for_request) = (Arc::clone(&team), Arc::clone(&request));
    let (user, answer) = match web::blocking(move || Exchange::admit(for_team, for_request)).await {
        Ok(exchange) => (Some(exchange.user.clone()), exchange.answer(body).await),
        Err(error) => (None, Err(error)),
    };
    let mut response = answer.unwrap_or_else(|error| failure(&error));
    team.note_caller(&mut response, &request, user.as_ref());
    response
}

impl Exchange {
    fn admit(team: Arc<Team>, request: Arc<Incoming>) -> Result<Self> {
        let token = token_of(&request).ok_or_else(not_signed_in)?;
        let (user, _) = team.verify_token(&request, &token)?;
        let name = request.param("repo");
        let repo = name.strip_suffix(".git").unwrap_or(name).parse().map_err(|_| no_such_repo())?;
        let asked = match request.method {
            Method::POST => request.uri.path().rsplit('/').next().map(str::to_owned),
            _ => request.query("service"),
        };
        let service = [FETCH, PUSH].into_iter().find(|service| asked.as_deref() == Some(service));
        let service = service
            .ok_or_else(|| Error::new(Code::Forbidden, "only git's smart protocol is served"))?;
        let exchange = Self { team, request, token, user, repo, service };
        exchange.authorize()?;
        Ok(exchange)
    }

    /// Whether the repository exists. It is asked again after every wait, since a client can make
    /// its upload last until the token or the role is gone.
    fn authorize(&self) -> Result<bool> {
        self.team.accounts.find_token(&self.token)?.ok_or_else(unknown_token)?;
        let needed = if self.service == PUSH { Role::Writer } else { Role::Reader };
        Ok(self.team.accounts.authorize(&self.user, &self.repo, needed)?.is_some())
    }

    /// Plain git gives no name, and takes no turns.
    fn client(&self) -> Option<push_turns::Client> {
        Some((self.repo.clone(), self.request.header(RUN_HEADER)?.to_owned()))
    }

    async fn answer(self, body: Body) -> Result<Response> {
        let team = Arc::clone(&self.team);
        let is_push = self.service == PUSH && self.request.method == Method::POST;
        let (max_bytes, queue) = match is_push {
            true => (team.backend.max_push_bytes, team.queues.pushes.of(&self.repo)),
            false => (MAX_FETCH_REQUEST_BYTES, Arc::clone(&team.queues.fetches)),
        };
        if let Some(client) = self.client().filter(|_| self.service == PUSH && !is_push) {
            team.queues.turns.wait(client).await;
        }
        let scratch = team.data.scratch_dir();
        let mut input = tokio::fs::File::from_std(tempfile::tempfile_in(&scratch).at(&scratch)?);
        web::read_body(body, max_bytes, &mut input).await?;
        let mut input = input.into_std().await;
        input.rewind().at(&scratch)?;
        let place = queue.acquire_owned().await;
        web::blocking(move || {
            let _place = place;
            if is_push { self.receive(input) } else { self.send(input) }
        })
        .await
    }

    fn send(&self, input: File) -> Result<Response> {
        let backend = &self.team.backend;
        let folder = self.team.data.repo_dir(&self.repo);
        let folder =
            if self.authorize()? && folder.exists() { folder } else { backend.empty_repo() };
        let endpoint = match self.request.method {
            Method::POST => format!("/{FETCH}"),
            _ => format!("/info/refs?service={}", self.service),
        };
        backend.answer(backend.git(), &folder, &endpoint, &self.request, input)
    }

    fn receive(&self, input: File) -> Result<Response> {
        let Team { accounts, backend, data, .. } = &*self.team;
        let folder = data.repo_dir(&self.repo);
        let is_new = !self.authorize()?;
        if is_new {
            // What the accounts do not know, as after a copy by hand, is neither given to the first
            // pusher nor removed with a refused push.
            if data.holds_history(&self.repo)? {
                return Err(Error::new(
                    Code::Forbidden,
                    "this repository has no owner; ask the server's operator",
                ));
            }
            accounts.create_repo(&self.repo, &self.user)?;
        }
        if !folder.exists() {
            data.init_repo(&folder)?;
        }
        self.clear_stale_lock()?;
        let head = || data.pages(&self.repo).map(|pages| pages.map(|(_, head)| head));
        let before = head()?;
        let mut git = backend.git();
        let is_owner =
            accounts.authorize(&self.user, &self.repo, Role::Writer)? == Some(Role::Owner);
        push_check::announce(&mut git, &self.repo, self.user.id, is_owner);
        let response = backend.answer(git, &folder, &format!("/{PUSH}"), &self.request, input);
        match head()? {
            // A refused push claims nothing.
            None if is_new => {
                fs::remove_dir_all(&folder).at(&folder)?;
                accounts.forget_repo(&self.repo)?;
            }
            Some(head) if Some(head) != before => {
                tracing::info!(repo = %self.repo, user = self.user.email, %head, "pushed");
                self.client().inspect(|client| self.team.queues.turns.end(client));
                let pages = Repo::from(Repository::open_bare(&folder)?);
                if before.is_some_and(|before| !pages.is_ancestor(Sha(before), Sha(head))) {
                    self.erase_purged();
                } else {
                    self.maybe_collect_garbage(head);
                }
            }
            _ => {}
        }
        response
    }

    /// No other push is running, so a lock on the branch is left from before a crash. Its git may
    /// have outlived the server, and gets a moment to finish.
    fn clear_stale_lock(&self) -> Result<()> {
        let folder = self.team.data.repo_dir(&self.repo);
        let locks = [folder.join(data::pages_ref() + ".lock"), folder.join("HEAD.lock")];
        if locks.iter().any(|lock| lock.exists()) {
            thread::sleep(Duration::from_secs(2));
            locks.iter().try_for_each(|lock| files::remove(lock))?;
        }
        Ok(())
    }

    /// Deletes what a purge has left without a ref. No other push is running, so none loses objects.
    fn erase_purged(&self) {
        let Team { backend, data, .. } = &*self.team;
        let mut git = backend.git();
        git.arg("--git-dir").arg(data.repo_dir(&self.repo)).args(["gc", "--quiet", "--prune=now"]);
        let timeline = data.timeline_file(&self.repo);
        if let Err(error) = git_program::run(&mut git).and_then(|()| files::remove(&timeline)) {
            tracing::error!(repo = %self.repo, %error, "the purged page is still on this disk");
        }
    }

    /// Git would start a process after every push to ask whether it is time to repack.
    /// The commit id picks one push in so many at random.
    fn maybe_collect_garbage(&self, head: Oid) {
        if head.as_bytes()[0].is_multiple_of(PUSHES_BETWEEN_GCS) {
            let mut git = self.team.backend.git();
            git.arg("--git-dir")
                .arg(self.team.data.repo_dir(&self.repo))
                .args(["gc", "--auto", "--quiet"]);
            thread::spawn(move || {
                git_program::run(&mut git).map_err(|error| tracing::warn!(%error, "git gc"))
            });
        }
    }
}

/// `ctx` sends a bearer token; plain git sends it as the password.
fn token_of(request: &Incoming) -> Option<String> {
    if let Some(token) = request.authorization("Bearer") {
        return Some(token.to_owned());
    }
    let pair =
        String::from_utf8(BASE64_STANDARD.decode(request.authorization("Basic")?).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

/// Git shows a plain text to its user.
fn failure(error: &Error) -> Response {
    let (status, failure) = reply::disclose(error);
    let challenge = (status == StatusCode::UNAUTHORIZED)
        .then_some([(header::WWW_AUTHENTICATE, "Basic realm=\"ctx\"")]);
    (status, challenge, format!("ctx: {} ({})\n", failure.message, failure.code)).into_response()
}
