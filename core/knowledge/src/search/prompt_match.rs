//! Decides which pages clearly fit a prompt. A rank cannot: something is always first, and among
//! five pages every word is rare. So evidence is counted on a fixed scale, on which a word that
//! only one page has in its title or tags is worth 1, and everyday words are worth little.

use std::collections::HashSet;
use std::sync::LazyLock;

use ctx_base::Result;

use super::matches::{Matches, Occurrences};
use super::postings::Posting;
use super::query::{Query, Term};
use super::words::Form;

const CANDIDATES: usize = 20;
const EVERYDAY_WEIGHT: f32 = 0.25;
const IN_TEXT: f32 = 0.5;
const PHRASE_WEIGHT: f32 = 0.3;
/// Words of the text count only when they stand this close: a long page has every word somewhere.
const PASSAGE_WORDS: u32 = 60;
/// The evidence needed, and how it grows with what the prompt says and the page does not.
const NEEDED: f32 = 0.5;
const GROWTH: f32 = 0.25;
/// One shared word may have another sense: "the price of a flight" is not about our prices.
const GROWTH_FOR_ONE_WORD: f32 = 0.4;
/// A page is dropped beside one with much more evidence.
const SHARE_OF_BEST: f32 = 0.7;
/// A smaller project is judged as if it had this many pages, of which it is a sample.
const MIN_COLLECTION_SIZE: usize = 20;

/// Kept as stems, since a hook has no time to stem a list.
static EVERYDAY_STEMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("everyday_stems.txt").split_whitespace().collect());

pub struct Candidate {
    pub document: u32,
    pub evidence: f32,
    /// The terms of the query that are the evidence.
    pub terms: Vec<usize>,
    /// The word of the text at which they stand.
    pub focus: u32,
}

/// Whether a prompt could fit any page. "thanks, go ahead" cannot, and needs no index.
pub fn is_informative(query: &Query) -> bool {
    let informative = |term: &Term| !term.guessed && informativeness(term) > EVERYDAY_WEIGHT;
    !query.only_stop_words && query.terms.iter().any(informative)
}

pub fn match_prompt(matches: &Matches) -> Result<Vec<Candidate>> {
    let terms = &matches.query.terms;
    let pages = (matches.documents.max(MIN_COLLECTION_SIZE) + 1) as f32;
    let rarity = |&having: &usize| (pages / having.max(1) as f32).ln() / pages.ln();
    let rarities: Vec<f32> = matches.having.iter().map(rarity).collect();
    let worth: Vec<f32> =
        terms.iter().zip(&rarities).map(|(term, rare)| informativeness(term) * rare).collect();
    let judge = |document: u32, found: Occurrences| {
        let text_start = matches.sizes[document as usize].heading_words.into();
        let in_heading = |term: usize| found.has(term, 0..text_start);
        let rest: Vec<f32> =
            (0..terms.len()).map(|term| if in_heading(term) { 0.0 } else { worth[term] }).collect();
        let passage = found.best_passage(&rest, text_start, PASSAGE_WORDS, 0.0);
        let in_passage = passage.start..passage.start.saturating_add(PASSAGE_WORDS);
        let (present, missing): (Vec<usize>, Vec<usize>) = (0..terms.len())
            .partition(|term| in_heading(*term) || found.has(*term, in_passage.clone()));
        let phrases = (matches.query.phrases.iter().filter(|phrase| found.count(phrase, 1) > 0))
            .map(|phrase| PHRASE_WEIGHT * rarities[phrase.first].midpoint(rarities[phrase.second]));
        let titled = present.iter().filter(|term| in_heading(**term)).map(|term| worth[*term]);
        let evidence = IN_TEXT * passage.score + titled.chain(phrases).sum::<f32>();
        let unanswered = missing.iter().map(|term| &terms[*term]).filter(|term| !term.guessed);
        let informative =
            present.iter().filter(|term| informativeness(&terms[**term]) > EVERYDAY_WEIGHT).count();
        let growth = if informative == 1 { GROWTH_FOR_ONE_WORD } else { GROWTH };
        let needed = NEEDED + growth * unanswered.map(informativeness).sum::<f32>().sqrt();
        let focus = passage.start.saturating_sub(text_start);
        (informative > 0 && evidence >= needed).then_some(Candidate {
            document,
            evidence,
            terms: present,
            focus,
        })
    };
    let at_most = |term: usize, posting: &Posting| {
        worth[term] * if posting.in_heading { 1.0 } else { IN_TEXT }
    };
    let best = matches.best(CANDIDATES, at_most, |_| Ok(true))?;
    let mut candidates = Vec::new();
    for (document, _) in best {
        candidates.extend(judge(document, matches.occurrences(document)?));
    }
    candidates.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let least = candidates.first().map_or(0.0, |best| best.evidence * SHARE_OF_BEST);
    candidates.retain(|candidate| candidate.evidence >= least);
    Ok(candidates)
}

/// How much a term says about a prompt's subject, in any project.
fn informativeness(term: &Term) -> f32 {
    let stem = term.stem.as_str();
    let is_filler = stem.chars().count() < 2 || stem.parse::<u8>().is_ok();
    // Hiragana spells a sentence's grammar.
    let is_grammar = stem.chars().any(|c| matches!(c, 'ぁ'..='ゖ'));
    match term.form {
        _ if is_filler || is_grammar || EVERYDAY_STEMS.contains(stem) => EVERYDAY_WEIGHT,
        Form::Part => 0.4,
        // Pairs overlap, so each character is counted twice.
        Form::Pair | Form::Character => 0.7,
        Form::Word | Form::Identifier => 1.0,
    }
}
