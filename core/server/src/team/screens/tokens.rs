//! A person's own tokens.

use ctx_base::Result;
use maud::{Markup, html};

use super::{ask_first, create_secret, creation_fields};
use crate::dashboard::{Screen, parts};
use crate::team::access::Call;
use crate::team::routes::Reply;

pub fn show(call: &Call) -> Result<Reply> {
    screen(call, parts::done(call.request, &[("revoked", "The token is revoked.")]))
}

pub fn mint(call: &Call) -> Result<Reply> {
    let mint = || call.team.accounts.mint_token(&call.user, &call.request.field("label"));
    let use_it = html! {
        "Paste it into " code { "ctx login --no-browser --server " (call.team.url_for(call.request)) } "."
    };
    screen(call, create_secret(call, "token", use_it, mint)?)
}

pub fn revoke(call: &Call) -> Result<Reply> {
    call.team.accounts.revoke_token(&call.user, call.request.id()?)?;
    Reply::redirect("/tokens?done=revoked")
}

fn screen(call: &Call, news: Markup) -> Result<Reply> {
    let tokens = call.team.accounts.tokens(&call.user)?;
    let body = html! {
        div.narrow {
            h1 { "Tokens" }
            p.lead { "A token acts as you. Revoking one also signs out the browsers that used it." }
            (news)
            @if tokens.is_empty() {
                section.empty {
                    p { "You have none. Run " code { "ctx login" } ", or create one here." }
                }
            }
            ul.rows {
                @for token in &tokens {
                    li {
                        div {
                            strong {
                                @if token.label.is_empty() { "Token " (token.id) } @else { (token.label) }
                            }
                            p.meta {
                                span { "created " (parts::ago(token.created_at)) }
                                span {
                                    @if let Some(last) = &token.last_use {
                                        "used " (parts::ago(last.at)) " from " (last.address)
                                    } @else { "never used" }
                                }
                            }
                        }
                        @let question = html! { "Whatever uses this token will be signed out." };
                        (ask_first(call, "Revoke", question, &format!("/tokens/{}/revoke", token.id), html! {}))
                    }
                }
            }
            form.row method="post" action="/tokens" {
                (creation_fields(call)?)
                input name="label" aria-label="Label" placeholder="What is it for?" maxlength="100";
                button.primary { "Create token" }
            }
        }
    };
    Ok(Reply::Screen(Screen::new("Tokens", body)))
}
