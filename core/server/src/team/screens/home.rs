//! A person's repositories.

use ctx_base::time::Time;
use ctx_base::{Result, text};
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::Sha;
use ctx_knowledge::history;
use maud::{Markup, html};

use crate::api::Repo;
use crate::dashboard::{Screen, parts};
use crate::data::DataDir;
use crate::team::access::Call;
use crate::team::routes::Reply;

pub fn show(call: &Call) -> Result<Reply> {
    let repos = call.team.accounts.repos(&call.user)?;
    let body = html! {
        h1 { "Repositories" }
        @if repos.is_empty() {
            section.empty {
                h2 { "Nothing here yet" }
                p { "Join one with an invite below, or push a project's pages to start a new one:" }
                pre.command tabindex="0" {
                    "ctx login --server " (call.team.url_for(call.request)) " --repo my-project\nctx push"
                }
            }
        }
        ul.cards { @for repo in &repos { (card(&call.team.data, repo)?) } }
        h2 { "Join with an invite" }
        form.row method="post" action="/join" {
            (parts::form_key(&call.form_key))
            input name="key" aria-label="Invite key" placeholder="ctxi_…" autocomplete="off" required;
            button { "Join" }
        }
    };
    Ok(Reply::Screen(Screen::new("Repositories", body)))
}

fn card(data: &DataDir, repo: &Repo) -> Result<Markup> {
    let pages = data.pages(&repo.id.parse::<RepoId>()?)?;
    Ok(html! {
        li.card {
            h2 { a href={ "/repos/" (repo.id) } { (repo.id) } span.badge { (repo.role) } }
            @if let Some((repository, head)) = pages {
                @let commit = repository.find_commit(head)?;
                p {
                    (parts::commit_message(&String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default())))
                }
                p.meta {
                    span {
                        (text::count(history::page_blobs(&repository, Sha(head), "")?.len(), "page"))
                    }
                    span { "changed " (parts::ago(Time::from_seconds(commit.time().seconds()))) }
                }
            } @else {
                p.meta { "No pages yet" }
            }
        }
    })
}

pub fn join(call: &Call) -> Result<Reply> {
    Reply::redirect(&format!("/repos/{}", call.join(&call.request.field("key"))?.id))
}
