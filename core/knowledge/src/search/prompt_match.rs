//! Decides which pages clearly fit a prompt. A rank cannot: something is always first, and among
//! five pages every word is rare. So words are weighed on a fixed scale, and a page fits when its
//! evidence exceeds what a page like it has by chance. The constants come from a logistic regression
//! on labelled prompts; docs/ranking.md has the method.

use ctx_base::Result;

use super::document::Card;
use super::index::Size;
use super::matches::{Matches, Occurrences, length_norm, saturate};
use super::query::{Query, Term};
use crate::page::PageType;

const CANDIDATES: usize = 12;
/// A smaller project is judged as if it had this many pages, of which it is a sample.
const MIN_COLLECTION_SIZE: usize = 20;
/// A page is dropped beside one that fits much better.
const SHARE_OF_BEST: f32 = 0.8;
const PASSAGE_WORDS: u32 = 60;

// A word's weight grows with its rarity.
/// The weight of a word that one page has and that is rare in any project.
const RARE_WORD: f32 = 0.254;
/// The powers of its rarity among these pages, and in writing on software.
const RARITY: (f32, f32) = (0.48, 0.34);
/// The BM25 weight of a word that is not common in writing on software.
const RARE_ANYWHERE: f32 = 8.0;

// A shared word's evidence is its weight, times a power of BM25's curve, times these factors.
/// BM25's `k1` and `b`, and that power.
const BM25: (f32, f32, f32) = (2.5, 0.75, 0.35);
const HEADING_COUNT: f32 = 3.0;
/// A long page has every word somewhere, so its heading and this many words after it count most.
const IN_OPENING: (f32, u32) = (2.35, 150);
/// For two words that stand together in the prompt and in the page.
const IN_PHRASE: f32 = 1.25;
/// Added to a page's evidence.
const SMOOTHING: f32 = 0.16;

// The evidence needed is a product of these powers.
const EVIDENCE_NEEDED: f32 = 0.95;
/// Of the weight of the prompt's words.
const PROMPT_LENGTH: f32 = 0.5;
/// Of the evidence of the page in that place, which shows what this prompt gets by chance.
const CHANCE: (f32, usize) = (0.37, 5);
/// Of the words of the heading, of the text and of the pages, each relative to a usual number. A long
/// heading, as `when` makes it, shares more words by chance.
const HEADING_LENGTH: (f32, f32) = (0.19, 20.0);
const TEXT_LENGTH: (f32, f32) = (0.09, 500.0);
const PAGES: (f32, f32) = (0.07, 40.0);
/// Of the number of words that the heading shares.
const HEADING_WORDS: f32 = -0.1;
/// One shared word may have another sense: "the price of a flight to Oslo" is not about our prices. So
/// it needs more in a prompt of over this many words, and less where it is half the prompt.
const ONE_WORD: (usize, f32, f32) = (2, 1.1, 0.85);

pub struct Candidate {
    pub document: u32,
    pub card: Card,
    /// Its evidence, as a multiple of what a prompt needs.
    pub relevance: f32,
    /// The terms of the query in its heading, its opening or its best passage.
    pub terms: Vec<usize>,
    /// The word of the text at which that passage starts.
    pub focus: u32,
}

/// Whether a prompt could fit any page. "thanks, go ahead" cannot, and needs no index.
pub fn is_informative(query: &Query) -> bool {
    !query.only_stop_words && query.terms.iter().any(|term| !term.guessed && !term.is_everyday())
}

