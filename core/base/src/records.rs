//! A private log of JSON lines that stays within a size.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{IoContext, Logged, Result, files};

/// Past `max_bytes`, the older half is dropped.
pub fn append(path: &Path, record: &impl Serialize, max_bytes: u64) -> Result<()> {
    let mut log = files::lock(path)?;
    let mut lines = Vec::new();
    if log.seek(SeekFrom::End(0)).at(path)? > max_bytes {
        log.seek(SeekFrom::End(-(max_bytes / 2).cast_signed())).at(path)?;
        log.read_to_end(&mut lines).at(path)?;
        lines.drain(..memchr::memchr(b'\n', &lines).map_or(lines.len(), |end| end + 1));
        log.set_len(0).and_then(|()| log.rewind()).at(path)?;
    }
    serde_json::to_writer(&mut lines, record)?;
    lines.push(b'\n');
    log.write_all(&lines).at(path)
}

/// Oldest first.
pub fn read<T: DeserializeOwned>(path: &Path, max_bytes: u64) -> Vec<T> {
    let log = files::read(path, 2 * max_bytes).logged().flatten().unwrap_or_default();
    log.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}
