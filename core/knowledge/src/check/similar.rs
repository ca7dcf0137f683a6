//! Finds pages on the same subject, by the words of their titles, summaries and openings, and by
//! the requests at which they are shown.

use std::collections::HashMap;

use ctx_base::threads::in_shares;
use ctx_base::{Logged, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Kind, Problem};
use crate::catalog::{self, Catalog, Summary};
use crate::page::{PagePath, PageType};
use crate::{Project, search, store};

/// The least [`overlap`] of pages that are worth a look, of two that also govern the same code,
/// and of near duplicates.
const SIMILAR: f64 = 0.35;
const SIMILAR_ON_SAME_CODE: f64 = 0.2;
const NEAR_DUPLICATE: f64 = 0.6;
/// The least relevance of a page to another's title and `when`. That of a prompt would list any page
/// on a neighbouring subject.
const SAME_REQUESTS: f32 = 1.35;
const MIN_SHARED_WORDS: usize = 2;
const MAX_SIMILAR: usize = 3;
/// A page is compared only with a few that share one of its rarest words, so time grows linearly.
const RAREST_WORDS: usize = 4;
const PAGES_PER_WORD: usize = 16;

#[derive(Debug, Serialize, JsonSchema)]
pub struct SimilarPage {
    pub path: PagePath,
    pub title: String,
    /// What it says, in one line.
    pub summary: String,
}

/// The pages in force that may repeat or contradict this one, the closest first. Those that it
/// links to are left out, since its writer knows them.
pub fn similar_to(project: &Project, catalog: &Catalog, path: &PagePath) -> Vec<SimilarPage> {
    let page = catalog.get(path).and_then(|entry| entry.summary());
    let Some(page) = page.filter(|page| is_comparable(path, page)) else { return Vec::new() };
    let words = Vocabulary::default().subject(&page);
    let linked: Vec<_> = page.meta.references().map(|(_, link)| link.target).collect();
    // Two writers of one lesson use other words, but the requests that it answers are the same.
    let requests = format!("{}. {}", page.title, page.meta.when.join(". "));
    let fitting = search::match_prompt(project, &requests, Some(path), MAX_SIMILAR).logged();
    let mut found = compare_all(catalog, |other_path, other, other_words| {
        let shares_code = other.meta.paths.iter().any(|glob| page.meta.paths.contains(glob));
        let fits = fitting
            .iter()
            .flatten()
            .any(|found| found.relevance >= SAME_REQUESTS && found.path == other_path.as_str());
        let least = match (fits, shares_code) {
            (true, _) => 0.0,
            (_, true) => SIMILAR_ON_SAME_CODE,
            _ => SIMILAR,
        };
        let closeness = overlap(&words, &other_words) - least;
        let is_known = other_path == path || linked.iter().any(|slug| slug == other_path.slug());
        (closeness >= 0.0 && !is_known).then(|| {
            let summary = text::one_line(&other.meta.reasoning_summary.unwrap_or(other.lead), 200);
            (closeness, SimilarPage { path: other_path.clone(), title: other.title, summary })
        })
    });
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().take(MAX_SIMILAR).map(|(_, page)| page).collect()
}

/// A warning for each page in force that says nearly the same as an earlier one.
pub(super) fn near_duplicates(project: &Project, catalog: &Catalog) -> Vec<Problem> {
    let pages = compare_all(catalog, |path, _, words| Some((path.clone(), words)));
    let postings = Postings::of(pages.iter().map(|(_, words)| words));
    let all_words = |path| {
        Some(sorted(
            search::all_stems(store::read(project, path).logged()?.body()).map(catalog::hash),
        ))
    };
    let problem = |number: usize, (score, other): (f64, usize)| {
        let (path, other) = (&pages[number].0, &pages[other].0);
        // Pages made from one template open alike, and then differ.
        let is_duplicate = score >= NEAR_DUPLICATE
            && overlap(&all_words(path)?, &all_words(other)?) >= NEAR_DUPLICATE;
        is_duplicate.then(|| {
            let message = format!(
                "this page says nearly the same as {other}; merge them, or let one supersede the other"
            );
            Problem::in_page(Kind::NearDuplicate, path.as_str(), None, &message)
        })
    };
    in_shares(&Vec::from_iter(0..pages.len()), |numbers| {
        let mut marks = vec![false; postings.pages_with.len()];
        let found = |&number| problem(number, postings.closest_before(number, &mut marks)?);
        numbers.iter().filter_map(found).collect()
    })
}

