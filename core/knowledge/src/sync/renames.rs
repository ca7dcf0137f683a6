//! A page that one side renamed and the other edited: the edit goes to the new name, as in git.

use std::fmt;

use ctx_base::{Result, Warning, files};
use serde::{Deserialize, Serialize};

use super::State;
use super::install::{Expected, save_backup};
use super::ledger::Base;
use super::resolve::{merged_bytes, saved_meanwhile, unmergeable};
use super::rows::Row;
use super::session::Session;
use crate::page::{self, PagePath};
use crate::store;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rename {
    pub to: PagePath,
    /// The teammate who renamed it. `None` for a rename that was made here.
    pub by: Option<String>,
}

impl Rename {
    /// The side that `ctx resolve` must take for the rename to stand.
    pub fn side(&self) -> &'static str {
        if self.by.is_some() { "theirs" } else { "ours" }
    }
}

impl fmt::Display for Rename {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.by {
            Some(teammate) => write!(f, "renamed to {} by {teammate}", self.to),
            None => write!(f, "renamed to {} here", self.to),
        }
    }
}

/// Both sides' edits, ready to be written under the new name.
pub(super) struct Carry {
    pub from: PagePath,
    pub rename: Rename,
    pub bytes: Vec<u8>,
    /// The remote's version that went into it.
    pub theirs: Base,
    /// What the new name holds now.
    pub replaces: Expected,
    /// The local text that went into it.
    ours: Vec<u8>,
}

impl Carry {
    /// `None` unless the row is in conflict over a rename.
    pub fn plan(session: &Session, rows: &[Row], row: &Row) -> Option<Result<Self>> {
        let rename = row.renamed.as_ref().filter(|_| row.state() == State::Conflict)?;
        let target = &rows[rows.binary_search_by(|it| it.path.cmp(&rename.to)).ok()?];
        let (mine, version) = match rename.by {
            Some(_) => (row.path, target.version()?),
            None => (target.path, row.version()?),
        };
        let plan = || {
            let ours = store::read_bytes(&session.project, mine)?.unwrap_or_default();
            let bytes = merged_bytes(session, row, &ours, version)?;
            // A run that was killed may have written the merge already.
            let loses_nothing = target.hash() == target.base.and_then(|base| base.hash.as_deref())
                || target.hash() == Some(&page::content_hash(&bytes));
            if rename.by.is_some() && !loses_nothing {
                return Err(unmergeable(session, row, "you have changed it under both names"));
            }
            let replaces = match rename.by {
                Some(_) => target.hash().map(str::to_owned),
                None => Some(page::content_hash(&ours)),
            };
            Ok(Self {
                from: row.path.clone(),
                rename: rename.clone(),
                theirs: session.base_of(version)?,
                replaces: replaces.map_or(Expected::Nothing, Expected::Content),
                bytes,
                ours,
            })
        };
        Some(plan())
    }

    /// Gives the backup of the local text. The old file goes last, so that a kill at any moment
    /// leaves a conflict that the next run settles.
    pub fn apply(&self, session: &mut Session) -> Result<String> {
        let (project, from, to) = (session.project.clone(), &self.from, &self.rename.to);
        let _turn = store::lock_pages(&project)?;
        let is_as_read = Expected::now(&project, to) == self.replaces
            && (self.rename.by.is_none()
                || store::read_bytes(&project, from)?.as_ref() == Some(&self.ours));
        if !is_as_read {
            return Err(saved_meanwhile(from));
        }
        let backup_file = save_backup(&project, from, &self.ours)?;
        files::write(&project.page_file(to), &self.bytes)?;
        if self.rename.by.is_some() {
            session.ledger.set_base(to.clone(), self.theirs.clone());
            session.save()?;
            files::remove(&project.page_file(from))?;
            session.ledger.forget(from);
        } else {
            session.ledger.keep_ours(from, Some(self.theirs.clone()));
        }
        session.save().map(|()| backup_file)
    }

    pub fn warning(&self) -> Warning {
        let Self { from, rename, .. } = self;
        let whose = if rename.by.is_some() { "your" } else { "your teammate's" };
        let message = format!("{from} was {rename}, and {whose} edit was carried over");
        Warning::new("renamed", message).about([from, &rename.to])
    }
}
