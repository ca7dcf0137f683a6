//! The members of a repository and, for its owners, the invites.

use ctx_base::{Error, Result};
use ctx_knowledge::credentials::RepoId;
use maud::{Markup, html};

use super::fresh_secret;
use crate::api::{Invite, InviteRequest, Member, Role};
use crate::dashboard::{Screen, Tab, parts};
use crate::team::access::Call;
use crate::team::routes::Reply;

pub fn show(call: &Call, repo: &RepoId) -> Result<Reply> {
    screen(call, repo, html! {})
}

pub fn change(call: &Call, repo: &RepoId) -> Result<Reply> {
    let email = call.request.field("email");
    let role = match call.request.field("action").as_str() {
        "remove" => None,
        _ => Some(call.request.field("role").parse()?),
    };
    call.team.accounts.set_role(repo, &email, role)?;
    let has_left = role.is_none() && email.eq_ignore_ascii_case(&call.user.email);
    Reply::redirect(&if has_left { "/".to_owned() } else { format!("/repos/{repo}/members") })
}

pub fn mint_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    let days: u16 =
        call.request.field("days").parse().map_err(|_| Error::usage("days is a number"))?;
    let asked = InviteRequest {
        role: call.request.field("role").parse()?,
        label: call.request.field("label"),
        expires_in_seconds: i64::from(days) * 24 * 3600,
    };
    let minted = call.team.accounts.mint_invite(repo, &call.user, &asked)?;
    let use_it = html! {
        "A teammate who is signed in runs " code { "ctx join KEY" }
        ", or pastes it on their start page."
    };
    screen(call, repo, fresh_secret("Your new invite", &minted.key, use_it))
}

pub fn revoke_invite(call: &Call, repo: &RepoId) -> Result<Reply> {
    call.team.accounts.revoke_invite(repo, call.request.id()?)?;
    Reply::redirect(&format!("/repos/{repo}/members"))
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
            @if is_owner { (invites(call, repo, &call.team.accounts.invites(repo)?)) }
        }
    };
    Ok(Reply::Screen(Screen::new("Members", body).under(Tab::Members)))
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
                    button.danger name="action" value="remove" { "Remove" }
                }
            } @else {
                span.badge { (member.role) }
            }
        }
    }
}

fn invites(call: &Call, repo: &RepoId, invites: &[Invite]) -> Markup {
    html! {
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
                    form method="post" action={ "/repos/" (repo) "/invites/" (invite.id) "/revoke" } {
                        (parts::form_key(&call.form_key))
                        button.danger { "Revoke" }
                    }
                }
            }
        }
        form.row method="post" action={ "/repos/" (repo) "/invites" } {
            (parts::form_key(&call.form_key))
            input name="label" aria-label="Label" placeholder="Who is it for?" maxlength="100";
            (role_choice("Role of the invite", Role::Writer))
            select name="days" aria-label="Expiry" {
                option value="1" { "1 day" }
                option value="7" selected { "7 days" }
                option value="30" { "30 days" }
            }
            button.primary { "Create invite" }
        }
    }
}

fn role_choice(label: &str, chosen: Role) -> Markup {
    html! {
        select name="role" aria-label=(label) {
            @for role in Role::ALL { option selected[role == chosen] { (role) } }
        }
    }
}
