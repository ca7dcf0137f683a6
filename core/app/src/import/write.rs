//! Links the picked drafts to each other, and writes their pages.

use std::collections::{HashMap, HashSet};

use ctx_base::{Code, Error, Result, files, threads};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Page, PagePath, Status};
use ctx_knowledge::{Project, git, store};
use ctx_rules::review;

use super::references::Names;
use super::{ImportDoc, Item, Selection, Skipped, State, follow};
use crate::pages::Caller;

/// Other writers wait while one batch is written.
const BATCH_PAGES: usize = 256;
const PAGES_PER_THREAD: usize = 8;

/// Writes a page for each picked item that is new.
pub fn apply(
    project: &Project,
    mut doc: ImportDoc,
    pick: &Selection,
    caller: Caller,
) -> Result<ImportDoc> {
    let is_picked = |item: &Item| item.state == State::New && pick.contains(item.number);
    link(&Catalog::load(project)?, &mut doc.items, is_picked);
    let author = git::user_name(project);
    let mut picked: Vec<&mut Item> = doc.items.iter_mut().filter(|item| is_picked(item)).collect();
    for batch in picked.chunks_mut(BATCH_PAGES) {
        let outcomes = save_batch(project, batch, author.as_deref(), caller)?;
        for (item, outcome) in batch.iter_mut().zip(outcomes) {
            match outcome {
                Ok(state) => item.state = state,
                Err(error) if error.code == Code::Internal => return Err(error),
                Err(error) => {
                    doc.skipped.push(Skipped { file: item.file.clone(), reason: error.message })
                }
            }
        }
    }
    let written =
        doc.items.iter().filter(|item| matches!(item.state, State::Imported | State::InReview));
    follow::start_following(project, &written.map(|item| &item.path).collect())?;
    Ok(doc)
}

/// What became of each item, in order.
fn save_batch(
    project: &Project,
    batch: &[&mut Item],
    author: Option<&str>,
    caller: Caller,
) -> Result<Vec<Result<State>>> {
    let (mut outcomes, mut plain) = (Vec::new(), Vec::new());
    for Item { path, draft, .. } in batch.iter().map(|item| &**item) {
        let outcome = draft.compose(path, author).and_then(|bytes| {
            // A write for an agent looks at every page, which thousands of files cannot each afford.
            if caller == Caller::Agent && review::may_be_held(path, &bytes)? {
                return save_for_agent(project, path, bytes);
            }
            plain.push((outcomes.len(), (path, bytes)));
            Ok(State::Imported)
        });
        outcomes.push(outcome);
    }
    let (positions, pages): (Vec<_>, Vec<_>) = plain.into_iter().unzip();
    for (position, created) in positions.into_iter().zip(create_all(project, &pages)?) {
        outcomes[position] = created.map(|()| State::Imported);
    }
    Ok(outcomes)
}

fn save_for_agent(project: &Project, path: &PagePath, bytes: Vec<u8>) -> Result<State> {
    let only_if_new = |old: Option<&[u8]>| old.map_or(Ok(bytes), |_| Err(written_meanwhile(path)));
    let proposal = review::write_for_agent(project, path, only_if_new)?.proposal;
    Ok(if proposal.is_some() { State::InReview } else { State::Imported })
}

/// Writing a page mostly waits for the disk, which flushes many files as quickly as one.
fn create_all(project: &Project, pages: &[(&PagePath, Vec<u8>)]) -> Result<Vec<Result<()>>> {
    let _lock = store::lock_pages(project)?;
    let create = |(path, bytes): &(&PagePath, Vec<u8>)| {
        Page::parse(path, bytes).map_err(|invalid| invalid.into_error(path))?;
        let file = project.page_file(path);
        if file.symlink_metadata().is_ok() {
            Err(written_meanwhile(path))
        } else {
            files::write(&file, bytes)
        }
    };
    Ok(threads::in_chunks(pages, PAGES_PER_THREAD, |share| share.iter().map(create).collect()))
}

fn written_meanwhile(path: &PagePath) -> Error {
    Error::new(Code::Conflict, format!("{path} was changed during the import"))
}

/// Turns the names that files use for each other into slugs. A name without a page is dropped
/// from the keys, and stays in the text.
fn link(catalog: &Catalog, items: &mut [Item], is_picked: impl Fn(&Item) -> bool) {
    let mut names = Names::default();
    let mut statuses = HashMap::new();
    for (path, summary) in catalog.pages().filter(|(path, _)| path.is_own()) {
        if let Some(origin) = &summary.meta.imported_from {
            names.add(origin, None, path.slug());
            statuses.insert(path.slug().to_owned(), summary.meta.status);
        }
    }
    for item in items.iter() {
        if is_picked(item) || catalog.get(&item.path).is_some() {
            names.add(&origin_of(item), item.draft.id.as_deref(), item.path.slug());
            statuses.insert(item.path.slug().to_owned(), item.status);
        }
    }
    // An older record may be the only one of the two that names the other.
    let mut predecessors: HashMap<String, Vec<String>> = HashMap::new();
    for item in items.iter().filter(|item| statuses.contains_key(item.path.slug())) {
        for successor in
            item.draft.successors.iter().filter_map(|name| names.resolve(&origin_of(item), name))
        {
            predecessors.entry(successor).or_default().push(item.path.slug().to_owned());
        }
    }
    let mut replaced = HashSet::new();
    for item in items.iter_mut().filter(|item| is_picked(item)) {
        let (origin, slug) = (origin_of(item), item.path.slug());
        let resolve = |references: &[String], more: Vec<String>| {
            let mut seen = HashSet::from([slug.to_owned()]);
            let slugs =
                references.iter().filter_map(|name| names.resolve(&origin, name)).chain(more);
            slugs.filter(|slug| seen.insert(slug.clone())).collect::<Vec<_>>()
        };
        let was_rejected = item.status == Status::Superseded && item.draft.successors.is_empty();
        let meta = &mut item.draft.meta;
        meta.related = resolve(&meta.related, Vec::new());
        meta.sources = resolve(&meta.sources, Vec::new());
        meta.supersedes = resolve(&meta.supersedes, predecessors.remove(slug).unwrap_or_default());
        meta.supersedes
            .retain(|old| !was_rejected || statuses.get(old) == Some(&Status::Superseded));
        if meta.status.was_accepted() {
            replaced.extend(meta.supersedes.iter().cloned());
        }
    }
    for item in
        items.iter_mut().filter(|item| is_picked(item) && replaced.contains(item.path.slug()))
    {
        item.status = Status::Superseded;
        item.draft.meta.status = Status::Superseded;
    }
}

fn origin_of(item: &Item) -> String {
    item.draft.meta.imported_from.clone().unwrap_or_default()
}
