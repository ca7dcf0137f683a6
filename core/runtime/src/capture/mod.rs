//! Keeps what people typed and agents answered in the private journal: live from hooks, and
//! afterwards from the agents' own transcripts.

mod history;
mod import;
mod late;
mod live;
mod merge;
mod pairing;
mod reading;
mod tail;

use ctx_base::secrets;
pub use history::{Source, chosen_sources, sources};
pub use import::{Imported, import};
pub use late::collect_late_answers;
pub use live::Live;
pub use tail::was_interjected;

/// A longer prompt or answer is cut in its middle.
pub const MAX_TEXT_BYTES: usize = 32 << 10;

/// A text as it is stored: without secrets, and within the limit.
fn masked(text: &str) -> String {
    secrets::mask_and_cut(text, MAX_TEXT_BYTES)
}
