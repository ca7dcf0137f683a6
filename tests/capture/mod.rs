//! How turns get into the journal.

mod import;
mod live;
