//! What status reports. The names are those of the JSON contract.

use ctx_base::time::Time;
use ctx_base::{Error, Warning};
use schemars::JsonSchema;
use serde::Serialize;

use super::status_pages::Pages;
use super::{ConflictKind, Followed, Note, Rename, State};
use crate::config::Mode;
use crate::git::Sha;
use crate::journal::Pending;
use crate::page::{PageType, Stage};
use crate::recall::freshness::StalePage;

#[derive(Default, Serialize, JsonSchema)]
pub struct StatusDoc {
    pub generated_at: Time,
    pub offline: bool,
    pub root: String,
    pub contexo_dir: String,
    /// The folder with the journal and the proposals, outside the project.
    pub private_dir: String,
    pub project: ProjectInfo,
    pub server: ServerInfo,
    pub auth: AuthInfo,
    pub remote: RemoteInfo,
    pub counts: Counts,
    /// Sorted by path.
    #[schemars(with = "Vec<PageStatus>")]
    pub pages: Pages,
    /// The pages in any state but `unchanged`.
    #[serde(skip)]
    pub changed: Vec<PageStatus>,
    #[serde(skip)]
    pub stale: Vec<StalePage>,
    #[serde(skip)]
    pub followed: Vec<Followed>,
    pub captures: Captures,
    pub warnings: Vec<Warning>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ProjectInfo {
    pub mode: Mode,
    pub repo_id: Option<String>,
    pub config_server_url: Option<String>,
    /// Empty without one.
    pub dashboard_url: String,
    pub dashboard_page_url_template: Option<String>,
    pub last_pull_sha: Option<Sha>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ServerInfo {
    /// Without credentials.
    pub url: Option<String>,
    pub url_source: Option<&'static str>,
    pub branch: Option<String>,
    pub capabilities_known: bool,
    pub capabilities: Vec<&'static str>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct AuthInfo {
    pub state: AuthState,
    pub credentials_source: Option<&'static str>,
    pub token_kind: Option<&'static str>,
    pub user_name: Option<String>,
    pub user_email: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthState {
    Authenticated,
    #[default]
    Unchecked,
    NotAuthenticated,
    Rejected,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RemoteInfo {
    pub source: RemoteSource,
    pub fetched_at: Option<Time>,
    pub repo_exists: Option<bool>,
    pub head: Option<Sha>,
    pub page_count: usize,
    /// Why the remote could not be used.
    pub error: Option<Error>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RemoteSource {
    Live,
    #[default]
    None,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub unchanged: usize,
    pub modified: usize,
    pub new: usize,
    pub incoming: usize,
    pub incoming_new: usize,
    pub conflict: usize,
    pub deleted_local: usize,
    pub invalid: usize,
    pub unverified: usize,
    /// Modified and new.
    pub ahead: usize,
    /// Incoming and incoming_new.
    pub behind: usize,
}

impl Counts {
    pub(super) fn of(states: impl Iterator<Item = State>) -> Self {
        let mut counts = Self::default();
        for state in states {
            *match state {
                State::Unchanged => &mut counts.unchanged,
                State::Modified => &mut counts.modified,
                State::New => &mut counts.new,
                State::Incoming => &mut counts.incoming,
                State::IncomingNew => &mut counts.incoming_new,
                State::Conflict => &mut counts.conflict,
                State::DeletedLocal => &mut counts.deleted_local,
                State::Invalid => &mut counts.invalid,
                State::Unverified => &mut counts.unverified,
            } += 1;
        }
        counts.ahead = counts.modified + counts.new;
        counts.behind = counts.incoming + counts.incoming_new;
        counts
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PageStatus {
    pub path: String,
    pub state: State,
    pub conflict_kind: Option<ConflictKind>,
    #[serde(rename = "type")]
    pub page_type: Option<PageType>,
    pub slug: Option<String>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub author: Option<String>,
    pub agent: Option<String>,
    pub updated: Option<Time>,
    pub reasoning_summary: Option<String>,
    /// There if the file exists.
    pub local: Option<LocalSide>,
    pub base: Option<BaseSide>,
    pub remote: Option<Box<RemoteSide>>,
    pub invalid: Option<Box<InvalidInfo>>,
    pub notes: Vec<Note>,
    /// The remote lost it, so only a push that names it sends it.
    #[serde(skip)]
    pub is_lost: bool,
    #[serde(skip)]
    pub renamed: Option<Rename>,
}

impl PageStatus {
    /// Whether a push that names no page sends this one, or its removal.
    pub fn is_outgoing(&self) -> bool {
        let is_removal =
            self.state == State::DeletedLocal && self.notes.contains(&Note::RemovalPending);
        is_removal || (self.state.is_ahead() && !self.is_lost)
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LocalSide {
    pub file: String,
    /// Of the text with LF line endings, in UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct BaseSide {
    pub sha: Sha,
    pub hash: Option<String>,
    pub synced_at: Option<Time>,
    pub stale: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct RemoteSide {
    /// The last commit that touched the page.
    pub sha: Sha,
    pub author: Option<String>,
    pub email: Option<String>,
    pub time: Option<Time>,
    pub message: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct InvalidInfo {
    pub stage: Stage,
    pub message: String,
    pub line: Option<usize>,
    pub expected_path: Option<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Captures {
    /// Conversations with turns that are not distilled.
    pub pending: usize,
    pub fresh: usize,
    /// Whether the distill guard would hold a push now.
    pub blocks_push: bool,
    /// Newest first.
    pub sessions: Vec<Pending>,
}
