//! The rules that pages hold: what a shell command or an edit would do, whether a rule forbids it,
//! and the review of proposed rules. It knows nothing of agents.

pub mod gate;
pub mod review;
