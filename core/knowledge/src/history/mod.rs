//! How pages changed: the commits of a branch, differences by section, blame and three-way merges.
//! It works on any repository and commit, and knows nothing of remotes.

mod blame;
mod diff;
mod merge;
mod merge_key;
mod outline;
mod timeline;
mod tree;

pub use blame::{Blame, blame};
pub use diff::{Change, FieldChange, FieldsDiff, PageDiff, SectionDiff, diff};
pub use merge::{MergeConflict, merge, merge_keys};
pub use timeline::{Commit, LogEntry, Revision, Timeline, Version};
pub use tree::{obstacles, page_blob, page_blobs, read_bytes, read_text};
