//! The pages that hold for some paths or a task, best first, within a budget.

use std::cmp::Reverse;
use std::collections::HashMap;

use ctx_base::{Result, text};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::note::Note;
use super::place::Place;
use super::{freshness, governing};
use crate::Project;
use crate::catalog::{Catalog, Entry, Summary};
use crate::page::{Origin, PagePath, PageType};
use crate::search;

const FOOTER: &str = include_str!("../../../../templates/recall/brief-footer.md");
const NOTHING: &str = include_str!("../../../../templates/recall/brief-empty.md");
const TASK_HITS: usize = 15;
const MAX_EXCERPTS: usize = 20;

#[derive(Debug, Default)]
pub struct Request {
    /// Files, folders or globs, relative to the project.
    pub focus: Vec<String>,
    pub task: Option<String>,
    /// In bytes, and so in characters at most.
    pub budget: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Brief {
    pub text: String,
    /// The pages that the text names, best first.
    pub pages: Vec<Note>,
    /// How many more apply, for which there was no room.
    pub left_out: usize,
}

/// Why a page belongs in a brief.
#[derive(Default)]
struct Relevance {
    /// From 0 to 1 each for the paths and for the task.
    score: f64,
    why: Vec<String>,
}

/// What a brief is asked for.
#[derive(Default)]
struct Topic {
    focus: Vec<Place>,
    /// Each matching page's score, as a share of the best.
    task_scores: Option<HashMap<String, f64>>,
}

pub fn brief(project: &Project, request: &Request) -> Result<Brief> {
    let catalog = Catalog::load(project)?;
    let topic = Topic {
        focus: request.focus.iter().map(|path| Place::new(project, path)).collect(),
        task_scores: request.task.as_ref().map(|task| task_scores(project, task)).transpose()?,
    };
    // The general rules accompany a task's own pages. Without those, they are only noise.
    let is_unknown_task =
        topic.focus.is_empty() && topic.task_scores.as_ref().is_some_and(HashMap::is_empty);
    let ranked = if is_unknown_task { Vec::new() } else { ranked(&catalog, &topic) };
    let pages = ranked.iter().filter_map(|entry| {
        let (path, summary) = entry.page()?;
        let why = topic.relevance_of(path, &summary)?.why.join("; ");
        Some(((path, summary), why))
    });
    Ok(lay_out(freshness::notes(project, pages), ranked.len(), request.budget))
}

/// The order of a brief for no path or task.
pub(super) fn by_importance(catalog: &Catalog) -> Vec<&Entry> {
    ranked(catalog, &Topic::default())
}

fn ranked<'a>(catalog: &'a Catalog, topic: &Topic) -> Vec<&'a Entry> {
    let judged = catalog.in_force_where(|_| true).filter_map(|entry| {
        let (path, summary) = entry.page().filter(|(_, page)| !page.is_draft)?;
        let relevance = topic.relevance_of(path, &summary)?.score.to_bits();
        let time = summary.meta.updated.or(summary.meta.created);
        Some((Reverse((relevance, importance(path, &summary), time)), entry))
    });
    judged.sorted_by_key(|(rank, _)| *rank).map(|(_, entry)| entry).collect()
}

fn task_scores(project: &Project, task: &str) -> Result<HashMap<String, f64>> {
    let pages = search::match_task(project, task, TASK_HITS)?;
    let best = pages.first().map_or(1.0, |page| page.relevance);
    Ok(pages.into_iter().map(|page| (page.path, f64::from(page.relevance / best))).collect())
}

