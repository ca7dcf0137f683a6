//! How pages changed: the commits of a branch, differences by section, blame and three-way merges.
//! It works on any repository and commit, and knows nothing of remotes.

mod blame;
mod diff;
mod merge;
mod merge_key;
mod outline;
mod rewrite;
mod timeline;
mod trailers;
mod tree;

pub use blame::{Blame, blame};
pub use diff::{Change, FieldChange, FieldsDiff, PageDiff, SectionDiff, diff};
pub use merge::{MergeConflict, merge, merge_keys};
pub use rewrite::{Rewritten, ever_had, without_page};
pub use timeline::{Commit, LogEntry, Revision, Timeline, Version};
pub use trailers::{Move, Tombstone};
pub use tree::{obstacles, page_blob, page_blobs, read_bytes, read_text};
