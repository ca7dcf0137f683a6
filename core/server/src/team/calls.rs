//! The JSON calls that `ctx` makes.

use ctx_base::Result;
use ctx_knowledge::credentials::RepoId;
use serde_json::json;

use super::Team;
use super::access::{Call, not_signed_in};
use super::routes::Reply;
use crate::api::{Key, LoginOutcome, RoleChange};
use crate::web::Incoming;

pub fn health(team: &Team, _: &Incoming) -> Result<Reply> {
    team.accounts.check_health()?;
    Reply::json(json!({"status": "ok"}))
}

pub fn start_login(team: &Team, request: &Incoming) -> Result<Reply> {
    Reply::json(team.logins.start(team.address_of(request))?)
}

pub fn login_outcome(team: &Team, request: &Incoming) -> Result<Reply> {
    Reply::json(LoginOutcome { token: team.logins.collect(&request.json::<Key>()?.key)? })
}

pub fn me(call: &Call) -> Result<Reply> {
    Reply::json(call.user.person())
}

pub fn revoke_own_token(call: &Call) -> Result<Reply> {
    let token = call.request.authorization("Bearer").ok_or_else(not_signed_in)?;
    let (user, token) = call.team.verify_token(call.request, token)?;
    call.team.accounts.revoke_token(&user, token.id).and_then(done)
}

pub fn join(call: &Call) -> Result<Reply> {
    Reply::json(call.join(&call.request.json::<Key>()?.key)?)
}

pub fn repos(call: &Call) -> Result<Reply> {
    Reply::json(call.team.accounts.repos(&call.user)?)
}

pub fn members(call: &Call, repo: &RepoId) -> Result<Reply> {
    Reply::json(call.team.accounts.members(repo)?)
}

pub fn set_role(call: &Call, repo: &RepoId) -> Result<Reply> {
    let RoleChange { role } = call.request.json()?;
    call.team.accounts.set_role(repo, call.request.param("email"), Some(role)).and_then(done)
}

pub fn remove_member(call: &Call, repo: &RepoId) -> Result<Reply> {
    call.team.accounts.set_role(repo, call.request.param("email"), None).and_then(done)
}

pub fn invites(call: &Call, repo: &RepoId) -> Result<Reply> {
    Reply::json(call.team.accounts.invites(repo)?)
}

pub fn mint_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    Reply::json(call.team.accounts.mint_invite(repo, &call.user, &call.request.json()?)?)
}

pub fn revoke_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    call.team.accounts.revoke_invite(repo, call.request.id()?).and_then(done)
}

fn done((): ()) -> Result<Reply> {
    Reply::json(json!({}))
}
