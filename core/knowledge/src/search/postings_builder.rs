//! Turns new documents into postings.

use std::collections::HashMap;

use ctx_base::Result;

use super::document::Document;
use super::index::{Index, Size, Term, damaged};
use super::postings::{self, List, Posting};
use super::profile::Profile;
use super::words;

/// The lists that new documents are added to, each read once and written at the end.
pub struct PostingsBuilder<'a> {
    index: &'a Index,
    terms: Vec<Term>,
    by_stem: HashMap<String, usize>,
    /// Stemming is the slow step, so it is done once for each word.
    by_word: HashMap<String, usize>,
    last_id: u32,
}

impl<'a> PostingsBuilder<'a> {
    pub fn new(index: &'a Index) -> Result<Self> {
        let last_id = index.last_term_id()?;
        let (terms, by_stem, by_word) = Default::default();
        Ok(Self { index, terms, by_stem, by_word, last_id })
    }

    /// Gives the document's size, and its record of positions.
    pub fn add(&mut self, number: u32, document: &Document) -> Result<(Size, Vec<u8>)> {
        let (mut found, mut failure) = (Vec::new(), None);
        let (mut words, mut ends) = (0, [0; 3]);
        for (end, text) in ends.iter_mut().zip([&document.heading, &document.text, &document.notes])
        {
            let start = words;
            words += words::scan(text, |word| match self.slot_of_word(word.text) {
                Ok(slot) => found.push((slot, start + word.position)),
                Err(error) => failure = Some(error),
            });
            *end = words;
        }
        failure.map_or(Ok(()), Err)?;
        for facet in &document.facets {
            found.push((self.slot(facet.clone())?, words));
        }
        found.sort_unstable();
        let mut record = Vec::new();
        for same_term in found.chunk_by(|a, b| a.0 == b.0) {
            let (slot, first) = same_term[0];
            let Term { id, list } = &mut self.terms[slot];
            if list.end > number {
                return Err(damaged());
            }
            let (count, in_heading) = (same_term.len() as u32, first < ends[0]);
            list.push(Posting { document: number, count, in_heading });
            postings::put_positions(&mut record, *id, same_term.iter().map(|(_, at)| *at));
        }
        let heading_words = u8::try_from(ends[0]).unwrap_or(u8::MAX);
        let class = document.class;
        let profile =
            if class.is_record() { Profile::of(&document.text) } else { Profile::default() };
        Ok((Size { words, heading_words, class, profile }, record))
    }

    fn slot_of_word(&mut self, word: &str) -> Result<usize> {
        if let Some(slot) = self.by_word.get(word) {
            return Ok(*slot);
        }
        let slot = self.slot(words::stem(word))?;
        self.by_word.insert(word.to_owned(), slot);
        Ok(slot)
    }

    fn slot(&mut self, stem: String) -> Result<usize> {
        if let Some(slot) = self.by_stem.get(&stem) {
            return Ok(*slot);
        }
        self.terms.push(self.index.term(&stem)?.unwrap_or_else(|| {
            self.last_id += 1;
            Term { id: self.last_id, list: List::default() }
        }));
        self.by_stem.insert(stem, self.terms.len() - 1);
        Ok(self.terms.len() - 1)
    }

    pub fn save(self) -> Result<()> {
        let mut stems: Vec<_> = self.by_stem.into_iter().collect();
        stems.sort_unstable_by_key(|(_, slot)| self.terms[*slot].id);
        stems.iter().try_for_each(|(stem, slot)| self.index.save_term(stem, &self.terms[*slot]))
    }
}