impl Topic {
    fn relevance_of(&self, path: &PagePath, summary: &Summary) -> Option<Relevance> {
        let (focus, task_scores) = (&self.focus, self.task_scores.as_ref());
        let mut found = Relevance::default();
        let globs = focus.iter().filter_map(|place| place.narrowest(&summary.meta));
        if let Some(glob) = globs.max_by_key(governing::narrowness) {
            let narrowness = governing::narrowness(&glob) as f64;
            found.score += 1.0 - 5.0 / (10.0 + narrowness);
            found.why.push(format!("governs {}", glob.as_str()));
        }
        if let Some(share) = task_scores.and_then(|scores| scores.get(path.as_str())) {
            found.score += share;
            found.why.push("matches the task".to_owned());
        }
        if found.why.is_empty() {
            // A task has already found the decisions and pitfalls that bear on it.
            let least = if task_scores.is_some() { Importance::Rule } else { Importance::Lesson };
            let is_general = summary.meta.paths.is_empty() && importance(path, summary) >= least;
            found.why.push(match (focus.is_empty() && task_scores.is_none(), is_general) {
                (true, _) => "is in force".to_owned(),
                (false, true) => "applies to the whole project".to_owned(),
                (false, false) => return None,
            });
        }
        Some(found)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Importance {
    Background,
    Other,
    Lesson,
    Rule,
}

fn importance(path: &PagePath, summary: &Summary) -> Importance {
    match summary.meta.kind.as_deref().unwrap_or_default().to_lowercase().as_str() {
        _ if path.page_type() == PageType::Source => Importance::Background,
        // A person has few, and wants them in every conversation.
        _ if path.origin() == Origin::Personal => Importance::Rule,
        "constraint" | "convention" => Importance::Rule,
        "decision" | "failure" | "pitfall" | "preference" => Importance::Lesson,
        "codemap" => Importance::Background,
        _ => Importance::Other,
    }
}

/// Titles come first, since a title is enough to ask for the page. The best pages then get their
/// excerpts, for which a part of the budget is kept.
pub(super) fn lay_out(notes: impl Iterator<Item = Note>, total: usize, budget: usize) -> Brief {
    let footer = |left_out: usize| {
        let more = format!("{} more did not fit. ", text::count(left_out, "page"));
        format!("\n{}", text::fill(FOOTER, &[("more", if left_out > 0 { &more } else { "" })]))
    };
    let mut room = budget.saturating_sub(footer(total).len());
    let mut kept_for_excerpts = room / 4;
    let (mut pages, mut lines) = (Vec::new(), Vec::new());
    for note in notes {
        let line = format!("- {}\n", note.headline());
        let Some(left) = room.checked_sub(line.len()) else { break };
        room = left;
        let excerpt = note.excerpt_line();
        let has_excerpt =
            pages.len() < MAX_EXCERPTS && excerpt.len() <= kept_for_excerpts.min(room);
        // Once one excerpt has to wait, all later ones do.
        kept_for_excerpts = if has_excerpt { kept_for_excerpts - excerpt.len() } else { 0 };
        room -= if has_excerpt { excerpt.len() } else { 0 };
        lines.push(if has_excerpt { (line + &excerpt, String::new()) } else { (line, excerpt) });
        pages.push(note);
    }
    for (line, waiting) in lines.iter_mut().take(MAX_EXCERPTS) {
        let Some(left) = room.checked_sub(waiting.len()) else { break };
        room = left;
        line.push_str(waiting);
    }
    let left_out = total.saturating_sub(pages.len());
    let list: String = lines.into_iter().map(|(line, _)| line).collect();
    let mut text = if total == 0 { NOTHING.to_owned() } else { list + &footer(left_out) };
    text.truncate(text.floor_char_boundary(budget));
    Brief { text, pages, left_out }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(number: usize) -> Note {
        let summary = Summary {
            title: format!("Título {number}"),
            lead: "gist ".repeat(30),
            ..Summary::default()
        };
        Note::new(&format!("wiki/concepts/p{number}.md").parse().unwrap(), &summary, "")
    }

    #[test]
    fn every_budget_is_kept_and_spent_on_titles_first() {
        for budget in (0..4000).step_by(37) {
            let brief = lay_out((0..50).map(note), 50, budget);
            assert!(brief.text.len() <= budget);
            assert_eq!(brief.pages.len() + brief.left_out, 50);
            assert_eq!(brief.text.matches("Título").count(), brief.pages.len());
            assert!(budget < 1700 || (brief.left_out == 0 && brief.text.contains("(p0)\n  gist")));
        }
    }
}
