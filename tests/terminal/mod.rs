//! Help, completion and the look of the output.

#[cfg(unix)]
mod completion;
pub mod help;
mod mistakes;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod snapshots;
