//! Ranked search over a project's pages and journal, or over any set of pages.

mod document;
mod filter;
mod index;
mod matches;
mod postings;
mod postings_builder;
mod prompt_match;
mod query;
mod rank;
mod refresh;
mod snippet;
mod words;

use ctx_base::{Result, threads};
pub use document::{Card, without_title};
use document::{Class, Document};
pub use filter::Filter;
use index::{Index, Term};
use matches::Matches;
use query::Query;
use refresh::Fingerprint;
pub use refresh::{discard, has_many_pages, refresh};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Project;
use crate::catalog::Scan;
use crate::page::{self, Page, Status};

pub const DEFAULT_LIMIT: usize = 10;
const SNIPPET_CHARS: usize = 240;
const EXCERPT_CHARS: usize = 600;
/// A shorter start would complete to anything.
const MIN_PREFIX_BYTES: usize = 4;

pub struct Request {
    pub text: String,
    pub limit: usize,
    pub filter: Filter,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub card: Card,
    /// Higher is better. Only the scores of one search can be compared.
    pub score: f64,
    pub snippet: String,
}

/// A page that clearly fits a prompt.
#[derive(Debug)]
pub struct PromptMatch {
    pub path: String,
    /// The stems that the two share.
    pub shared_words: Vec<String>,
    /// The passage that holds them.
    pub excerpt: String,
}

/// Searches the pages and the journal as they are now, best first.
pub fn search(project: &Project, request: &Request) -> Result<Vec<Hit>> {
    // Looking at the files takes longer than the search, and nearly always finds no change.
    let early = || refresh::read(project, refresh::TIMEOUT, |index| find(index, request));
    let (scan, early) = threads::both(|| Scan::of(project), early);
    let scan = scan?;
    match early {
        Ok((indexed, hits)) if indexed == Fingerprint::now(project, &scan) => Ok(hits),
        _ => refresh::update_and_read(project, Some(scan), |index| find(index, request)),
    }
}

/// The pages in force that clearly fit a prompt, best first; for most prompts, none. This is for
/// hooks: it goes by the latest scan of the pages by any process, and finds nothing while
/// the index of many pages is yet to be built.
pub fn match_prompt(project: &Project, prompt: &str, most: usize) -> Result<Vec<PromptMatch>> {
    let query = Query::parse(prompt);
    if !prompt_match::is_informative(&query) {
        return Ok(Vec::new());
    }
    let look = |index: &Index| {
        let (sizes, terms) = (index.sizes()?, terms_of(index, &query)?);
        let matches = Matches::new(index, &query, terms, &sizes, |class| class == Class::Current)?;
        let describe = |candidate: prompt_match::Candidate| {
            Ok(PromptMatch {
                path: index.card(candidate.document)?.path,
                shared_words: candidate
                    .terms
                    .iter()
                    .map(|term| query.terms[*term].stem.clone())
                    .collect(),
                excerpt: snippet::as_written(
                    &index.text(candidate.document)?,
                    candidate.focus,
                    EXCERPT_CHARS,
                ),
            })
        };
        prompt_match::match_prompt(&matches)?.into_iter().take(most).map(describe).collect()
    };
    Ok(refresh::read_without_waiting(project, look)?.unwrap_or_default())
}

/// The stems of a text's words and of its identifiers' parts, without its stop words.
pub fn terms(text: &str) -> Vec<String> {
    let asked = Query::parse(text).terms.into_iter().filter(|term| !term.guessed);
    asked.map(|term| term.stem).collect()
}

/// The stems of all its words, however long the text is.
pub fn all_stems(text: &str) -> impl Iterator<Item = String> {
    let mut words = std::collections::HashSet::new();
    words::scan(text, |word| words.extend([word.text.to_owned()]));
    words.into_iter().map(|word| words::stem(&word))
}

/// An index in memory, for pages that are in no project.
pub struct PageSet(Index);

impl PageSet {
    pub fn new<'a>(pages: impl IntoIterator<Item = &'a Page>) -> Result<Self> {
        let pages: Vec<&Page> = pages.into_iter().collect();
        let superseded = page::superseded(pages.iter().map(|page| (&page.path, &page.meta)));
        let documents = pages.iter().map(|page| {
            let replaced = superseded.contains(page.path.slug());
            let status = if replaced { Status::Superseded } else { page.meta.status };
            Document::of_page(page, status, String::new())
        });
        let mut index = Index::in_memory()?;
        index.update(&[], documents, "")?;
        Ok(Self(index))
    }

    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<Hit>> {
        find(&self.0, &Request { text: text.to_owned(), limit, filter: Filter::default() })
    }
}

fn find(index: &Index, request: &Request) -> Result<Vec<Hit>> {
    let query = Query::parse(&request.text);
    let sizes = index.sizes()?;
    let mut wanted = request.filter.on(index, &sizes)?;
    let mut ranked = Vec::new();
    if request.text.trim().is_empty() && request.filter.is_given() {
        for document in 0..sizes.len() as u32 {
            if ranked.len() < request.limit && wanted(document)? {
                ranked.push(rank::Ranked { document, score: 0.0, focus: 0 });
            }
        }
    } else {
        let mut terms = terms_of(index, &query)?;
        if terms.iter().all(Option::is_none) {
            terms = completed_terms_of(index, &query)?;
        }
        let matches = Matches::new(index, &query, terms, &sizes, |class| class != Class::Removed)?;
        ranked = rank::rank(&matches, request.limit, wanted)?;
    }
    let hit = |ranked: rank::Ranked| {
        Ok(Hit {
            card: index.card(ranked.document)?,
            score: (f64::from(ranked.score) * 1e4).round() / 1e4,
            snippet: snippet::plain(&index.text(ranked.document)?, ranked.focus, SNIPPET_CHARS),
        })
    };
    ranked.into_iter().map(hit).collect()
}

fn terms_of(index: &Index, query: &Query) -> Result<Vec<Option<Term>>> {
    query.terms.iter().map(|term| index.term(&term.stem)).collect()
}

/// For a query that finds nothing, each word is taken as the start of a longer one.
fn completed_terms_of(index: &Index, query: &Query) -> Result<Vec<Option<Term>>> {
    let completed = |term: &query::Term| {
        let completes = !term.guessed && term.stem.len() >= MIN_PREFIX_BYTES;
        let completion = if completes { index.completion(&term.stem)? } else { None };
        completion.map_or(Ok(None), |completion| index.term(&completion))
    };
    query.terms.iter().map(completed).collect()
}
