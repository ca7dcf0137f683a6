//! Reads a file of JSON lines in bounded memory. Most readers are built on it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use memchr::memmem::Finder;

/// A longer line is passed over.
const MAX_LINE_BYTES: usize = 64 << 20;

/// Calls `visit` with the offset and the bytes of each line that starts at `from` or later, until
/// it breaks. Gives the offset of the line at which it broke.
pub fn each(
    path: &Path,
    from: u64,
    mut visit: impl FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> io::Result<Option<u64>> {
    const CHUNK: u64 = 64 << 10;
    let mut file = open(path)?;
    // Starting one byte early shows whether `from` is the start of a line.
    let mut offset = file.seek(SeekFrom::Start(from.saturating_sub(1)))?;
    let mut skipping = from > 0;
    let mut buffer = Vec::with_capacity(2 * CHUNK as usize);
    loop {
        let searched = buffer.len();
        let at_end = (&mut file).take(CHUNK).read_to_end(&mut buffer)? == 0;
        let breaks = memchr::memchr_iter(b'\n', &buffer[searched..]).map(|found| searched + found);
        let mut start = 0;
        for end in breaks.chain(at_end.then_some(buffer.len())) {
            let line_offset = offset + start as u64;
            let whole = !std::mem::take(&mut skipping);
            if whole && end > start && visit(line_offset, &buffer[start..end]).is_break() {
                return Ok(Some(line_offset));
            }
            start = end + 1;
        }
        if at_end {
            return Ok(None);
        }
        if skipping || buffer.len() - start > MAX_LINE_BYTES {
            (start, skipping) = (buffer.len(), true);
        }
        buffer.drain(..start);
        offset += start as u64;
    }
}

/// The first thing that `pick` finds among the first lines of a file, as in a header.
pub fn first<T>(
    path: &Path,
    lines: usize,
    mut pick: impl FnMut(&[u8]) -> Option<T>,
) -> io::Result<Option<T>> {
    let (mut found, mut seen) = (None, 0);
    each(path, 0, |_, line| {
        found = pick(line);
        seen += 1;
        if found.is_some() || seen >= lines {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(found)
}

/// Opens a regular file. Opening a pipe would wait for a writer, and a device may never end.
pub fn open(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("not a file")) }
}

/// Tells whether a line is worth parsing. Most of a transcript is tool output and bookkeeping, and
/// a search for a word is twenty times faster than parsing it.
pub struct LineFilter(Vec<Finder<'static>>);

impl LineFilter {
    pub fn new(words: &[&'static str]) -> Self {
        Self(words.iter().map(|word| Finder::new(*word)).collect())
    }

    /// Whether the line holds any of the words.
    pub fn matches(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| word.find(line).is_some())
    }
}
