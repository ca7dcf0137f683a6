//! What an install remembers so that its undo is exact. A receipt holds none of the user's text,
//! and an undo without one only has to guess whether an empty table or folder was there before.

use std::path::{Path, PathBuf};

use ctx_base::{Result, files};
use ctx_plugin_api::wiring::Format;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::location::{Location, Scope};
use super::splice::{EmptyContainer, Step};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// In a project, relative to its root.
    pub path: PathBuf,
    pub format: Option<Format>,
    pub origin: Origin,
    #[serde(rename = "hollows")]
    pub empty_containers: Vec<EmptyContainer>,
    pub added_keys: Vec<AddedKey>,
    /// What each agent was given. It outlives a change to the adapter, or its removal.
    pub entries: Vec<Entry>,
}

impl Receipt {
    /// For a file that holds nothing of ours, whatever an earlier receipt says.
    pub fn start_over(&mut self, origin: Origin) {
        *self = Self { path: self.path.clone(), origin, ..Self::default() };
    }
}

/// What the file was before our first entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Absent,
    /// Empty, or only comments.
    Blank,
    /// The user's own settings, if only `{}`.
    Settings,
    /// It held entries of ours already, as in a teammate's clone.
    #[default]
    Unknown,
}

/// A top-level key that the agent requires and that we added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddedKey {
    pub key: String,
    /// The key that holds our entries, and the hash of what it held before. If that has changed,
    /// someone else's entry may rely on the added key.
    pub beside: Step,
    pub hash: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipts {
    pub files: Vec<Receipt>,
    /// Folders that were empty before we wrote into them. Others go once we have emptied them.
    pub empty_folders: Vec<PathBuf>,
}

impl Receipts {
    /// Damaged receipts count as none. Those of a project may have come with a clone, so they
    /// cannot name a file outside it.
    pub fn load(location: &Location) -> Result<Self> {
        let mut receipts: Self = files::read_json(&location.receipts_file()?).unwrap_or_default();
        receipts.map_paths(|path| location.root.join(path));
        receipts.files.retain(|receipt| location.covers(&receipt.path));
        Ok(receipts)
    }

    pub fn save(&self, location: &Location) -> Result<()> {
        let file = location.receipts_file()?;
        let mut stored = self.clone();
        if location.scope == Scope::Project {
            stored.map_paths(|path| path.strip_prefix(&location.root).unwrap_or(path).to_owned());
        }
        if stored.files.is_empty() {
            return files::remove(&file);
        }
        files::write_private(&file, serde_json::to_vec_pretty(&stored)?)
    }

    /// Replaces the receipt of a file, or drops it once no entry is left.
    pub fn put(&mut self, receipt: Receipt) {
        self.files.retain(|other| other.path != receipt.path);
        self.files.extend((!receipt.entries.is_empty()).then_some(receipt));
    }

    fn map_paths(&mut self, map: impl Fn(&Path) -> PathBuf) {
        for path in
            self.files.iter_mut().map(|receipt| &mut receipt.path).chain(&mut self.empty_folders)
        {
            *path = map(path);
        }
    }
}
