//! The pages that a push or a pull left alone, each with the way out.

use ctx_base::text;
use ctx_knowledge::sync::{Skip, State};

use crate::lines::listing;

pub fn skips(skipped: &[Skip]) -> String {
    if skipped.is_empty() {
        return String::new();
    }
    let rows = listing(skipped, |skip| [format!("{}:", skip.path), way_out(skip)]);
    format!("Skipped {}:\n{rows}", text::count(skipped.len(), "page"))
}

fn way_out(Skip { path, reason, state, server_sha }: &Skip) -> String {
    match *reason {
        "conflict" => {
            format!("in conflict with the remote; run ctx resolve {path} --merge|--ours|--theirs")
        }
        "modified" => "has your edits; run ctx push".to_owned(),
        "invalid" if matches!(state, Some(State::Incoming | State::IncomingNew)) => {
            format!(
                "the remote's version is not UTF-8 text; ctx resolve {path} --theirs takes it for you to mend"
            )
        }
        "invalid" => "is not a valid page; ctx status says why".to_owned(),
        "deleted_local" if server_sha.is_none() => "is deleted here and on the remote".to_owned(),
        "deleted_local" => format!(
            "deletes are not synced; ctx resolve {path} --theirs restores it, and `status: superseded` retires it"
        ),
        "unverified" => "has no usable base; run ctx repair".to_owned(),
        "incoming" | "incoming_new" => "the remote is ahead; run ctx pull".to_owned(),
        "changed_during_pull" => "was saved meanwhile; run ctx pull again".to_owned(),
        "case_collision" => "another path differs only in letter case; rename one".to_owned(),
        "path_taken" => {
            "the remote has a link or a folder in its way; remove that with git".to_owned()
        }
        "too_large" => "the remote's version is over the size limit".to_owned(),
        "not_found" => "there is no such page".to_owned(),
        other => other.to_owned(),
    }
}
