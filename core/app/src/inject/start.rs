//! The brief and the handoff, at a conversation's start and after its compaction.

use std::fs;
use std::path::PathBuf;

use ctx_base::{Logged, Result, files, text};
use ctx_knowledge::journal::Journal;
use ctx_knowledge::recall::brief;

use super::switches::Kind;
use super::{Audience, handoff, if_possible, reason};

const PREFACE: &str = include_str!("../../../../templates/recall/start.md");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    New,
    /// The conversation has its own history, and needs no handoff.
    Resumed,
    /// It has lost what it was given, and the detail of its own last turns.
    Compacted,
}

pub fn at_start(audience: &Audience, start: Start) -> Result<Option<String>> {
    if audience.room == 0 {
        return Ok(None);
    }
    if_possible(files::remove(&debt_file(audience)))?;
    // The brief is worth giving even if it cannot be recorded.
    let journal = Journal::open(audience.project).logged();
    if let (Some(journal), Start::New | Start::Compacted) = (&journal, start) {
        if_possible(journal.note_compaction(audience.session))?;
    }
    let mut parts = Vec::new();
    if let Some(journal) = &journal
        && start != Start::Resumed
        && audience.wants(Kind::Handoff)?
    {
        let handoff = handoff::compose(
            journal,
            audience.session,
            start == Start::Compacted,
            audience.room / 3,
        )?;
        parts.extend(handoff.map(|(text, reason)| (Kind::Handoff, vec![reason], text)));
    }
    if audience.wants(Kind::Start)? {
        let room = audience.room - parts.iter().map(|(.., text)| text.len() + 1).sum::<usize>();
        let budget = room.saturating_sub(PREFACE.len());
        let budget = budget.min(audience.project.config()?.brief_chars);
        let brief = brief::opening(audience.project, budget)?;
        if !brief.pages.is_empty() {
            let text = [PREFACE, &brief.text].concat();
            parts.insert(0, (Kind::Start, brief.pages.iter().map(reason).collect(), text));
        }
    }
    let mut texts = Vec::new();
    for (kind, reasons, text) in parts {
        if let Some(journal) = &journal {
            audience.record(journal, kind, reasons, &text)?;
        }
        texts.push(text);
    }
    Ok((!texts.is_empty()).then(|| texts.join("\n")))
}

/// For an agent that tells of a compaction but takes no text then: its next prompt carries it.
pub fn after_compaction(audience: &Audience) -> Result<()> {
    Journal::open(audience.project)?.note_compaction(audience.session)?;
    files::write_derived(&debt_file(audience), "")
}

pub fn owed_since_compaction(audience: &Audience) -> Result<Option<String>> {
    if fs::exists(debt_file(audience)).unwrap_or(false) {
        at_start(audience, Start::Compacted)
    } else {
        Ok(None)
    }
}

/// A file, so that a prompt need not open the journal to learn that nothing is owed.
fn debt_file(audience: &Audience) -> PathBuf {
    let name = text::short_hash(audience.session, 32);
    audience.project.local_dir().join("compacted").join(name)
}
