//! Keeps the catalog's entries in a file. Their summaries, which are most of it, stay there until
//! one is asked for.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::entry::{Entry, Hints, Summary};
use super::pieces::{self, Piece, Reader};
use crate::page::{Invalid, PagePath};
use crate::{Project, Result, files, store};

/// The version is in the name, since another release may parse a page differently.
const FILE: &str = concat!("catalog-", env!("CARGO_PKG_VERSION"));
/// Entries are read so many at a time, so that one small buffer serves for all.
const ENTRIES_IN_A_PIECE: usize = 256;

/// The fingerprint of the scan that the entries match, their number, and their pieces.
type Root = (u64, usize, Vec<Piece>);
type Row = (PagePath, Option<Box<Invalid>>, String, u64, Option<(Hints, Piece)>);

/// A [`Summary`] as bytes.
#[derive(Clone, Debug)]
pub(super) enum Packed {
    InMemory(Arc<[u8]>),
    InFile(Arc<Opened>, Piece),
}

#[derive(Debug)]
pub(super) struct Opened {
    reader: Reader,
    project: Project,
}

impl Packed {
    pub fn new(summary: &Summary) -> Self {
        Self::InMemory(postcard::to_stdvec(summary).unwrap_or_default().into())
    }

    pub fn unpack(&self, path: &PagePath) -> Option<Summary> {
        match self {
            Self::InMemory(bytes) => postcard::from_bytes(bytes).ok(),
            Self::InFile(opened, piece) => {
                let bytes = opened.reader.read(*piece);
                bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).or_else(|| {
                    // The file is damaged, so the next command makes a new one.
                    let _ = files::remove(&file(&opened.project));
                    store::read(&opened.project, path).ok().map(Summary::from)
                })
            }
        }
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::InMemory(bytes) => Some(bytes.to_vec()),
            Self::InFile(opened, piece) => opened.reader.read(*piece),
        }
    }
}

/// The entries, and the fingerprint of the scan that they match.
pub(super) fn load(project: &Project) -> Option<(u64, Vec<Entry>)> {
    let (reader, (fingerprint, count, pieces)) = Reader::open::<Root>(&file(project))?;
    let opened = Arc::new(Opened { reader, project: project.clone() });
    let mut entries = Vec::with_capacity(count.min(pieces.len() * ENTRIES_IN_A_PIECE));
    for piece in pieces {
        let rows: Vec<Row> = postcard::from_bytes(&opened.reader.read(piece)?).ok()?;
        entries.extend(rows.into_iter().map(|(path, invalid, content_hash, stamp, summary)| {
            let last_valid =
                summary.map(|(hints, piece)| (hints, Packed::InFile(Arc::clone(&opened), piece)));
            Entry { path, invalid, content_hash, stamp, last_valid }
        }));
    }
    Some((fingerprint, entries))
}

pub(super) fn save(project: &Project, fingerprint: u64, entries: &[Entry]) -> Result<()> {
    pieces::write(&file(project), |writer| {
        let mut pieces = Vec::new();
        for some in entries.chunks(ENTRIES_IN_A_PIECE) {
            let mut rows = Vec::with_capacity(some.len());
            for Entry { path, invalid, content_hash, stamp, last_valid } in some {
                // A summary that is damaged stays so, and is mended when it is next read.
                let add = |(hints, packed): &(Hints, Packed)| {
                    writer.add(&packed.bytes().unwrap_or_default()).map(|piece| (*hints, piece))
                };
                rows.push((
                    path,
                    invalid,
                    content_hash,
                    stamp,
                    last_valid.as_ref().map(add).transpose()?,
                ));
            }
            pieces.push(writer.add(&postcard::to_stdvec(&rows).map_err(io::Error::other)?)?);
        }
        Ok((fingerprint, entries.len(), pieces))
    })
}

fn file(project: &Project) -> PathBuf {
    project.cache_dir().join(FILE)
}
