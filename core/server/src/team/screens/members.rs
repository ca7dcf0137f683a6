//! The members of a repository and, for its owners, the invites.

use ctx_base::{Error, Result};
use ctx_knowledge::credentials::RepoId;
use maud::{Markup, html};
use strum::VariantArray;

use super::{ask_first, create_secret, creation_fields};
use crate::api::{Invite, InviteRequest, Member, Role};
use crate::dashboard::{Screen, Tab, parts};
use crate::team::access::Call;
use crate::team::routes::Reply;

pub fn show(call: &Call, repo: &RepoId) -> Result<Reply> {
    let news = [
        ("saved", "The role is saved."),
        ("removed", "The member is removed."),
        ("revoked", "The invite is revoked."),
    ];
    screen(call, repo, parts::done(call.request, &news))
}

pub fn change(call: &Call, repo: &RepoId) -> Result<Reply> {
    let email = call.request.field("email");
    let role = match call.request.field("action").as_str() {
        "remove" => None,
        _ => Some(call.request.field("role").parse()?),
    };
    call.team.accounts.set_role(repo, &email, role)?;
    let has_left = role.is_none() && email.eq_ignore_ascii_case(&call.user.email);
    let done = if role.is_some() { "saved" } else { "removed" };
    Reply::redirect(&if has_left {
        "/".to_owned()
    } else {
        format!("/repos/{repo}/members?done={done}")
    })
}

pub fn mint_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    let days: u16 =
        call.request.field("days").parse().map_err(|_| Error::usage("days is a number"))?;
    let asked = InviteRequest {
        role: call.request.field("role").parse()?,
        label: call.request.field("label"),
        expires_in_seconds: i64::from(days) * 24 * 3600,
    };
    let mint = || Ok(call.team.accounts.mint_invite(repo, &call.user, &asked)?.key);
    let use_it = html! {
        "A teammate who is signed in runs " code { "ctx join KEY" }
        ", or pastes it on their start page."
    };
    screen(call, repo, create_secret(call, "invite", use_it, mint)?)
}

pub fn revoke_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    call.team.accounts.revoke_invite(repo, call.request.id()?)?;
    Reply::redirect(&format!("/repos/{repo}/members?done=revoked"))
}

fn screen(call: &Call, repo: &RepoId, news: Markup) -> Result<Reply> {
    let members = call.team.accounts.members(repo)?;
    let owners: Vec<_> = members.iter().filter(|member| member.role == Role::Owner).collect();
    let is_owner = owners.iter().any(|owner| owner.email == call.user.email);
    let body = html! {
        div.narrow {
            h1 { "Members" }
            p.lead { "Readers read and pull, writers also push, and owners also decide who is here." }
            (news)
            ul.rows {
                @for member in &members {
                    @let is_last_owner = member.role == Role::Owner && owners.len() == 1;
                    (member_row(call, repo, member, is_owner && !is_last_owner))
                }
            }
            @if is_owner { (invites(call, repo, &call.team.accounts.invites(repo)?)?) }
        }
    };
    Ok(Reply::Screen(Screen::new("Members", body).under(Tab::MEMBERS)))
}

fn member_row(call: &Call, repo: &RepoId, member: &Member, can_change: bool) -> Markup {
    html! {
        li {
            (parts::avatar(&member.name))
            div {
                strong { (member.name) }
                p.meta { span { (member.email) } span { "joined " (parts::ago(member.joined_at)) } }
            }
            @if can_change {
                form.row method="post" action={ "/repos/" (repo) "/members" } {
                    (parts::form_key(&call.form_key))
                    input type="hidden" name="email" value=(member.email);
                    (role_choice(&format!("Role of {}", member.name), member.role))
                    button name="action" value="save" { "Save" }
                }
                @let fields = html! {
                    input type="hidden" name="email" value=(member.email);
                    input type="hidden" name="action" value="remove";
                };
                @let question = html! { (member.name) " will no longer be able to read or push these pages." };
                (ask_first(call, "Remove", question, &format!("/repos/{repo}/members"), fields))
            } @else {
                span.badge { (member.role) }
            }
        }
    }
}

fn invites(call: &Call, repo: &RepoId, invites: &[Invite]) -> Result<Markup> {
    Ok(html! {
        h2 { "Invites" }
        @if invites.is_empty() { p.lead { "None is open. Create one and send it to a teammate." } }
        ul.rows {
            @for invite in invites {
                li {
                    div {
                        strong {
                            @if invite.label.is_empty() { "Invite " (invite.id) } @else { (invite.label) }
                        }
                        p.meta {
                            span { (invite.role) }
                            span { (invite.uses) " joined" }
                            span {
                                @if invite.expired { "expired " } @else { "expires " } (parts::day(invite.expires_at))
                            }
                        }
                    }
                    @let question = html! { "Nobody else will be able to join with this invite." };
                    (ask_first(call, "Revoke", question, &format!("/repos/{repo}/invites/{}/revoke", invite.id), html! {}))
                }
            }
        }
        form.row method="post" action={ "/repos/" (repo) "/invites" } {
            (creation_fields(call)?)
            input name="label" aria-label="Label" placeholder="Who is it for?" maxlength="100";
            (role_choice("Role of the invite", Role::Writer))
            select name="days" aria-label="Expiry" {
                option value="1" { "1 day" }
                option value="7" selected { "7 days" }
                option value="30" { "30 days" }
            }
            button.primary { "Create invite" }
        }
    })
}

fn role_choice(label: &str, chosen: Role) -> Markup {
    html! {
        select name="role" aria-label=(label) {
            @for &role in Role::VARIANTS { option selected[role == chosen] { (role) } }
        }
    }
}
