//! Every route, with who may use it. No handler is reached but through this table.

use std::sync::Arc;

use axum::http::Method;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, any, on};
use axum::{Json, Router, middleware};
use ctx_base::{Code, Error, Result};
use ctx_knowledge::credentials::RepoId;
use serde::Serialize;

use super::access::Call;
use super::screens::{home, members, sign_in, tokens};
use super::{Team, calls, git, log, oidc};
use crate::api::Role::{self, Owner, Reader, Writer};
use crate::dashboard::{self, Frame, Home, Screen, Site, View, Viewer};
use crate::web::{self, Incoming, reply};

pub enum Reply {
    Screen(Screen),
    Raw(Response),
}

impl Reply {
    pub fn json(value: impl Serialize) -> Result<Self> {
        Ok(Self::Raw(Json(value).into_response()))
    }

    pub fn redirect(to: &str) -> Result<Self> {
        Ok(Self::Raw(reply::redirect(to)))
    }
}

#[derive(Clone, Copy)]
enum Handler {
    Anyone(fn(&Team, &Incoming) -> Result<Reply>),
    SignedIn(fn(&Call) -> Result<Reply>),
    /// Needs this role or a higher one in the repository of the path.
    Member(Role, fn(&Call, &RepoId) -> Result<Reply>),
    /// A view of the pages, for this role or a higher one.
    Pages(Role, View),
}

fn table() -> Vec<(Method, &'static str, Handler)> {
    use Handler::{Anyone, Member, Pages, SignedIn};
    let (get, post) = (|| Method::GET, || Method::POST);
    let mut table = vec![
        (get(), "/healthz", Anyone(calls::health)),
        (post(), "/api/v1/logins", Anyone(calls::start_login)),
        (post(), "/api/v1/logins/outcome", Anyone(calls::login_outcome)),
        (get(), "/api/v1/me", SignedIn(calls::me)),
        (Method::DELETE, "/api/v1/me/token", SignedIn(calls::revoke_own_token)),
        (post(), "/api/v1/join", SignedIn(calls::join)),
        (get(), "/api/v1/repos", SignedIn(calls::repos)),
        (get(), "/api/v1/repos/{repo}/members", Member(Reader, calls::members)),
        (Method::PUT, "/api/v1/repos/{repo}/members/{email}", Member(Owner, calls::set_role)),
        (
            Method::DELETE,
            "/api/v1/repos/{repo}/members/{email}",
            Member(Owner, calls::remove_member),
        ),
        (get(), "/api/v1/repos/{repo}/invites", Member(Owner, calls::invites)),
        (post(), "/api/v1/repos/{repo}/invites", Member(Owner, calls::mint_invite)),
        (Method::DELETE, "/api/v1/repos/{repo}/invites/{id}", Member(Owner, calls::revoke_invite)),
        (get(), "/login", Anyone(sign_in::form)),
        (post(), "/login", Anyone(sign_in::with_token)),
        (get(), "/oidc/start", Anyone(oidc::start)),
        (get(), "/oidc/callback", Anyone(oidc::finish)),
        (post(), "/logout", SignedIn(sign_in::sign_out)),
        (get(), "/authorize", SignedIn(sign_in::ask_about_terminal)),
        (post(), "/authorize", SignedIn(sign_in::decide_about_terminal)),
        (get(), "/", SignedIn(home::show)),
        (post(), "/join", SignedIn(home::join)),
        (get(), "/tokens", SignedIn(tokens::show)),
        (post(), "/tokens", SignedIn(tokens::mint)),
        (post(), "/tokens/{id}/revoke", SignedIn(tokens::revoke)),
        (get(), "/repos/{repo}/members", Member(Reader, members::show)),
        (post(), "/repos/{repo}/members", Member(Owner, members::change)),
        (post(), "/repos/{repo}/invites", Member(Owner, members::mint_invite)),
        (post(), "/repos/{repo}/invites/{id}/revoke", Member(Owner, members::revoke_invite)),
    ];
    table.extend(dashboard::VIEWS.map(|(path, view)| (get(), path, Pages(Reader, view))));
    table.extend(dashboard::EDITS.map(|(method, path, view)| (method, path, Pages(Writer, view))));
    table
}

