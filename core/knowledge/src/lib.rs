//! What a team knows and how it travels: pages, the private journal, search, the graph and sync
//! over git. This crate knows nothing of agents, and it never prints or prompts.

/// `Display` for types that have `as_str`.
macro_rules! prints_as_text {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    )*};
}

pub mod cache;
pub mod catalog;
pub mod check;
pub mod config;
pub mod consent;
pub mod credentials;
pub mod foreign_links;
pub mod git;
pub mod graph;
pub mod history;
pub mod journal;
pub mod page;
pub mod project;
pub mod recall;
pub mod search;
pub mod store;
pub mod sync;
pub mod trust;
pub mod walk;

pub use project::Project;
