//! Chooses the records, which are earlier turns and commits, to give for a prompt: the best one if
//! it more likely than not bears on it, with its amendments and its peers.

use ctx_base::Result;

use super::document::Card;
use super::index::{Index, Size};
use super::query::Query;
use super::record_rank::{Ranking, Source};

const MAX_RECORDS: usize = 4;
const MAX_AMENDMENTS: usize = 2;
/// How far below the best score another commit may be, and another conversation, which takes more
/// of the room.
const PEER_GAP: (f32, f32) = (3.0, 2.0);
/// The score that a later record on the same subject needs.
const AMENDMENT_SCORE: f32 = -5.0;

pub struct RecordMatch {
    pub card: Card,
    pub text: String,
    /// The words that it shares with the prompt, heaviest first. For a record that `follows_up`,
    /// those that it shares with the best record.
    pub shared: Vec<SharedWord>,
    /// It was found as a later word on the best record's subject.
    pub follows_up: bool,
    /// Where it stands among records of the same second.
    pub sequence: u32,
}

pub struct SharedWord {
    pub word: String,
    stem: String,
    pub weight: f32,
}

impl SharedWord {
    /// Which of these words a text has. A search for substrings finds nearly all forms of a stem,
    /// at a fraction of the cost of stemming the text.
    pub fn found_in(words: &[Self], text: &str) -> Vec<bool> {
        let plain = text.to_lowercase().replace('_', "");
        words.iter().map(|word| plain.contains(word.stem.trim_end_matches('i'))).collect()
    }
}

/// The best record first, then later ones on its subject, then its peers. Usually there is none.
pub fn match_records(
    index: &Index,
    sizes: &[Size],
    prompt: &Query,
    wanted: &dyn Fn(&Card) -> bool,
) -> Result<Vec<RecordMatch>> {
    let ranking = Ranking::new(index, sizes, prompt, wanted)?;
    let [best, others @ ..] = &ranking.sources[..] else { return Ok(Vec::new()) };
    if best.score < 0.0 {
        return Ok(Vec::new());
    }
    let first = describe(index, &ranking, best, false)?;
    // One shared word may have another sense. An identifier shares its parts too.
    let [heaviest, _, ..] = &first.shared[..] else { return Ok(Vec::new()) };
    let is_later =
        |other: &Source| (other.card.time, other.document) > (best.card.time, best.document);
    // A conversation may have named its subject long before the turn that matches best.
    let is_on_subject = |other: &Source| {
        let mut terms = prompt.terms.iter().zip(&ranking.weights).zip(&other.by_term);
        terms.any(|((term, weight), evidence)| {
            *evidence > 0.0 && (*weight >= heaviest.weight || (term.is_name() && !term.is_pasted()))
        })
    };
    let (mut later, mut peers) = (Vec::<&Source>::new(), Vec::new());
    for other in others.iter().take_while(|other| other.score >= AMENDMENT_SCORE) {
        let gap = if other.card.turn_id().is_some() { PEER_GAP.1 } else { PEER_GAP.0 };
        if later.len() < MAX_AMENDMENTS && is_later(other) && is_on_subject(other) {
            later.push(other);
        } else if peers.len() < MAX_RECORDS && other.score >= best.score - gap {
            peers.push(other);
        }
    }
    // An amendment may use the words of what it amends, and none of the prompt's.
    let original = Query::parse(&paragraphs_on(heaviest, &first.text));
    let is_other = |card: &Card| card.slug != best.card.slug && wanted(card);
    let similar = Ranking::new(index, sizes, &original, &is_other)?;
    let is_new =
        |other: &Source| later.iter().chain(&peers).all(|known| known.card.slug != other.card.slug);
    let follow_ups = similar.sources.iter();
    let follow_ups =
        follow_ups.filter(|other| other.score >= 0.0 && is_later(other) && is_new(other));
    let of_prompt = |other: &&Source| describe(index, &ranking, other, false);
    let rest = (later.iter().map(of_prompt))
        .chain(follow_ups.map(|other| describe(index, &similar, other, true)))
        .chain(peers.iter().map(of_prompt));
    [Ok(first)].into_iter().chain(rest).take(MAX_RECORDS).collect()
}

/// A text's first line, and its paragraphs that have the word. The rest may be on other things.
fn paragraphs_on(word: &SharedWord, text: &str) -> String {
    let (opening, rest) = text.split_once('\n').unwrap_or((text, ""));
    let has_word =
        |paragraph: &&str| SharedWord::found_in(std::slice::from_ref(word), paragraph)[0];
    [opening].into_iter().chain(rest.split("\n\n").filter(has_word)).collect::<Vec<_>>().join("\n")
}

fn describe(
    index: &Index,
    ranking: &Ranking,
    source: &Source,
    follows_up: bool,
) -> Result<RecordMatch> {
    let terms = ranking.query.terms.iter().zip(&ranking.weights).zip(&source.by_term);
    let shared = terms.filter(|((term, _), evidence)| **evidence > 0.0 && !term.is_everyday());
    let shared = shared.map(|((term, &weight), _)| SharedWord {
        word: term.word.clone(),
        stem: term.stem.clone(),
        weight,
    });
    let mut shared = Vec::from_iter(shared);
    shared.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let (card, text) = (source.card.clone(), index.text(source.document)?);
    Ok(RecordMatch { card, text, shared, follows_up, sequence: source.document })
}
