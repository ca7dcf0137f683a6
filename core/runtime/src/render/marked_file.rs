//! A file on disk that holds, or may get, one of our marked blocks.

use std::path::{Path, PathBuf};

use ctx_base::{Result, files, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::block::Markers;

/// No instruction file or hook script is larger.
const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Created,
    Updated,
    Unchanged,
    /// Our block was taken out, and the file too if that was all of it.
    Removed,
}

pub struct MarkedFile {
    pub path: PathBuf,
    markers: Markers,
    /// What a new file starts with.
    header: String,
    saved: Option<Vec<u8>>,
    /// The whole file, empty if there is none.
    pub text: String,
    /// The line on which our block begins, and its body.
    pub block: Option<(usize, String)>,
}

impl MarkedFile {
    pub fn read(path: PathBuf, markers: Markers, header: &str) -> Result<Self> {
        let saved = files::read(&path, MAX_BYTES)?;
        let decoded = text::decode(saved.as_deref().unwrap_or_default());
        decoded.refuse_malformed(path.display())?;
        let text = decoded.text.into_owned();
        let block = markers.body(&text).map_err(|error| error.within(path.display()))?;
        Ok(Self { path, markers, header: header.to_owned(), saved, text, block })
    }

    pub fn exists(&self) -> bool {
        self.saved.is_some()
    }

    /// Whether the file would be there without us.
    pub fn is_users(&self) -> bool {
        self.exists() && !self.markers.is_all_ours(&self.text, &self.header)
    }

    /// Whether taking the block out deletes the file.
    pub fn goes_whole(&self) -> bool {
        !self.is_users() && !self.path.is_symlink()
    }

    pub fn users_text(&self) -> String {
        self.markers.remove(&self.text).unwrap_or_default()
    }

    /// Writes the block. In a file that has none yet, it goes to the offset `at` of its text.
    pub fn put(&self, body: &str, at: usize, dry_run: bool) -> Result<Change> {
        let (edited, change) = match self.exists() {
            true => (self.markers.put(&self.text, body, at)?, Change::Updated),
            false => (self.markers.create(&self.header, body), Change::Created),
        };
        if edited == self.text {
            return Ok(Change::Unchanged);
        }
        if !dry_run {
            self.save(&edited)?;
        }
        Ok(change)
    }

    /// Takes the block out. A file that we made goes, with the folders below `keep` that it
    /// leaves empty.
    pub fn remove(&self, keep: &Path) -> Result<()> {
        if !self.goes_whole() {
            return self.save(&self.users_text());
        }
        files::remove(&self.path)?;
        files::remove_empty_folders(&self.path, |folder| {
            folder == keep || !folder.starts_with(keep)
        });
        Ok(())
    }

    fn save(&self, edited: &str) -> Result<()> {
        let saved = text::decode(self.saved.as_deref().unwrap_or_default());
        files::refuse_read_only(&self.path, self.path.display())?;
        files::write(&self.path, saved.encode(edited))
    }
}
