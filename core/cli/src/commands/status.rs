//! `ctx status`.

use ctx_app::status::status;
use ctx_base::{Result, text};
use ctx_knowledge::config::Mode;
use ctx_knowledge::sync::{Note, PageStatus, State, StatusDoc};

use super::arguments::Offline;
use crate::cli::Cli;
use crate::lines::{self, listing, warnings};
use crate::report::Report;
use crate::style;

/// Show each page's sync state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx status --offline")]
pub struct Args {
    #[command(flatten)]
    offline: Offline,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (project, network) = (cli.project()?, self.offline.network(cli));
        let document = cli.waiting("Comparing", || status(&project, network))?;
        let emitted = cli.emit(&document);
        // The process ends here, and freeing 10,000 pages one by one would take milliseconds.
        std::mem::forget(document);
        emitted
    }
}

impl Report for StatusDoc {
    fn human(&self) -> String {
        let mut pages: Vec<_> = self.changed.iter().collect();
        // What needs a person comes first, since the list may be cut.
        pages.sort_by_key(|page| {
            !matches!(page.state, State::Conflict | State::Invalid | State::Unverified)
        });
        let rows = listing(&pages, |page| [paint(page.state), page.path.clone(), remark(page)]);
        let error = self.remote.error.as_ref().map(|error| style::warning(format!("{error}\n")));
        format!(
            "{}\n{}{}\n{rows}{}{}{}{}",
            remote_line(self),
            followed_line(self),
            counts_line(self),
            captures(self),
            error.unwrap_or_default(),
            warnings(&self.warnings),
            lines::commands("try", next_steps(self))
        )
    }
}

fn remote_line(status: &StatusDoc) -> String {
    match (&status.server.url, &status.server.branch) {
        _ if status.project.mode == Mode::InRepo => "Pages are committed with the code".to_owned(),
        (Some(url), Some(branch)) => {
            let asked = if status.offline { style::dim(" (not contacted)") } else { String::new() };
            format!("Remote: {}, branch {branch}{asked}", style::accent(url))
        }
        _ => "Remote: none".to_owned(),
    }
}

fn followed_line(StatusDoc { followed, .. }: &StatusDoc) -> String {
    let remotes = followed.iter().map(|remote| match remote.pages {
        0 => format!("{} (no pages pulled)", remote.name),
        pages => format!("{} ({})", remote.name, text::count(pages, "page")),
    });
    let remotes = remotes.collect::<Vec<_>>().join(", ");
    if remotes.is_empty() { remotes } else { format!("Following: {remotes}\n") }
}

fn counts_line(StatusDoc { counts, .. }: &StatusDoc) -> String {
    let numbers = [
        (counts.unchanged, "unchanged"),
        (counts.modified, "modified"),
        (counts.new, "new"),
        (counts.behind, "incoming"),
        (counts.conflict, "in conflict"),
        (counts.deleted_local, "deleted here"),
        (counts.invalid, "invalid"),
        (counts.unverified, "unverified"),
    ];
    let parts = numbers.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<_> = parts.map(|(number, what)| format!("{number} {what}")).collect();
    format!("Pages: {}", if parts.is_empty() { "none yet".to_owned() } else { parts.join(", ") })
}

fn paint(state: State) -> String {
    match state {
        State::Conflict | State::Invalid => style::bad(state),
        State::Modified | State::New => style::good(state),
        State::Incoming | State::IncomingNew => style::accent(state),
        _ => style::caution(state),
    }
}

fn remark(page: &PageStatus) -> String {
    let teammate = page.remote.as_ref().and_then(|remote| remote.author.as_ref());
    if let Some(rename) = &page.renamed {
        let edit = match (page.state, &rename.by) {
            (State::Conflict, Some(_)) => ", changed here",
            (State::Conflict, None) => ", changed on the remote",
            _ => "",
        };
        return style::dim(format!("{rename}{edit}"));
    }
    match (&page.invalid, page.state, teammate) {
        (Some(invalid), ..) => invalid.message.clone(),
        _ if page.notes.contains(&Note::RemovedOnServer) => {
            style::dim(format!("removed by {}", teammate.map_or("a teammate", String::as_str)))
        }
        (_, State::Conflict, _) if page.notes.contains(&Note::RemovalPending) => {
            style::dim("removed here, changed on the remote")
        }
        _ if page.notes.contains(&Note::RemovalPending) => style::dim("the next push removes it"),
        (_, State::IncomingNew, Some(teammate)) => style::dim(format!("new, from {teammate}")),
        (_, State::Incoming | State::Conflict, Some(teammate)) => {
            style::dim(format!("changed by {teammate}"))
        }
        _ if page.notes.contains(&Note::MissingOnServer) => style::dim("missing on the remote"),
        _ if page.notes.contains(&Note::RemoteChanged) => style::dim("changed on the remote"),
        _ => String::new(),
    }
}

fn captures(StatusDoc { captures, .. }: &StatusDoc) -> String {
    if captures.fresh == 0 {
        return String::new();
    }
    let guard = if captures.blocks_push {
        ". Ask your agent to push, so that it also records the reasoning."
    } else {
        ""
    };
    format!(
        "Captured: {} not yet distilled into a source page{guard}\n",
        text::count(captures.fresh, "recent conversation")
    )
}

fn next_steps(status: &StatusDoc) -> Vec<String> {
    let counts = &status.counts;
    if status.project.mode == Mode::InRepo {
        return (counts.ahead > 0)
            .then(|| "git add .contexo && git commit".to_owned())
            .into_iter()
            .collect();
    }
    if let Some(error) = &status.remote.error {
        return error.advice.clone();
    }
    let conflict = status.changed.iter().find(|page| page.state == State::Conflict);
    let can_push = status.changed.iter().any(PageStatus::is_outgoing)
        && !status.captures.blocks_push
        && status.server.url.is_some();
    let steps = [
        conflict.map(|page| {
            let is_removal = [Note::RemovedOnServer, Note::RemovalPending]
                .iter()
                .any(|it| page.notes.contains(it));
            let way = if is_removal && page.renamed.is_none() { "--theirs" } else { "--merge" };
            format!("ctx resolve {} {way}", page.path)
        }),
        (counts.behind > 0).then(|| "ctx pull".to_owned()),
        can_push.then(|| "ctx push".to_owned()),
    ];
    steps.into_iter().flatten().collect()
}
