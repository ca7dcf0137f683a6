//! The moments at which pages go to the team, or news of theirs reaches a conversation.

use ctx_base::text;
use ctx_knowledge::journal::{InjectionReason, Journal};
use ctx_knowledge::page::PagePath;
use ctx_runtime::hook::{Action, Outcome};

use super::Hook;
use crate::sharing::{self, AgentNote, arrivals};

impl Hook<'_> {
    /// At a prompt: adds the constraints that pulls have brought, in the room that `notes` leaves.
    pub(super) fn with_arrivals(&self, notes: Option<String>) -> Option<String> {
        if self.event.subagent.is_some() {
            return notes;
        }
        sharing::pull_now_and_then(self.project);
        let room = self.event.room().saturating_sub(notes.as_ref().map_or(0, |it| it.len() + 2));
        let news = self.logged(arrivals::news(self.project, &self.event.session, room)).flatten();
        let news = news.map(|news| self.recorded(news, "constraint", "a pull brought it"));
        text::joined(notes, "\n\n", news)
    }

    /// After a tool call: the offer to share, if it pushed code.
    pub(super) fn offer(&self, action: &Action, outcome: &Outcome) -> Option<String> {
        let Action::Shell { command, .. } = action else { return None };
        let is_heard = self.event.room() > 0 && self.event.subagent.is_none();
        let offer = (is_heard && !outcome.failed)
            .then(|| sharing::offer::after_command(self.project, command));
        Some(self.recorded(self.logged(offer?)??, "offer", "the team lacks it"))
    }

    /// Gives the text, once `ctx injections` can show it.
    fn recorded(
        &self,
        AgentNote { text, pages }: AgentNote,
        kind: &'static str,
        why: &str,
    ) -> String {
        let reason =
            |path: &PagePath| InjectionReason { path: path.to_string(), why: why.to_owned() };
        let reasons = pages.iter().map(reason).collect();
        let record = |journal| self.recipient().record(&journal, kind, reasons, &text);
        self.logged(Journal::open(self.project).and_then(record));
        text
    }

    /// At the end of a turn: sets off what goes unasked, and gives the notice of what does not.
    pub(super) fn share(&self) -> Option<String> {
        if self.event.subagent.is_some() {
            return None;
        }
        self.logged(sharing::auto::start(self.project));
        self.event.takes_notice().then(|| self.logged(sharing::notice::due(self.project))?)?
    }
}
