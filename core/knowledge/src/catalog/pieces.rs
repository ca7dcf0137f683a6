//! A cache file that is read a piece at a time, so that its size costs a reader nothing. Each piece
//! has a checksum: these files are not flushed, and damage must never pass for an answer.
//!
//! The file ends with the place of its root piece, which says where the others are.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use ctx_base::{Logged, Result, files, system};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Where some bytes are, and what they must be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Piece {
    offset: u64,
    length: u32,
    checksum: u32,
}

/// Where [`Writer::add_list`] put the places of some pieces.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct List {
    offset: u64,
    pub count: u64,
}

const PLACE_BYTES: usize = 16;

impl Piece {
    fn of(offset: u64, bytes: &[u8]) -> Option<Self> {
        // The offset counts too, or a place that is all zeros would stand for an empty piece.
        let mut checksum = crc32fast::Hasher::new_with_initial(!(offset as u32));
        checksum.update(bytes);
        Some(Self { offset, length: bytes.len().try_into().ok()?, checksum: checksum.finalize() })
    }

    fn to_bytes(self) -> [u8; PLACE_BYTES] {
        let Self { offset, length, checksum } = self;
        (u128::from(offset) << 64 | u128::from(length) << 32 | u128::from(checksum)).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; PLACE_BYTES]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self { offset: (bits >> 64) as u64, length: (bits >> 32) as u32, checksum: bits as u32 }
    }
}

pub(super) struct Writer<'a> {
    to: &'a mut dyn Write,
    offset: u64,
}

impl Writer<'_> {
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Piece> {
        let piece = Piece::of(self.offset, bytes).ok_or(io::ErrorKind::FileTooLarge)?;
        self.to.write_all(bytes)?;
        self.offset += bytes.len() as u64;
        Ok(piece)
    }

    /// Lets a reader find one of these pieces by its number.
    pub fn add_list(&mut self, pieces: &[Piece]) -> io::Result<List> {
        let places: Vec<_> = pieces.iter().map(|piece| piece.to_bytes()).collect();
        Ok(List { offset: self.add(places.as_flattened())?.offset, count: pieces.len() as u64 })
    }
}

/// Replaces a file with the pieces that `fill` adds, and the root that it gives.
pub(super) fn write<T: Serialize>(
    path: &Path,
    fill: impl FnOnce(&mut Writer) -> io::Result<T>,
) -> Result<()> {
    files::write_derived_with(path, |to| {
        let mut writer = Writer { to, offset: 0 };
        let root = postcard::to_stdvec(&fill(&mut writer)?).map_err(io::Error::other)?;
        let place = writer.add(&root)?.to_bytes();
        writer.to.write_all(&place)
    })
}

/// It reads the file that it opened, even when another has replaced it. `None` means damage.
#[derive(Debug)]
pub(super) struct Reader {
    file: File,
    size: u64,
}

impl Reader {
    pub fn open<T: DeserializeOwned>(path: &Path) -> Option<(Self, T)> {
        let file = File::open(path).logged()?;
        let reader = Self { size: file.metadata().ok()?.len(), file };
        let root = reader.read_placed_at(reader.size.checked_sub(PLACE_BYTES as u64)?)?;
        Some((reader, postcard::from_bytes(&root).logged()?))
    }

    pub fn read(&self, piece: Piece) -> Option<Vec<u8>> {
        if u64::from(piece.length) > self.size {
            return None;
        }
        let mut bytes = vec![0; piece.length as usize];
        system::read_at(&self.file, &mut bytes, piece.offset).logged()?;
        (Piece::of(piece.offset, &bytes)?.checksum == piece.checksum).then_some(bytes)
    }

    pub fn read_listed(&self, list: List, number: u64) -> Option<Vec<u8>> {
        self.read_placed_at(list.offset + number * PLACE_BYTES as u64)
    }

    fn read_placed_at(&self, offset: u64) -> Option<Vec<u8>> {
        let mut place = [0; PLACE_BYTES];
        system::read_at(&self.file, &mut place, offset).logged()?;
        self.read(Piece::from_bytes(place))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_changed_byte_or_a_zeroed_stretch_gives_the_right_piece_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let contents = [&b""[..], b"one", b"", b"another"];
        write(&path, |writer| {
            let pieces = contents.map(|bytes| writer.add(bytes).unwrap());
            writer.add_list(&pieces)
        })
        .unwrap();
        let read =
            |number| Reader::open(&path).and_then(|(file, list)| file.read_listed(list, number));
        assert_eq!([0, 1, 2, 3].map(|number| read(number).unwrap()), contents);

        let whole = fs::read(&path).unwrap();
        for (start, length) in (0..whole.len()).flat_map(|start| [(start, 1), (start, 32)]) {
            let mut damaged = whole.clone();
            let stretch = damaged.iter_mut().skip(start).take(length);
            stretch.for_each(|byte| *byte = if length == 1 { !*byte } else { 0 });
            fs::write(&path, damaged).unwrap();
            for (number, content) in (0..).zip(contents) {
                assert!(read(number).is_none_or(|bytes| bytes == content), "{start} {length}");
            }
        }
    }
}
