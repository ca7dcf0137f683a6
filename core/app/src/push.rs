//! Sharing pages, through the distill guard.

use ctx_base::{Code, Error, Result, Warning};
use ctx_knowledge::page::{Edit, Page, PagePath, PageType, Slug};
use ctx_knowledge::store::Writer;
use ctx_knowledge::sync::{Bases, DistillCheck, Push, PushDoc, PushRequest};
use ctx_knowledge::{Project, store};

use crate::distill::guard::{self, carries_reasoning};
use crate::distill::handshake::free_slug;
use crate::distill::pending::{self, Pending};
use crate::distill::{Paused, authors};
use crate::pages::{self, Caller, WriteRequest};

/// What the pusher says about the captured turns.
pub enum Distill {
    NotYet,
    Skip,
    /// This source page covers them.
    Done(Slug),
    /// A source page with this text does, which is written first.
    Write {
        slug: Option<Slug>,
        body: String,
        writer: Writer,
    },
}

/// A push that the guard has let through.
pub struct GuardedPush {
    pub push: Push,
    project: Project,
    check: DistillCheck,
    source: Option<Source>,
}

/// A source page, with the pages whose reasoning it holds and the conversations behind them.
struct Source {
    path: PagePath,
    pages: Vec<PagePath>,
    authors: Vec<Pending>,
}

impl GuardedPush {
    pub fn prepare(
        project: &Project,
        mut request: PushRequest,
        distill: Distill,
    ) -> Result<Result<Self, Paused>> {
        // A source page would be linked from the others, which a dry run must leave as they are.
        let distill = if request.dry_run && !matches!(distill, Distill::NotYet) {
            Distill::Skip
        } else {
            distill
        };
        let skip = matches!(distill, Distill::Skip);
        let source = match distill {
            Distill::Done(slug) => Some(existing_source(project, &slug)?),
            Distill::Write { slug, body, writer } => {
                Some(write_source(project, slug, body, writer)?)
            }
            Distill::NotYet | Distill::Skip => None,
        };
        request.along.extend(source.clone());
        let mut push = Push::prepare(project, request)?;
        let fresh = pending::fresh(project)?;
        let mut pages = Vec::new();
        if source.is_some() || !fresh.is_empty() {
            let bases = Bases::load(project)?;
            let paths = push.batch().iter().map(|page| &page.path);
            pages.extend(paths.filter(|path| carries_reasoning(project, &bases, path)).cloned());
        }
        let check = guard::check(!fresh.is_empty() && !pages.is_empty(), skip);
        let source = match source {
            Some(path) => {
                pages.iter().try_for_each(|page| link(project, page, path.slug()))?;
                push.refresh()?;
                pages.push(path.clone());
                let authors = authors::of(project, &pages, &fresh)?.into_iter().cloned().collect();
                Some(Source { path, pages, authors })
            }
            None if check.blocks() => return Ok(Err(Paused { pages, conversations: fresh })),
            None => None,
        };
        Ok(Ok(Self { push, project: project.clone(), check, source }))
    }

    pub fn send(self) -> Result<PushDoc> {
        let mut document = PushDoc { distill: self.check, ..self.push.send()? };
        let stayed_here = |path: &PagePath| {
            document.conflicts.iter().any(|conflict| conflict.path == *path)
                || document.skipped.iter().any(|skip| skip.path == *path)
        };
        if let Some(Source { pages, authors, .. }) = self.source.filter(|it| !stayed_here(&it.path))
            && let Err(error) =
                pending::mark_distilled(&self.project, &pages, &Vec::from_iter(&authors))
        {
            document.warnings.push(Warning::new("turns_not_marked", error.message));
        }
        Ok(document)
    }
}

/// Without a slug the page is named by its heading. A call that is repeated, as after a failed
/// push, finds its page again.
fn write_source(
    project: &Project,
    slug: Option<Slug>,
    body: String,
    writer: Writer,
) -> Result<PagePath> {
    let heading =
        Slug::from_title(body.lines().find(|line| line.starts_with('#')).unwrap_or("session"));
    let name = slug.map_or_else(
        || free_slug(project, heading.as_str(), Some(&body)),
        |slug| slug.as_str().to_owned(),
    );
    let request = WriteRequest {
        // A slug alone could name a personal or a followed page.
        name: PagePath::new(PageType::Source, &name.parse()?).to_string(),
        page_type: Some(PageType::Source),
        body: Some(body),
        writer,
        caller: Caller::Agent,
        ..WriteRequest::default()
    };
    Ok(pages::write(project, &request)?.written.path)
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
            old.ok_or_else(|| Error::new(Code::PageNotFound, format!("{path} was just deleted")))?;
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
