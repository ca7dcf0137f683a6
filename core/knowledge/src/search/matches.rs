//! Where a query's terms occur, and the measures that ranking and prompt matching both take of that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ctx_base::Result;

use super::document::Class;
use super::index::{Index, Size, Term, damaged};
use super::postings::{List, Posting};
use super::query::{Phrase, Query};

pub struct Matches<'a> {
    pub query: &'a Query,
    pub sizes: &'a [Size],
    /// For each term of the query, how many of the documents that count have it.
    pub having: Vec<usize>,
    /// How many documents count.
    pub documents: usize,
    pub index: &'a Index,
    terms: Vec<Option<Term>>,
    counts: fn(Class) -> bool,
}

/// The query's terms in one document.
pub struct Occurrences {
    by_term: Vec<Vec<u32>>,
    /// `(position, term)`, in order.
    pub in_order: Vec<(u32, usize)>,
}

/// The part of a document that answers a query best.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Passage {
    pub score: f32,
    /// The position of its first matching word.
    pub start: u32,
}

impl<'a> Matches<'a> {
    /// `terms` has what the index holds for each term of the query.
    pub fn new(
        index: &'a Index,
        query: &'a Query,
        terms: Vec<Option<Term>>,
        sizes: &'a [Size],
        counts: fn(Class) -> bool,
    ) -> Result<Self> {
        let documents = sizes.iter().filter(|size| counts(size.class)).count();
        let mut matches =
            Self { query, sizes, having: vec![0; terms.len()], documents, index, terms, counts };
        // Where few documents count, such as the pages among the turns, only their postings are kept.
        let narrows = documents < sizes.len() / 4;
        let (mut having, mut kept) =
            (matches.having.clone(), vec![List::default(); matches.terms.len()]);
        matches.visit(|term, posting| {
            having[term] += 1;
            if narrows {
                kept[term].push(posting);
            }
        })?;
        for (term, list) in matches.terms.iter_mut().zip(kept).filter(|_| narrows) {
            *term = term.take().map(|term| Term { list, ..term });
        }
        Ok(Self { having, ..matches })
    }

    /// Goes through each term's documents that count.
    fn visit(&self, mut visit: impl FnMut(usize, Posting)) -> Result<()> {
        let counts = Class::ALL.map(self.counts);
        for (number, term) in self.terms.iter().enumerate() {
            let Some(Term { list, .. }) = term else { continue };
            let counted = |posting: Posting| {
                if counts[self.sizes[posting.document as usize].class as usize] {
                    visit(number, posting);
                }
            };
            list.visit(self.sizes.len(), counted).ok_or_else(damaged)?;
        }
        Ok(())
    }

    pub fn average(&self, measure: impl Fn(&Size) -> u32) -> f32 {
        let counted = self.sizes.iter().filter(|size| (self.counts)(size.class));
        let total: u64 = counted.map(|size| u64::from(measure(size))).sum();
        (total as f32 / self.documents.max(1) as f32).max(1.0)
    }

    /// The `most` best documents by the sum of `score(term, posting)` that `wanted` accepts.
    pub fn best(
        &self,
        most: usize,
        score: impl Fn(usize, &Posting) -> f32,
        mut wanted: impl FnMut(u32) -> Result<bool>,
    ) -> Result<Vec<(u32, f32)>> {
        let mut sums = vec![0.0; self.sizes.len()];
        self.visit(|term, posting| sums[posting.document as usize] += score(term, &posting))?;
        // Positive floats sort as their bits do. Among equals the later document wins.
        let mut best = BinaryHeap::new();
        for (document, sum) in (0..sums.len() as u32).zip(sums).rev() {
            let rank = Reverse((f32::to_bits(sum), document));
            let has_room = best.len() < most || best.peek().is_some_and(|worst| rank < *worst);
            if sum > 0.0 && has_room && wanted(document)? {
                best.push(rank);
                if best.len() > most {
                    best.pop();
                }
            }
        }
        let best = best.into_sorted_vec().into_iter();
        Ok(best.map(|Reverse((sum, document))| (document, f32::from_bits(sum))).collect())
    }

