//! Decides which records, which are earlier turns and commits, clearly bear on a prompt. Any long
//! history has some text that shares a few words with a prompt by chance. So the best record counts
//! only if its BM25 score is high for a history and a prompt of that size.

use ctx_base::Result;

use super::document::{Card, Class};
use super::index::{self, Index, Size};
use super::matches::{Matches, inverse_frequency, length_norm, saturate};
use super::postings::List;
use super::query::{Query, Term};
use super::rationale;
use super::words::Form;

const CANDIDATES: usize = 40;
/// So many commits and conversations among them are scored in full.
const SOURCES: usize = 12;
/// A word is common if this many records have it, and a twentieth of all.
const COMMON_TERM_RECORDS: usize = 2000;
/// In the list of a common word.
const BYTES_PER_POSTING: usize = 2;
const MAX_RECORDS: usize = 4;
const MAX_AMENDMENTS: usize = 2;
/// BM25's `k1` and `b`. The average length is fixed, since a turn is ten times as long as a
/// commit message, and the mix of the two should not move the scale.
const BM25: (f32, f32) = (1.2, 0.8);
const AVERAGE_WORDS: f32 = 120.0;
/// A problem and its outcome are often a few turns apart, so the words of this many turns on either
/// side count too, at this share.
const NEARBY: (usize, f32) = (2, 0.75);
/// A long answer may settle a point in one paragraph, so a passage is also scored as a text of its own.
const PASSAGE_WORDS: u32 = 70;
/// The share of its score that a commit keeps if its message gives no reason. A function has many
/// commits, and few of them decide anything.
const WITHOUT_RATIONALE: f32 = 0.6;
/// A conversation is likelier than a commit to hold a reason.
const CONVERSATION_WEIGHT: f32 = 1.05;
/// Rarity counts by this power, around a word of that weight: several shared words say more about a
/// text's subject than one very rare name.
const RARITY: (f32, f32) = (0.8, 6.0);
/// A shorter text has no room for a decision.
const MIN_WORDS: u32 = 10;
/// A shorter history is judged as if it were a sample of this many records.
const MIN_COLLECTION_SIZE: usize = 300;
/// The score needed, counted in words that only one record has, and the power of the prompt's length
/// by which it grows. The runners-up do not raise it: an important subject has many records.
const SCORE_NEEDED: (f32, f32) = (2.45, 0.4);
/// A source stands out if it scores this many times as much as the one in that place. It then needs
/// only this share of the score.
const MARGIN: f32 = 2.0;
const CHANCE_PLACE: usize = 5;
const SHARE_IF_OUTSTANDING: f32 = 0.74;
/// The share of the best score that another commit needs, and another conversation, which takes
/// more of the room.
const PEER_SHARE: (f32, f32) = (0.65, 0.85);
/// The share that a later record on the same subject needs.
const AMENDMENT_SHARE: f32 = 0.3;

pub struct RecordMatch {
    pub card: Card,
    pub text: String,
    /// The stems that it shares with the prompt and their weights, heaviest first. For a record
    /// that `follows_up`, those that it shares with the best record.
    pub shared: Vec<(String, f32)>,
    /// It was found as a later word on the best record's subject.
    pub follows_up: bool,
    /// Where it stands among records of the same second.
    pub sequence: u32,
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
    if best.score < ranking.needed.min(ranking.outstanding) {
        return Ok(Vec::new());
    }
    let first = ranking.describe(index, best, false)?;
    // One shared word may have another sense. An identifier shares its parts too.
    let [(heaviest, weight), _, ..] = &first.shared[..] else { return Ok(Vec::new()) };
    let is_later =
        |other: &Source| (other.card.time, other.document) > (best.card.time, best.document);
    // A conversation may have named its subject long before the turn that matches best.
    let is_on_subject = |other: &Source| {
        let mut terms = prompt.terms.iter().zip(&ranking.weights).zip(&other.by_term);
        terms.any(|((term, own), score)| {
            *score > 0.0 && (own >= weight || (term.is_name() && !term.pasted))
        })
    };
    let (mut later, mut peers) = (Vec::new(), Vec::new());
    for other in others.iter().take_while(|other| other.score >= AMENDMENT_SHARE * best.score) {
        let share = if other.card.turn_id().is_some() { PEER_SHARE.1 } else { PEER_SHARE.0 };
        if later.len() < MAX_AMENDMENTS && is_later(other) && is_on_subject(other) {
            later.push(ranking.describe(index, other, false)?);
        } else if peers.len() < MAX_RECORDS && other.score >= share * best.score {
            peers.push(ranking.describe(index, other, false)?);
        }
    }
    // An amendment may use the words of what it amends, and none of the prompt's.
    let original = Query::parse(&paragraphs_on(heaviest, &first.text));
    let is_other = |card: &Card| card.slug != best.card.slug && wanted(card);
    let similar = Ranking::new(index, sizes, &original, &is_other)?;
    for other in
        similar.sources.iter().filter(|other| other.score >= similar.outstanding && is_later(other))
    {
        if later.iter().chain(&peers).all(|known| known.card.slug != other.card.slug) {
            later.push(similar.describe(index, other, true)?);
        }
    }
    Ok([first].into_iter().chain(later).chain(peers).take(MAX_RECORDS).collect())
}

