//! Ranked search over a project's pages, journal and commits, or over any set of pages.

mod document;
mod filter;
mod history;
mod index;
mod matches;
mod postings;
mod postings_builder;
mod profile;
mod prompt_match;
mod query;
mod rank;
mod record_match;
mod record_rank;
mod refresh;
mod snippet;
mod usage;
mod words;

use ctx_base::{Logged, Result, threads};
pub use document::{Card, commit_message, without_title};
use document::{Class, Document};
pub use filter::Filter;
use history::History;
use index::{Index, Size, Term};
use matches::Matches;
pub(crate) use profile::Profile;
use query::Query;
pub use record_match::{RecordMatch, SharedWord};
use refresh::{Fingerprint, UpdateScope};
pub use refresh::{discard, has_many_pages, index_new_records, refresh};
use schemars::JsonSchema;
use serde::Serialize;
pub use snippet::compact;

use crate::Project;
use crate::catalog::Scan;
use crate::page::{Page, PagePath, Statuses};

pub const DEFAULT_LIMIT: usize = 10;
/// One conversation must not crowd out another that amends it, unless a filter asks for them.
const MAX_TURNS_EACH: usize = 2;
const SNIPPET_CHARS: usize = 240;
const EXCERPT_CHARS: usize = 600;
/// A brief was asked for, so a page needs only this share of the evidence that a prompt needs.
const TASK_RELEVANCE: f32 = 0.65;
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
    /// Higher is better.
    pub relevance: f32,
    /// The prompt's words that the page has too.
    pub shared_words: Vec<String>,
    /// The passage that holds them.
    pub excerpt: String,
}

/// Searches the pages, the journal and the commits as they are now, best first.
pub fn search(project: &Project, request: &Request) -> Result<Vec<Hit>> {
    let find = |index: &Index| find(index, &History::load(index, project)?.sizes(index)?, request);
    if request.filter.in_force {
        return refresh::update_and_read(project, UpdateScope::Pages, None, find);
    }
    // Looking at the files takes longer than the search, and nearly always finds no change.
    let early = || {
        refresh::read(project, refresh::TIMEOUT, |index| {
            History::load(index, project)?.is_current(project).then(|| find(index)).transpose()
        })
    };
    let (scan, early) = threads::both(|| Scan::of(project), early);
    let scan = scan?;
    match early {
        Ok((indexed, Some(hits))) if indexed == Fingerprint::now(project, &scan) => Ok(hits),
        _ => refresh::update_and_read(project, UpdateScope::All, Some(scan), find),
    }
}

/// The pages in force that clearly fit a prompt, best first; for most prompts, none. This is for
/// hooks: it goes by the latest scan of the pages by any process, and finds nothing while
/// the index of many pages is yet to be built.
pub fn match_prompt(
    project: &Project,
    prompt: &str,
    except: Option<&PagePath>,
    most: usize,
) -> Result<Vec<PromptMatch>> {
    let query = Query::parse(prompt);
    if !prompt_match::is_informative(&query) {
        return Ok(Vec::new());
    }
    let found = refresh::read_without_waiting(project, |index| {
        match_pages(index, &query, 1.0, except, most)
    });
    Ok(found?.unwrap_or_default())
}

/// The pages in force that concern a task, best first.
pub fn match_task(project: &Project, task: &str, most: usize) -> Result<Vec<PromptMatch>> {
    let query = Query::parse(task);
    refresh::update_and_read(project, UpdateScope::Pages, None, |index| {
        match_pages(index, &query, TASK_RELEVANCE, None, most)
    })
}

/// The `wanted` turns and commits that clearly bear on a prompt. This is for hooks: it reads the
/// index as it is, and finds nothing if that is missing or busy.
pub fn match_records(
    project: &Project,
    prompt: &str,
    wanted: &dyn Fn(&Card) -> bool,
) -> Result<Vec<RecordMatch>> {
    let query = Query::parse(prompt);
    if !prompt_match::is_informative(&query) {
        return Ok(Vec::new());
    }
    let found = refresh::read(project, refresh::HOOK_TIMEOUT, |index| {
        let history = History::load(index, project)?;
        let mut found = record_match::match_records(index, &history.sizes(index)?, &query, wanted)?;
        let is_turn = |record: &RecordMatch| record.card.turn_id().is_some();
        if !found.iter().all(is_turn) && !history.is_checked_out(project) {
            found.retain(is_turn);
        }
        Ok(found)
    });
    Ok(found.logged().map(|(_, found)| found).unwrap_or_default())
}

