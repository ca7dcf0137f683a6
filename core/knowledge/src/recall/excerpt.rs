//! Picks the part of a conversation or a commit message that states how a subject was settled. The
//! turn that matches a prompt often only raises the problem, and the outcome follows in other words.

use ctx_base::text;

use crate::journal::Turn;
use crate::search::{Profile, SharedWord};

/// A paragraph, or a person's message, of up to this size is quoted whole or not at all.
const MAX_PASSAGE_BYTES: usize = 1200;
/// An agent's answer or a pasted plan says more than bears on the subject, so it is cut between
/// lines from this size.
const MAX_ANSWER_BYTES: usize = 500;
/// How much of a turn's relevance passes to the next turn, and to the one before.
const CARRY: (f32, f32) = (0.92, 0.3);
/// A turn below this is on another subject.
const MIN_RELEVANCE: f32 = 0.15;
/// Most decisions are in the few sentences that the user typed, and not in the answers around them.
const TYPED_WEIGHT: f32 = 3.0;
/// A passage's own words count this much more than those of the turns around it.
const OWN_WORDS_WEIGHT: f32 = 3.0;
/// So many cues of a decision raise a passage's worth by half, as does standing in the last turn.
const CUES_PER_HINT: u8 = 3;
const USER: &str = "User: ";
const AGENT: &str = "Agent: ";
const GAP: &str = "[…]\n";

struct Passage<'a> {
    turn: usize,
    speaker: &'static str,
    text: &'a str,
    /// For each of the prompt's words, whether it is here.
    has: Vec<bool>,
    /// It is a whole message of the user, and so no part of a pasted plan or log.
    is_typed: bool,
}

/// Whole messages and paragraphs in their order, within `budget` bytes. `words` are those that
/// the conversation shares with the prompt.
pub fn of_conversation(turns: &[Turn], words: &[SharedWord], budget: usize) -> String {
    let messages = turns.iter().enumerate().flat_map(|(number, turn)| {
        [(number, USER, turn.user.as_str()), (number, AGENT, turn.assistant.as_str())]
    });
    select(&passages(messages, words, budget), words, budget)
}

/// The whole message if it fits, or else its subject and its best paragraphs.
pub fn of_commit(message: &str, words: &[SharedWord], budget: usize) -> String {
    if message.len() < budget {
        return format!("{message}\n");
    }
    let (subject, body) = message.split_once('\n').unwrap_or(("", message));
    let subject = format!("{}\n", text::cut_middle(subject, budget / 2));
    let budget = budget.saturating_sub(subject.len());
    subject + &select(&passages([(0, "", body)].into_iter(), words, budget), words, budget)
}

fn select(passages: &[Passage], words: &[SharedWord], budget: usize) -> String {
    let values = values(passages, words);
    let mut by_value: Vec<usize> =
        (0..passages.len()).filter(|number| values[*number] > 0.0).collect();
    // Among equals the later one wins, since it may amend the earlier.
    by_value.sort_by(|a, b| values[*b].total_cmp(&values[*a]).then(b.cmp(a)));
    let (mut chosen, mut left) = (vec![false; passages.len()], budget);
    for number in &by_value {
        let Passage { speaker, text, .. } = passages[*number];
        if let Some(rest) = left.checked_sub(GAP.len() + speaker.len() + text.len() + 1) {
            (chosen[*number], left) = (true, rest);
        }
    }
    let (mut excerpt, mut previous) = (String::new(), None::<usize>);
    for (number, passage) in passages.iter().enumerate().filter(|(number, _)| chosen[*number]) {
        let continues = previous.is_some_and(|last| {
            (passages[last].turn, passages[last].speaker) == (passage.turn, passage.speaker)
        });
        let gap = if previous.is_some_and(|last| last + 1 < number) { GAP } else { "" };
        excerpt.extend([gap, if continues { "" } else { passage.speaker }, passage.text, "\n"]);
        previous = Some(number);
    }
    match by_value.first().filter(|_| excerpt.is_empty()) {
        Some(best) => {
            format!("{}\n", text::cut_middle(passages[*best].text, budget.saturating_sub(1)))
        }
        None => excerpt,
    }
}

/// Each message comes with the number of its turn and its speaker.
fn passages<'a>(
    messages: impl Iterator<Item = (usize, &'static str, &'a str)>,
    words: &[SharedWord],
    budget: usize,
) -> Vec<Passage<'a>> {
    let passages = messages.flat_map(|(turn, speaker, message)| {
        let paragraph = MAX_PASSAGE_BYTES.min(budget);
        let rambles = speaker == AGENT || message.len() > paragraph;
        let whole = if rambles { MAX_ANSWER_BYTES.min(budget) } else { paragraph };
        split(message, &[("\n\n", whole), ("\n", whole), (". ", paragraph)]).into_iter().map(
            move |text| {
                let is_typed = speaker == USER && text.len() == message.trim().len();
                Passage { turn, speaker, text, has: SharedWord::found_in(words, text), is_typed }
            },
        )
    });
    passages.collect()
}

/// Cuts a text at each of the `separators` in turn, while a piece is over the size that comes with it.
/// A heading, or a line that ends in a colon, stays with what it introduces.
fn split<'a>(text: &'a str, separators: &[(&str, usize)]) -> Vec<&'a str> {
    let text = text.trim();
    let Some(((separator, max_bytes), finer)) =
        separators.split_first().filter(|((_, max_bytes), _)| text.len() > *max_bytes)
    else {
        return if text.is_empty() { Vec::new() } else { vec![text] };
    };
    let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
    for part in text.split_inclusive(separator) {
        end += part.len();
        let introduces = part.trim_end().ends_with([':', '*']) || part.starts_with('#');
        if end == text.len() || (!introduces && end - start > max_bytes / 8) {
            pieces.extend(split(&text[start..end], finer));
            start = end;
        }
    }
    pieces
}

/// How much each passage is worth quoting: 0 for one on another subject.
fn values(passages: &[Passage], words: &[SharedWord]) -> Vec<f32> {
    let turns = passages.last().map_or(0, |last| last.turn + 1);
    let total: f32 = words.iter().map(|word| word.weight).sum();
    let share = |some: &[Passage]| {
        let present = words
            .iter()
            .enumerate()
            .filter(|(word, _)| some.iter().any(|passage| passage.has[*word]));
        present.map(|(_, word)| word.weight).sum::<f32>() / total.max(f32::EPSILON)
    };
    let mut relevance = vec![0.0_f32; turns];
    for turn in passages.chunk_by(|a, b| a.turn == b.turn) {
        relevance[turn[0].turn] = share(turn).powi(2).max(f32::EPSILON);
    }
    let best = relevance.iter().copied().fold(f32::EPSILON, f32::max);
    for turn in 1..turns {
        relevance[turn] = relevance[turn].max(CARRY.0 * relevance[turn - 1]);
    }
    for turn in (1..turns).rev() {
        relevance[turn - 1] = relevance[turn - 1].max(CARRY.1 * relevance[turn]);
    }
    let value = |passage: &Passage| match relevance[passage.turn] / best {
        near if near < MIN_RELEVANCE => 0.0,
        near => {
            let cues = Profile::of(passage.text).cues();
            let hints = cues / CUES_PER_HINT + u8::from(passage.turn + 1 == turns);
            let weight =
                if passage.is_typed { TYPED_WEIGHT } else { 1.0 } * (1.0 + 0.5 * f32::from(hints));
            weight * (near + OWN_WORDS_WEIGHT * share(std::slice::from_ref(passage)))
        }
    };
    passages.iter().map(value).collect()
}
