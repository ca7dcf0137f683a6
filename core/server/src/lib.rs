//! The team server: one more git remote, with accounts and a dashboard around it. Here too are its
//! client, and the same dashboard for a local project. Syncing itself is not: that is plain git.

mod accounts;
pub mod admin;
pub mod api;
pub mod client;
mod commit;
mod dashboard;
mod data;
mod git_program;
pub mod local;
pub mod push_check;
mod secret;
pub mod team;
mod web;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use web::Listening;

/// A request that panicked must not take every later one with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
