//! The use cases: one module for each thing that a person, an agent or a hook asks for. Each takes
//! a request and returns a document, which the CLI, MCP or the dashboard then presents.

pub mod brief;
pub mod capture;
pub mod confirm;
pub mod conflicts;
pub mod detach;
pub mod distill;
pub mod doctor;
pub mod drift;
pub mod external;
pub mod fresh_clone;
pub mod generate;
pub mod graph;
pub mod history;
pub mod hook;
pub mod http;
pub mod import;
pub mod in_repo;
pub mod init;
pub mod inject;
pub mod pages;
pub mod precheck;
pub mod pull;
pub mod push;
pub mod request;
mod retention;
pub mod review;
pub mod search;
pub mod snooze;
pub mod status;
pub mod trust;
pub mod update;
pub mod verify;
pub mod version;
pub mod why;
