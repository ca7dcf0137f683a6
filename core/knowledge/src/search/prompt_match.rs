//! Decides which pages clearly fit a prompt. A rank cannot: something is always first, and among
//! five pages every word is rare. So a word is weighed on a fixed scale, on which one that a single
//! page has is worth about 1 and an everyday word little. A page fits when its evidence exceeds
//! what a page like it has by chance. The constants come from a logistic regression on labelled
//! prompts; docs/ranking.md has the method.

use ctx_base::Result;

use super::document::Card;
use super::matches::{Matches, length_norm, saturate};
use super::postings::Posting;
use super::query::{Query, Term};
use super::words::Form;
use crate::page::PageType;

const CANDIDATES: usize = 20;
const EVERYDAY_WEIGHT: f32 = 0.35;
/// The BM25 weight of a word that is not common in writing on software.
const RARE: f32 = 8.0;
/// A smaller project is judged as if it had this many pages, of which it is a sample.
const MIN_COLLECTION_SIZE: usize = 20;
/// A page is dropped beside one that fits much better.
const SHARE_OF_BEST: f32 = 0.75;

// The first evidence is the BM25 score, as a multiple of a good score for this prompt.
/// BM25's `k1` and `b`. A high `k1` favours a page that keeps coming back to a word.
const BM25: (f32, f32) = (2.5, 0.75);
const HEADING_COUNT: f32 = 3.0;
/// A good score, and how it grows with the prompt's length.
const GOOD_SCORE: (f32, f32) = (0.55, 1.25);
/// Among many pages some always score well, so a good score also beats the fifth by this factor.
const MARGIN: f32 = 1.4;

// The second is the share of the prompt that the page covers. A long page has every word
// somewhere, so only its heading and opening count, or else its heading and one passage.
const COVERAGE_WEIGHT: f32 = 2.5;
const OPENING_WORDS: u32 = 150;
const PASSAGE_WORDS: u32 = 60;
const PASSAGE_WEIGHT: f32 = 0.5;
/// Added to a prompt's length, so that one common word does not cover it all.
const LENGTH_SMOOTHING: f32 = 0.5;

/// The third is the number of words that it shares with the heading.
const HEADING_WORD_WEIGHT: f32 = 0.17;

const EVIDENCE_NEEDED: f32 = 1.25;
/// A long heading, as `when` makes it, shares more words by chance.
const NEEDED_PER_HEADING_WORD: f32 = 0.0115;
/// One shared word may have another sense: "the price of a flight" is not about our prices.
const NEEDED_FOR_ONE_WORD: f32 = 0.13;
/// Above this many pages, the evidence needed grows by this much with their logarithm.
const MANY_PAGES: (f32, f32) = (50.0, 0.15);

