//! What an agent is told when it has to write a source page.

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::journal::{Journal, Turn};
use ctx_knowledge::page::{PagePath, PageType};
use ctx_knowledge::{Project, store};

use super::pending::{self, Pending};
use super::{Paused, authors};

const PUSH_PAUSED: &str = include_str!("../../../../templates/distill/push-paused.md");
const CAPTURE_SESSION: &str = include_str!("../../../../templates/distill/capture-session.md");
const RECORD: &str = include_str!("../../../../templates/distill/record.md");

/// Agents cut or refuse a tool's answer that is much longer.
const TURNS_BYTES: usize = 24_000;
/// Below this a turn says too little, so the oldest are left out instead.
const SHORTEST_TURN_BYTES: usize = 600;
const MAX_LISTED: usize = 20;

impl Paused {
    /// `<PUSH_PAUSED>`, for the agent that asked for the push.
    pub fn instructions(&self, project: &Project) -> Result<String> {
        let listed = self.pages.iter().take(MAX_LISTED).map(|path| format!("- {path}"));
        let more = self.pages.len().saturating_sub(MAX_LISTED);
        let pages: Vec<_> =
            listed.chain((more > 0).then(|| format!("- and {more} more"))).collect();
        let slug = free_slug(project, self.pages.first().map_or("session", PagePath::slug), None);
        let authors = authors::of(project, &self.pages, &self.conversations)?;
        let (pages, record) = (pages.join("\n"), record(project, &authors, &self.pages)?);
        Ok(text::fill(PUSH_PAUSED, &[("pages", &pages), ("slug", &slug), ("record", &record)]))
    }
}

/// The turns of one conversation, or of the latest, with the template of a source page.
pub fn capture_session(project: &Project, session_id: Option<&str>) -> Result<String> {
    let mut conversations = pending::pending(project, session_id)?;
    conversations.retain(|it| session_id.map_or(it.fresh, |id| id == it.session_id));
    conversations.truncate(1);
    if let Some(id) = session_id.filter(|_| conversations.is_empty()) {
        let message =
            format!("the conversation `{id}` has no captured turn that is still to be distilled");
        return Err(Error::new(Code::NotFound, message).advise("ctx capture status"));
    }
    let (slug, record) = (
        free_slug(project, "session", None),
        record(project, &Vec::from_iter(&conversations), &[])?,
    );
    Ok(text::fill(CAPTURE_SESSION, &[("slug", &slug), ("record", &record)]))
}

/// A name that no source page has, or only one with this text, so that using it replaces nothing.
pub(crate) fn free_slug(project: &Project, topic: &str, body: Option<&str>) -> String {
    let name = format!("{}-{}", Time::now().date(), &topic[..topic.len().min(150)]);
    let mut names =
        std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
    let is_free = |name: &String| {
        let Ok(slug) = name.parse() else { return true };
        let path = PagePath::new(PageType::Source, &slug);
        !project.page_file(&path).exists()
            || store::read(project, &path)
                .is_ok_and(|page| Some(page.body().trim()) == body.map(str::trim))
    };
    names.find(is_free).unwrap_or_default()
}

fn record(project: &Project, conversations: &[&Pending], pages: &[PagePath]) -> Result<String> {
    let mut turns = Vec::new();
    if let Some(journal) = Journal::open_existing(project)? {
        for Pending { id, last_turn, .. } in conversations.iter().rev() {
            turns.extend(
                journal
                    .turns(*id)?
                    .into_iter()
                    .filter(|turn| !turn.distilled && turn.id <= *last_turn),
            );
        }
    }
    if !conversations.is_empty() {
        pending::note_shown(project, conversations, pages)?;
    }
    Ok(text::fill(RECORD.trim_end(), &[("turns", &within_budget(&turns))]))
}

fn within_budget(turns: &[Turn]) -> String {
    if turns.is_empty() {
        return "(No turn has been captured for this work. Work from this conversation.)"
            .to_owned();
    }
    let left_out = turns.len().saturating_sub(TURNS_BYTES / SHORTEST_TURN_BYTES);
    let share = TURNS_BYTES / (turns.len() - left_out);
    let note = (left_out > 0).then(|| {
        format!("({} left out; `ctx capture show` has all.)", text::count(left_out, "earlier turn"))
    });
    let shown = turns[left_out..].iter().map(|turn| {
        let user = text::cut_middle(&turn.user, share / 3);
        let assistant = text::cut_middle(&turn.assistant, share - user.len());
        let files = text::one_line(&turn.files.join(", "), 200);
        let files = if files.is_empty() { files } else { format!("\nFiles: {files}") };
        let session = text::one_line(&turn.session_id, 60);
        format!("<turn session=\"{session}\">\nUser: {user}\nAgent: {assistant}{files}\n</turn>")
    });
    note.into_iter().chain(shown).collect::<Vec<_>>().join("\n")
}
