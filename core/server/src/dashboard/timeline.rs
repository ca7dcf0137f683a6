//! Who changed what, day by day.

use ctx_base::Result;
use ctx_knowledge::history::Revision;
use ctx_knowledge::page::PagePath;
use maud::{Markup, html};

use super::{Screen, Site, Tab, history, parts};
use crate::web::Incoming;

const MAX_PAGES_PER_COMMIT: usize = 8;

pub fn show(site: &Site, request: &Incoming) -> Result<Screen> {
    let changes: Vec<_> = site.snapshot.timeline.changes().collect();
    let commits: Vec<_> =
        changes.chunk_by(|(_, one), (_, next)| one.commit.sha == next.commit.sha).collect();
    let (shown, pager) = parts::paged(&commits, request, &[]);
    let time_of = |changes: &[(&PagePath, Revision)]| changes[0].1.commit.time;
    let body = html! {
        div.narrow {
            h1 { "Timeline" }
            @if commits.is_empty() {
                section.empty {
                    h2 { "Nothing has been shared yet" } p {
                        "Each " code { "ctx push" } " will show up here."
                    }
                }
            }
            @for day in shown.chunk_by(|one, next| time_of(one).date() == time_of(next).date()) {
                h2.events-day { (parts::day(time_of(day[0]))) }
                ol.events { @for changes in day { (event(site, request, changes)?) } }
            }
            (pager)
        }
    };
    Ok(Screen::new("Timeline", body).under(Tab::TIMELINE))
}

/// `changes` are those of one commit.
fn event(site: &Site, request: &Incoming, changes: &[(&PagePath, Revision)]) -> Result<Markup> {
    let commit = changes[0].1.commit;
    let (shown, more) =
        parts::first_few(changes, MAX_PAGES_PER_COMMIT, request, &commit.sha.to_string());
    let changes = html! {
        @for (path, revision) in shown {
            li {
                (history::badge(history::change_of(revision))) a href=(site.diff_url(path, commit)) {
                    (site.title_of(path))
                }
            }
        }
        (more)
    };
    history::commit_item(site, commit, html! { (parts::commit_message(&commit.message)) }, changes)
}
