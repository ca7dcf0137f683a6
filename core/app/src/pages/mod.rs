//! Reading, listing, writing and checking pages.

mod check;
mod read;
mod revise;
mod snapshot;
mod write;

pub use check::check;
pub use read::{Names, PageText, Pages, find_in_wiki, index, list, names, path_of, read, tags};
pub use revise::{Change, Revision, version};
pub use snapshot::{Entry, Snapshot, SnapshotCache};
pub use write::{Caller, Saved, WriteRequest, write};
