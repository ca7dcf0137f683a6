//! What an agent is told before and after a tool call, and what is learnt from its outcome.

use ctx_base::{Result, text};
use ctx_knowledge::project::FOLDER;
use ctx_plugin_api::events::Answer;
use ctx_rules::gate;
use ctx_rules::review::{self, Attempt};
use ctx_runtime::hook::{Action, Outcome};

use super::dispatch::is_capturing;
use super::{Hook, verdict};
use crate::inject;

const PROPOSED: &str = include_str!("../../../../templates/rules/proposed.md");

impl Hook<'_> {
    pub(super) fn before_tool(&self) -> Answer {
        let Some(action) = self.event.action(self.cwd) else { return Answer::Nothing };
        let warning = match self.verdict(&action) {
            Answer::Context(warning) => Some(warning),
            Answer::Nothing => None,
            stop => return stop,
        };
        self.with_pages(&action, warning).map_or(Answer::Nothing, Answer::Context)
    }

    pub(super) fn after_tool(&self) -> Option<String> {
        let action = self.event.action(self.cwd).filter(|_| !self.is_duplicate())?;
        let (outcome, written) = (self.event.outcome(self.cwd), self.written(&action));
        if !outcome.failed && !written.is_empty() {
            // What a subagent writes belongs to the turn that started it.
            self.in_journal(|live| live.wrote(&written));
        }
        let notes = self.logged(self.learn_from(&action, &outcome)).flatten();
        let notes = text::joined(notes, "\n\n", self.offer(&action, &outcome));
        let warning = match self.verdict(&action) {
            Answer::Context(warning) => Some(warning),
            _ => None,
        };
        // An answer that asks the user has no room for pages, so they may still be due.
        self.with_pages(&action, text::joined(warning, "\n\n", notes))
    }

    fn verdict(&self, action: &Action) -> Answer {
        self.logged(verdict::answer(Some(self.project), self.event, action))
            .unwrap_or(Answer::Nothing)
    }

    /// Gives context for the model.
    fn learn_from(&self, action: &Action, outcome: &Outcome) -> Result<Option<String>> {
        let command = match action {
            // A page that was just edited in place may hold a new rule.
            Action::Edit { edit, .. } if edit.paths.iter().flatten().any(|part| part == FOLDER) => {
                return gate::refresh(self.project).map(|()| None);
            }
            Action::Shell { command, .. } if is_capturing() => command,
            _ => return Ok(None),
        };
        if outcome.exit_code.is_none() && self.event.has_log() {
            return self.learn_from_log();
        }
        self.note_attempt(command, outcome)
    }

    /// For an agent whose payload does not say how a command went.
    pub(super) fn learn_from_log(&self) -> Result<Option<String>> {
        let mut notes = None;
        if is_capturing() && self.event.has_log() {
            for (command, outcome) in self.event.logged_commands(self.project, self.cwd)? {
                notes = self.note_attempt(&command, &outcome)?.or(notes);
            }
        }
        Ok(notes)
    }

    fn note_attempt(&self, command: &str, outcome: &Outcome) -> Result<Option<String>> {
        let Outcome { exit_code, failed, ref output } = *outcome;
        let (agent, session) = (self.event.agent(), &self.event.session);
        let attempt = Attempt { agent, session, command, failed, exit_code, output };
        let proposal = review::note_attempt(self.project, &attempt)?;
        Ok(proposal.map(|id| text::fill(PROPOSED, &[("id", &id)]).trim_end().to_owned()))
    }

    /// Adds the pages that govern an edit, in the room that `notes` leaves.
    fn with_pages(&self, action: &Action, notes: Option<String>) -> Option<String> {
        let used = notes.as_ref().map_or(0, |notes| notes.chars().count() + 2);
        let (event, paths) = (self.event, self.written(action));
        let room = event.room().saturating_sub(used);
        if room == 0 || paths.is_empty() {
            return notes;
        }
        let own = self.subagent_session();
        let session = own.as_ref().unwrap_or(&event.session);
        let recipient = self.recipient().with(session, room);
        text::joined(notes, "\n\n", self.logged(inject::before_edit(&recipient, &paths)).flatten())
    }

    /// The project's files that an edit writes.
    fn written(&self, action: &Action) -> Vec<String> {
        let Action::Edit { edit, .. } = action else { return Vec::new() };
        edit.paths.iter().filter_map(|path| self.project.relative(self.cwd, path)).collect()
    }
}
