//! The agent's side of a hook: reads its payload into an [`Event`], in the same terms for every
//! agent, and puts an answer into the form that the agent understands. It decides nothing.

mod caller;
mod event;
pub mod input;
mod log;
mod reply;
mod sanitize;
mod tool_call;

use std::path::{Path, PathBuf};

use ctx_base::{Logged, system};
pub use event::Event;
pub use reply::Reply;
pub use tool_call::{Action, Outcome};
use url::Url;

/// What a hook's command line says.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The adapter whose hooks these are.
    pub adapter: String,
    /// The native event. Without it, it is the one that the payload names, or else a turn's end.
    pub event: Option<String>,
    /// Names the project exactly.
    pub root: Option<PathBuf>,
    /// These three replace the payload's fields.
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
}

/// A path as tools take it: also from `~`, as a `file:` address, and from editors on Windows as
/// `/c:/Users`.
fn as_path(text: &str) -> PathBuf {
    if let Ok(rest) = Path::new(text).strip_prefix("~")
        && let Some(home) = system::home_dir().logged()
    {
        return home.join(rest);
    }
    let address = text.starts_with("file:").then(|| Url::parse(text).ok()?.to_file_path().ok());
    if let Some(path) = address.flatten() {
        return path;
    }
    let has_drive =
        matches!(text.as_bytes(), [b'/', drive, b':', b'/', ..] if drive.is_ascii_alphabetic());
    text[usize::from(has_drive)..].into()
}
