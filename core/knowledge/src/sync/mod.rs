//! Shares pages through a branch of a git remote. Neither direction ever overwrites an edit: each
//! page is compared with its base, the version that both sides last agreed on.

mod archive;
mod background;
mod bases;
mod committed;
mod compare;
mod conflicts;
mod contexo;
mod copies;
mod detach;
mod documents;
mod follow;
mod install;
mod ledger;
mod lock;
mod outbox;
mod pull;
mod purge;
mod purge_local;
mod push;
mod remote;
mod removal;
mod renames;
mod repair;
mod resolve;
mod rows;
mod send;
mod session;
mod show;
mod state;
mod status;
mod status_document;
mod status_pages;
mod torn;

pub use archive::{Archive, Network};
pub use background::{awaits_first_pull, has_remote, pull_in_background};
pub use bases::Bases;
pub use conflicts::{
    ConflictTexts, RemoteChange, conflict_versions, conflicts_stamp, remote_change, show_conflicts,
    take_their_keys,
};
pub use copies::{keep_copies, restore_copies};
pub use detach::{only_here, remove_refs, save_copies};
pub use documents::*;
pub use follow::{Followed, follow, followed, never_pulled, pull_followed, unfollow};
pub use install::back_up;
pub use outbox::{empty_outbox, outbox_warning};
pub use pull::{PullRequest, pull, pull_observed};
pub use purge::purge;
pub use push::{Outgoing, Push, PushRequest, Removal};
pub use remote::{
    Proposal, RemoteDoc, check_remote, choose_remote, connect, describe_remote, proposed_remote,
    set_remote,
};
pub use removal::{remove, rename};
pub use renames::Rename;
pub use repair::repair;
pub use resolve::{ResolveRequest, resolve};
pub use show::{At, not_in_commit, show};
pub use state::{ConflictKind, Note, State};
pub use status::status;
pub use status_document::*;
