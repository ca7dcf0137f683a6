//! The brief and the handoff, at a conversation's start and after its compaction.

use std::fs;
use std::path::PathBuf;

use ctx_base::{Logged, Result, files, text};
use ctx_knowledge::catalog::Summary;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::recall::start;

use super::instructions::Loaded;
use super::switches::Kind;
use super::{Recipient, best_effort, handoff, reason, reminder, upkeep};

const PREFACE: &str = include_str!("../../../../templates/recall/start.md");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    New,
    /// The conversation has its own history, and needs no handoff.
    Resumed,
    /// The user emptied it, and wants nothing of it back.
    Cleared,
    /// It has lost what it was given, and the detail of its own last turns.
    Compacted,
    /// It has one task from its parent, and gets the pages alone.
    Subagent,
}

pub fn at_start(recipient: &Recipient, start: Start) -> Result<Option<String>> {
    if recipient.budget == 0 {
        return Ok(None);
    }
    best_effort(files::remove(&pending_brief_marker(recipient)))?;
    // The brief is worth giving even if it cannot be recorded.
    let journal = Journal::open(recipient.project).logged();
    if let (Some(journal), Start::New | Start::Cleared | Start::Compacted) = (&journal, start) {
        best_effort(journal.note_compaction(recipient.session))?;
    }
    let (mut parts, is_small) = (Vec::new(), start::is_small(recipient.project));
    if let Some(journal) = &journal
        && recipient.wants(Kind::Handoff)?
    {
        let handoff = handoff::compose(journal, recipient, start, recipient.budget / 3)?;
        parts.extend(handoff.map(|(text, reason)| (Kind::Handoff, vec![reason], text)));
    }
    if recipient.wants(Kind::Start)? {
        let left = recipient.budget - parts.iter().map(|(.., text)| text.len() + 1).sum::<usize>();
        let instruction = if start != Start::Subagent && recipient.wants(Kind::Reminder)? {
            reminder::INSTRUCTION
        } else {
            ""
        };
        let project = recipient.project;
        let budget = left
            .saturating_sub(instruction.len() + PREFACE.len())
            .min(project.config()?.brief_chars);
        let folder = project.relative(recipient.folder, ".".as_ref()).unwrap_or_default();
        let loaded = Loaded::new(recipient);
        let wanted = |page: &Summary| !loaded.has_source_of(page) && !loaded.has_summary_of(page);
        let brief = start::brief(project, &folder, budget, is_small, wanted)?;
        let pages = (!brief.pages.is_empty()).then(|| [PREFACE, &brief.text].concat());
        let text = instruction.to_owned() + &pages.unwrap_or_default();
        if !text.is_empty() {
            parts.insert(0, (Kind::Start, brief.pages.iter().map(reason).collect(), text));
        }
    }
    let mut texts = Vec::new();
    for (kind, reasons, text) in parts {
        if let Some(journal) = &journal {
            recipient.record(journal, kind, reasons, &text)?;
        }
        texts.push(text);
    }
    if is_small {
        upkeep::index_records_for(recipient);
    } else {
        upkeep::reindex_in_background(recipient.project).logged();
    }
    Ok((!texts.is_empty()).then(|| texts.join("\n")))
}

/// For an agent that tells of a compaction but takes no text then: its next prompt carries it.
pub fn after_compaction(recipient: &Recipient) -> Result<()> {
    Journal::open(recipient.project)?.note_compaction(recipient.session)?;
    files::write_derived(&pending_brief_marker(recipient), "")
}

pub fn pending_since_compaction(recipient: &Recipient) -> Result<Option<String>> {
    if fs::exists(pending_brief_marker(recipient)).unwrap_or(false) {
        at_start(recipient, Start::Compacted)
    } else {
        Ok(None)
    }
}

/// A file, so that a prompt need not open the journal to learn that nothing is pending.
fn pending_brief_marker(recipient: &Recipient) -> PathBuf {
    let name = text::short_hash(recipient.session, 32);
    recipient.project.local_dir().join("compacted").join(name)
}
