//! Editing a page's text, and deciding on a proposal.

use ctx_app::pages::{self, Change, Revision};
use ctx_app::review::{self, Decision};
use ctx_base::{Code, Error, Result};
use ctx_knowledge::page::{PagePath, Status};
use maud::{Markup, html};

use super::site::Home;
use super::{Screen, Site, Tab, history, nothing_here, parts};
use crate::web::{Incoming, reply};

pub fn form(site: &Site, request: &Incoming) -> Result<Screen> {
    let path = site.editable(request.param("path"))?;
    let text = site.text_of(&path)?.ok_or_else(nothing_here)?;
    Ok(editor(site, &path, &text, &pages::version(&text), html! {}))
}

pub fn save(site: &Site, request: &Incoming) -> Result<Screen> {
    let path = site.editable(request.param("path"))?;
    let (typed, seen) = (request.text("text"), request.field("seen"));
    let revision = Revision { path: &path, seen: &seen, change: Change::Text(&typed) };
    let Err(error) = site.save(&revision, "Edit") else {
        return Ok(Screen::redirect(reply::with_query(
            &site.page_url(&path),
            &[("done", "saved")],
        )));
    };
    // Whatever went wrong, the person keeps what they typed.
    let newer = site.text_of(&path)?.filter(|_| error.code == Code::Stale);
    let (status, failure) = reply::disclose(&error);
    let problem = html! {
        p.notice.bad role="alert" { (parts::sentence(&failure.message)) }
        @if let Some(newer) = &newer {
            p.lead { "Saving now would change the newer page as shown here. Bring its changes into your text below, then save again." }
            (history::changes(&ctx_knowledge::history::diff(newer, &ctx_base::text::with_lf(&typed))))
        }
    };
    let seen = newer.map_or(seen, |newer| pages::version(&newer));
    Ok(Screen { status, ..editor(site, &path, &typed, &seen, problem) })
}

fn editor(site: &Site, path: &PagePath, text: &str, seen: &str, problem: Markup) -> Screen {
    let title = format!("Edit {}", site.title_of(path));
    let body = html! {
        h1 { (title) }
        (problem)
        form.stack.editor method="post" action=(site.url(&format!("/edit/{path}"), &[])) {
            (site.form_fields(seen))
            label for="text" { "Markdown, with the front matter" }
            // A browser drops one line break at the start of a text area.
            textarea #text name="text" rows="24" required { "\n" (text) }
            div.row {
                button.primary { "Save" }
                a.button href=(site.page_url(path)) { "Cancel" }
                span.hint { (site.what_saving_does(path)) }
            }
        }
    };
    Screen::new(title, body).under(Tab::PAGES)
}

pub fn proposal(site: &Site, request: &Incoming) -> Result<Screen> {
    let path = site.editable(request.param("path"))?;
    let (title, text, before, effects) = match site.home {
        Home::Project(project) => {
            let shown = review::show(project, path.as_str())?;
            let is_page = shown.proposal.origin == review::Origin::Page;
            let before = site.text_of(&path)?.filter(|_| !is_page);
            (shown.proposal.title, shown.text, before, shown.proposal.changes)
        }
        Home::Team { .. } => {
            let page = &site
                .snapshot
                .get(&path)
                .filter(|entry| entry.status == Status::Proposed)
                .ok_or_else(no_proposal)?
                .page;
            (page.title.clone(), site.text_of(&path)?.unwrap_or_default(), None, Vec::new())
        }
    };
    let body = html! {
        div.narrow {
            p.meta { span.badge.warn { "proposal" } code { (path) } }
            h1 { (title) }
            @for effect in &effects { p.notice.warn { (parts::with_code(&parts::sentence(effect))) } }
            (history::changes(&ctx_knowledge::history::diff(&before.unwrap_or_default(), &text)))
            @if site.can_write() {
                form.row.decision method="post" action=(site.url(&format!("/review/{path}"), &[])) {
                    (site.form_fields(&pages::version(&text)))
                    button.primary name="decision" value="accept" { "Accept" }
                    button.danger name="decision" value="reject" { "Reject" }
                    span.hint { (site.what_saving_does(&path)) }
                }
            }
        }
    };
    Ok(Screen::new(title, body).under(Tab::ATTENTION))
}

pub fn decide(site: &Site, request: &Incoming) -> Result<Screen> {
    let (path, seen) = (site.editable(request.param("path"))?, request.field("seen"));
    let (decision, status, verb, done) = match request.field("decision").as_str() {
        "accept" => (Decision::Accept, Status::Active, "Accept", "accepted"),
        "reject" => (Decision::Reject, Status::Rejected, "Reject", "rejected"),
        _ => return Err(Error::usage("the decision is `accept` or `reject`")),
    };
    let stated = site.snapshot.get(&path).map(|entry| entry.page.meta.status);
    // After a double click, the first request has already done it.
    let is_done = stated == Some(status) || stated.is_none();
    match site.home {
        Home::Project(project) => match review::show(project, path.as_str()) {
            Err(error) if error.code == Code::NotFound && is_done => {}
            Ok(shown) if pages::version(&shown.text) != seen => {
                return Err(Error::new(
                    Code::Stale,
                    "the proposal changed while you were reading it; open it again",
                ));
            }
            shown => {
                let shown = shown?;
                review::decide(project, decision, vec![shown.proposal], Some(&shown.text))?;
            }
        },
        Home::Team { .. } if stated == Some(status) => {}
        Home::Team { .. } if stated == Some(Status::Proposed) => {
            site.save(
                &Revision { path: &path, seen: &seen, change: Change::Status(status) },
                verb,
            )?;
        }
        Home::Team { .. } => return Err(no_proposal()),
    }
    Ok(Screen::redirect(site.url("/attention", &[("done", done)])))
}

fn no_proposal() -> Error {
    Error::new(Code::NotFound, "this page is not a proposal, or someone has already decided on it")
}
