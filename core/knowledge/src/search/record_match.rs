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
/// by which it grows.
const SCORE_NEEDED: (f32, f32) = (1.25, 0.65);
/// The source in this place shows what a prompt like this one scores by chance. That share of its
/// score is needed too, but no more, since an important subject has many records.
const CHANCE: (usize, f32) = (5, 0.5);
/// A short history cannot show chance, so it is taken to be at least this many such words.
const MIN_CHANCE: f32 = 0.9;
/// A record loses up to this share of its score for the names in the prompt that it lacks.
const WITHOUT_NAMES: f32 = 0.4;
/// Added to the weight of a prompt's names, so that the lack of one common name costs little.
const NAMES_SMOOTHING: f32 = 4.0;
/// The share of the best score that another commit needs, and another conversation, which takes
/// more of the room.
const PEER_SHARE: (f32, f32) = (0.65, 0.85);
/// The share that a later record on the same subject needs.
const AMENDMENT_SHARE: f32 = 0.3;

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
    pub stem: String,
    pub weight: f32,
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
    if best.score < ranking.needed {
        return Ok(Vec::new());
    }
    let first = ranking.describe(index, best, false)?;
    // One shared word may have another sense. An identifier shares its parts too.
    let [SharedWord { stem: heaviest, weight, .. }, _, ..] = &first.shared[..] else {
        return Ok(Vec::new());
    };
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
        similar.sources.iter().filter(|other| other.score >= similar.needed && is_later(other))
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
            let score = prior
                * (1.0 - WITHOUT_NAMES * missing_names(query, &weights, &by_term))
                * whole.midpoint(passage * curve(1, PASSAGE_WORDS));
            sources.push(Source { document, card, by_term, score });
            if sources.len() == SOURCES {
                break;
            }
        }
        sources.sort_by(|a, b| b.score.total_cmp(&a.score));
        // Where a few long conversations fill the candidates, the last of those stands for chance.
        let chance = sources.get(CHANCE.0 - 1).map(|source| source.score);
        let chance = chance.or(best.get(CANDIDATES - 1).map(|(_, score)| *score)).unwrap_or(0.0);
        let asked =
            query.terms.iter().zip(&weights).filter(|(term, _)| !term.guessed && !term.pasted);
        let length = asked.map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        let rare_word = (records as f32).ln();
        let for_length = SCORE_NEEDED.0 * (length / rare_word).max(1.0).powf(SCORE_NEEDED.1);
        let needed = for_length * rare_word + CHANCE.1 * chance.max(MIN_CHANCE * rare_word);
        Ok(Self { query, weights, sources, needed })
    }

    fn describe(&self, index: &Index, source: &Source, follows_up: bool) -> Result<RecordMatch> {
        let terms = self.query.terms.iter().zip(&self.weights).zip(&source.by_term);
        let shared = terms.filter(|((term, _), score)| **score > 0.0 && !term.is_everyday());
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
}

/// The share of the names in the prompt's own sentences that add nothing to a record's score.
fn missing_names(query: &Query, weights: &[f32], by_term: &[f32]) -> f32 {
    let (mut all, mut missing) = (NAMES_SMOOTHING, 0.0);
    for ((term, weight), score) in query.terms.iter().zip(weights).zip(by_term) {
        if term.is_name() && !term.pasted && !term.is_everyday() {
            all += weight;
            missing += if *score > 0.0 { 0.0 } else { *weight };
        }
    }
    missing / all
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
