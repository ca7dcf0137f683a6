//! Which pages matter for a file or a task, and whether they can still be believed.

pub mod brief;
pub mod commits;
pub mod excerpt;
pub mod freshness;
pub mod governing;
pub mod lint;
pub mod note;
pub mod place;
pub mod start;
pub mod verify;
