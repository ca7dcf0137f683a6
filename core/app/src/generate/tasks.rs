//! A task is a draft whose text nobody has changed. There is no list to keep, so any agent on any
//! machine can go on where another stopped.

use ctx_base::{Code, Error, Logged, Result, files, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::Page;
use ctx_knowledge::{Project, store};

use super::drafts::OVERVIEW;

const TASK: &str = include_str!("../../../../templates/generate/task.md");
const OVERVIEW_GOAL: &str = include_str!("../../../../templates/generate/overview.md");
const AREA_GOAL: &str = include_str!("../../../../templates/generate/area.md");
const DECISION_GOAL: &str = include_str!("../../../../templates/generate/decision.md");

/// What the agent is asked to do with a draft. The ending says how to hand in the page.
pub fn draft_task(page: &Page, ending: &str) -> String {
    let slug = page.path.slug();
    let goal = match page.meta.kind.as_deref() {
        Some("decision") => DECISION_GOAL,
        _ if slug == OVERVIEW => OVERVIEW_GOAL,
        _ => AREA_GOAL,
    };
    let draft = text::cut_middle(page.body().trim(), 6000).replace("</DRAFT", "</ DRAFT");
    text::fill(
        TASK,
        &[("slug", slug), ("goal", goal.trim()), ("draft", &draft), ("ending", ending.trim())],
    )
}

/// The overview, then the areas, then the decisions, which are easier to judge by then.
pub fn pending(project: &Project) -> Result<Vec<Page>> {
    let catalog = Catalog::load(project)?;
    let generated = catalog.pages().filter(|(path, page)| page.is_draft && path.is_own());
    let mut tasks: Vec<_> =
        generated.filter_map(|(path, _)| store::read(project, path).logged()).collect();
    tasks.sort_by_key(|page| {
        (page.path.slug() != OVERVIEW, page.meta.kind.as_deref() == Some("decision"))
    });
    Ok(tasks)
}

/// Removes a draft. A page that anyone has written on, or given a rule, is refused.
pub fn skip(project: &Project, slug: &str) -> Result<()> {
    let _lock = store::lock_pages(project)?;
    let page = store::read(project, &store::find(project, slug, None)?)?;
    if !page.is_draft() || !page.meta.rules.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            format!("`{slug}` is not an unedited draft, so it was kept"),
        ));
    }
    let (owner, path) = store::owner_of(project, &page.path)?;
    files::remove(&owner.page_file(&path))
}
