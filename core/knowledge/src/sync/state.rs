//! The nine states of a page, decided from what is known of its file, its base and the remote.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    #[default]
    Unchanged,
    Modified,
    New,
    Incoming,
    #[strum(to_string = "incoming")]
    IncomingNew,
    Conflict,
    #[strum(to_string = "deleted here")]
    DeletedLocal,
    Invalid,
    Unverified,
}

impl State {
    /// Whether a push sends the page.
    pub fn is_ahead(self) -> bool {
        matches!(self, Self::Modified | Self::New)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictKind {
    BothModified,
    BothAdded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    RemoteChanged,
    MissingOnServer,
    CaseCollision,
    /// A teammate removed or moved the page.
    RemovedOnServer,
    /// It was removed or moved here with `ctx`, so the next push removes it.
    RemovalPending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileState {
    Missing,
    /// Missing, by `ctx rm` or `ctx mv`.
    Removed,
    Invalid,
    /// Valid, and equal to its base.
    Untouched,
    /// Valid, and not known to equal a base.
    Edited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BaseState {
    None,
    Unreadable,
    Good,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RemoteState {
    Unknown,
    Missing,
    AtBase,
    /// It has the page, and not as the base has it.
    Moved,
    /// A commit after the base removed it.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Classification {
    pub state: State,
    pub conflict: Option<ConflictKind>,
    pub note: Option<Note>,
}

/// `None` where no side has the page. The first arm that fits wins.
pub(super) fn classify(
    file: FileState,
    base: BaseState,
    remote: RemoteState,
) -> Option<Classification> {
    let plain = |state| Classification { state, conflict: None, note: None };
    let noted = |state, note| Classification { note: Some(note), ..plain(state) };
    let conflict = |kind| Classification { conflict: Some(kind), ..plain(State::Conflict) };
    let removal_conflict =
        |note| Classification { note: Some(note), ..conflict(ConflictKind::BothModified) };
    Some(match (file, base, remote) {
        (
            FileState::Invalid,
            BaseState::Good | BaseState::Unreadable,
            RemoteState::Moved | RemoteState::Removed,
        ) => noted(State::Invalid, Note::RemoteChanged),
        (FileState::Invalid, ..) => plain(State::Invalid),

        (FileState::Removed, _, RemoteState::Moved) => removal_conflict(Note::RemovalPending),
        (FileState::Removed, ..) => noted(State::DeletedLocal, Note::RemovalPending),

        (FileState::Missing, BaseState::None, RemoteState::Unknown | RemoteState::Missing) => {
            return None;
        }
        (FileState::Missing, BaseState::None, _) => plain(State::IncomingNew),
        (FileState::Missing, _, RemoteState::Moved) => {
            noted(State::DeletedLocal, Note::RemoteChanged)
        }
        (FileState::Missing, _, RemoteState::Missing | RemoteState::Removed) => {
            noted(State::DeletedLocal, Note::MissingOnServer)
        }
        (FileState::Missing, ..) => plain(State::DeletedLocal),

        (_, BaseState::None, RemoteState::Unknown | RemoteState::Missing) => plain(State::New),
        (_, BaseState::None, _) => conflict(ConflictKind::BothAdded),
        (_, _, RemoteState::Missing) => noted(State::New, Note::MissingOnServer),
        (_, BaseState::Unreadable, _) => plain(State::Unverified),

        (FileState::Untouched, _, RemoteState::Removed) => {
            noted(State::Incoming, Note::RemovedOnServer)
        }
        (FileState::Edited, _, RemoteState::Removed) => removal_conflict(Note::RemovedOnServer),
        (FileState::Untouched, _, RemoteState::Moved) => plain(State::Incoming),
        (FileState::Untouched, ..) => plain(State::Unchanged),
        (FileState::Edited, _, RemoteState::Moved) => conflict(ConflictKind::BothModified),
        (FileState::Edited, ..) => plain(State::Modified),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_table() {
        let remotes =
            [RemoteState::Unknown, RemoteState::Missing, RemoteState::AtBase, RemoteState::Moved];
        let row = |file, base| {
            let cells = remotes.map(|remote| match classify(file, base, remote) {
                None => "-".to_owned(),
                Some(Classification { conflict: Some(kind), .. }) => format!("{kind:?}"),
                Some(Classification { state, note: Some(note), .. }) => {
                    format!("{state:?}+{note:?}")
                }
                Some(Classification { state, .. }) => format!("{state:?}"),
            });
            cells.join(" ")
        };
        let deleted =
            "DeletedLocal DeletedLocal+MissingOnServer DeletedLocal DeletedLocal+RemoteChanged";
        for (file, base, expected) in [
            (FileState::Invalid, BaseState::None, "Invalid Invalid Invalid Invalid"),
            (FileState::Invalid, BaseState::Good, "Invalid Invalid Invalid Invalid+RemoteChanged"),
            (FileState::Missing, BaseState::None, "- - IncomingNew IncomingNew"),
            (FileState::Missing, BaseState::Good, deleted),
            (FileState::Missing, BaseState::Unreadable, deleted),
            (FileState::Edited, BaseState::None, "New New BothAdded BothAdded"),
            (
                FileState::Edited,
                BaseState::Unreadable,
                "Unverified New+MissingOnServer Unverified Unverified",
            ),
            (
                FileState::Untouched,
                BaseState::Good,
                "Unchanged New+MissingOnServer Unchanged Incoming",
            ),
            (
                FileState::Edited,
                BaseState::Good,
                "Modified New+MissingOnServer Modified BothModified",
            ),
        ] {
            assert_eq!(row(file, base), expected, "{file:?} {base:?}");
        }
    }
}
