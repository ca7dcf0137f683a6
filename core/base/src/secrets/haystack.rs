//! A text that is searched for a hundred words. Setting up a search costs more than most texts take
//! to read, so a table of the text's three-byte runs rules most words out first.

use memchr::memmem;

pub(super) struct Haystack<'a> {
    bytes: &'a [u8],
    runs: [u64; 256],
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut runs = [0; 256];
        for (index, bit) in text.as_bytes().windows(3).map(slot) {
            runs[index] |= bit;
        }
        Self { bytes: text.as_bytes(), runs }
    }

    pub fn find_all(&self, word: &'static str) -> impl Iterator<Item = usize> + use<'a> {
        let mut slots = word.as_bytes().windows(3).map(slot);
        let may_hold = slots.all(|(index, bit)| self.runs[index] & bit != 0);
        may_hold.then(|| memmem::find_iter(self.bytes, word)).into_iter().flatten()
    }
}

fn slot(run: &[u8]) -> (usize, u64) {
    let hash = u32::from_le_bytes([run[0], run[1], run[2], 0]).wrapping_mul(0x9E37_79B1) >> 18;
    (hash as usize / 64, 1 << (hash % 64))
}
