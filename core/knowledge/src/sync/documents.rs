//! What push, pull, resolve and repair report. The names are those of the JSON contract.

use ctx_base::{Code, Error, Warning, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::{ConflictKind, Rename, State};
use crate::git::Sha;
use crate::page::PagePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteKind {
    Create,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    ChangedDuringPull,
    CaseCollision,
    NotFound,
    /// The remote lost the page, and the push did not name it.
    MissingOnServer,
    PathTaken,
    TooLarge,
    #[serde(untagged)]
    State(State),
}

impl From<State> for SkipReason {
    fn from(state: State) -> Self {
        Self::State(state)
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Skip {
    pub path: PagePath,
    pub state: Option<State>,
    pub reason: SkipReason,
    pub server_sha: Option<Sha>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PushDoc {
    pub dry_run: bool,
    pub message: String,
    pub server_url: String,
    pub repo_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_head: Option<Sha>,
    pub pushed: Vec<PushedPage>,
    /// The folder that `pushed` went to, in place of the remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outbox: Option<&'static str>,
    /// Taken off the branch, after `ctx rm` or `ctx mv`.
    pub removed: Vec<PagePath>,
    /// Those that this push was the first to meet.
    pub conflicts: Vec<PushConflict>,
    pub skipped: Vec<Skip>,
    pub distill: DistillCheck,
    pub warnings: Vec<Warning>,
}

impl PushDoc {
    /// The error that goes with this document, if the push met a conflict.
    pub fn conflict_error(&self) -> Option<Error> {
        let paths: Vec<_> = self.conflicts.iter().map(|conflict| &conflict.path).collect();
        let first = paths.first()?;
        let message = format!(
            "{} not pushed, because of a conflict with a teammate's change; your text is untouched",
            text::count(paths.len(), "page")
        );
        let ways = ["merge", "ours", "theirs"].map(|way| format!("ctx resolve {first} --{way}"));
        let error = Error::new(Code::Conflict, message).detail("paths", &paths);
        Some(ways.into_iter().fold(error, Error::advise))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PushedPage {
    pub path: PagePath,
    pub kind: WriteKind,
    /// Left out in a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha: Option<Sha>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PushConflict {
    pub path: PagePath,
    pub kind: ConflictKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_sha: Option<Sha>,
    pub server_sha: Sha,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct DistillCheck {
    pub required: bool,
    pub bypassed: bool,
}

impl DistillCheck {
    pub fn blocks(self) -> bool {
        self.required && !self.bypassed
    }
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PullDoc {
    pub server_url: String,
    pub repo_id: String,
    /// Left out while the remote has no pages branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<Sha>,
    pub written: Vec<WrittenPage>,
    /// Pages that already said what the remote says.
    pub adopted: Vec<PageAt>,
    /// Those of `written` that join both sides' edits, and so are still to be pushed.
    pub merged: Vec<MergedPage>,
    /// Pages that were taken out of the outbox, and are still to be pushed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from_outbox: Vec<PagePath>,
    /// Pages that a teammate removed, moved or purged.
    pub removed: Vec<RemovedPage>,
    /// The rules that came into force or went out of it.
    pub rules: Vec<RuleChange>,
    /// The followed remotes that could be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub followed: Vec<super::Followed>,
    pub skipped: Vec<Skip>,
    pub reindexed: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct WrittenPage {
    pub path: PagePath,
    pub sha: Sha,
    pub kind: WriteKind,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PageAt {
    pub path: PagePath,
    pub sha: Sha,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MergedPage {
    pub path: PagePath,
    pub backup_file: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RemovedPage {
    pub path: PagePath,
    /// Relative to `.contexo/`. Of a purged page it holds only the lines that were added here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    pub purged: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RuleChange {
    pub page: PagePath,
    /// False for a rule that was dropped.
    pub added: bool,
    pub rule: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PurgeDoc {
    /// The page's path, then those that it had before it was moved.
    pub paths: Vec<PagePath>,
    pub server_url: String,
    pub new_head: Sha,
    /// The lines of the page that were never pushed, relative to `.contexo/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    /// Where the text may still be.
    pub not_reached: Vec<&'static str>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Ours,
    Theirs,
    Merge,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ResolveDoc {
    pub path: PagePath,
    pub strategy: Strategy,
    pub previous_state: State,
    pub state: State,
    pub base_sha: Sha,
    pub file_written: bool,
    #[serde(skip)]
    pub renamed: Option<Rename>,
    /// Relative to `.contexo/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_file: Option<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RepairDoc {
    pub dry_run: bool,
    pub server_capabilities: Vec<&'static str>,
    /// Pages that had no usable base, and now have one.
    pub backfilled: Vec<PageAt>,
    pub repaired: Vec<RepairedPage>,
    pub skipped: Vec<RepairSkip>,
    pub unverified: Vec<PagePath>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RepairedPage {
    pub path: PagePath,
    pub old_sha: Sha,
    pub new_sha: Sha,
    pub reason: RepairReason,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RepairSkip {
    pub path: PagePath,
    pub reason: RepairReason,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RepairReason {
    ContentMatchesOtherCommit,
    NotInHistory,
}

/// What Contexo's clients ask of a server. Git gives all three.
pub(super) const CAPABILITIES: [&str; 3] = ["pages.at", "push.expect_absent", "write.path_sha"];
