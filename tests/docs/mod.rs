//! The docs say what the binary does.

mod reference;
#[cfg(unix)]
mod walkthroughs;
