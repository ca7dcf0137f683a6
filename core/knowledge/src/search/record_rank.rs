//! Scores records, which are earlier turns and commits, by how likely each one bears on a prompt.
//! Any long history has some text that shares a few words with a prompt by chance. A record that
//! matters is about the code that the prompt names, shares other words with it too, and gives reasons.
//! The constants come from a logistic regression on labelled reports; docs/ranking.md has the method.

use ctx_base::Result;

use super::document::{Card, Class};
use super::index::{self, Index, Size};
use super::matches::{Matches, inverse_frequency, length_norm, saturate};
use super::postings::List;
use super::query::{Query, Term};
use super::words;

const CANDIDATES: usize = 40;
/// So many commits and conversations among them are scored in full.
const SOURCES: usize = 16;
/// A word is common if this many records have it, and a twentieth of all.
const COMMON_TERM_RECORDS: usize = 2000;
/// In the list of a common word.
const BYTES_PER_POSTING: usize = 2;
/// A shorter text has no room for a decision.
const MIN_WORDS: u32 = 10;
/// A shorter history is judged as if it were a sample of this many records.
const MIN_COLLECTION_SIZE: usize = 300;
/// A problem and its outcome are often a few turns apart, so a turn is read with this many before
/// and after it.
const NEARBY: (usize, usize) = (2, 3);

// A word's weight grows with its rarity, and with the prompt's `emphasis` of it.
/// The weight of a plain word that one record has and that is rare in any project.
const RARE_WORD: f32 = 0.38;
/// The powers of its rarity in this history, and in writing on software.
const RARITY: (f32, f32) = (0.45, 0.5);
/// The BM25 weight from which a word is rare in any project.
const RARE_ANYWHERE: f32 = 6.0;

// A shared word's evidence is its weight, times BM25's curve, times these factors.
/// BM25's `k1` and `b`. The average length is fixed, since a turn is ten times as long as a
/// commit message, and the mix of the two should not move the scale.
const BM25: (f32, f32) = (0.6, 0.8);
const AVERAGE_WORDS: f32 = 120.0;
const IN_TITLE: f32 = 1.55;
const IN_CONVERSATION: f32 = 1.2;
const ONLY_NEARBY: f32 = 0.5;

// The score adds up logarithms with these weights. A second number softens one near zero.
const BASE_SCORE: f32 = -5.85;
/// All the evidence, as a share of the prompt's length.
const COVERAGE: (f32, f32) = (5.4, 0.3);
/// Two long texts, such as plans, share dozens of words by chance. More count as this many.
const MAX_SHARED: f32 = 20.0;
/// The evidence of words that name no code. A function has many records, and these tell them apart.
const PLAIN_WORDS: (f32, f32) = (2.4, 0.2);
/// A prompt of under this many words may say little besides a name, so it loses up to that share of
/// the weight above.
const SHORT_PROMPT: (f32, f32) = (16.0, 0.8);
/// The evidence of the source in this place shows what a prompt like this one gets by chance.
const CHANCE: (f32, usize) = (-1.2, 5);
const CUES: f32 = 2.4;
/// A record with many other names is about something else, or about everything. More count as this many.
const OTHER_NAMES: (f32, usize) = (-1.5, 8);
/// A commit message of under this many words has little room for a reason.
const SHORT_COMMIT: (f32, f32) = (1.6, 80.0);
/// One of over this many is often a list of squashed commits.
const LONG_COMMIT: (f32, f32) = (-2.5, 100.0);
/// Several turns share more words by chance than one.
const TURNS: f32 = -1.25;
/// For the share of those turns that only ask.
const QUESTIONS: f32 = -1.1;
/// A short history has fewer chances of a false match.
const SHORT_HISTORY: f32 = 0.55;

/// A commit, or a conversation by its best turn.
pub struct Source {
    pub document: u32,
    pub card: Card,
    /// The evidence of each term of the query.
    pub by_term: Vec<f32>,
    /// The log of the odds that it bears on the prompt.
    pub score: f32,
}

