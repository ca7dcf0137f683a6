//! Git as the carrier of pages. `git2` reads and writes objects; the `git` program does the
//! transport, for its credential helpers, ssh configuration and proxies. The work tree, the index,
//! HEAD and the user's branches are never touched.

mod address;
mod commit;
mod failure;
pub mod log;
mod program;
mod push_target;
mod refusal;
mod repo;
mod settings;
mod sha;
mod transport;
pub mod work_tree;

pub use address::{Address, Remote, is_local_path, without_credentials};
pub use commit::{FileEdit, NO_DEPLOYMENT, NewCommit, SKIP_CI, write_tree};
pub(crate) use program::{local_output, output};
pub use push_target::PushTarget;
pub use repo::{Repo, user_name};
pub use settings::Settings;
pub use sha::Sha;
pub use transport::{Pushed, Timeout, Transport};
