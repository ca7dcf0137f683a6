//! The distill guard: a page that an agent helped to work out is shared together with a source page
//! that says why.

pub(crate) mod authors;
pub(crate) mod guard;
pub(crate) mod handshake;
pub(crate) mod pending;

pub use guard::Paused;
pub use handshake::capture_session;