/// Pages and words, both by their numbers.
struct Postings {
    words_of: Vec<Vec<usize>>,
    pages_with: Vec<Vec<usize>>,
}

impl Postings {
    fn of<'a>(pages: impl Iterator<Item = &'a Vec<u64>>) -> Self {
        let (mut numbers, mut pages_with) = (HashMap::new(), Vec::<Vec<usize>>::new());
        let words_of = pages.enumerate().map(|(page, words)| {
            let add = |word: &u64| {
                let number = *numbers.entry(*word).or_insert_with(|| {
                    pages_with.push(Vec::new());
                    pages_with.len() - 1
                });
                pages_with[number].push(page);
                number
            };
            words.iter().map(add).collect()
        });
        Self { words_of: words_of.collect(), pages_with }
    }

    /// The greatest overlap with an earlier page, and that page. `marks` has a `false` for each
    /// word, before and after.
    fn closest_before(&self, page: usize, marks: &mut [bool]) -> Option<(f64, usize)> {
        let words = &self.words_of[page];
        let mut lists: Vec<_> = words.iter().map(|word| &self.pages_with[*word]).collect();
        lists.retain(|list| list[0] < page);
        lists.sort_by_key(|list| list.len());
        let earlier = lists.iter().take(RAREST_WORDS).flat_map(|list| {
            list[..list.partition_point(|other| *other < page)].iter().rev().take(PAGES_PER_WORD)
        });
        words.iter().for_each(|word| marks[*word] = true);
        let scored = earlier.map(|&other| {
            let theirs = &self.words_of[other];
            let shared = theirs.iter().filter(|word| marks[**word]).count();
            (dice(shared, words.len() + theirs.len()), other)
        });
        let closest = scored.max_by(|a, b| a.0.total_cmp(&b.0));
        words.iter().for_each(|word| marks[*word] = false);
        closest
    }
}

fn compare_all<T: Send>(
    catalog: &Catalog,
    compare: impl Fn(&PagePath, Summary, Vec<u64>) -> Option<T> + Sync,
) -> Vec<T> {
    in_shares(&Vec::from_iter(catalog.in_force_where(|_| true)), |entries| {
        let mut vocabulary = Vocabulary::default();
        let pages = entries.iter().filter_map(|entry| entry.page());
        let compared =
            pages.filter(|(path, page)| is_comparable(path, page)).filter_map(|(path, page)| {
                let words = vocabulary.subject(&page);
                compare(path, page, words)
            });
        compared.collect()
    })
}

/// A source page repeats its decision on purpose, and all drafts read alike. Another
/// origin's page is not this project's to merge.
fn is_comparable(path: &PagePath, page: &Summary) -> bool {
    path.is_own() && path.page_type() != PageType::Source && !page.is_draft
}

/// The stems of each spelling met so far, since stemming is slow and most words repeat. They are
/// kept as hashes, which are far quicker to compare.
#[derive(Default)]
struct Vocabulary(HashMap<String, Vec<u64>>);

impl Vocabulary {
    fn subject(&mut self, page: &Summary) -> Vec<u64> {
        let summary = page.meta.reasoning_summary.as_deref().unwrap_or_default();
        let mut words = Vec::new();
        for spelling in
            [&page.title, summary, &page.lead].into_iter().flat_map(str::split_whitespace)
        {
            if let Some(stems) = self.0.get(spelling) {
                words.extend(stems);
            } else {
                let stems: Vec<_> =
                    search::informative_terms(spelling).map(catalog::hash).collect();
                words.extend(&stems);
                self.0.insert(spelling.to_owned(), stems);
            }
        }
        sorted(words)
    }
}

fn sorted(words: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let mut words = Vec::from_iter(words);
    words.sort_unstable();
    words.dedup();
    words
}

/// The Dice coefficient of two sorted sets, from 0 to 1.
fn overlap(a: &[u64], b: &[u64]) -> f64 {
    let mut rest = b.iter().peekable();
    let is_shared = |word: &&u64| {
        while rest.next_if(|other| other < word).is_some() {}
        rest.peek() == Some(word)
    };
    dice(a.iter().filter(is_shared).count(), a.len() + b.len())
}

fn dice(shared: usize, both_sizes: usize) -> f64 {
    if shared < MIN_SHARED_WORDS { 0.0 } else { 2.0 * shared as f64 / both_sizes as f64 }
}
