//! Sharing pages, through the distill guard.

use ctx_base::{Code, Error, Result, Warning};
use ctx_knowledge::page::{Edit, Page, PagePath, PageType, Slug};
use ctx_knowledge::sync::{DistillCheck, Push, PushDoc, PushRequest, WriteKind};
use ctx_knowledge::{Project, store};

use crate::distill::guard::{self, carries_reasoning};
use crate::distill::{Paused, pending};

/// What the pusher says about the captured turns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Distill {
    NotYet,
    Skip,
    /// This source page covers them.
    Done(Slug),
}

/// A push that the guard has let through.
pub struct GuardedPush {
    pub push: Push,
    project: Project,
    check: DistillCheck,
    source: Option<PagePath>,
}

impl GuardedPush {
    pub fn prepare(
        project: &Project,
        mut request: PushRequest,
        distill: &Distill,
    ) -> Result<Result<Self, Paused>> {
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
        let pages: Vec<_> = reasoned.map(|page| page.path.clone()).collect();
        let check = guard::check(!fresh.is_empty() && !pages.is_empty(), *distill == Distill::Skip);
        if let Some(source) = &source {
            pages.iter().try_for_each(|path| link(project, path, source.slug()))?;
            push.refresh()?;
        } else if check.blocks() {
            return Ok(Err(Paused { pages, conversations: fresh }));
        }
        Ok(Ok(Self { push, project: project.clone(), check, source }))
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
