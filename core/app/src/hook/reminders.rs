//! The moments at which an agent may be reminded to write a page.

use ctx_rules::gate::shell::{self, Run, Surroundings};
use ctx_runtime::capture;
use ctx_runtime::hook::Action;

use super::Hook;
use super::dispatch::is_capturing;
use crate::inject::reminder::{self, Cause};

impl Hook<'_> {
    /// A subagent has not heard the person, so it gets none.
    pub(super) fn remind(&self, seen: Option<Cause>) -> Option<String> {
        let applies = is_capturing() && self.event.subagent.is_none();
        applies.then(|| self.logged(reminder::remind(&self.recipient(), seen))?)?
    }

    pub(super) fn remind_after_tool(&self) -> Option<String> {
        let cause = match self.event.action(self.cwd)? {
            Action::Shell { command, .. }
                if commits(&command) && !self.event.outcome(self.cwd).failed =>
            {
                Cause::Commit
            }
            _ if capture::was_interjected(
                &self.event.adapter,
                &self.event.transcript(self.cwd)?,
            ) =>
            {
                Cause::Interjection
            }
            _ => return None,
        };
        self.remind(Some(cause))
    }
}

fn commits(command: &str) -> bool {
    let is_commit = |run: &Run| {
        run.program == "git"
            && run.words.first().is_some_and(|word| word.text == "commit")
            && run.harmless.is_empty()
    };
    command.contains("commit")
        && shell::effects(command, &Surroundings::default()).runs.iter().any(is_commit)
}