/// The pages with a `relevance` of at least `needed`, best first, `except` that document.
pub fn match_prompt(matches: &Matches, needed: f32, except: Option<u32>) -> Result<Vec<Candidate>> {
    let scorer = Scorer::new(matches);
    let best = matches.best(
        CANDIDATES,
        |term, posting| {
            let curve = scorer.curve(posting.document, posting.count, posting.in_heading);
            scorer.weights[term] * curve
        },
        |document| Ok(Some(document) != except),
    )?;
    let mut scored = Vec::new();
    for (document, _) in best {
        let found = matches.occurrences(document)?;
        scored.push((scorer.evidence(document, &found), document, found));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let chance = scored.get(CHANCE.1 - 1).map_or(0.0, |(evidence, ..)| *evidence);
    let for_prompt = scorer.needed_for_prompt(chance);
    let mut candidates = Vec::new();
    for (evidence, document, found) in scored {
        let relevance = evidence / (for_prompt * scorer.needed_for_page(document, &found));
        if relevance >= needed {
            candidates.extend(scorer.candidate(document, &found, relevance)?);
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

struct Scorer<'a> {
    matches: &'a Matches<'a>,
    terms: &'a [Term],
    weights: Vec<f32>,
    /// The terms that are no everyday words.
    informative: Vec<usize>,
    pages: f32,
    average_words: f32,
}

impl<'a> Scorer<'a> {
    fn new(matches: &'a Matches) -> Self {
        let (terms, pages) =
            (&matches.query.terms, matches.documents.max(MIN_COLLECTION_SIZE) as f32);
        let weights = terms.iter().zip(&matches.having).map(|(term, having)| {
            let here = ((pages + 1.0) / ((*having).max(1) as f32 + 0.5)).ln() / (pages + 1.0).ln();
            let anywhere = term.max_rarity().map_or(1.0, |rarity| rarity / RARE_ANYWHERE);
            RARE_WORD * here.powf(RARITY.0) * anywhere.powf(RARITY.1) * informativeness(term)
        });
        let average_words = matches.average(|size| size.words);
        let informative = (0..terms.len()).filter(|term| !terms[*term].is_everyday()).collect();
        Self { matches, terms, weights: weights.collect(), informative, pages, average_words }
    }

    fn size(&self, document: u32) -> Size {
        self.matches.sizes[document as usize]
    }

    fn curve(&self, document: u32, count: u32, in_heading: bool) -> f32 {
        let (length, in_heading) = (self.size(document).words as f32, f32::from(in_heading));
        let in_text =
            (count as f32 - in_heading) / length_norm(length / self.average_words, BM25.1);
        saturate(in_text + HEADING_COUNT * in_heading, BM25.0)
    }

    fn evidence(&self, document: u32, found: &Occurrences) -> f32 {
        let text_start = self.size(document).heading_words.into();
        let mut in_phrase = vec![false; self.terms.len()];
        for phrase in self.matches.query.phrases.iter().filter(|it| found.count(it, 1) > 0) {
            (in_phrase[phrase.first], in_phrase[phrase.second]) = (true, true);
        }
        let of_term = |(term, weight): (usize, &f32)| {
            let curve = self.curve(document, found.frequency(term), found.has(term, 0..text_start));
            weight
                * curve.powf(BM25.2)
                * if found.has(term, 0..text_start + IN_OPENING.1) { IN_OPENING.0 } else { 1.0 }
                * if in_phrase[term] && !self.terms[term].is_part() { IN_PHRASE } else { 1.0 }
        };
        SMOOTHING + self.weights.iter().enumerate().map(of_term).sum::<f32>()
    }

    fn needed_for_prompt(&self, chance: f32) -> f32 {
        let asked = self.terms.iter().zip(&self.weights).filter(|(term, _)| !term.guessed);
        EVIDENCE_NEEDED
            * (1.0 + asked.map(|(_, weight)| weight).sum::<f32>()).powf(PROMPT_LENGTH)
            * chance.max(1.0).powf(CHANCE.0)
            * (self.pages / PAGES.1).powf(PAGES.0)
    }

    fn needed_for_page(&self, document: u32, found: &Occurrences) -> f32 {
        let Size { words, heading_words, .. } = self.size(document);
        let shared =
            |end: u32| self.informative.iter().filter(|term| found.has(**term, 0..end)).count();
        let asked = self.informative.iter().filter(|term| !self.terms[**term].guessed).count();
        let for_one_word = if asked > ONE_WORD.0 { ONE_WORD.1 } else { ONE_WORD.2 };
        // The additions keep each factor from falling to nothing.
        ((f32::from(heading_words) + 5.0) / HEADING_LENGTH.1).powf(HEADING_LENGTH.0)
            * ((words as f32 + 50.0) / TEXT_LENGTH.1).powf(TEXT_LENGTH.0)
            * (shared(heading_words.into()) as f32 + 0.5).powf(HEADING_WORDS)
            * if shared(words) == 1 { for_one_word } else { 1.0 }
    }

    /// `None` if it shares only everyday words.
    fn candidate(
        &self,
        document: u32,
        found: &Occurrences,
        relevance: f32,
    ) -> Result<Option<Candidate>> {
        let text_start = self.size(document).heading_words.into();
        let beyond_heading = self
            .weights
            .iter()
            .enumerate()
            .map(|(term, weight)| if found.has(term, 0..text_start) { 0.0 } else { *weight });
        let start = found
            .best_passage(&Vec::from_iter(beyond_heading), text_start, PASSAGE_WORDS, 0.0)
            .start;
        let is_shown = |term: &usize| {
            found.has(*term, 0..text_start + IN_OPENING.1)
                || found.has(*term, start..start.saturating_add(PASSAGE_WORDS))
        };
        if !self.informative.iter().any(is_shown) {
            return Ok(None);
        }
        let terms = (0..self.terms.len()).filter(is_shown).collect();
        let (card, focus) = (self.matches.index.card(document)?, start.saturating_sub(text_start));
        Ok(Some(Candidate { document, card, relevance, terms, focus }))
    }
}

/// How much a term says about a prompt's subject, in any project.
fn informativeness(term: &Term) -> f32 {
    term.factor([
        (term.is_everyday(), 0.64),
        (term.is_part(), 0.75),
        (term.is_pasted(), 0.35),
        (term.guessed, 0.16),
    ])
}