pub struct Ranking<'a> {
    pub query: &'a Query,
    pub weights: Vec<f32>,
    /// Best first.
    pub sources: Vec<Source>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        index: &'a Index,
        sizes: &'a [Size],
        query: &'a Query,
        wanted: &dyn Fn(&Card) -> bool,
    ) -> Result<Self> {
        let (matches, weights) = weigh(index, sizes, query)?;
        // Otherwise the many short commits on a function would crowd out the one that argues.
        let for_cues: [f32; 16] = std::array::from_fn(|cues| (1.0 + cues as f32).powf(0.3));
        let candidates = matches.best(
            CANDIDATES,
            |term, posting| {
                let size = sizes[posting.document as usize];
                weights[term]
                    * curve(posting.count, size)
                    * for_cues[usize::from(size.profile.cues())]
            },
            |document| Ok(sizes[document as usize].words >= MIN_WORDS),
        )?;
        let mut sources: Vec<Source> = Vec::new();
        for (document, _) in candidates {
            let card = index.card(document)?;
            if sources.iter().any(|known| known.card.slug == card.slug) || !wanted(&card) {
                continue;
            }
            let parts = with_nearby_turns(index, sizes, document, &card)?;
            let by_term = evidence(&matches, &weights, &parts)?;
            let parts: Vec<_> = parts.iter().map(|part| sizes[*part as usize]).collect();
            let score = match_score(query, &by_term) + record_score(query, &by_term, &parts);
            sources.push(Source { document, card, by_term, score });
            if sources.len() == SOURCES {
                break;
            }
        }
        let shared = prompt_score(&matches, &weights, &sources);
        sources.iter_mut().for_each(|source| source.score += shared);
        sources.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(Self { query, weights, sources })
    }
}

/// Finds the query's terms among the records, and gives each its weight.
fn weigh<'a>(
    index: &'a Index,
    sizes: &'a [Size],
    query: &'a Query,
) -> Result<(Matches<'a>, Vec<f32>)> {
    // Words that thousands of records have would take nearly all the time, and choose no
    // candidate. They count only when the candidates are scored in full.
    let mut terms = index.terms(query)?;
    let take_if_common = |term: &mut Option<index::Term>| {
        let list = &mut term.as_mut()?.list;
        let having = list.bytes.len() / BYTES_PER_POSTING;
        (having > COMMON_TERM_RECORDS.max(sizes.len() / 20)).then(|| *list = List::default())?;
        Some(having)
    };
    let common: Vec<_> = terms.iter_mut().map(take_if_common).collect();
    let matches = Matches::new(index, query, terms, sizes, Class::is_record)?;
    let records = matches.documents.max(MIN_COLLECTION_SIZE);
    let weights = query.terms.iter().enumerate().map(|(number, term)| {
        let having = common[number].unwrap_or(matches.having[number]).clamp(1, records);
        let here = inverse_frequency(records, having);
        let anywhere = term.max_rarity().map_or(here, |most| here.min(most));
        let (here, anywhere) = (here / (records as f32).ln(), anywhere / RARE_ANYWHERE);
        RARE_WORD * here.powf(RARITY.0) * anywhere.powf(RARITY.1) * emphasis(term)
    });
    let weights = weights.collect();
    Ok((matches, weights))
}

/// How much the way in which a prompt uses a word shows that it is the subject.
fn emphasis(term: &Term) -> f32 {
    let (usage, is_name) = (term.usage, term.is_name());
    let factors = [
        (is_name, 2.6),
        // A record may spell a name out, as in "save the schedule".
        (term.is_part(), 2.6),
        (term.is_code(), 1.55),
        (usage.in_title, if is_name { 3.05 } else { 1.6 }),
        // A report speaks of it, and its repro calls it.
        (is_name && usage.in_prose && usage.in_pasted, 1.7),
        (usage.capitalized, 1.3),
        (usage.qualifies, 0.7),
        (words::has_digit(&term.stem), 0.7),
        (term.is_everyday(), 0.6),
        (term.is_pasted(), 0.45),
        (term.guessed, 0.43),
    ];
    term.factor(factors) * (usage.whole.max(1) as f32).powf(0.3)
}

fn curve(count: u32, size: Size) -> f32 {
    saturate(count as f32 / length_norm(size.words as f32 / AVERAGE_WORDS, BM25.1), BM25.0)
}

/// A document, then for a turn the nearby turns of its conversation.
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
    for (side, most) in [(-1, NEARBY.0), (1, NEARBY.1)].into_iter().filter(|_| is_turn(document)) {
        let others =
            (1..=4 * most as i32).filter_map(|step| document.checked_add_signed(side * step));
        let enough = documents.len() + most;
        for other in others.filter(|other| is_turn(*other)) {
            if documents.len() < enough && index.card(other)?.slug == card.slug {
                documents.push(other);
            }
        }
    }
    Ok(documents)
}

