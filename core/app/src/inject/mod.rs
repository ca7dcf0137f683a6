//! What reaches an agent unasked: a brief and a handoff at its start, the pages that fit a prompt,
//! and the pages that govern a file. Each text is recorded with its reasons.

mod defuse;
mod handoff;
mod pages;
mod start;
pub mod switches;
pub mod upkeep;

use ctx_base::Result;
use ctx_base::time::Time;
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Injection, InjectionReason, Journal};
use ctx_knowledge::recall::note::Note;
pub use defuse::defuse;
pub use pages::{before_edit, for_prompt, pages_for_prompt};
pub use start::{Start, after_compaction, at_start, owed_since_compaction};
use switches::Kind;

/// Agents cut a longer text, or swap it for a preview.
const MAX_BYTES: usize = 9_600;
/// Less would hold a preface and no page.
const LEAST_BYTES: usize = 400;

/// The conversation that a text is for.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    project: &'a Project,
    agent: &'a str,
    session: &'a str,
    /// How many bytes arrive whole. 0 where the event takes no text.
    room: usize,
}

impl<'a> Audience<'a> {
    pub fn new(project: &'a Project, agent: &'a str, session: &'a str, room: usize) -> Self {
        Self { project, agent, session, room: room.min(MAX_BYTES) }
    }

    /// With the room that is left once so many bytes are given.
    #[must_use]
    pub fn after(self, used: usize) -> Self {
        let left = self.room.saturating_sub(used);
        Self { room: if left < LEAST_BYTES { 0 } else { left }, ..self }
    }

    /// The best pages come first, so it is the end that goes.
    fn truncate(&self, text: &str) -> String {
        text[..text.floor_char_boundary(self.room)].to_owned()
    }

    /// False also where the agent takes no text at this event.
    fn wants(&self, kind: Kind) -> Result<bool> {
        Ok(self.room > 0 && kind.is_on(self.project.config()?.inject))
    }

    fn record(
        &self,
        journal: &Journal,
        kind: Kind,
        reasons: Vec<InjectionReason>,
        text: &str,
    ) -> Result<()> {
        if_possible(journal.record_injection(&Injection {
            time: Time::now(),
            agent: self.agent.to_owned(),
            session_id: self.session.to_owned(),
            kind: kind.name().to_owned(),
            reasons,
            text: text.to_owned(),
        }))
    }
}

/// A text is worth giving even where nothing can be written, as on a full disk. Damage is still
/// passed on, so that the journal gets mended.
fn if_possible(bookkeeping: Result<()>) -> Result<()> {
    bookkeeping.or_else(|error| if Journal::may_be_damaged(&error) { Err(error) } else { Ok(()) })
}

fn reason(note: &Note) -> InjectionReason {
    InjectionReason { path: note.path.to_string(), why: note.why.clone() }
}
