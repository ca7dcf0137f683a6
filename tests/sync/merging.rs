//! `resolve --merge` and `pull --merge`.

use super::harness::*;
use crate::support::column;

#[test]
fn edits_to_different_sections_and_to_tags_join() {
    let (_world, ann, bob) = pair();
    ann.edit("prices", "[billing]", "[billing, ann]");
    ann.share_edit("prices", "Cents", "Ann's");
    let mine =
        TEXT.replace("[billing]", "[bob, billing]").replace("None", "Bob's").replace('\n', "\r\n");
    bob.save_page("prices", &mine);

    let resolved = bob.json(&["resolve", PRICES, "--merge"]);
    assert_eq!(resolved["state"], "modified");
    assert_eq!(
        bob.page("prices"),
        mine.replace("billing]", "billing, ann]").replace("Cents", "Ann's")
    );
    assert_eq!(bob.read(&format!(".contexo/{}", resolved["backup_file"].as_str().unwrap())), mine);
    bob.json(&["push"]);
    assert_eq!(ann.state("prices"), "incoming");
}

#[test]
fn pull_joins_what_it_can_and_leaves_a_clash_untouched() {
    let (_world, ann, bob) = pair();
    ann.share("clash", TEXT);
    bob.json(&["pull"]);
    ann.share_edit("prices", "Cents", "Ann's");
    ann.share_edit("clash", "Cents", "Ann's");
    bob.edit("prices", "None", "Bob's");
    bob.edit("clash", "Cents", "Bob's");
    let before = bob.page("clash");

    let pull = bob.json(&["pull", "--merge"]);
    assert_eq!(column(&pull["merged"], "path"), [PRICES]);
    assert_eq!(column(&pull["skipped"], "path"), [path_of("clash")]);
    assert!(pull["warnings"][0]["message"].as_str().unwrap().contains("## Decision"), "{pull}");
    let refused = bob.ctx(&["resolve", "--json", "--merge", &path_of("clash")]);
    assert_eq!(refused.error("not_resolvable", 9)["details"]["clashes"][0], "## Decision");
    assert_eq!(bob.page("clash"), before);
    assert_eq!([bob.state("prices"), bob.state("clash")], ["modified", "conflict"]);
}

#[test]
fn a_slug_names_a_page_that_was_deleted_here() {
    let (_world, _, bob) = pair();
    bob.remove_page("prices");
    assert_eq!(bob.ctx(&["show", "prices", "--at", "remote"]).ok(), TEXT);
    bob.ctx(&["resolve", "prices", "--theirs"]).ok();
    assert_eq!(bob.page("prices"), TEXT);
}

#[test]
fn an_imported_page_that_nobody_edited_gives_way_to_a_teammate_s() {
    let (_world, ann, bob) = pair();
    for person in [&ann, &bob] {
        person.write(
            "docs/adr/0001-fax.md",
            format!("# Faxes\n\nWe take {}'s faxes.\n", person.name),
        );
        person.json(&["import", "--yes", "docs/adr"]);
    }
    ann.share_edit("0001-fax", "We take", "We no longer take");
    assert_eq!(bob.json(&["pull"])["skipped"], serde_json::json!([]));
    assert!(bob.page("0001-fax").contains("no longer"));
}

#[test]
fn a_plain_diff_shows_both_sides_of_a_conflict_to_a_person() {
    let (_world, ann, bob) = pair();
    bob.edit("prices", "Cents", "Bob's");
    assert!(!bob.ctx(&["diff", "prices"]).ok().contains("Bob's"));
    let sha = ann.share_edit("prices", "Cents", "Ann's");
    let shown = bob.ctx(&["diff", "prices"]).ok();
    assert!(shown.contains("- Ann's") && shown.contains("+ Bob's"), "{shown}");
    let document = bob.json(&["diff", "prices"]);
    assert_eq!(document["to_sha"], sha);
    assert!(column(&document["warnings"], "message")[0].contains("--local"));
}
