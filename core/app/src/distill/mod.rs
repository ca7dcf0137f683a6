//! The distill guard: a page that an agent helped to work out is shared together with a source page
//! that says why. The CLI and the MCP server both push through here.

mod guard;
mod handshake;
mod pending;

pub use guard::{Distill, GuardedPush, status};
pub use handshake::{capture_session, push_paused};
