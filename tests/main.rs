//! Drives the real binary with real git, each person in a sealed HOME. Tests marked `ignore` need
//! outside programs, which they install; `cargo test -- --ignored` runs them.

#![cfg_attr(
    not(unix),
    allow(dead_code, unused_imports, reason = "only tests for Unix use some helpers")
)]

mod adapters;
mod capture;
mod check;
mod docs;
#[cfg(target_os = "linux")]
mod editor_extension;
mod end_to_end;
mod gate;
mod generate;
mod graph;
mod hooks;
mod import;
mod in_repo;
mod layers;
mod mcp_inspector;
mod origins;
mod pages;
mod recall;
mod releases;
mod render;
mod server;
mod storage;
mod sturdiness;
mod support;
mod sync;
mod terminal;
mod wiring;