    pub fn occurrences(&self, document: u32) -> Result<Occurrences> {
        let ids: Vec<_> = self.terms.iter().map(|term| Some(term.as_ref()?.id)).collect();
        self.index.positions(document, &ids).map(Occurrences::new)
    }
}

impl Occurrences {
    fn new(by_term: Vec<Vec<u32>>) -> Self {
        let tagged = by_term
            .iter()
            .enumerate()
            .flat_map(|(term, positions)| positions.iter().map(move |position| (*position, term)));
        let mut in_order: Vec<_> = tagged.collect();
        in_order.sort_unstable();
        Self { by_term, in_order }
    }

    pub fn frequency(&self, term: usize) -> u32 {
        self.by_term[term].len() as u32
    }

    /// Whether a term occurs within these positions.
    pub fn has(&self, term: usize, within: std::ops::Range<u32>) -> bool {
        let positions = &self.by_term[term];
        let first = positions.partition_point(|position| *position < within.start);
        positions.get(first).is_some_and(|position| within.contains(position))
    }

    /// How often a phrase occurs, with its words at most `slack` further apart than asked.
    pub fn count(&self, phrase: &Phrase, slack: u32) -> usize {
        let scope = phrase.distance + slack + 1;
        let followed = |first: &&u32| {
            self.has(phrase.second, first.saturating_add(1)..first.saturating_add(scope))
        };
        self.by_term[phrase.first].iter().filter(followed).count()
    }

    /// Slides a window of `width` words over the document from position `from`. A term adds its
    /// weight once, and less for each repeat: up to `repeats` times its weight in all.
    pub fn best_passage(&self, weights: &[f32], from: u32, width: u32, repeats: f32) -> Passage {
        let all = &self.in_order[self.in_order.partition_point(|(position, _)| *position < from)..];
        let level = |count: f32| if count > 0.0 { saturate(count, repeats) } else { 0.0 };
        let gain = |term: usize, count: f32| weights[term] * (level(count + 1.0) - level(count));
        let mut counts = vec![0.0; weights.len()];
        let (mut first, mut score, mut best) = (0, 0.0, Passage::default());
        for &(position, term) in all {
            score += gain(term, counts[term]);
            counts[term] += 1.0;
            while position - all[first].0 >= width {
                let leaving = all[first].1;
                counts[leaving] -= 1.0;
                score -= gain(leaving, counts[leaving]);
                first += 1;
            }
            // The margin keeps rounding from preferring a later passage to an equal one.
            if score > best.score * 1.001 {
                best = Passage { score, start: all[first].0 };
            }
        }
        best
    }
}

/// BM25's weight of a term that `having` of the documents have.
pub fn inverse_frequency(documents: usize, having: usize) -> f32 {
    (((documents - having) as f32 + 0.5) / (having as f32 + 0.5)).ln_1p()
}

/// What a count is divided by, in a text of this length relative to the average.
pub fn length_norm(relative_length: f32, b: f32) -> f32 {
    1.0 - b + b * relative_length
}

/// BM25's curve: 1 for a count of 1, and never more than `1 + k`.
pub fn saturate(count: f32, k: f32) -> f32 {
    count * (k + 1.0) / (count + k)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_passage_has_the_most_different_terms() {
        let found = Occurrences::new(vec![vec![1, 2, 3, 4, 90], vec![50, 95]]);
        assert_eq!(found.best_passage(&[1.0, 1.0], 0, 10, 0.3).start, 90);
        assert_eq!(found.best_passage(&[1.0, 1.0], 91, 10, 0.0), Passage { score: 1.0, start: 95 });
    }

    #[test]
    fn a_phrase_keeps_its_order() {
        let found = Occurrences::new(vec![vec![1, 10, 21], vec![2, 12, 20]]);
        let phrase = Phrase { first: 0, second: 1, distance: 1 };
        assert_eq!((found.count(&phrase, 0), found.count(&phrase, 1)), (1, 2));
    }
}
