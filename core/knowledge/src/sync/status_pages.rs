//! The line of each page in a status. A line is made when it is printed, since all of them together
//! would take more memory than the rest of the work.

use std::collections::HashMap;

use ctx_base::threads::in_parallel;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;

use super::ledger::{Base, Ledger};
use super::rows::{RemotePages, Row, page_rows};
use super::status_document::{BaseSide, InvalidInfo, LocalSide, PageStatus, RemoteSide};
use super::{Note, State};
use crate::catalog::{Catalog, Stray};
use crate::git::Sha;
use crate::history::Commit;
use crate::page::Invalid;

/// So many lines are in memory at once.
const CHUNK_LINES: usize = 1024;

/// Serializes as a list of [`PageStatus`], sorted by path.
#[derive(Default)]
pub struct Pages {
    pub(super) catalog: Catalog,
    pub(super) ledger: Ledger,
    pub(super) remote: RemotePages,
    pub(super) commits: HashMap<Sha, Commit>,
}

enum Line<'a> {
    Page(&'a Row<'a>),
    Stray(&'a Stray),
}

impl Pages {
    pub(super) fn rows(&self) -> Vec<Row<'_>> {
        page_rows(&self.catalog, &self.ledger, &self.remote)
    }

    pub(super) fn changed(&self, rows: &[Row]) -> Vec<PageStatus> {
        let lines = self.lines(rows.iter().filter(|row| row.state() != State::Unchanged));
        in_parallel(&lines, |line| self.describe(line))
    }

    fn lines<'a>(&'a self, rows: impl Iterator<Item = &'a Row<'a>>) -> Vec<Line<'a>> {
        let strays = self.catalog.strays().iter().map(Line::Stray);
        let mut lines: Vec<_> = rows.map(Line::Page).chain(strays).collect();
        lines.sort_by_key(|line| match line {
            Line::Page(row) => row.path.as_str(),
            Line::Stray(stray) => stray.path.as_str(),
        });
        lines
    }

    fn describe(&self, line: &Line) -> PageStatus {
        match line {
            Line::Page(row) => page(row, &self.commits),
            Line::Stray(file) => stray(file),
        }
    }
}

impl Serialize for Pages {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.rows();
        let lines = self.lines(rows.iter());
        let mut list = serializer.serialize_seq(Some(lines.len()))?;
        for some in lines.chunks(CHUNK_LINES) {
            for json in &in_parallel(some, |line| to_raw_value(&self.describe(line))) {
                list.serialize_element(json.as_ref().map_err(S::Error::custom)?)?;
            }
        }
        list.end()
    }
}

fn page(row: &Row, commits: &HashMap<Sha, Commit>) -> PageStatus {
    let path = row.path.as_str();
    let summary = row.file.and_then(|file| file.summary());
    let (title, meta) = summary.map(|page| (Some(page.title), page.meta)).unwrap_or_default();
    let is_valid = row.state() != State::Invalid;
    PageStatus {
        path: path.to_owned(),
        state: row.state(),
        is_lost: row.is_lost,
        renamed: row.renamed.clone(),
        conflict_kind: row.class.conflict,
        page_type: is_valid.then(|| row.path.page_type()),
        slug: is_valid.then(|| row.path.slug().to_owned()),
        title,
        tags: meta.tags,
        author: meta.author,
        agent: meta.agent,
        updated: meta.updated,
        reasoning_summary: meta.reasoning_summary,
        local: row.hash().map(|hash| LocalSide {
            file: path.to_owned(),
            hash: is_valid.then(|| hash.to_owned()),
        }),
        base: row.base.map(base_side),
        remote: row
            .last_change()
            .map(|version| remote_side(version.sha, commits.get(&version.sha))),
        invalid: row.file.and_then(|file| file.invalid.as_deref()).map(invalid_info),
        notes: row
            .class
            .note
            .into_iter()
            .chain(row.collides.then_some(Note::CaseCollision))
            .collect(),
    }
}

fn stray(stray: &Stray) -> PageStatus {
    PageStatus {
        path: stray.path.clone(),
        state: State::Invalid,
        local: Some(LocalSide { file: stray.path.clone(), hash: None }),
        invalid: Some(invalid_info(&stray.invalid)),
        ..PageStatus::default()
    }
}

fn base_side(base: &Base) -> BaseSide {
    let synced_at = base.hash.is_some().then_some(base.synced_at);
    BaseSide { sha: base.sha, hash: base.hash.clone(), synced_at, stale: synced_at.is_none() }
}

fn remote_side(sha: Sha, commit: Option<&Commit>) -> Box<RemoteSide> {
    Box::new(RemoteSide {
        sha,
        author: commit.map(|commit| commit.author.clone()),
        email: commit.map(|commit| commit.email.clone()),
        time: commit.map(|commit| commit.time),
        message: commit.map(|commit| commit.message.clone()),
    })
}

fn invalid_info(invalid: &Invalid) -> Box<InvalidInfo> {
    Box::new(InvalidInfo {
        stage: invalid.stage,
        message: invalid.to_string(),
        line: invalid.line,
        expected_path: invalid.expected_path.clone(),
    })
}
