//! The whole job, with real agents.

mod each_agent;
mod two_agents;
mod vscode;
#[cfg(windows)]
mod windows;
