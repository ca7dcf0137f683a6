//! Finds pages on the same subject, by the words of their titles, summaries and openings.

use std::collections::HashMap;

use ctx_base::threads::in_parallel;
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
pub fn similar_to(catalog: &Catalog, path: &PagePath) -> Vec<SimilarPage> {
    let page = catalog.get(path).and_then(|entry| entry.summary());
    let Some(page) = page.filter(|page| is_comparable(path, page)) else { return Vec::new() };
    let words = subject_words(&page);
    let linked: Vec<_> = page.meta.references().map(|(_, link)| link.target).collect();
    let mut found = compare_all(catalog, |other_path, other| {
        let shares_code = other.meta.paths.iter().any(|glob| page.meta.paths.contains(glob));
        let least = if shares_code { SIMILAR_ON_SAME_CODE } else { SIMILAR };
        let closeness = overlap(&words, &subject_words(&other)) - least;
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
    let pages = compare_all(catalog, |path, page| Some((path.clone(), subject_words(&page))));
    let mut pages_with = HashMap::<u64, Vec<usize>>::new();
    for (number, (_, words)) in pages.iter().enumerate() {
        words.iter().for_each(|word| pages_with.entry(*word).or_default().push(number));
    }
    let all_words =
        |path| Some(sorted(search::all_stems(store::read(project, path).logged()?.body())));
    let problems = in_parallel(&Vec::from_iter(0..pages.len()), |&number| {
        let (path, words) = &pages[number];
        let mut lists: Vec<_> = words.iter().map(|word| &pages_with[word]).collect();
        lists.retain(|list| list[0] < number);
        lists.sort_by_key(|list| list.len());
        let earlier = lists.iter().take(RAREST_WORDS).flat_map(|list| {
            list[..list.partition_point(|other| *other < number)].iter().rev().take(PAGES_PER_WORD)
        });
        let scored = earlier.map(|other| (overlap(words, &pages[*other].1), &pages[*other].0));
        let (score, other) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // Pages made from one template open alike, and then differ.
        let is_duplicate = score >= NEAR_DUPLICATE
            && overlap(&all_words(path)?, &all_words(other)?) >= NEAR_DUPLICATE;
        is_duplicate.then(|| {
            let message = format!(
                "this page says nearly the same as {other}; merge them, or let one supersede the other"
            );
            Problem::in_page(Kind::NearDuplicate, path.as_str(), None, &message)
        })
    });
    problems.into_iter().flatten().collect()
}

fn compare_all<T: Send>(
    catalog: &Catalog,
    compare: impl Fn(&PagePath, Summary) -> Option<T> + Sync,
) -> Vec<T> {
    let results = in_parallel(&Vec::from_iter(catalog.in_force_where(|_| true)), |entry| {
        let (path, page) = entry.page().filter(|(path, page)| is_comparable(path, page))?;
        compare(path, page)
    });
    results.into_iter().flatten().collect()
}

/// A source page repeats its decision on purpose, and all drafts read alike. Another
/// origin's page is not this project's to merge.
fn is_comparable(path: &PagePath, page: &Summary) -> bool {
    path.is_own() && path.page_type() != PageType::Source && !page.is_draft
}

fn subject_words(page: &Summary) -> Vec<u64> {
    let summary = page.meta.reasoning_summary.as_deref().unwrap_or_default();
    sorted(search::terms(&format!("{}\n{summary}\n{}", page.title, page.lead)))
}

/// As hashes, which are far quicker to compare.
fn sorted(words: impl IntoIterator<Item = String>) -> Vec<u64> {
    let mut words = Vec::from_iter(words.into_iter().map(catalog::hash));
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
    match a.iter().filter(is_shared).count() {
        shared if shared < MIN_SHARED_WORDS => 0.0,
        shared => 2.0 * shared as f64 / (a.len() + b.len()) as f64,
    }
}
