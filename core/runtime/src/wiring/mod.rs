//! Puts `ctx` into agents' config files and takes it out again. Adapters say what belongs where;
//! this one engine plans, previews, applies and undoes it for all of them.
//!
//! `target` reads a manifest, `edit` decides a file's new text with `splice`, and `plan` acts on
//! the disk.

mod command;
mod disk;
mod edit;
mod entry;
pub mod guide;
mod ignore;
mod location;
mod machine;
mod packagers;
mod plan;
mod receipt;
mod select;
mod splice;
mod survey;
mod target;

pub use command::{SCRIPT_MARK, is_our_program};
pub use disk::mentions;
pub use entry::{Content, Part, server_command};
pub use location::{Location, Scope};
pub use machine::{Machine, System};
pub use packagers::IgnoreLines;
pub use plan::{Action, Direction, FileChange, Request, refusal};
pub use select::{NextStep, add_to_path, in_use, named, next_steps, select};
pub use splice::{Document, Step, keys};
pub use survey::{
    AgentStatus, FileStatus, State, Surveyed, is_wired, read_document, status, survey,
};
pub use target::format_of;

/// The name of our MCP server in every agent's list.
pub const SERVER_NAME: &str = "contexo";
