//! One side renames a page, and the other edits it.

use serde_json::json;

use super::harness::*;
use crate::support::{Person, World, column};

const MONEY: &str = "wiki/concepts/money.md";

/// The page states its slug, as one from `ctx write` does, so a rename changes its text too.
fn pair_with_slug() -> (World, Person, Person) {
    let (world, ann, bob) = pair();
    ann.share_edit("prices", "tags:", "slug: prices\ntags:");
    bob.json(&["pull"]);
    (world, ann, bob)
}

fn share_rename(person: &Person, old: &str, new: &str) {
    person.json(&["mv", old, new]);
    person.json(&["push"]);
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} in {text}");
}

#[test]
fn my_edit_follows_a_teammate_s_renames() {
    for command in [&["pull"][..], &["resolve", PRICES, "--merge"]] {
        let (_world, ann, bob) = pair_with_slug();
        share_rename(&ann, "prices", "between");
        ann.share_edit("between", "Cents", "Ann's");
        share_rename(&ann, "between", "money");
        bob.edit("prices", "None", "Bob's");
        for status in [&["status"][..], &["status", "--offline"]] {
            assert_has(&bob.ctx(status).ok(), &[&format!("renamed to {MONEY} by ann"), "--merge"]);
        }
        assert_eq!(column(&bob.json(command)["warnings"], "code"), ["renamed"]);
        assert_eq!(states(&bob), ["money modified"]);
        bob.json(&["push"]);
        ann.json(&["pull"]);
        assert_has(&ann.page("money"), &["slug: money", "Ann's", "Bob's"]);
    }
}

#[test]
fn a_teammate_s_edit_follows_my_rename() {
    for command in [&["pull"][..], &["resolve", PRICES, "--merge"]] {
        let (_world, ann, bob) = pair_with_slug();
        bob.json(&["mv", "prices", "money"]);
        bob.edit("money", "None", "Bob's");
        ann.share_edit("prices", "Cents", "Ann's");
        bob.ctx(&["push", "--json"]).error("conflict", 6);
        assert_eq!(states(&ann), ["prices unchanged"], "half of the rename was pushed");
        assert_eq!(column(&bob.json(command)["warnings"], "code"), ["renamed"]);
        bob.json(&["push"]);
        ann.json(&["pull"]);
        assert_eq!(states(&ann), ["money unchanged"]);
        assert_has(&ann.page("money"), &["slug: money", "Ann's", "Bob's"]);
    }
}

#[test]
fn edits_that_overlap_stay_apart_and_the_advice_ends_the_conflict() {
    for (is_mine, who, side) in [(false, "by ann", "--theirs"), (true, "here", "--ours")] {
        let (_world, ann, bob) = pair_with_slug();
        ann.share_edit("prices", "Cents", "Ann's");
        bob.edit("prices", "Cents", "Bob's");
        if is_mine {
            bob.json(&["mv", "prices", "money"]);
        } else {
            share_rename(&ann, "prices", "money");
        }
        let advice = [format!("renamed to {MONEY} {who}"), format!("resolve {PRICES} {side}`")];
        let advice = advice.each_ref().map(String::as_str);
        assert_has(&bob.ctx(&["pull"]).ok(), &advice);
        assert_has(&bob.ctx(&["resolve", "prices", "--merge"]).fails(), &advice);
        let told = bob.mcp().call("ctx_pull", json!({}));
        assert_has(told.split_once("<MERGE_REQUIRED>").unwrap().1, &advice);
        assert_has(&bob.ctx(&["diff", "prices"]).ok(), &["- Ann's", "+ Bob's"]);

        bob.edit("money", if is_mine { "Bob's" } else { "Ann's" }, "Both");
        bob.json(&["resolve", PRICES, side]);
        bob.json(&["push"]);
        ann.json(&["pull"]);
        assert_eq!(states(&ann), ["money unchanged"]);
        assert_has(&ann.page("money"), &["Both"]);
    }
}

#[test]
fn a_page_of_mine_under_the_new_name_is_not_overwritten() {
    let (_world, ann, bob) = pair();
    share_rename(&ann, "prices", "money");
    bob.edit("prices", "None", "Bob's");
    bob.save_page("money", "# Mine\n");
    assert_has(&bob.ctx(&["pull"]).ok(), &["under both names"]);
    assert_eq!(bob.page("money"), "# Mine\n");
    assert_has(&bob.page("prices"), &["Bob's"]);
}
