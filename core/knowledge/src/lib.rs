//! What a team knows and how it travels: pages, the private journal, search, the graph and sync
//! over git. This crate knows nothing of agents, and it never prints or prompts.

pub mod catalog;
pub mod check;
pub mod config;
pub mod credentials;
pub mod error;
pub mod files;
pub mod foreign_links;
pub mod git;
pub mod graph;
pub mod history;
pub mod journal;
pub mod page;
pub mod paths;
pub mod process;
pub mod project;
pub mod recall;
pub mod search;
pub mod secrets;
pub mod store;
pub mod sync;
pub mod system;
pub mod text;
pub mod threads;
pub mod time;
pub mod trust;
pub mod walk;

pub use error::{Code, Error, IoContext, Result, Warning};
pub use project::Project;
