//! Gets the agent to write pages unasked: an instruction at the start, and a reminder now and then.
//! Only the moment is chosen here. Whether there is a lesson is for the model to judge.

use std::ops::Range;

use ctx_base::time::Time;
use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Journal, Opening};
use ctx_knowledge::page::PageType;

use super::Recipient;
use super::switches::Kind;

pub(super) const INSTRUCTION: &str = include_str!("../../../../templates/reminders/instruction.md");
const REMINDER: &str = include_str!("../../../../templates/reminders/reminder.md");

/// Each prompt of a conversation earns one credit, and a reminder costs this many.
const COST: usize = 5;
/// However much credit was saved, reminders are this many prompts apart.
const MIN_GAP: usize = 4;
/// One is due after this many prompts without a page.
const QUIET_PROMPTS: usize = 6;
/// Short conversations could each have one, so the rate also holds over this many of the project's prompts.
const PROJECT_PROMPTS: u32 = 100;
const MAX_TURNS: u32 = 64;
/// A prompt of this size has room for a reason. In any language, shorter ones are mostly orders,
/// and longer ones were pasted.
const STATEMENT_BYTES: Range<usize> = 80..600;

const FIRST_WORDS: [&str; 6] = ["no", "nope", "wait", "stop", "actually", "but"];
const PHRASES: [&str; 29] = [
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
    "you forgot",
    "you missed",
    "belongs",
    "have to",
    "has to",
];
/// These have such words, and correct nothing.
const COURTESIES: [&str; 4] = ["no worries", "no problem", "never mind", "don't worry"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Correction,
    /// The person refused a call, answered a question or spoke up while the agent worked.
    Interjection,
    Commit,
    /// A prompt was long enough to explain something.
    Statement,
    NoPage,
}

impl Cause {
    fn sentence(self) -> &'static str {
        match self {
            Self::Correction => "The user may have corrected you or stated a preference.",
            Self::Interjection => "The user stepped in while you worked.",
            Self::Commit => "Work was just committed.",
            Self::Statement => "The user may have explained how things are done here.",
            Self::NoPage => "Several prompts have passed without a new page.",
        }
    }

    /// The credit that it takes. A conversation may end at any prompt, so the likelier a lesson is,
    /// the more of the cost may be borrowed.
    fn credit(self, is_first: bool) -> usize {
        match self {
            Self::Correction | Self::Interjection | Self::Commit if is_first => 0,
            Self::Correction | Self::Interjection => 2,
            Self::Statement => COST,
            Self::Commit | Self::NoPage => COST + 1,
        }
    }
}

/// The reminder that is due, if any. `seen` is what a tool call has just shown; at a prompt it is
/// `None`. A correction that comes too soon after a reminder gets its own once the gap has passed.
pub fn remind(recipient: &Recipient, seen: Option<Cause>) -> Result<Option<String>> {
    let wanted =
        recipient.wants(Kind::Reminder)?.then(|| Journal::open_existing(recipient.project));
    let Some(journal) = wanted.transpose()?.flatten() else { return Ok(None) };
    let reminded = journal.reminded_turns(recipient.session)?;
    let turns = journal.openings(recipient.session, MAX_TURNS)?;
    let cause = due(&turns, &reminded, seen, || last_page_change(recipient.project));
    let Some((cause, turn)) = cause.zip(turns.iter().max_by_key(|turn| turn.turn)) else {
        return Ok(None);
    };
    if journal.recent_reminders(PROJECT_PROMPTS)? >= PROJECT_PROMPTS / COST as u32 {
        return Ok(None);
    }
    let line = text::fill(REMINDER.trim_end(), &[("cause", cause.sentence())]);
    recipient.record(&journal, Kind::Reminder, vec![turn.reason(cause.sentence())], &line)?;
    Ok(Some(line))
}

/// `turns` are the conversation's latest, and `reminded` the ids of all that had a reminder.
fn due(
    turns: &[Opening],
    reminded: &[i64],
    seen: Option<Cause>,
    page_changed_at: impl Fn() -> i64,
) -> Option<Cause> {
    let last = reminded.iter().max();
    let since = || turns.iter().filter(|turn| Some(&turn.turn) > last);
    let prompts = || since().filter(|turn| turn.is_prompt);
    if last.is_some() && prompts().count() < MIN_GAP {
        return None;
    }
    let earned = turns.iter().filter(|turn| turn.is_prompt).count();
    let spent = COST * turns.iter().filter(|turn| reminded.contains(&turn.turn)).count();
    let is_affordable = |cause: &Cause| earned >= spent + cause.credit(last.is_none());
    // A conversation's first prompt has nothing to correct.
    let said = since().skip(usize::from(last.is_none())).filter_map(cause_in);
    let is_quiet = |_: &Cause| {
        prompts().nth_back(QUIET_PROMPTS - 1).is_some_and(|first| first.at >= page_changed_at())
    };
    let likeliest = seen.into_iter().chain(said).min_by_key(|cause| cause.credit(last.is_none()));
    likeliest.or_else(|| Some(Cause::NoPage).filter(is_quiet)).filter(is_affordable)
}

fn cause_in(turn: &Opening) -> Option<Cause> {
    match &turn.words {
        _ if !turn.is_prompt => Some(Cause::Interjection),
        words if sounds_like_correction(words) => Some(Cause::Correction),
        words if STATEMENT_BYTES.contains(&words.len()) && !words.starts_with('/') => {
            Some(Cause::Statement)
        }
        _ => None,
    }
}

fn sounds_like_correction(prompt: &str) -> bool {
    let prompt = prompt.to_lowercase().replace('’', "'");
    let prompt = COURTESIES.iter().fold(prompt, |prompt, courtesy| prompt.replace(courtesy, ""));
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
    let changed = |kind: PageType| Time::of_file(&project.dir().join(kind.folder()));
    PageType::ALL.into_iter().filter_map(changed).max().map_or(0, Time::seconds)
}
