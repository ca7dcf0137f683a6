//! The captured conversations, which only `ctx ui` shows.

use ctx_base::{Result, text};
use ctx_knowledge::journal::{Journal, Session, Turn};
use maud::{Markup, html};

use super::Local;
use crate::dashboard::{self, Screen, Tab, markdown, parts};
use crate::web::Incoming;

pub fn conversations(Local { project, repo, .. }: &Local, request: &Incoming) -> Result<Screen> {
    let journal = Journal::open(project)?;
    let sessions = journal.sessions()?;
    let (shown, pager) = parts::paged(&sessions, request, &[]);
    let body = html! {
        div.narrow {
            h1 { "Journal" }
            p.lead { "Your conversations with agents in this project. They never leave this machine." }
            @if sessions.is_empty() {
                section.empty {
                    h2 { "Nothing has been captured yet" }
                    p { "Work with your agent here, or bring in earlier conversations:" }
                    pre.command tabindex="0" { "ctx capture import" }
                }
            }
            ul.results {
                @for session in shown {
                    @let turns = journal.turns(session.id)?;
                    li {
                        h2 { a href={ "/repos/" (repo) "/journal/" (session.id) } { (title(&turns)) } }
                        (facts(session, &turns))
                    }
                }
            }
            (pager)
        }
    };
    Ok(Screen::new("Journal", body).under(Tab::JOURNAL))
}

pub fn conversation(Local { project, .. }: &Local, request: &Incoming) -> Result<Screen> {
    let (journal, id) = (Journal::open(project)?, request.param("id"));
    let session = journal
        .sessions()?
        .into_iter()
        .find(|session| session.id.to_string() == id || session.session_id == id);
    let session = session.ok_or_else(dashboard::nothing_here)?;
    let turns = journal.turns(session.id)?;
    let (shown, pager) = parts::paged(&turns, request, &[]);
    let body = html! {
        div.narrow {
            h1 { (title(&turns)) }
            (facts(&session, &turns))
            @for turn in shown {
                article.turn {
                    p.meta {
                        (parts::ago(turn.at)) @if turn.distilled { span.badge.good { "distilled" } }
                    }
                    p.prompt { (turn.user) }
                    div.prose { (markdown::render(&turn.assistant, |_| None).html) }
                    p.meta { @for file in &turn.files { code { (file) } } }
                }
            }
            (pager)
        }
    };
    // The browser's history keeps titles, so what was typed stays out of this one.
    Ok(Screen::new("A conversation", body).under(Tab::JOURNAL))
}

fn title(turns: &[Turn]) -> String {
    let first_prompt = turns.iter().map(|turn| turn.user.trim()).find(|prompt| !prompt.is_empty());
    text::one_line(first_prompt.unwrap_or("A conversation"), 90)
}

fn facts(session: &Session, turns: &[Turn]) -> Markup {
    html! {
        p.meta {
            span.badge.entity { (session.agent) }
            @if let Some(branch) = &session.branch { code { (branch) } }
            span { (text::count(turns.len(), "turn")) }
            (parts::ago(session.updated_at))
        }
    }
}
