//! Puts `ctx` into agents' config files and takes it out again. Adapters say what belongs where;
//! this one engine plans, previews, applies and undoes it for all of them.
//!
//! `target` reads a manifest, `edit` decides a file's new text with `splice`, and `plan` acts on
//! the disk. `init` and `detach` add what else those two commands do.

mod command;
pub mod detach;
mod disk;
mod edit;
mod entry;
pub mod guide;
mod holes;
mod ignore;
pub mod init;
mod machine;
mod plan;
mod receipt;
mod select;
mod site;
mod splice;
mod survey;
mod target;

pub(crate) use command::{is_hook_line, is_our_program, is_portable};
pub(crate) use disk::mentions;
pub use entry::Part;
pub(crate) use entry::{Content, server_command};
pub(crate) use holes::Holes;
pub use machine::{Machine, System};
pub use plan::{Action, Direction, FileChange, Request, refusal};
pub(crate) use select::add_to_path;
pub use select::{NextStep, in_use, named, next_steps, select};
pub use site::{Scope, Site};
pub(crate) use splice::{Document, Step, keys};
pub use survey::{AgentStatus, FileStatus, State, is_wired, status};
pub(crate) use survey::{Surveyed, read_document, survey};
pub(crate) use target::format_of;

/// The name of our MCP server in every agent's list.
pub const SERVER_NAME: &str = "contexo";
