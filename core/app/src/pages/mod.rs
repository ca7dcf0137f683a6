//! Reading, listing, writing and checking pages.

mod check;
mod read;
mod write;

pub use check::check;
pub use read::{PageText, Pages, list, read};
pub use write::{Caller, Saved, WriteRequest, write};
