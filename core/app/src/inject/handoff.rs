//! Where this person's last conversation stopped, in whichever agent it was.

use std::collections::BTreeSet;

use ctx_base::{Result, text};
use ctx_knowledge::journal::{InjectionReason, Journal, Turn};

use super::{Recipient, Start};

const TEMPLATE: &str = include_str!("../../../../templates/recall/handoff.md");
const LAST_TURNS: usize = 2;
const MAX_FILES_CHARS: usize = 300;

/// At most `budget` bytes. A new conversation gets the one before it, and a compacted one its own.
pub fn compose(
    journal: &Journal,
    recipient: &Recipient,
    start: Start,
    budget: usize,
) -> Result<Option<(String, InjectionReason)>> {
    let session = match start {
        Start::New => journal.last_conversation(recipient.project, recipient.session)?,
        Start::Compacted => Some(recipient.session.to_owned()),
        Start::Resumed | Start::Cleared | Start::Subagent => None,
    };
    let Some(session) = session else { return Ok(None) };
    let turns = journal.first_and_last_turns(&session, LAST_TURNS)?;
    // Before its first answer, all that a conversation would be told is the prompt that it is given.
    if start == Start::Compacted && turns.iter().all(|turn| turn.assistant.is_empty()) {
        return Ok(None);
    }
    let Some(last) = turns.last().filter(|_| budget > TEMPLATE.len()) else {
        return Ok(None);
    };
    let branch = last.branch.as_ref().map(|name| format!(", on branch {name}")).unwrap_or_default();
    let about = format!("in {}, {}{branch}", last.agent, last.at);
    let body =
        text::fill(TEMPLATE, &[("about", &about), ("turns", &summarize(&turns, budget / 12))]);
    let reason = InjectionReason {
        path: format!("journal/{}", last.session_id),
        why: format!("your last conversation, {about}"),
    };
    Ok(Some((text::cut_middle(&body, budget).into_owned(), reason)))
}

/// The opening request and the last turns. The last answer says most, and gets most of the budget.
fn summarize(turns: &[Turn], share: usize) -> String {
    let mut lines = Vec::new();
    let mut quote = |label: &str, words: &str, shares: usize| {
        if !words.is_empty() {
            lines.push(format!("{label}: {}", text::cut_middle(words, shares * share)));
        }
    };
    for (number, turn) in turns.iter().enumerate() {
        let is_last = number + 1 == turns.len();
        if number + LAST_TURNS < turns.len() {
            quote("It began with", &turn.user, 1);
        } else {
            quote("User", &turn.user, if is_last { 2 } else { 1 });
            quote("Agent", &turn.assistant, if is_last { 4 } else { 1 });
        }
    }
    let files: BTreeSet<&str> =
        turns.iter().flat_map(|turn| &turn.files).map(String::as_str).collect();
    quote("Files changed", &text::one_line(&Vec::from_iter(files).join(", "), MAX_FILES_CHARS), 2);
    lines.join("\n")
}
