//! When the guard holds a push, and what lets it through.

use ctx_base::{Code, Error, Result, Warning, system, text, threads};
use ctx_knowledge::page::{self, Edit, Page, PagePath, PageType, Slug};
use ctx_knowledge::sync::{
    self, Captures, DistillCheck, Network, Push, PushDoc, PushRequest, State, StatusDoc, WriteKind,
};
use ctx_knowledge::{Project, config, store};

use super::pending::{self, Pending};

const AGENT_PROMPT: &str = include_str!("../../../../templates/distill/agent-prompt.md");

/// What the pusher says about the captured turns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Distill {
    NotYet,
    Skip,
    /// This source page covers them.
    Done(Slug),
}

/// Whether a page that is to be pushed may have come out of a conversation. Entities and sources
/// only state facts.
fn carries_reasoning(project: &Project, path: &PagePath, is_new: bool) -> bool {
    let is_as_made = |page: Page| {
        let hash = Some(page::body_hash(page.body()));
        page.meta.imported_text == hash || page.meta.generated == hash
    };
    matches!(path.page_type(), PageType::Concept | PageType::Analysis)
        && !(is_new && store::read(project, path).is_ok_and(is_as_made))
}

fn check<T>(
    pending: &[Pending],
    mut reasoned: impl Iterator<Item = T>,
    skip: bool,
) -> DistillCheck {
    DistillCheck {
        required: pending.iter().any(|pending| pending.session.fresh) && reasoned.next().is_some(),
        bypassed: skip || system::env_switch("CONTEXO_DISTILL_DISABLE") == Some(true),
    }
}

fn holds(check: DistillCheck) -> bool {
    check.required && !check.bypassed
}

/// The state of the pages, and what the guard would say to pushing them.
pub fn status(project: &Project, network: Network) -> Result<StatusDoc> {
    let (document, pending) =
        threads::both(|| sync::status(project, network), || pending::pending(project, None));
    let mut document = document?;
    let pending = pending.unwrap_or_else(|error| {
        document.warnings.push(Warning::new("journal_unreadable", error.message));
        Vec::new()
    });
    let ahead = document.changed.iter().filter(|page| page.state.is_ahead());
    let reasoned = ahead.filter(|page| {
        let is_new = page.state == State::New;
        page.path.parse().is_ok_and(|path| carries_reasoning(project, &path, is_new))
    });
    let verdict = check(&pending, reasoned, false);
    document.captures = Captures {
        pending: pending.len(),
        fresh: pending.iter().filter(|pending| pending.session.fresh).count(),
        blocks_push: holds(verdict) && document.project.mode == config::Mode::Branch,
        sessions: pending.into_iter().map(|pending| pending.session).collect(),
    };
    Ok(document)
}

/// A push that the guard has let through.
pub struct GuardedPush {
    pub push: Push,
    project: Project,
    check: DistillCheck,
    source: Option<PagePath>,
}

impl GuardedPush {
    /// Fails with `distill_required` while the guard holds.
    pub fn prepare(project: &Project, mut request: PushRequest, distill: &Distill) -> Result<Self> {
        let source = match distill {
            Distill::Done(slug) => Some(existing_source(project, slug)?),
            _ => None,
        };
        request.along.extend(source.clone());
        let mut push = Push::prepare(project, request)?;
        let fresh = pending::fresh(project)?;
        let reasoned = push.batch().iter().filter(|page| {
            carries_reasoning(project, &page.path, page.kind() == WriteKind::Create)
        });
        let reasoned = reasoned.map(|page| page.path.clone());
        let check = check(&fresh, reasoned.clone(), *distill == Distill::Skip);
        if let Some(source) = &source {
            reasoned.into_iter().try_for_each(|path| link(project, &path, source.slug()))?;
            push.refresh()?;
        } else if holds(check) {
            return Err(refusal(&reasoned.collect::<Vec<_>>(), fresh));
        }
        Ok(Self { push, project: project.clone(), check, source })
    }

    pub fn send(self) -> Result<PushDoc> {
        let mut document = PushDoc { distill: self.check, ..self.push.send()? };
        let stayed_here = |source: &PagePath| {
            document.conflicts.iter().any(|conflict| conflict.path == *source)
                || document.skipped.iter().any(|skip| skip.path == *source)
        };
        if self.source.is_some_and(|source| !stayed_here(&source))
            && let Err(error) = pending::mark_distilled(&self.project)
        {
            document.warnings.push(Warning::new("turns_not_marked", error.message));
        }
        Ok(document)
    }
}

fn existing_source(project: &Project, slug: &Slug) -> Result<PagePath> {
    let path = PagePath::new(PageType::Source, slug);
    match store::read(project, &path) {
        Err(error) if error.code == Code::PageNotFound => {
            let message =
                format!("there is no source page {path}; write it first, with type source");
            Err(Error::new(Code::PageNotFound, message))
        }
        read => read.map(|_| path),
    }
}

fn link(project: &Project, path: &PagePath, source: &str) -> Result<()> {
    let add_source = |old: Option<&[u8]>| {
        let old =
            old.ok_or_else(|| Error::new(Code::PageNotFound, format!("{path} has just gone")))?;
        let linked = Page::parse(path, old).and_then(|page| {
            let mut sources = page.meta.sources;
            if sources.iter().any(|known| known == source) {
                return Ok(old.to_vec());
            }
            sources.push(source.to_owned());
            Edit::default().set("sources", sources).apply(old)
        });
        linked.map_err(|invalid| invalid.into_error(path))
    };
    store::update(project, path, add_source).map(drop)
}

fn refusal(pages: &[PagePath], fresh: Vec<Pending>) -> Error {
    let names: Vec<_> = pages.iter().map(PagePath::as_str).collect();
    let prompt =
        text::fill(AGENT_PROMPT.trim_end(), &[("pages", &text::one_line(&names.join(", "), 600))]);
    let message = format!(
        "nothing was pushed: the reasoning of {} is in no source page yet. Ask your agent to share \
         these pages, so that it records why",
        text::count(fresh.len(), "recent conversation")
    );
    let sessions: Vec<_> = fresh.into_iter().map(|pending| pending.session).collect();
    let error = Error::new(Code::DistillRequired, message).detail("pages", pages);
    error.detail("sessions", sessions).detail("agent_prompt", prompt)
}
