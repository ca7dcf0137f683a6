//! Orders documents for a query. BM25 over whole documents picks candidates, which are then
//! scored by their best passages and by phrases. `bench/ranking.py` measures every weight here.

use ctx_base::Result;

use super::document::Class;
use super::matches::{Matches, inverse_frequency, length_norm, saturate};
use super::postings::Posting;

const CANDIDATES: usize = 80;
/// BM25's `k1` and `b`. Length matters less than usual, since passages already correct for it.
const WHOLE: (f32, f32) = (2.5, 0.3);
const HEADING_WEIGHT: f32 = 2.0;
/// A sentence, a paragraph and a section: width in words, room for repeats, and weight.
const PASSAGES: [(u32, f32, f32); 3] = [(16, 0.3, 0.7), (50, 0.6, 1.3), (200, 1.2, 0.5)];
const PHRASE_WEIGHT: f32 = 0.8;
const GUESS_WEIGHT: f32 = 0.5;
const SNIPPET_WORDS: u32 = 20;

pub struct Ranked {
    pub document: u32,
    pub score: f32,
    /// The word of the text at which a snippet shows the most.
    pub focus: u32,
}

/// Best first, and more than `limit` where there are more.
pub fn rank(
    matches: &Matches,
    limit: usize,
    wanted: impl FnMut(u32) -> Result<bool>,
) -> Result<Vec<Ranked>> {
    let weights = term_weights(matches);
    let words = matches.average(|size| size.words);
    let heading_words = matches.average(|size| size.heading_words.into());
    let whole = |term: usize, posting: &Posting| {
        let size = matches.sizes[posting.document as usize];
        let (k, b) = WHOLE;
        let mut score =
            saturate(posting.count as f32 / length_norm(size.words as f32 / words, b), k);
        if posting.in_heading {
            let count = 1.0 / length_norm(f32::from(size.heading_words) / heading_words, 0.5);
            score += HEADING_WEIGHT * saturate(count, 1.2);
        }
        weights[term] * score * class_weight(size.class)
    };
    let refine = |(document, whole): (u32, f32)| {
        let size = matches.sizes[document as usize];
        let found = matches.occurrences(document)?;
        let passages = PASSAGES.map(|(width, repeats, weight)| {
            weight * found.best_passage(&weights, 0, width, repeats).score
        });
        let phrases = matches.query.phrases.iter().map(|phrase| {
            let count = found.count(phrase, 0) as f32 / length_norm(size.words as f32 / words, 0.5);
            PHRASE_WEIGHT
                * weights[phrase.first].midpoint(weights[phrase.second])
                * saturate(count, 1.2)
        });
        let close: f32 = phrases.chain(passages).sum();
        // A record's text starts with its title, which a hit shows anyway.
        let text_start = u32::from(size.heading_words);
        let body = text_start + size.profile.title_words();
        let focus = found.best_passage(&weights, body, SNIPPET_WORDS, 0.1).start.max(body);
        let score = whole + close * class_weight(size.class);
        Ok(Ranked { document, score, focus: focus - text_start })
    };
    let candidates = matches.best(CANDIDATES.max(limit), whole, wanted)?;
    let mut ranked: Vec<Ranked> = candidates.into_iter().map(refine).collect::<Result<_>>()?;
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(ranked)
}

fn term_weights(matches: &Matches) -> Vec<f32> {
    let terms = matches.query.terms.iter().zip(&matches.having);
    let weights = terms.map(|(term, &having)| {
        let rarity = inverse_frequency(matches.documents, having);
        rarity * if term.guessed { GUESS_WEIGHT } else { (term.repeats as f32).powf(0.3) }
    });
    weights.collect()
}

/// What the team holds true comes before conversations and commits, and those before what no longer holds.
fn class_weight(class: Class) -> f32 {
    match class {
        Class::Current => 1.0,
        Class::Turn | Class::Commit => 0.8,
        Class::Minor | Class::Removed => 0.5,
    }
}