/// A text's first line, and its paragraphs that have the stem. The rest may be on other things.
fn paragraphs_on(stem: &str, text: &str) -> String {
    let (opening, rest) = text.split_once('\n').unwrap_or((text, ""));
    let has_stem = |paragraph: &&str| {
        paragraph.to_lowercase().replace('_', "").contains(stem.trim_end_matches('i'))
    };
    [opening].into_iter().chain(rest.split("\n\n").filter(has_stem)).collect::<Vec<_>>().join("\n")
}

/// A commit, or a conversation by its best turn.
struct Source {
    document: u32,
    card: Card,
    /// What each term of the query adds to the score.
    by_term: Vec<f32>,
    score: f32,
}

struct Ranking<'a> {
    query: &'a Query,
    weights: Vec<f32>,
    /// Best first.
    sources: Vec<Source>,
    /// The score that chance does not explain.
    needed: f32,
    /// The score that stands out from the runners-up.
    outstanding: f32,
}

impl<'a> Ranking<'a> {
    fn new(
        index: &'a Index,
        sizes: &'a [Size],
        query: &'a Query,
        wanted: &dyn Fn(&Card) -> bool,
    ) -> Result<Self> {
        let is_record = |class| matches!(class, Class::Turn | Class::Commit);
        // Words that thousands of records have would take nearly all the time, and choose no
        // candidate. They count only when the candidates are scored in full.
        let mut terms = index.terms(query)?;
        let take_if_common = |term: &mut Option<index::Term>| {
            let list = &mut term.as_mut()?.list;
            let having = list.bytes.len() / BYTES_PER_POSTING;
            (having > COMMON_TERM_RECORDS.max(sizes.len() / 20))
                .then(|| *list = List::default())?;
            Some(having)
        };
        let common: Vec<_> = terms.iter_mut().map(take_if_common).collect();
        let matches = Matches::new(index, query, terms, sizes, is_record)?;
        let records = matches.documents.max(MIN_COLLECTION_SIZE);
        let having = common
            .iter()
            .zip(&matches.having)
            .map(|(common, having)| common.unwrap_or(*having).clamp(1, records));
        let weights: Vec<f32> = query
            .terms
            .iter()
            .zip(having)
            .map(|(term, having)| weight(term, inverse_frequency(records, having)))
            .collect();
        let curve = |count: u32, words: u32| {
            saturate(count as f32 / length_norm(words as f32 / AVERAGE_WORDS, BM25.1), BM25.0)
        };
        let score = |term: usize, document: u32, count: u32| {
            weights[term] * curve(count, sizes[document as usize].words)
        };
        let best = matches.best(
            CANDIDATES,
            |term, posting| score(term, posting.document, posting.count),
            |document| Ok(sizes[document as usize].words >= MIN_WORDS),
        )?;
        let mut sources: Vec<Source> = Vec::new();
        for &(document, _) in &best {
            let card = index.card(document)?;
            if sources.iter().any(|known| known.card.slug == card.slug) || !wanted(&card) {
                continue;
            }
            let (mut by_term, mut passage) = (vec![0.0_f32; weights.len()], 0.0_f32);
            for part in with_nearby_turns(index, sizes, document, &card)? {
                let (found, share) =
                    (matches.occurrences(part)?, if part == document { 1.0 } else { NEARBY.1 });
                for (term, most) in by_term.iter_mut().enumerate() {
                    *most = most.max(share * score(term, part, found.frequency(term)));
                }
                passage = passage.max(found.best_passage(&weights, 0, PASSAGE_WORDS, 0.0).score);
            }
            let prior = if card.turn_id().is_some() {
                CONVERSATION_WEIGHT
            } else {
                let words = sizes[document as usize].words;
                let rationale = rationale::of_commit(&index.text(document)?, words);
                WITHOUT_RATIONALE + (1.0 - WITHOUT_RATIONALE) * rationale
            };
            let whole: f32 = by_term.iter().sum();
            let score = prior * whole.midpoint(passage * curve(1, PASSAGE_WORDS));
            sources.push(Source { document, card, by_term, score });
            if sources.len() == SOURCES {
                break;
            }
        }
        sources.sort_by(|a, b| b.score.total_cmp(&a.score));
        // Where a few long conversations fill the candidates, the last of those stands for chance.
        let chance = sources.get(CHANCE_PLACE - 1).map(|source| source.score);
        let chance = chance.or(best.get(CANDIDATES - 1).map(|(_, score)| *score)).unwrap_or(0.0);
        let asked =
            query.terms.iter().zip(&weights).filter(|(term, _)| !term.guessed && !term.pasted);
        let length = asked.map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        let rare_word = (records as f32).ln();
        let needed =
            SCORE_NEEDED.0 * rare_word * (length / rare_word).max(1.0).powf(SCORE_NEEDED.1);
        let outstanding = (SHARE_IF_OUTSTANDING * needed).max(MARGIN * chance);
        Ok(Self { query, weights, sources, needed, outstanding })
    }

