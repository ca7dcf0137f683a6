//! Kilo Code is built on OpenCode, and keeps the same database.

pub use crate::opencode::read;
