//! Proposals that are private to this machine: a page in `proposals/` of the private folder, with
//! a note beside it.

use std::path::PathBuf;

use ctx_base::time::Time;
use ctx_base::{Error, Result, files, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{self, MAX_PAGE_BYTES, Meta, PagePath, Rule, Status};
use ctx_knowledge::{Project, store};
use serde::{Deserialize, Serialize};

use super::{Origin, Proposal, apply, parse, with_status};
use crate::gate::rule_changes::{self, Key};

pub struct Draft {
    pub path: PagePath,
    pub bytes: Vec<u8>,
    pub note: Note,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub origin: Origin,
    created: Option<Time>,
    /// The keys that the page was saved without.
    pub held: Vec<Key>,
    /// The hash of the page that the draft was made for.
    base: Option<String>,
    /// That page's rules, which tell what the draft removes from what a teammate has added since.
    base_rules: Vec<Rule>,
    /// The hash of the draft as `ctx` wrote it, which tells whether a person has edited it.
    written: String,
}

impl Draft {
    pub fn new(
        path: &PagePath,
        bytes: Vec<u8>,
        origin: Origin,
        held: Vec<Key>,
        page: Option<&[u8]>,
    ) -> Self {
        let note = Note {
            origin,
            created: Some(Time::now()),
            held,
            base: page.map(text::sha256),
            base_rules: page
                .and_then(|page| parse(path, page).ok())
                .map(|page| page.meta.rules)
                .unwrap_or_default(),
            written: text::sha256(&bytes),
        };
        Self { path: path.clone(), bytes, note }
    }

    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let of_origin =
            |origin: page::Origin| store::paths_in(&root(project).join(origin.prefix()), &origin);
        let paths = [page::Origin::Project, page::Origin::Personal].map(of_origin).concat();
        paths.iter().filter_map(|path| Self::load(project, path).transpose()).collect()
    }

    pub fn load(project: &Project, path: &PagePath) -> Result<Option<Self>> {
        let file = file(project, path);
        let note = || files::read_json(&file.with_extension("json")).unwrap_or_default();
        Ok(files::read(&file, MAX_PAGE_BYTES)?.map(|bytes| Self {
            path: path.clone(),
            bytes,
            note: note(),
        }))
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        let file = file(project, &self.path);
        files::write_private(&file.with_extension("json"), serde_json::to_vec(&self.note)?)?;
        files::write_private(&file, &self.bytes)
    }

    /// The person has had the page before them as it is now.
    pub fn save_edited(mut self, project: &Project, bytes: &[u8]) -> Result<()> {
        self.note.base = store::read_bytes(project, &self.path)?.map(text::sha256);
        Self { bytes: bytes.into(), ..self }.save(project)
    }

    pub fn is_edited(&self) -> bool {
        text::sha256(&self.bytes) != self.note.written
    }

    /// Whether accepting would undo what was written on the page since.
    pub fn is_outdated(&self, current: Option<&[u8]>) -> bool {
        self.changed_page(current).is_some_and(|page| self.mergeable(page).is_none())
    }

    fn changed_page<'a>(&self, current: Option<&'a [u8]>) -> Option<&'a [u8]> {
        current.filter(|page| Some(text::sha256(page)) != self.note.base)
    }

    /// The page's keys, if the held ones are all that this draft brings to it.
    fn mergeable(&self, page: &[u8]) -> Option<Meta> {
        let only_keys = !self.note.held.is_empty() && !self.is_edited();
        parse(&self.path, page).ok().filter(|_| only_keys).map(|page| page.meta)
    }

    /// The page once this is accepted. If the page has moved on since, only the held keys go into it.
    pub fn outcome(&self, current: Option<&[u8]>) -> Result<Vec<u8>> {
        let (path, held) = (&self.path, &self.note.held);
        let Ok(proposed) = parse(path, &self.bytes) else {
            return Ok(self.bytes.clone());
        };
        let bytes = match self
            .changed_page(current)
            .and_then(|page| Some((page, self.mergeable(page)?)))
        {
            Some((page, now)) => {
                let rules =
                    rule_changes::rebased(&self.note.base_rules, &proposed.meta.rules, &now.rules);
                apply(
                    path,
                    &rule_changes::taken_from(&Meta { rules, ..proposed.meta }, held),
                    page,
                )?
            }
            None => self.bytes.clone(),
        };
        match parse(path, &bytes)?.meta.status == Status::Proposed && !held.contains(&Key::Status) {
            true => with_status(path, &bytes, Status::Active),
            false => Ok(bytes),
        }
    }

    /// With the reason why it cannot be accepted as it is.
    pub fn describe(&self, project: &Project, catalog: &Catalog) -> (Proposal, Option<Error>) {
        let (path, file) = (&self.path, file(project, &self.path));
        let page = store::read_bytes(project, path)
            .and_then(|current| parse(path, &self.outcome(current.as_deref())?));
        let before = rule_changes::current(project, catalog, path);
        let (title, changes, problem) = match page {
            Ok(page) => (page.title, rule_changes::between(&before, &page.meta), None),
            Err(error) => (path.slug().into(), Vec::new(), Some(error.within("proposal"))),
        };
        let Note { origin, created, .. } = self.note;
        (
            Proposal {
                id: path.slug().into(),
                origin,
                title,
                path: path.clone(),
                file,
                created,
                changes,
            },
            problem,
        )
    }
}

pub fn remove(project: &Project, path: &PagePath) -> Result<()> {
    let file = file(project, path);
    files::remove(&file)?;
    files::remove(&file.with_extension("json"))
}

pub fn rejected_file(project: &Project, path: &PagePath) -> PathBuf {
    project.local_dir().join("rejected").join(path.as_str())
}

fn root(project: &Project) -> PathBuf {
    project.local_dir().join("proposals")
}

fn file(project: &Project, path: &PagePath) -> PathBuf {
    root(project).join(path.as_str())
}