pub struct Candidate {
    pub document: u32,
    pub card: Card,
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

/// The pages with a `relevance` of at least `needed`, best first, `except` that document.
pub fn match_prompt(matches: &Matches, needed: f32, except: Option<u32>) -> Result<Vec<Candidate>> {
    let terms = &matches.query.terms;
    let pages = (matches.documents.max(MIN_COLLECTION_SIZE) + 1) as f32;
    let rarity = |having: usize| (pages / (having.max(1) as f32 + 0.5)).ln() / pages.ln();
    let weights: Vec<f32> = terms
        .iter()
        .zip(&matches.having)
        .map(|(term, having)| informativeness(term) * rarity(*having).max(0.001))
        .collect();
    let average_words = matches.average(|size| size.words);
    let score = |term: usize, posting: &Posting| {
        let ((k, b), words) = (BM25, matches.sizes[posting.document as usize].words);
        let in_heading = f32::from(posting.in_heading);
        let in_text =
            (posting.count as f32 - in_heading) / length_norm(words as f32 / average_words, b);
        weights[term] * saturate(in_text + HEADING_COUNT * in_heading, k)
    };
    let best = matches.best(CANDIDATES, score, |document| Ok(Some(document) != except))?;
    let asked = terms.iter().zip(&weights).filter(|(term, _)| !term.guessed);
    let length: f32 = asked.map(|(_, weight)| weight).sum();
    let fifth = best.get(4).map_or(0.0, |(_, score)| *score);
    let good_score = (GOOD_SCORE.0 + GOOD_SCORE.1 * length.sqrt()).max(MARGIN * fifth);
    let for_size = MANY_PAGES.1 * (pages / MANY_PAGES.0).max(1.0).ln();
    let informative =
        |some: &[usize]| some.iter().filter(|term| !terms[**term].is_everyday()).count();
    let mut candidates = Vec::new();
    for (document, score) in best {
        let overlap = Overlap::of(matches, &weights, document)?;
        let for_one_word = match informative(&overlap.terms) {
            0 => continue,
            1 => NEEDED_FOR_ONE_WORD,
            _ => 0.0,
        };
        let evidence = score / good_score
            + COVERAGE_WEIGHT * overlap.covered / (length + LENGTH_SMOOTHING)
            + HEADING_WORD_WEIGHT * informative(&overlap.in_heading) as f32;
        let heading_words = f32::from(matches.sizes[document as usize].heading_words);
        let by_chance =
            EVIDENCE_NEEDED + NEEDED_PER_HEADING_WORD * heading_words + for_one_word + for_size;
        let (Overlap { terms, focus, .. }, relevance) = (overlap, evidence / by_chance);
        if relevance >= needed {
            let card = matches.index.card(document)?;
            candidates.push(Candidate { document, card, relevance, terms, focus });
        }
    }
    // A source page tells at length how another page came about, and must not take its place.
    let is_source = |candidate: &Candidate| candidate.card.page_type == Some(PageType::Source);
    if !candidates.iter().all(is_source) {
        candidates.retain(|candidate| !is_source(candidate));
    }
    candidates.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
    let least = needed * SHARE_OF_BEST * candidates.first().map_or(0.0, |best| best.relevance);
    candidates.retain(|candidate| candidate.relevance >= least);
    Ok(candidates)
}

/// What a page has of a prompt.
struct Overlap {
    /// The terms in its heading, opening or best passage.
    terms: Vec<usize>,
    in_heading: Vec<usize>,
    /// The weight of the prompt that it covers.
    covered: f32,
    /// The word of the text at which that passage starts.
    focus: u32,
}

impl Overlap {
    fn of(matches: &Matches, weights: &[f32], document: u32) -> Result<Self> {
        let found = matches.occurrences(document)?;
        let text_start = matches.sizes[document as usize].heading_words.into();
        let before = |end: u32| -> Vec<usize> {
            (0..weights.len()).filter(|term| found.has(*term, 0..end)).collect()
        };
        let weight = |terms: &[usize]| terms.iter().map(|term| weights[*term]).sum::<f32>();
        let (in_heading, mut terms) = (before(text_start), before(text_start + OPENING_WORDS));
        let mut rest = weights.to_vec();
        in_heading.iter().for_each(|term| rest[*term] = 0.0);
        let passage = found.best_passage(&rest, text_start, PASSAGE_WORDS, 0.0);
        let covered = weight(&terms).max(weight(&in_heading) + PASSAGE_WEIGHT * passage.score);
        let in_passage = passage.start..passage.start.saturating_add(PASSAGE_WORDS);
        terms.extend((0..weights.len()).filter(|term| found.has(*term, in_passage.clone())));
        terms.sort_unstable();
        terms.dedup();
        Ok(Self { terms, in_heading, covered, focus: passage.start.saturating_sub(text_start) })
    }
}

/// How much a term says about a prompt's subject, in any project.
fn informativeness(term: &Term) -> f32 {
    let by_form = match term.form {
        _ if term.is_everyday() => EVERYDAY_WEIGHT,
        Form::Part => 0.4,
        _ if term.guessed => 0.5,
        // Pairs overlap, so each character is counted twice.
        Form::Pair | Form::Character => 0.7,
        Form::Word | Form::Identifier => 1.0,
    };
    by_form * term.max_rarity().map_or(1.0, |rarity| (rarity / RARE).sqrt())
}
