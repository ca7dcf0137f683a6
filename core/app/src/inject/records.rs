//! The passages of the user's earlier conversations, and the commit messages, that bear on a prompt.

use ctx_base::time::Time;
use ctx_base::{Logged, Result, text};
use ctx_knowledge::journal::{InjectionReason, Journal};
use ctx_knowledge::recall::excerpt;
use ctx_knowledge::search::{self, Card, RecordMatch};
use ctx_knowledge::{Project, git};
use schemars::JsonSchema;
use serde::Serialize;

use super::Recipient;
use super::switches::Kind;

const PREFACE: &str = include_str!("../../../../templates/recall/records.md");
/// With the element around it, the text stays under 4,000 characters.
const MAX_BYTES: usize = 3_900;
/// The turns on either side of the one that matches, among which the outcome is looked for.
const NEARBY_TURNS: u32 = 15;
const SHOWN_WORDS: usize = 6;

/// A part of an earlier conversation, or a commit's message.
#[derive(Serialize, JsonSchema)]
pub struct Record {
    /// `journal/<session>/<turn>` or `commit/<sha>`.
    pub path: String,
    /// Why it was chosen.
    pub why: String,
    /// A line with its origin and date, then what was said.
    pub text: String,
    #[serde(skip)]
    kind: Kind,
}

pub fn for_prompt(recipient: &Recipient, prompt: &str) -> Result<Option<String>> {
    let Recipient { project, session, budget, .. } = *recipient;
    let mut kinds = Vec::new();
    for kind in [Kind::Conversation, Kind::Commit] {
        kinds.extend(recipient.wants(kind)?.then_some(kind));
    }
    if kinds.is_empty() {
        return Ok(None);
    }
    let wanted = |card: &Card| card.slug != session && kinds.contains(&kind_of(card));
    let mut found = search::match_records(project, prompt, &wanted)?;
    if found.is_empty() {
        return Ok(None);
    }
    let journal = Journal::open(project).logged();
    if let Some(journal) = &journal {
        let started = journal.started_at(session)?;
        for kind in &kinds {
            let given = journal.injected_pages(session, kind.name())?;
            found.retain(|record| {
                given.iter().all(|path| path.split('/').nth(1) != Some(&record.card.slug))
            });
        }
        found.retain(|record| !is_own_commit(project, &record.card, started));
    }
    let records = quote(journal.as_ref(), found, budget)?;
    for kind in kinds {
        let own = || records.iter().filter(|record| record.kind == kind);
        if let Some(journal) = journal.as_ref().filter(|_| own().next().is_some()) {
            let reasons = own().map(|record| InjectionReason {
                path: record.path.clone(),
                why: record.why.clone(),
            });
            let text: String = own().map(|record| record.text.as_str()).collect();
            recipient.record(journal, kind, reasons.collect(), &text)?;
        }
    }
    let texts: String = records.into_iter().map(|record| record.text).collect();
    Ok((!texts.is_empty()).then(|| PREFACE.to_owned() + &texts))
}

/// What a prompt would bring in a new conversation.
pub fn preview(project: &Project, prompt: &str) -> Result<Vec<Record>> {
    let found = search::match_records(project, prompt, &|_| true)?;
    quote(Journal::open_existing(project)?.as_ref(), found, MAX_BYTES)
}

fn kind_of(card: &Card) -> Kind {
    if card.turn_id().is_some() { Kind::Conversation } else { Kind::Commit }
}

/// A commit that this user made since the conversation started is no news to it.
fn is_own_commit(project: &Project, card: &Card, started: Option<Time>) -> bool {
    let is_since = started.is_some() && card.time > started && card.time <= Some(Time::now());
    is_since && card.author.is_some() && card.author == git::user_name(project)
}

/// The records with their texts, oldest first. `found` has the best first, which gets a double share
/// of the budget. What a short text does not need goes to the longer ones.
fn quote(journal: Option<&Journal>, found: Vec<RecordMatch>, budget: usize) -> Result<Vec<Record>> {
    let mut left = budget.min(MAX_BYTES).saturating_sub(PREFACE.len());
    let mut shares = found.len() + 1;
    let mut found: Vec<_> = found.into_iter().enumerate().collect();
    found.sort_by_key(|(place, record)| {
        (record.card.turn_id().is_some(), *place == 0, record.text.len())
    });
    let mut records = Vec::new();
    for (place, RecordMatch { card, text, shared, follows_up, sequence }) in found {
        let own_shares = if place == 0 { 2 } else { 1 };
        let heading = format!("\nFrom {}:\n", card.origin());
        let room = (left * own_shares / shares).saturating_sub(heading.len());
        shares -= own_shares;
        let body = match (card.turn_id(), journal) {
            _ if room < super::MIN_BYTES / 2 => String::new(),
            // The journal is read, not the index, so that a turn is gone as soon as it is deleted.
            (Some(turn), Some(journal)) => {
                excerpt::of_conversation(&journal.turns_around(turn, NEARBY_TURNS)?, &shared, room)
            }
            (Some(_), None) => String::new(),
            (None, _) => excerpt::of_commit(&text, &shared, room),
        };
        if body.is_empty() {
            continue;
        }
        left -= heading.len() + body.len();
        let words: Vec<_> =
            shared.iter().take(SHOWN_WORDS).map(|shared| shared.word.as_str()).collect();
        let why =
            if follows_up { "follows up on a record, with the words" } else { "shares the words" };
        let (why, kind) =
            (format!("{why}: {}", text::one_line(&words.join(", "), 200)), kind_of(&card));
        records.push((
            (card.time, sequence),
            Record { path: card.path, why, text: heading + &body, kind },
        ));
    }
    records.sort_by_key(|(order, _)| *order);
    Ok(records.into_iter().map(|(_, record)| record).collect())
}
