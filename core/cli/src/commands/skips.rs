//! The pages that a push or a pull left alone, each with what to do about it.

use ctx_base::text;
use ctx_knowledge::sync::{Skip, SkipReason, State};

use crate::lines::listing;

pub fn skips(skipped: &[Skip]) -> String {
    if skipped.is_empty() {
        return String::new();
    }
    let rows = listing(skipped, |skip| [format!("{}:", skip.path), advice(skip)]);
    format!("Skipped {}:\n{rows}", text::count(skipped.len(), "page"))
}

fn advice(Skip { path, reason, state, server_sha }: &Skip) -> String {
    let text = match reason {
        SkipReason::State(State::Conflict) => {
            "in conflict with the remote; run ctx resolve {{path}} --merge|--ours|--theirs"
        }
        SkipReason::State(State::Modified | State::New) => "has your edits; run ctx push",
        SkipReason::State(State::Invalid)
            if matches!(state, Some(State::Incoming | State::IncomingNew)) =>
        {
            "the remote's version is not UTF-8 text; ctx resolve {{path}} --theirs fetches it so that you can fix it"
        }
        SkipReason::State(State::Invalid) => "is not a valid page; ctx status says why",
        SkipReason::State(State::DeletedLocal) if server_sha.is_none() => {
            "is deleted here and on the remote"
        }
        SkipReason::State(State::DeletedLocal) => {
            "was deleted by hand; ctx resolve {{path}} --theirs restores it, and ctx rm {{path}} removes it for everyone"
        }
        SkipReason::State(State::Unverified) => {
            "its sync state is missing or damaged; run ctx repair"
        }
        SkipReason::State(State::Incoming | State::IncomingNew) => {
            "the remote is ahead; run ctx pull"
        }
        SkipReason::State(State::Unchanged) => "unchanged",
        SkipReason::ChangedDuringPull => "was edited during the pull; run ctx pull again",
        SkipReason::CaseCollision => "another path differs only in letter case; rename one",
        SkipReason::PathTaken => {
            "the remote has a link or a folder in its way; remove that with git"
        }
        SkipReason::TooLarge => "the remote's version is over the size limit",
        SkipReason::MissingOnServer => {
            "is no longer on the remote; ctx push {{path}} sends it again"
        }
        SkipReason::NotFound => "there is no such page",
    };
    text::fill(text, &[("path", path.as_str())])
}
