//! Pages in the project's own commits.

mod git_hooks;
mod mode;