/// What each term shows, where it is strongest among the `parts` of a source.
fn evidence(matches: &Matches, weights: &[f32], parts: &[u32]) -> Result<Vec<f32>> {
    let found: Vec<_> =
        parts.iter().map(|part| matches.occurrences(*part)).collect::<Result<_>>()?;
    let sized = || parts.iter().map(|part| matches.sizes[*part as usize]).zip(&found);
    let is_turn = matches.sizes[parts[0] as usize].class == Class::Turn;
    let of_term = |(term, weight): (usize, &f32)| {
        let most =
            sized().map(|(size, found)| curve(found.frequency(term), size)).fold(0.0, f32::max);
        let in_title = sized().any(|(size, found)| found.has(term, 0..size.profile.title_words()));
        // A long answer does not dilute the words of its request.
        weight
            * if in_title { IN_TITLE * most.max(1.0) } else { most }
            * if is_turn { IN_CONVERSATION } else { 1.0 }
            * if found[0].frequency(term) == 0 { ONLY_NEARBY } else { 1.0 }
    };
    Ok(weights.iter().enumerate().map(of_term).collect())
}

/// The part of the score that the shared words give.
fn match_score(query: &Query, by_term: &[f32]) -> f32 {
    let asked = query.terms.iter().filter(|term| term.usage.in_prose && !term.is_part()).count();
    let shortness = (1.0 - asked as f32 / SHORT_PROMPT.0).max(0.0);
    let terms = query.terms.iter().zip(by_term);
    let plain: f32 =
        terms.filter(|(term, _)| !term.is_name() && !term.is_part()).map(|(_, it)| it).sum();
    let shared = by_term.iter().filter(|evidence| **evidence > 0.0).count() as f32;
    let counted = by_term.iter().sum::<f32>() * MAX_SHARED / shared.max(MAX_SHARED);
    COVERAGE.0 * (COVERAGE.1 + counted).ln()
        + PLAIN_WORDS.0 * (1.0 - SHORT_PROMPT.1 * shortness) * (PLAIN_WORDS.1 + plain).ln()
}

/// The part that says whether a record reads like a decision on one subject.
fn record_score(query: &Query, by_term: &[f32], parts: &[Size]) -> f32 {
    let profiles = || parts.iter().map(|part| part.profile);
    let cues = profiles().map(|profile| profile.cues()).max().unwrap_or_default();
    let names = profiles().map(|profile| profile.names()).max().unwrap_or_default();
    let shared = query.terms.iter().zip(by_term);
    let shared = shared.filter(|(term, evidence)| term.is_identifier() && **evidence > 0.0).count();
    let other_names = usize::from(names).saturating_sub(shared).min(OTHER_NAMES.1);
    let (turns, words) = (parts.len() as f32, parts[0].words as f32);
    let by_kind = if parts[0].class == Class::Turn {
        let questions = profiles().filter(|profile| profile.asks()).count() as f32;
        TURNS * turns.ln() + QUESTIONS * questions / turns
    } else {
        SHORT_COMMIT.0 * (words / SHORT_COMMIT.1).min(1.0).ln()
            + LONG_COMMIT.0 * (words / LONG_COMMIT.1).max(1.0).ln()
    };
    CUES * f32::from(cues).ln_1p() + OTHER_NAMES.0 * (other_names as f32).ln_1p() + by_kind
}

/// The part that all sources share: a long prompt, a long history and a close field each need more.
fn prompt_score(matches: &Matches, weights: &[f32], sources: &[Source]) -> f32 {
    let terms = matches.query.terms.iter().zip(weights);
    let asked = terms.filter(|(term, _)| term.usage.in_prose);
    let length = (1.0 + asked.map(|(_, weight)| weight * weight).sum::<f32>()).sqrt();
    let mut evidence: Vec<f32> = sources.iter().map(|source| source.by_term.iter().sum()).collect();
    evidence.sort_by(|a, b| b.total_cmp(a));
    let chance = evidence.get(CHANCE.1 - 1).map_or(0.0, |fifth| COVERAGE.1 + fifth);
    let shortness = MIN_COLLECTION_SIZE as f32 / matches.documents.max(3) as f32;
    BASE_SCORE - COVERAGE.0 * length.ln()
        + CHANCE.0 * chance.max(1.0).ln()
        + SHORT_HISTORY * shortness.max(1.0).ln()
}
