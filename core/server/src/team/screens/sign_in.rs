//! Signing a browser in and out, and letting a terminal in.

use ctx_base::{Code, Error, Result};
use maud::html;

use crate::api::INVITE_PREFIX;
use crate::dashboard::{Screen, parts};
use crate::team::Team;
use crate::team::access::Call;
use crate::team::routes::Reply;
use crate::web::{Incoming, reply};

pub fn form(team: &Team, request: &Incoming) -> Result<Reply> {
    Ok(Reply::Screen(screen(team, &request.query("next").unwrap_or_default(), None)))
}

pub fn with_token(team: &Team, request: &Incoming) -> Result<Reply> {
    let next = request.field("next");
    let token = request.field("token");
    if token.starts_with(INVITE_PREFIX) {
        let message = "this is an invite, not a token. Sign in first, and then paste the invite on the start page";
        return Ok(Reply::Screen(screen(
            team,
            &next,
            Some(&Error::new(Code::AuthRejected, message)),
        )));
    }
    Ok(match team.verify_token(request, &token) {
        Ok((user, token)) => Reply::Raw(team.welcome(&user, Some(&token), &next)?),
        Err(error) => Reply::Screen(screen(team, &next, Some(&error))),
    })
}

fn screen(team: &Team, next: &str, error: Option<&Error>) -> Screen {
    let (status, failure) = error.map(reply::disclose).unzip();
    let body = html! {
        section.gate {
            h1 { "Sign in" }
            p.lead { "What your team and its agents have worked out, in one place." }
            @if let Some(failure) = failure {
                p.notice.bad role="alert" { (parts::sentence(&failure.message)) }
            }
            @if let Some(open_id) = &team.options.open_id {
                a.button.primary.wide href=(reply::with_query("/oidc/start", &[("next", next)])) {
                    "Continue with " (open_id.provider_name())
                }
                p.or { "or" }
            }
            form.stack method="post" action="/login" {
                input type="hidden" name="next" value=(next);
                label for="token" { "Token" }
                input #token type="password" name="token" placeholder="ctxp_…"
                    autocomplete="current-password" required autofocus;
                button.primary[team.options.open_id.is_none()] { "Sign in" }
            }
            p.hint {
                "No token yet? Whoever runs this server makes one with " code { "ctx serve token" } "."
            }
        }
    };
    Screen { status: status.unwrap_or_default(), ..Screen::new("Sign in", body) }
}

pub fn sign_out(call: &Call) -> Result<Reply> {
    if let Some(cookie) = call.team.session_of(call.request) {
        call.team.accounts.close_session(cookie)?;
    }
    let mut response = reply::redirect("/login");
    reply::set_cookie(&mut response, "/", &call.team.cookie_name("session"), "", 0);
    Ok(Reply::Raw(response))
}

pub fn ask_about_terminal(call: &Call) -> Result<Reply> {
    let code = call.request.query("code").unwrap_or_default();
    let address = call.team.logins.address_of(&code)?;
    let body = html! {
        section.gate {
            h1 { "Sign in a terminal?" }
            p.lead {
                "A " code { "ctx login" } " at " (address) " asks to act as " strong { (call.user.email) } "."
            }
            p.pairing-code { (code) }
            p.hint { "Approve only if you started it yourself, and your terminal shows this code." }
            form.row method="post" action="/authorize" {
                (parts::form_key(&call.form_key))
                input type="hidden" name="code" value=(code);
                button.primary name="decision" value="approve" { "Approve" }
                button name="decision" value="deny" { "Deny" }
            }
        }
    };
    Ok(Reply::Screen(Screen::new("Sign in a terminal", body)))
}

pub fn decide_about_terminal(call: &Call) -> Result<Reply> {
    let code = call.request.field("code");
    let decision = call.team.submissions.once(&call.user, &code, || {
        let (logins, decision) = (&call.team.logins, call.request.field("decision"));
        match decision.as_str() {
            "approve" => {
                logins.approve(&code, || call.team.accounts.mint_token(&call.user, "ctx login"))
            }
            _ => logins.deny(&code),
        }
        .map(|()| decision)
    })?;
    let (title, next_step) = match decision.as_deref() {
        Some("approve") => ("Your terminal is signed in", "You can close this tab."),
        Some(_) => ("Denied", "That terminal got no token."),
        None => ("You have already answered", "Your first answer holds. You can close this tab."),
    };
    let body = html! {
        section.gate {
            h1 { (title) } p.lead { (next_step) } a.button href="/" { "Open the dashboard" }
        }
    };
    Ok(Reply::Screen(Screen::new(title, body)))
}
