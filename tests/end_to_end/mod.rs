//! The whole job, with real agent CLIs.

mod each_agent;
mod two_agents;
