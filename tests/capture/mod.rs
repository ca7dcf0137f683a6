//! How turns get into the journal.

mod import;
mod late;
#[cfg(unix)]
mod learn;
mod live;
mod mid_turn;
mod reminders;
