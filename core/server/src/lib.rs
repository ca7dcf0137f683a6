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

pub use web::Listening;
