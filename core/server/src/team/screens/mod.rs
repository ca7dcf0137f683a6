//! The parts of the dashboard that are about accounts, and so exist only on a team server.

pub mod home;
pub mod members;
pub mod sign_in;
pub mod tokens;

use ctx_base::Result;
use maud::{Markup, html};

use crate::dashboard::parts;
use crate::secret;
use crate::team::access::Call;

/// The hidden fields of a form that creates a token or an invite.
fn creation_fields(call: &Call) -> Result<Markup> {
    Ok(html! {
        (parts::form_key(&call.form_key))
        input type="hidden" name="form_id" value=(secret::generate("")?);
    })
}

/// Creates a token or an invite and shows it, once however often the form is sent.
fn create_secret(
    call: &Call,
    noun: &str,
    how_to_use: Markup,
    create: impl FnOnce() -> Result<String>,
) -> Result<Markup> {
    let secret = call.team.submissions.once(&call.user, &call.request.field("form_id"), create)?;
    Ok(html! {
        section.notice role="status" {
            @if let Some(secret) = secret {
                h2 { "Your new " (noun) }
                p { "Copy it now. It is not shown again." }
                pre.command.secret tabindex="0" { (secret) }
                p { (how_to_use) }
            } @else {
                p { "This " (noun) " was already created, and is shown only once. If you lost it, revoke it and create another." }
            }
        }
    })
}

/// A button that cannot be undone. It opens a question, and only the answer sends the form.
fn ask_first(call: &Call, verb: &str, question: Markup, action: &str, fields: Markup) -> Markup {
    html! {
        details.confirm {
            summary.button.danger { (verb) }
            form.notice.bad method="post" action=(action) {
                (parts::form_key(&call.form_key)) (fields)
                p { (question) }
                button.danger { "Yes, " (verb.to_lowercase()) }
            }
        }
    }
}
