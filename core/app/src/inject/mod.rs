//! What reaches an agent unasked: a brief and a handoff at its start, the pages and records
//! that fit a prompt, and the pages that govern a file. Each text is recorded with its reasons.

mod handoff;
mod instructions;
mod pages;
mod records;
pub mod reminder;
pub mod report;
mod start;
pub mod switches;
pub mod upkeep;

use std::path::Path;

use ctx_base::time::Time;
use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Injection, InjectionReason, Journal};
use ctx_knowledge::recall::note::Note;
use ctx_plugin_api::wiring::Instructions;
use ctx_runtime::hook::Event;
pub use pages::before_edit;
pub use start::{Start, after_compaction, at_start, pending_since_compaction};
use switches::Kind;

/// Agents cut a longer text, or swap it for a preview.
const MAX_BYTES: usize = 9_600;
/// Less would hold a preface and no page.
const MIN_BYTES: usize = 400;

/// The conversation that a text is for.
#[derive(Clone, Copy)]
pub struct Recipient<'a> {
    project: &'a Project,
    agent: &'a str,
    instructions: &'a Instructions,
    session: &'a str,
    /// Where the agent works.
    folder: &'a Path,
    /// How many bytes arrive whole. 0 where the event takes no text.
    budget: usize,
}

impl<'a> Recipient<'a> {
    pub fn new(project: &'a Project, event: &'a Event, folder: &'a Path) -> Self {
        let (agent, session, budget) = (event.agent(), &event.session, event.room().min(MAX_BYTES));
        let instructions = &event.adapter.manifest.wiring.instructions;
        Self { project, agent, instructions, session, folder, budget }
    }

    /// A subagent has a context of its own, and so a `session` of its own.
    #[must_use]
    pub fn with(self, session: &'a str, budget: usize) -> Self {
        Self { session, budget: budget.min(MAX_BYTES), ..self }
    }

    /// With the budget that is left once so many bytes are given.
    #[must_use]
    pub fn after(self, used: usize) -> Self {
        let left = self.budget.saturating_sub(used);
        Self { budget: if left < MIN_BYTES { 0 } else { left }, ..self }
    }

    /// The best pages come first, so it is the end that goes.
    fn truncate(&self, text: &str) -> String {
        text[..text.floor_char_boundary(self.budget)].to_owned()
    }

    /// False also where the agent takes no text at this event.
    fn wants(&self, kind: Kind) -> Result<bool> {
        Ok(self.budget > 0 && kind.is_on(self.project.config()?.inject))
    }

    /// Lets `ctx injections` show a text. Its kind is a [`Kind`], unless it has no switch of its own.
    pub fn record(
        &self,
        journal: &Journal,
        kind: impl Into<&'static str>,
        reasons: Vec<InjectionReason>,
        text: &str,
    ) -> Result<()> {
        best_effort(journal.record_injection(&Injection {
            time: Time::now(),
            agent: self.agent.into(),
            session_id: self.session.into(),
            kind: kind.into().into(),
            reasons,
            text: text.into(),
        }))
    }
}

/// The pages that fit a prompt, then the earlier records that bear on it.
pub fn for_prompt(recipient: &Recipient, prompt: &str) -> Result<Option<String>> {
    let pages = pages::for_prompt(recipient, prompt)?;
    let used = pages.as_ref().map_or(0, |text| text.len() + 1);
    upkeep::index_records_for(recipient);
    let records = records::for_prompt(&recipient.after(used), prompt)?;
    Ok(text::joined(pages, "\n", records))
}

/// A text is worth giving even where nothing can be written, as on a full disk. Damage is still
/// passed on, so that the journal gets mended.
fn best_effort(bookkeeping: Result<()>) -> Result<()> {
    bookkeeping.or_else(|error| if Journal::may_be_damaged(&error) { Err(error) } else { Ok(()) })
}

fn reason(note: &Note) -> InjectionReason {
    InjectionReason { path: note.path.to_string(), why: note.why.clone() }
}