/// Each route as `METHOD /path`, so that a test can prove that it tries them all.
pub fn route_list() -> Vec<String> {
    let routes = table().into_iter().map(|(method, path, _)| (method, path)).chain(git::ROUTES);
    routes.map(|(method, path)| format!("{method} {path}")).collect()
}

pub fn router(team: &Arc<Team>) -> Router {
    let only = |method: Method| MethodFilter::try_from(method).unwrap_or(MethodFilter::GET);
    let serve = |handler: Handler| {
        let team = Arc::clone(team);
        move |request: Incoming| web::answer(move || respond(&team, &request, handler))
    };
    let mut router = dashboard::assets();
    for (method, path, handler) in table() {
        router = router.route(path, on(only(method), serve(handler)));
    }
    for (method, path) in git::ROUTES {
        router = router.route(path, on(only(method), git::respond).with_state(Arc::clone(team)));
    }
    let nothing = Handler::SignedIn(|_| Err(dashboard::nothing_here()));
    router.fallback_service(any(serve(nothing))).layer(middleware::from_fn(log::request))
}

fn respond(team: &Team, request: &Incoming, handler: Handler) -> Response {
    let from_browser = !request.uri.path().starts_with("/api/");
    let mut frame = Frame::default();
    let mut response = match admit(team, request, handler, from_browser, &mut frame) {
        Ok(Reply::Raw(response)) => response,
        Ok(Reply::Screen(screen)) => frame.show(screen),
        Err(error) if !from_browser => reply::json_failure(&error),
        Err(error) if error.code == Code::NotAuthenticated => {
            let wanted = request.uri.path_and_query().filter(|_| request.method == Method::GET);
            let next = wanted.map_or("", |wanted| wanted.as_str());
            reply::redirect(&reply::with_query("/login", &[("next", next)]))
        }
        Err(error) => frame.show_error(&error),
    };
    team.note_caller(&mut response, request, frame.viewer.as_ref().map(|viewer| &viewer.user));
    response
}

/// Checks the caller against the handler's needs, and fills in the frame with what it learns.
fn admit(
    team: &Team,
    request: &Incoming,
    handler: Handler,
    from_browser: bool,
    frame: &mut Frame,
) -> Result<Reply> {
    let is_form = from_browser && !request.method.is_safe();
    if is_form {
        team.refuse_other_sites(request)?;
    }
    let signed_in = |frame: &mut Frame| -> Result<Call> {
        let call = team.identify(request, from_browser)?;
        frame.viewer = Some(Viewer { user: call.user.clone(), form_key: call.form_key.clone() });
        if is_form {
            call.check_form_key()?;
        }
        Ok(call)
    };
    let member = |frame: &mut Frame, needed: Role| -> Result<(Call, RepoId)> {
        let call = signed_in(frame)?;
        let repo: RepoId = request.param("repo").parse().map_err(|_| no_such_repo())?;
        team.accounts.authorize(&call.user, &repo, needed)?.ok_or_else(no_such_repo)?;
        frame.repo = Some(repo.clone());
        Ok((call, repo))
    };
    match handler {
        Handler::Anyone(handle) => handle(team, request),
        Handler::SignedIn(handle) => handle(&signed_in(frame)?),
        Handler::Member(needed, handle) => {
            let (call, repo) = member(frame, needed)?;
            handle(&call, &repo)
        }
        Handler::Pages(needed, view) => {
            let (call, repo) = member(frame, needed)?;
            let can_write = team.accounts.authorize(&call.user, &repo, Reader)? >= Some(Writer);
            let home =
                Home::Team { data: &team.data, accounts: &team.accounts, viewer: &call.user };
            let site =
                Site::open(repo, home, &team.snapshots, can_write.then_some(&call.form_key))?;
            view(&site, request).map(Reply::Screen)
        }
    }
}

pub fn no_such_repo() -> Error {
    let message = "there is no such repository; check its id, or create it with a first push";
    Error::new(Code::RepoNotFound, message).advise("ctx remote set-repo").advise("ctx push")
}
