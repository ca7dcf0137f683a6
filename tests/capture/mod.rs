//! How turns get into the journal.

mod import;
mod late;
mod live;
mod mid_turn;
mod reminders;
