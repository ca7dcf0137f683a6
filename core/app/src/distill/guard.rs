//! When the guard holds a push, and what lets it through.

use ctx_base::{Code, Error, system, text};
use ctx_knowledge::page::{self, Page, PagePath, PageType};
use ctx_knowledge::sync::{Bases, DistillCheck};
use ctx_knowledge::{Project, store};

use super::pending::Pending;

const AGENT_PROMPT: &str = include_str!("../../../../templates/distill/agent-prompt.md");

/// Whether a page that is to be pushed says something new that may have come out of a conversation.
/// Entities and sources only state facts. A new status, tag or link target needs no reasons.
pub(crate) fn carries_reasoning(project: &Project, bases: &Bases, path: &PagePath) -> bool {
    if !matches!(path.page_type(), PageType::Concept | PageType::Analysis) {
        return false;
    }
    let Ok(page) = store::read(project, path) else { return true };
    let says_the_same =
        |base: Page| prose(&base) == prose(&page) && base.meta.rules == page.meta.rules;
    !is_as_made(&page) && !bases.page(path).is_some_and(says_the_same)
}

/// Whether `ctx import` or `ctx generate` wrote the text, and nobody has edited it.
pub(crate) fn is_as_made(page: &Page) -> bool {
    page.follows().is_some() || page.is_draft()
}

fn prose(page: &Page) -> String {
    let body = page.body().trim();
    let mut prose = String::new();
    let mut taken = 0;
    for (offset, link) in page::references_in(body).filter(|(_, link)| !link.is_external()) {
        let Some(found) = body[offset.max(taken)..].find(&link.target) else { continue };
        prose += &body[taken..offset.max(taken) + found];
        taken = offset.max(taken) + found + link.target.len();
    }
    prose + &body[taken..]
}

pub(crate) fn check(required: bool, skip: bool) -> DistillCheck {
    let bypassed = skip || system::env_switch("CONTEXO_DISTILL_DISABLE") == Some(true);
    DistillCheck { required, bypassed }
}

/// A push that the guard holds until these pages have a source page.
pub struct Paused {
    pub(crate) pages: Vec<PagePath>,
    pub(crate) conversations: Vec<Pending>,
}

impl Paused {
    /// What a person can paste into their agent.
    pub fn agent_prompt(&self) -> String {
        let names: Vec<_> = self.pages.iter().map(PagePath::as_str).collect();
        text::fill(AGENT_PROMPT.trim_end(), &[("pages", &text::one_line(&names.join(", "), 600))])
    }

    pub fn error(&self) -> Error {
        let message = format!(
            "nothing was pushed, because you had {} with an agent and the reasoning has not \
             been written down for the team. Ask your agent to share the pages, and it will add a \
             source page that explains them",
            text::count(self.conversations.len(), "recent conversation")
        );
        let error = Error::new(Code::DistillRequired, message).detail("pages", &self.pages);
        error.detail("sessions", &self.conversations).detail("agent_prompt", self.agent_prompt())
    }
}
