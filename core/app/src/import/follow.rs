//! Keeps an imported page in step with its file, until someone edits the page's text.
//!
//! A page is updated only when its file changes on this machine, so a teammate whose checkout is
//! behind does not undo a newer page. The same change gives the same bytes on every machine.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path};
use std::time::SystemTime;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, files, system};
use ctx_knowledge::cache::Cache;
use ctx_knowledge::catalog::{self, Catalog};
use ctx_knowledge::page::{self, Edit, Meta, Page, PagePath, yaml};
use ctx_knowledge::walk::{self, FileState};
use ctx_knowledge::{Project, store};
use ctx_plugin_api::BuiltIn;
use ctx_rules::review;
use ctx_runtime::registry::Registry;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::survey::{self, Found};
use super::{Source, read};

#[derive(Default, Serialize, Deserialize)]
struct Followed {
    /// Of the page folders when `pages` was listed.
    folders_stamp: u64,
    pages: BTreeMap<PagePath, Watched>,
}

#[derive(Default, Serialize, Deserialize)]
struct Watched {
    file: String,
    /// The file's time and size at the last look.
    seen: Option<(SystemTime, u64)>,
    /// The page once said what the file did. A pulled page could name any file of the user's.
    has_matched: bool,
}

/// Costs a `stat` for each imported file, unless one has changed. A failure is only logged, since
/// this runs before a request that is about something else.
pub fn follow_files(project: &Project, adapters: &'static [BuiltIn]) {
    let Some((mut followed, mut changed)) = Followed::load(project).logged() else { return };
    let registry = std::cell::LazyCell::new(|| Registry::load(adapters, Some(project)));
    for (path, watched) in &mut followed.pages {
        let now = stamp(project, &watched.file);
        if now.is_some() && now != watched.seen {
            update(project, &registry, path, watched).logged();
            (watched.seen, changed) = (now, true);
        }
    }
    if changed {
        followed.save(project);
    }
}

/// Notes that these pages were imported just now.
pub(super) fn start_following(project: &Project, pages: &HashSet<&PagePath>) -> Result<()> {
    let (mut followed, _) = Followed::load(project)?;
    for (_, watched) in followed.pages.iter_mut().filter(|(path, _)| pages.contains(path)) {
        (watched.seen, watched.has_matched) = (stamp(project, &watched.file), true);
    }
    followed.save(project);
    Ok(())
}

impl Followed {
    /// Also says whether the pages had to be listed again.
    fn load(project: &Project) -> Result<(Self, bool)> {
        let mut known: Self =
            files::read_json(&Cache::FollowedFiles.path(project)).unwrap_or_default();
        let folders_stamp = catalog::folders_stamp(project);
        if known.folders_stamp == folders_stamp {
            return Ok((known, false));
        }
        let catalog = Catalog::as_last_scanned(project)?;
        let imported =
            catalog.entries().iter().filter(|it| it.hints().is_some_and(|it| it.is_imported));
        let pages = imported.filter_map(|entry| {
            let file = entry.summary()?.follows.filter(|file| may_be_followed(file))?;
            let watched = known.pages.remove(&entry.path).filter(|watched| watched.file == file);
            Some((entry.path.clone(), watched.unwrap_or(Watched { file, ..Watched::default() })))
        });
        Ok((Self { folders_stamp, pages: pages.collect() }, true))
    }

    fn save(&self, project: &Project) {
        let json = serde_json::to_vec(self).unwrap_or_default();
        files::write_derived(&Cache::FollowedFiles.path(project), json).logged();
    }
}

/// A file from outside the project or from a URL has a `:` in its origin.
fn may_be_followed(file: &str) -> bool {
    let stays_inside = Path::new(file).components().all(|it| matches!(it, Component::Normal(_)));
    stays_inside && !file.contains(':') && !survey::is_personal(file)
}

fn stamp(project: &Project, file: &str) -> Option<(SystemTime, u64)> {
    let metadata = project.root().join(file).symlink_metadata().ok().filter(|it| it.is_file())?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn update(
    project: &Project,
    registry: &Registry,
    path: &PagePath,
    watched: &mut Watched,
) -> Result<()> {
    let source = Source::file(project.root(), &watched.file);
    if system::canonical(&source.path).ok().as_ref() != Some(&source.path) {
        return Ok(());
    }
    let Some(found) = survey::survey(&source, registry, &mut Vec::new())?.pop() else {
        return Ok(());
    };
    let Some((draft, _)) = read(&source, &found)? else { return Ok(()) };
    let page = store::read(project, path)?;
    if draft.meta.imported_hash == page.meta.imported_hash {
        watched.has_matched = true;
        return Ok(());
    }
    let is_behind = watched.seen.is_none() && Time::of_file(&source.path) < page.meta.created;
    if is_behind || !is_shareable(project, watched) {
        return Ok(());
    }
    let invalid = |invalid: page::Invalid| invalid.into_error(path);
    let change = |old: Option<&[u8]>| {
        let old = old.unwrap_or_default();
        let page = Page::parse(path, old).map_err(invalid)?;
        match page.follows() == Some(&watched.file) {
            true => changes(&page, &found, &watched.file, &draft)?.apply(old).map_err(invalid),
            false => Ok(old.to_vec()),
        }
    };
    // An agent may have edited the file, so a change to rules waits for a person.
    let versions = [page.text.as_bytes(), &change(Some(page.text.as_bytes()))?];
    if versions.iter().any(|bytes| review::may_be_held(path, bytes).unwrap_or(true)) {
        review::write_for_agent(project, path, change).map(drop)
    } else {
        store::update(project, path, change).map(drop)
    }
}

/// What git tracks is the team's already, and what it ignores is nobody else's.
fn is_shareable(project: &Project, watched: &Watched) -> bool {
    match walk::file_state(&project.root().join(&watched.file)) {
        FileState::Tracked => true,
        FileState::Untracked => watched.has_matched,
        FileState::Ignored => false,
    }
}

/// The new text, and each key that changed in the file and that nobody changed in the page.
fn changes(page: &Page, found: &Found, name: &str, new: &Draft) -> Result<Edit> {
    let old = Draft::read(found, name, &imported_text(page));
    // Links stay, since the file gives them as names that only a whole import can resolve.
    let keys = |draft: &Draft| Meta {
        title: Some(draft.title.clone()),
        related: Vec::new(),
        sources: Vec::new(),
        supersedes: Vec::new(),
        ..draft.meta.clone()
    };
    let old = serde_json::to_value(old.as_ref().map(keys).unwrap_or_default())?;
    let (current, wanted) = (serde_json::to_value(&page.meta)?, serde_json::to_value(keys(new))?);
    let changed = wanted.as_object().into_iter().flatten();
    let changed = changed.filter(|(key, value)| old[key] != **value && old[key] == current[key]);
    Ok(changed
        .fold(Edit::default(), |edit, (key, value)| edit.set(key, value))
        .set("imported_hash", &new.meta.imported_hash)
        .set("imported_text", page::body_hash(&new.body))
        .set("imported_front_matter", Some(&new.front_matter).filter(|raw| !raw.is_empty()))
        .body(&new.body))
}

/// The file as it was when the page last followed it.
fn imported_text(page: &Page) -> String {
    let fields = page.fields().into_iter().find(|field| field.key == "imported_front_matter");
    match fields.map(|field| field.value) {
        Some(yaml::Node::Text(front_matter)) => format!("---\n{front_matter}---\n{}", page.body()),
        _ => page.body().to_owned(),
    }
}
