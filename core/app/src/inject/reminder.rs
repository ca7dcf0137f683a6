//! Gets the agent to write pages unasked: an instruction at the start, and a reminder now and then.
//! Only the moment is chosen here. Whether there is a lesson is for the model to judge.

use std::time::UNIX_EPOCH;

use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Journal, Opening};
use ctx_knowledge::page::PageType;

use super::Recipient;
use super::switches::Kind;

pub(super) const INSTRUCTION: &str = include_str!("../../../../templates/reminders/instruction.md");
const REMINDER: &str = include_str!("../../../../templates/reminders/reminder.md");

/// At most one reminder comes in this many prompts.
const MIN_GAP: usize = 5;
/// One is due after this many prompts without a page.
const QUIET_PROMPTS: usize = 6;
/// Short conversations could each have one, so the rate also holds over this many of the project's prompts.
const PROJECT_PROMPTS: u32 = 100;
const MAX_TURNS: u32 = 32;

const FIRST_WORDS: [&str; 6] = ["no", "nope", "wait", "stop", "actually", "but"];
const PHRASES: [&str; 24] = [
    "don't",
    "dont",
    "do not",
    "never",
    "always",
    "instead",
    "rather",
    "shouldn't",
    "should not",
    "should be",
    "must",
    "wrong",
    "incorrect",
    "not what",
    "prefer",
    "avoid",
    "remember",
    "from now on",
    "we use",
    "why did you",
    "revert",
    "undo",
    "i told you",
    "i said",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Correction,
    /// The person refused a call, answered a question or spoke up while the agent worked.
    Interjection,
    Commit,
    NoPage,
}

impl Cause {
    fn sentence(self) -> &'static str {
        match self {
            Self::Correction => "The user may have corrected you or stated a preference.",
            Self::Interjection => "The user stepped in while you worked.",
            Self::Commit => "Work was just committed.",
            Self::NoPage => "Several prompts have passed without a new page.",
        }
    }
}

/// The reminder that is due, if any. `seen` is what a tool call has just shown; at a prompt it is
/// `None`. A correction that comes too soon after a reminder gets its own once the gap has passed.
pub fn remind(recipient: &Recipient, seen: Option<Cause>) -> Result<Option<String>> {
    let wanted =
        recipient.wants(Kind::Reminder)?.then(|| Journal::open_existing(recipient.project));
    let Some(journal) = wanted.transpose()?.flatten() else { return Ok(None) };
    let last = journal.last_reminder(recipient.session)?;
    let turns = journal.openings(recipient.session, last.unwrap_or(0), MAX_TURNS)?;
    let cause = due(&turns, last.is_some(), seen, || last_page_change(recipient.project));
    let Some((cause, turn)) = cause.zip(turns.iter().max_by_key(|turn| turn.turn)) else {
        return Ok(None);
    };
    if journal.recent_reminders(PROJECT_PROMPTS)? >= PROJECT_PROMPTS / MIN_GAP as u32 {
        return Ok(None);
    }
    let line = text::fill(REMINDER.trim_end(), &[("cause", cause.sentence())]);
    recipient.record(&journal, Kind::Reminder, vec![turn.reason(cause.sentence())], &line)?;
    Ok(Some(line))
}

/// `turns` are those since the last reminder, or since the conversation began.
fn due(
    turns: &[Opening],
    was_reminded: bool,
    seen: Option<Cause>,
    page_changed_at: impl Fn() -> i64,
) -> Option<Cause> {
    let prompts = || turns.iter().filter(|turn| turn.is_prompt);
    if was_reminded && prompts().count() < MIN_GAP {
        return None;
    }
    // A conversation's first prompt has nothing to correct.
    let mut replies = turns.iter().skip(usize::from(!was_reminded)).rev();
    let said = replies.find_map(|turn| match turn.is_prompt {
        true => sounds_like_correction(&turn.words).then_some(Cause::Correction),
        false => Some(Cause::Interjection),
    });
    let is_quiet =
        || prompts().nth_back(QUIET_PROMPTS - 1).is_some_and(|first| first.at >= page_changed_at());
    seen.or(said).or_else(|| is_quiet().then_some(Cause::NoPage))
}

fn sounds_like_correction(prompt: &str) -> bool {
    let prompt = prompt.to_lowercase().replace('’', "'");
    let words: Vec<_> = prompt
        .split(|c: char| !c.is_alphanumeric() && c != '\'')
        .filter(|word| !word.is_empty())
        .collect();
    let spaced = format!(" {} ", words.join(" "));
    words.first().is_some_and(|first| FIRST_WORDS.contains(first))
        || PHRASES.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// A page is saved by a rename, which changes the time of its folder.
fn last_page_change(project: &Project) -> i64 {
    let changed = |kind: PageType| {
        let time = project.dir().join(kind.folder()).metadata().ok()?.modified().ok()?;
        Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed())
    };
    PageType::ALL.into_iter().filter_map(changed).max().unwrap_or(0)
}
