//! What `ctx` does in one way for every agent: finding its adapter, wiring its config files,
//! capturing its conversations and rendering its instruction files. It names no agent.

pub mod capture;
pub mod hook;
pub mod hook_log;
pub mod registry;
pub mod render;
pub mod wiring;
