//! Pages in the project's own commits: switching to and from that mode, the check for CI, and
//! the git hooks.

mod ci;
pub mod git_hooks;
mod mode;
mod staged;

pub use ci::check_project;
pub use mode::{ModeDoc, describe, has_committed_pages, switch};
pub use staged::{add_trailers, check_staged};
