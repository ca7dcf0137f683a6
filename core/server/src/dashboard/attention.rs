//! What waits for a person: conflicts, proposals, doubts, stale pages and unshared changes.

use ctx_base::Result;
use ctx_knowledge::page::{PagePath, Status};
use ctx_knowledge::sync::State;
use maud::html;

use super::site::Home;
use super::{Screen, Site, Tab, parts};
use crate::web::Incoming;

const MAX_PER_GROUP: usize = 20;

struct Item {
    title: String,
    url: Option<String>,
    detail: String,
}

pub fn show(site: &Site, request: &Incoming) -> Result<Screen> {
    let item = |path: &str, detail: &str| {
        let entry = path.parse::<PagePath>().ok().and_then(|path| site.snapshot.get(&path));
        Item {
            title: entry.map_or(path, |entry| &entry.page.title).to_owned(),
            url: entry.map(|entry| site.page_url(&entry.page.path)),
            detail: detail.to_owned(),
        }
    };
    let in_states = |wanted: &[State]| {
        let states = site.attention.states.iter().filter(|(_, state)| wanted.contains(state));
        states.map(|(path, state)| item(path, parts::state_name(*state))).collect()
    };
    let with_status = |status| {
        site.snapshot
            .entries
            .iter()
            .filter(move |entry| entry.status == status)
            .map(|entry| &entry.page)
    };
    let proposal = |path: &PagePath, title: &str, detail| Item {
        title: title.to_owned(),
        url: Some(site.url(&format!("/review/{path}"), &[])),
        detail,
    };
    let proposals = match site.home {
        Home::Project(_) => site
            .attention
            .proposals
            .iter()
            .map(|it| proposal(&it.path, &it.title, it.changes.join("; ")))
            .collect(),
        Home::Team { .. } => with_status(Status::Proposed)
            .map(|page| proposal(&page.path, &page.title, page.lead()))
            .collect(),
    };
    let challenged = with_status(Status::Challenged)
        .map(|page| item(page.path.as_str(), page.meta.challenge.as_deref().unwrap_or_default()));
    let invalid = site.snapshot.invalid.iter().map(|(path, reason)| Item {
        url: site.can_write().then(|| site.url(&format!("/edit/{path}"), &[])),
        ..item(path.as_str(), reason)
    });
    let groups: [(&str, &str, Vec<Item>); 8] = [
        (
            "Conflicts",
            "You and a teammate both changed these pages. Run `ctx resolve`.",
            in_states(&[State::Conflict]),
        ),
        ("Proposals", "These take effect only when a person accepts them.", proposals),
        (
            "Challenged",
            "Someone doubts these pages. Correct each one, or run `ctx confirm`.",
            challenged.collect(),
        ),
        (
            "Possibly stale",
            "The code that these pages describe has changed.",
            site.attention.stale.iter().map(|(path, why)| item(path, why)).collect(),
        ),
        (
            "Not valid",
            "Agents are not given these files until they are corrected.",
            invalid.collect(),
        ),
        (
            "Not shared yet",
            "Run `ctx push` to share these pages.",
            in_states(&[State::New, State::Modified]),
        ),
        (
            "Changed by teammates",
            "Run `ctx pull` to get these changes.",
            in_states(&[State::Incoming, State::IncomingNew]),
        ),
        (
            "Deleted here",
            "The team still has these pages. `ctx resolve` restores one, and `ctx rm` removes it for everyone.",
            in_states(&[State::DeletedLocal]),
        ),
    ];
    let body = html! {
        div.narrow {
            h1 { "Needs attention" }
            (parts::done(request, &[("accepted", "The proposal is accepted."), ("rejected", "The proposal is rejected.")]))
            @if groups.iter().all(|(.., items)| items.is_empty()) {
                section.empty { p { "Nothing needs your attention." } }
            }
            @for (heading, advice, items) in groups.iter().filter(|(.., items)| !items.is_empty()) {
                @let (shown, more) = parts::first_few(items, MAX_PER_GROUP, request, heading);
                h2 { (heading) " " span.badge { (items.len()) } }
                p.advice { (parts::with_code(advice)) }
                ul.rows {
                    @for item in shown {
                        li { div {
                            strong { @if let Some(url) = &item.url { a href=(url) { (item.title) } } @else { (item.title) } }
                            p.hint { (parts::with_code(&item.detail)) }
                        } }
                    }
                    (more)
                }
            }
        }
    };
    Ok(Screen::new("Needs attention", body).under(Tab::ATTENTION))
}
