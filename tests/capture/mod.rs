//! How turns get into the journal.

mod import;
mod late;
mod live;
