//! Has an agent fill in `when` for the pages that lack it.

use ctx_base::{Logged, Result, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Edit, Page, PagePath, PageType};
use ctx_knowledge::{Project, store};

const TASK: &str = include_str!("../../../../templates/generate/when.md");
pub const PAGES_PER_TASK: usize = 10;
const MAX_SHOWN_BYTES: usize = 1500;
const MAX_PHRASES: usize = 6;

/// A generated page is left out: its own task asks for the phrases.
pub fn lacking_when(project: &Project) -> Result<Vec<PagePath>> {
    let catalog = Catalog::load(project)?;
    let lacking = catalog.in_force().filter(|(path, _)| path.is_own()).filter(|(path, page)| {
        let is_due = page.meta.when.is_empty() && page.meta.generated.is_none();
        is_due && path.page_type() != PageType::Source
    });
    Ok(lacking.map(|(path, _)| path.clone()).collect())
}

/// The task for the first of these pages. The ending says how to hand in the phrases.
pub fn when_task(project: &Project, pages: &[PagePath], ending: &str) -> String {
    let pages =
        pages.iter().take(PAGES_PER_TASK).filter_map(|it| store::read(project, it).logged());
    let shown = pages.map(|page| {
        let body = text::cut_middle(page.body().trim(), MAX_SHOWN_BYTES);
        format!("=== {} ({})\n{body}", page.path, page.title).replace("</PAGES", "</ PAGES")
    });
    text::fill(
        TASK,
        &[("pages", &shown.collect::<Vec<_>>().join("\n\n")), ("ending", ending.trim())],
    )
}

/// The phrases on the answer's line that starts with `label`.
pub(super) fn phrases_in(answer: &str, label: &str) -> Option<Vec<String>> {
    let mut lines = answer.lines().rev().map(|line| line.trim_matches(['`', '-', '*', ' ']));
    let phrases = lines.find_map(|line| line.strip_prefix(label))?.split('|');
    let phrases = phrases.map(|phrase| text::one_line(phrase, 200)).filter(|it| !it.is_empty());
    Some(phrases.take(MAX_PHRASES).collect())
}

/// Says whether the page has phrases now. It keeps its `updated`, since what it says is no newer.
pub(super) fn save(project: &Project, path: &PagePath, answer: &str) -> Result<bool> {
    let phrases = phrases_in(answer, &format!("WHEN {path}:")).unwrap_or_default();
    store::update(project, path, |old| {
        let old = old.unwrap_or_default();
        let is_lacking = Page::parse(path, old).is_ok_and(|page| page.meta.when.is_empty());
        let edit = Edit::default().set_some("when", is_lacking.then_some(&phrases));
        edit.apply(old).map_err(|invalid| invalid.into_error(path))
    })?;
    Ok(!store::read(project, path)?.meta.when.is_empty())
}