fn match_pages(
    index: &Index,
    query: &Query,
    needed: f32,
    except: Option<&PagePath>,
    most: usize,
) -> Result<Vec<PromptMatch>> {
    let sizes = index.sizes()?;
    let matches =
        Matches::new(index, query, index.terms(query)?, &sizes, |class| class == Class::Current)?;
    let except = except.map_or(Ok(None), |page| index.find(page.as_str()))?.map(|it| it.number);
    let describe = |candidate: prompt_match::Candidate| {
        let words = candidate.terms.iter().map(|term| query.terms[*term].word.clone());
        let text = index.text(candidate.document)?;
        Ok(PromptMatch {
            path: candidate.card.path,
            relevance: candidate.relevance,
            shared_words: words.collect(),
            excerpt: snippet::as_written(&text, candidate.focus, EXCERPT_CHARS),
        })
    };
    let found = prompt_match::match_prompt(&matches, needed, except)?;
    found.into_iter().take(most).map(describe).collect()
}

/// The stems of a text's words and of its identifiers' parts, without its stop words.
pub fn terms(text: &str) -> Vec<String> {
    Query::as_written(text).terms.into_iter().map(|term| term.stem).collect()
}

/// Like [`terms`], but a text of nothing but stop words has none.
pub fn informative_terms(text: &str) -> impl Iterator<Item = String> {
    let Query { terms, only_stop_words, .. } = Query::as_written(text);
    terms.into_iter().filter(move |_| !only_stop_words).map(|term| term.stem)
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
        let statuses = Statuses::new(pages.iter().map(|page| (&page.path, &page.meta)));
        let documents = pages.iter().map(|page| {
            Document::of_page(page, statuses.of(&page.path, page.meta.status), String::new())
        });
        let mut index = Index::in_memory()?;
        index.update(&[], documents, "")?;
        Ok(Self(index))
    }

    pub fn search(&self, text: &str, limit: usize) -> Result<Vec<Hit>> {
        find(
            &self.0,
            &self.0.sizes()?,
            &Request { text: text.to_owned(), limit, filter: Filter::default() },
        )
    }
}

fn find(index: &Index, sizes: &[Size], request: &Request) -> Result<Vec<Hit>> {
    let query = Query::parse(&request.text);
    let mut wanted = request.filter.on(index, sizes)?;
    let mut ranked = Vec::new();
    if request.text.trim().is_empty() && request.filter.is_given() {
        for document in 0..sizes.len() as u32 {
            if ranked.len() < request.limit && wanted(document)? {
                ranked.push(rank::Ranked { document, score: 0.0, focus: 0 });
            }
        }
    } else {
        let mut terms = index.terms(&query)?;
        if terms.iter().all(Option::is_none) {
            terms = completed_terms_of(index, &query)?;
        }
        let matches = Matches::new(index, &query, terms, sizes, |class| class != Class::Removed)?;
        ranked = rank::rank(&matches, request.limit, wanted)?;
    }
    let mut hits: Vec<Hit> = Vec::new();
    for rank::Ranked { document, score, focus } in ranked {
        if hits.len() == request.limit {
            break;
        }
        let card = index.card(document)?;
        if !request.filter.is_given()
            && card.turn_id().is_some()
            && hits.iter().filter(|hit| hit.card.slug == card.slug).count() == MAX_TURNS_EACH
        {
            continue;
        }
        let snippet = snippet::plain(&index.text(document)?, focus, SNIPPET_CHARS);
        let snippet =
            snippet.strip_prefix(&format!("{}; ", card.title)).unwrap_or(&snippet).to_owned();
        hits.push(Hit { card, score: (f64::from(score) * 1e4).round() / 1e4, snippet });
    }
    Ok(hits)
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
