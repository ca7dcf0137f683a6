//! Packaging, installing and updating `ctx` itself.

#[cfg(unix)]
mod harness;
#[cfg(unix)]
mod installers;
#[cfg(unix)]
mod npm;
#[cfg(unix)]
mod update;
mod version;
