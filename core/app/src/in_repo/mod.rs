//! Pages in the project's own commits: switching to and from that mode, and the git hooks.

pub mod git_hooks;
mod mode;
mod staged;

pub use mode::{ModeDoc, describe, has_committed_pages, switch};
pub use staged::{add_trailers, check_staged};
