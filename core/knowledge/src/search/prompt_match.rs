//! Decides which pages clearly fit a prompt. A rank cannot: something is always first, and among
//! five pages every word is rare. So a word is weighed on a fixed scale, on which one that a single
//! page has is worth 1 and an everyday word little. A page then fits in one of two ways: its heading
//! and one passage cover most of the prompt, or its whole text is about a part of the prompt.

use ctx_base::Result;

use super::index::Size;
use super::matches::{Matches, Occurrences, length_norm, saturate};
use super::postings::Posting;
use super::query::{Query, Term};
use super::words::Form;

const CANDIDATES: usize = 20;
const EVERYDAY_WEIGHT: f32 = 0.25;
/// A smaller project is judged as if it had this many pages, of which it is a sample.
const MIN_COLLECTION_SIZE: usize = 20;
/// A page is dropped beside one that fits much better.
const SHARE_OF_BEST: f32 = 0.7;

// Coverage.
const IN_TEXT: f32 = 0.5;
const PHRASE_WEIGHT: f32 = 0.3;
/// Words of the text count only when they stand this close: a long page has every word somewhere.
const PASSAGE_WORDS: u32 = 60;
/// The evidence needed, and how it grows with what the prompt says and the page does not.
const COVERAGE_NEEDED: (f32, f32) = (0.35, 0.45);
/// One shared word may have another sense: "the price of a flight" is not about our prices.
const GROWTH_FOR_ONE_WORD: f32 = 0.15;
/// A long heading, as `when` makes it, shares more words by chance.
const GROWTH_PER_HEADING_WORD: f32 = 0.005;
/// So does a text of more than this many words. What it needs grows by this power of its length.
const LONG_TEXT: (f32, f32) = (100.0, 0.1);

// The whole text.
/// BM25's `k1` and `b`. A high `k1` favours a page that keeps coming back to a word.
const BM25: (f32, f32) = (2.5, 0.75);
const HEADING_COUNT: f32 = 3.0;
/// The score needed, and how it grows with the prompt's length.
const SCORE_NEEDED: (f32, f32) = (0.55, 1.25);
/// Among many pages some always score well, so a page must also beat the fifth by this factor.
const MARGIN: f32 = 1.4;

pub struct Candidate {
    pub document: u32,
    /// Its evidence, as a multiple of what a prompt needs.
    pub relevance: f32,
    /// The terms of the query that are the evidence.
    pub terms: Vec<usize>,
    /// The word of the text at which they stand.
    pub focus: u32,
}

/// Whether a prompt could fit any page. "thanks, go ahead" cannot, and needs no index.
pub fn is_informative(query: &Query) -> bool {
    !query.only_stop_words && query.terms.iter().any(|term| !term.guessed && !term.is_everyday())
}

/// The pages with a `relevance` of at least `needed`, best first.
pub fn match_prompt(matches: &Matches, needed: f32) -> Result<Vec<Candidate>> {
    let terms = &matches.query.terms;
    let pages = (matches.documents.max(MIN_COLLECTION_SIZE) + 1) as f32;
    let rarity = |having: usize, smoothing: f32| {
        (pages / (having.max(1) as f32 + smoothing)).ln() / pages.ln()
    };
    let weights: Vec<f32> = terms
        .iter()
        .zip(&matches.having)
        .map(|(term, having)| informativeness(term) * rarity(*having, 0.5).max(0.001))
        .collect();
    let average_words = matches.average(|size| size.words);
    let score = |term: usize, posting: &Posting| {
        let ((k, b), words) = (BM25, matches.sizes[posting.document as usize].words);
        let in_heading = f32::from(posting.in_heading);
        let in_text =
            (posting.count as f32 - in_heading) / length_norm(words as f32 / average_words, b);
        weights[term] * saturate(in_text + HEADING_COUNT * in_heading, k)
    };
    let best = matches.best(CANDIDATES, score, |_| Ok(true))?;
    let length: f32 = terms
        .iter()
        .zip(&weights)
        .filter(|(term, _)| !term.guessed)
        .map(|(_, weight)| weight)
        .sum();
    let fifth = best.get(4).map_or(0.0, |(_, score)| *score);
    let score_needed = (SCORE_NEEDED.0 + SCORE_NEEDED.1 * length.sqrt()).max(MARGIN * fifth);
    let rarities: Vec<f32> = matches.having.iter().map(|having| rarity(*having, 0.0)).collect();
    let mut candidates = Vec::new();
    for (document, score) in best {
        let covered = coverage(matches, &rarities, document, &matches.occurrences(document)?);
        candidates.extend(
            covered.map(|page| Candidate {
                relevance: page.relevance.max(score / score_needed),
                ..page
            }),
        );
    }
    candidates.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
    let least =
        needed * candidates.first().map_or(0.0, |best| best.relevance * SHARE_OF_BEST).max(1.0);
    candidates.retain(|candidate| candidate.relevance >= least);
    Ok(candidates)
}

/// How well a page's heading and best passage cover the prompt. `None` if only by everyday words.
fn coverage(
    matches: &Matches,
    rarities: &[f32],
    document: u32,
    found: &Occurrences,
) -> Option<Candidate> {
    let terms = &matches.query.terms;
    let worth = |term: usize| informativeness(&terms[term]) * rarities[term];
    let Size { words, heading_words, .. } = matches.sizes[document as usize];
    let text_start = heading_words.into();
    let in_heading = |term: usize| found.has(term, 0..text_start);
    let rest: Vec<f32> =
        (0..terms.len()).map(|term| if in_heading(term) { 0.0 } else { worth(term) }).collect();
    let passage = found.best_passage(&rest, text_start, PASSAGE_WORDS, 0.0);
    let in_passage = passage.start..passage.start.saturating_add(PASSAGE_WORDS);
    let (present, missing): (Vec<usize>, Vec<usize>) = (0..terms.len())
        .partition(|term| in_heading(*term) || found.has(*term, in_passage.clone()));
    let phrases = (matches.query.phrases.iter().filter(|phrase| found.count(phrase, 1) > 0))
        .map(|phrase| PHRASE_WEIGHT * rarities[phrase.first].midpoint(rarities[phrase.second]));
    let titled = present.iter().filter(|term| in_heading(**term)).map(|term| worth(*term));
    let evidence = IN_TEXT * passage.score + titled.chain(phrases).sum::<f32>();
    let uncovered = missing.iter().map(|term| &terms[*term]).filter(|term| !term.guessed);
    let informative = present.iter().filter(|term| !terms[**term].is_everyday()).count();
    let growth = COVERAGE_NEEDED.1
        + GROWTH_PER_HEADING_WORD * f32::from(heading_words)
        + if informative == 1 { GROWTH_FOR_ONE_WORD } else { 0.0 };
    let needed = COVERAGE_NEEDED.0 + growth * uncovered.map(informativeness).sum::<f32>().sqrt();
    let relevance = evidence / needed / (words as f32 / LONG_TEXT.0).max(1.0).powf(LONG_TEXT.1);
    let focus = passage.start.saturating_sub(text_start);
    (informative > 0).then_some(Candidate { document, relevance, terms: present, focus })
}

/// How much a term says about a prompt's subject, in any project.
fn informativeness(term: &Term) -> f32 {
    match term.form {
        _ if term.is_everyday() => EVERYDAY_WEIGHT,
        Form::Part => 0.4,
        // Pairs overlap, so each character is counted twice.
        Form::Pair | Form::Character => 0.7,
        Form::Word | Form::Identifier => 1.0,
    }
}
