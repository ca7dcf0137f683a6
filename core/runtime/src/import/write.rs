//! Links the picked drafts to each other, and writes their pages.

use std::collections::{HashMap, HashSet};

use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::Status;
use ctx_knowledge::{Code, Error, Project, Result, git, store};

use super::references::Names;
use super::{ImportDoc, Item, Selection, Skipped, State};
use crate::review;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Importer {
    /// Someone who was shown the list.
    Person,
    /// Its rules and `verify` commands wait for a person's review.
    Agent,
}

/// Writes a page for each picked item that is new.
pub fn apply(
    project: &Project,
    mut doc: ImportDoc,
    pick: &Selection,
    importer: Importer,
) -> Result<ImportDoc> {
    let is_picked = |item: &Item| item.state == State::New && pick.contains(item.number);
    link(&Catalog::load(project)?, &mut doc.items, is_picked);
    let author = git::user_name(project);
    for item in doc.items.iter_mut().filter(|item| is_picked(item)) {
        let bytes = item.draft.compose(&item.path, author.as_deref());
        match bytes.and_then(|bytes| save(project, item, bytes, importer)) {
            Ok(state) => item.state = state,
            Err(error) if error.code == Code::Internal => return Err(error),
            Err(error) => {
                doc.skipped.push(Skipped { file: item.file.clone(), reason: error.message })
            }
        }
    }
    Catalog::load(project)?;
    Ok(doc)
}

fn save(project: &Project, item: &Item, bytes: Vec<u8>, importer: Importer) -> Result<State> {
    // A write for an agent looks at every page, which thousands of files cannot each afford.
    let may_be_held = importer == Importer::Agent && review::may_be_held(&item.path, &bytes)?;
    let only_if_new = |old: Option<&[u8]>| match old {
        None => Ok(bytes),
        Some(_) => Err(Error::new(Code::Conflict, format!("{} was written meanwhile", item.path))),
    };
    let proposal = match may_be_held {
        false => store::update(project, &item.path, only_if_new).map(|_| None)?,
        true => review::write_for_agent(project, &item.path, only_if_new)?.proposal,
    };
    Ok(if proposal.is_some() { State::InReview } else { State::Imported })
}

/// Turns the names that files use for each other into slugs. A name without a page is dropped
/// from the keys, and stays in the text.
fn link(catalog: &Catalog, items: &mut [Item], is_picked: impl Fn(&Item) -> bool) {
    let mut names = Names::default();
    let mut statuses = HashMap::new();
    for (path, summary) in catalog.pages() {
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
        if meta.status != Status::Proposed {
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
