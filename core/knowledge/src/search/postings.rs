//! Where terms occur, as bytes. A term's list names its documents, and a document's own record has
//! the positions. So a common word's list stays short, and positions are read only for the few
//! documents that may rank.

/// One term in one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Posting {
    pub document: u32,
    pub count: u32,
    pub in_heading: bool,
}

/// For each document: how many were passed over before it, and `count * 2 + in_heading`.
#[derive(Clone, Default)]
pub struct List {
    pub bytes: Vec<u8>,
    /// The number after its last document.
    pub end: u32,
}

impl List {
    /// Documents must come in the order of their numbers.
    pub fn push(&mut self, Posting { document, count, in_heading }: Posting) {
        put_number(&mut self.bytes, document - self.end);
        put_number(&mut self.bytes, count * 2 + u32::from(in_heading));
        self.end = document + 1;
    }

    /// `None`, perhaps after some visits, if `push` cannot have made this list of so many documents.
    pub fn visit(&self, documents: usize, mut visit: impl FnMut(Posting)) -> Option<()> {
        let (mut bytes, mut next) = (self.bytes.as_slice(), 0_u32);
        while !bytes.is_empty() {
            let document = next.checked_add(take_number(&mut bytes)?)?;
            let count = take_number(&mut bytes)?;
            if count < 2 || document as usize >= documents {
                return None;
            }
            visit(Posting { document, count: count / 2, in_heading: count % 2 == 1 });
            next = document + 1;
        }
        (next == self.end).then_some(())
    }
}

/// Adds to a document's record: `term, length of what follows, gaps between its positions`.
pub fn put_positions(record: &mut Vec<u8>, term: u32, in_order: impl Iterator<Item = u32>) {
    let (mut gaps, mut previous) = (Vec::new(), 0);
    for position in in_order {
        put_number(&mut gaps, position - previous);
        previous = position;
    }
    put_number(record, term);
    put_number(record, gaps.len() as u32);
    record.extend(gaps);
}

/// For each of `terms`, its positions in a document's record. `None` if that is damaged.
pub fn positions(mut record: &[u8], terms: &[Option<u32>]) -> Option<Vec<Vec<u32>>> {
    let mut by_term = vec![Vec::new(); terms.len()];
    while !record.is_empty() {
        let (term, length) = (take_number(&mut record)?, take_number(&mut record)?);
        let all_gaps = record.split_off(..length as usize)?;
        for (_, positions) in terms.iter().zip(&mut by_term).filter(|(id, _)| **id == Some(term)) {
            let (mut gaps, mut position) = (all_gaps, 0_u32);
            while !gaps.is_empty() {
                position = position.checked_add(take_number(&mut gaps)?)?;
                positions.push(position);
            }
        }
    }
    Some(by_term)
}

/// Seven bits a byte, the lowest first.
fn put_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_reads_back_and_damage_shows() {
        let postings = [(0, 3, true), (900, 70_000, false)]
            .map(|(document, count, in_heading)| Posting { document, count, in_heading });
        let (mut list, mut read) = (List::default(), Vec::new());
        postings.into_iter().for_each(|posting| list.push(posting));
        list.visit(901, |posting| read.push(posting)).unwrap();
        assert_eq!(read, postings);
        assert!(list.visit(900, drop).is_none());
        for bytes in [list.bytes[..2].to_vec(), list.bytes[..5].to_vec(), vec![0; 8]] {
            assert!(List { bytes, end: 901 }.visit(901, drop).is_none());
        }
    }

    #[test]
    fn a_record_gives_the_positions_of_the_terms_asked_for() {
        let mut record = Vec::new();
        put_positions(&mut record, 7, [2, 300, 70_000].into_iter());
        put_positions(&mut record, 900, [3].into_iter());
        let found = positions(&record, &[Some(900), None, Some(7), Some(8)]).unwrap();
        assert_eq!(found, [vec![3], vec![], vec![2, 300, 70_000], vec![]]);
        assert!(positions(&record[..record.len() - 1], &[Some(7)]).is_none());
    }
}
