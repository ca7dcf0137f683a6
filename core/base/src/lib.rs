//! The plumbing that every other crate shares: errors, text, files, processes, time and secret
//! detection. It knows nothing of pages or agents.

pub mod error;
pub mod files;
pub mod log;
pub mod paths;
pub mod placeholders;
pub mod process;
pub mod records;
pub mod secrets;
pub mod system;
pub mod text;
pub mod threads;
pub mod time;

pub use error::{Code, Error, IoContext, Result, Warning};
pub use log::Logged;
