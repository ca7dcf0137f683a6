//! What is captured and injected at each moment of a conversation. A step that fails does not stop
//! the others.

use ctx_base::text::joined;
use ctx_base::{Result, system};
use ctx_knowledge::journal::Journal;
use ctx_plugin_api::events::{Answer, Moment};
use ctx_runtime::capture::Live;

use super::Hook;
use crate::fresh_clone;
use crate::inject::{self, Recipient, Start, upkeep};
use crate::sharing::arrivals;

impl Hook<'_> {
    pub(super) fn dispatch(&self) -> Answer {
        let notes = match self.event.native.is {
            Moment::SessionStart => self.start(),
            Moment::SubagentStart => self.subagent_start(),
            Moment::Prompt => self.with_arrivals(self.prompt()),
            Moment::BeforeTool => return self.before_tool(),
            Moment::AfterTool => {
                let notes = self.after_tool();
                joined(self.remind_after_tool(), "\n\n", notes)
            }
            Moment::TurnEnd => {
                let (prompt, answer) = self.event.turn();
                self.capture(|live| live.turn_end(&prompt, &answer));
                return self.share().map_or(Answer::Nothing, Answer::Notice);
            }
            Moment::Compaction => {
                self.logged(inject::after_compaction(&self.recipient())).and(None)
            }
            Moment::SessionEnd => {
                self.capture(|live| live.session_end());
                None
            }
        };
        notes.map_or(Answer::Nothing, Answer::Context)
    }

    fn start(&self) -> Option<String> {
        if self.is_duplicate() {
            return None;
        }
        self.logged(crate::request::finish_upgrade(self.project));
        let notice = self.logged(fresh_clone::pull_at_start(self.project)).flatten();
        let notice = notice.filter(|notice| notice.len() < self.event.room());
        let start = match self.event.source().as_deref() {
            Some("resume" | "fork") => Start::Resumed,
            Some("compact" | "compress") => Start::Compacted,
            Some("clear") => Start::Cleared,
            _ => Start::New,
        };
        // A resumed conversation gets no new brief, so what arrived meanwhile is still news to it.
        if !matches!(start, Start::Resumed) {
            self.logged(arrivals::skip_all(self.project, &self.event.session));
        }
        let recipient = self.recipient().after(notice.map_or(0, |notice| notice.len() + 1));
        let notes = || inject::at_start(&recipient, start);
        let notes = self
            .logged(upkeep::with_fresh_pages(self.project, Moment::SessionStart, notes))
            .flatten();
        joined(notice.map(str::to_owned), "\n", notes)
    }

    fn subagent_start(&self) -> Option<String> {
        let session = self.subagent_session().filter(|_| !self.is_duplicate())?;
        let recipient = self.recipient().with(&session, self.event.room());
        self.logged(inject::at_start(&recipient, Start::Subagent))?
    }

    /// A subagent has a context of its own, so what its parent was given does not count.
    pub(super) fn subagent_session(&self) -> Option<String> {
        Some(format!("{}/{}", self.event.session, self.event.subagent.as_ref()?))
    }

    fn prompt(&self) -> Option<String> {
        let typed = self.event.typed()?;
        self.capture(|live| live.prompt(&typed));
        if self.is_duplicate() {
            return None;
        }
        if self.event.follows_compaction(self.cwd, &typed) {
            self.logged(inject::after_compaction(&self.recipient()));
        }
        // A proposal that this brings about waits for `ctx review`.
        self.logged(self.learn_from_log());
        let reminder = self.remind(None);
        let recipient = self.recipient().after(reminder.as_ref().map_or(0, |line| line.len() + 1));
        let notes = self.logged(upkeep::with_fresh_pages(self.project, Moment::Prompt, || {
            let pending = inject::pending_since_compaction(&recipient)?;
            let used = pending.as_ref().map_or(0, |text| text.len() + 1);
            let pages = inject::for_prompt(&recipient.after(used), &typed)?;
            Ok(joined(pending, "\n", pages))
        }));
        joined(reminder, "\n", notes.flatten())
    }

    pub(super) fn recipient(&self) -> Recipient<'_> {
        Recipient::new(self.project, self.event, self.cwd)
    }

    /// A subagent's turns are not captured.
    fn capture(&self, record: impl Fn(&Live<'_>) -> Result<()>) {
        if self.event.subagent.is_none() {
            self.in_journal(record);
        }
    }

    pub(super) fn in_journal(&self, record: impl Fn(&Live<'_>) -> Result<()>) {
        if !is_capturing() {
            return;
        }
        let attempt = || record(&self.event.live(self.project, self.cwd)?);
        let first = attempt();
        let met_damage = first.as_ref().is_err_and(Journal::may_be_damaged);
        self.logged(first);
        if met_damage {
            self.logged(attempt());
        }
    }

    pub(super) fn is_duplicate(&self) -> bool {
        self.logged(self.event.is_duplicate(self.project)) == Some(true)
    }
}

pub(super) fn is_capturing() -> bool {
    system::env_switch("CONTEXO_CAPTURE_DISABLE") != Some(true)
}
