//! Help, completion and the look of the output.

#[cfg(unix)]
mod completion;
pub mod help;
#[cfg(unix)]
mod output;