    fn describe(&self, index: &Index, source: &Source, follows_up: bool) -> Result<RecordMatch> {
        let terms = self.query.terms.iter().zip(&self.weights).zip(&source.by_term);
        let shared = terms.filter(|((term, _), score)| **score > 0.0 && !term.is_everyday());
        let mut shared: Vec<_> =
            shared.map(|((term, weight), _)| (term.stem.clone(), *weight)).collect();
        shared.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (card, text) = (source.card.clone(), index.text(source.document)?);
        Ok(RecordMatch { card, text, shared, follows_up, sequence: source.document })
    }
}

/// A document, and for a turn the nearby turns of its conversation.
fn with_nearby_turns(
    index: &Index,
    sizes: &[Size],
    document: u32,
    card: &Card,
) -> Result<Vec<u32>> {
    let is_turn =
        |number: u32| sizes.get(number as usize).is_some_and(|size| size.class == Class::Turn);
    let mut documents = vec![document];
    // Commits, other conversations and earlier versions of a turn may lie between them.
    for side in [-1, 1].into_iter().filter(|_| is_turn(document)) {
        let others =
            (1..=4 * NEARBY.0 as i32).filter_map(|step| document.checked_add_signed(side * step));
        let enough = documents.len() + NEARBY.0;
        for other in others.filter(|other| is_turn(*other)) {
            if documents.len() < enough && index.card(other)?.slug == card.slug {
                documents.push(other);
            }
        }
    }
    Ok(documents)
}

fn weight(term: &Term, rarity: f32) -> f32 {
    let rarity = term.max_rarity().map_or(rarity, |most| rarity.min(most));
    RARITY.1
        * (rarity / RARITY.1).powf(RARITY.0)
        * match term.form {
            _ if term.is_everyday() => 0.4,
            _ if term.guessed => 0.5,
            _ if term.is_name() => 1.3,
            // A record that has the identifier has all its parts, and may do no more than name it.
            Form::Part => 0.4,
            // Pairs overlap, so each character is counted twice.
            Form::Pair | Form::Character => 0.5,
            Form::Word | Form::Identifier => 1.0,
        }
        * if term.pasted { 0.5 } else { 1.0 }
}
