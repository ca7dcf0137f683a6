//! Log, history, diff, evolution and revert.

use serde_json::json;

use super::harness::*;
use crate::support::{World, column};

#[test]
fn a_page_s_story_is_told_by_section_even_offline() {
    let (world, ann, bob) = pair();
    let first = bob.json(&["history", "prices"])["commits"][0]["sha"].clone();
    let second = bob.share("prices", &format!("{TEXT}\n## Tax\nIncluded.\n"));
    ann.json(&["pull"]);
    ann.share("other", "# Other\n");
    let third = ann.share_edit("prices", "Included", "Added");
    bob.json(&["pull"]);
    std::fs::remove_dir_all(&world.remote).unwrap();

    let history = bob.json(&["history", "prices", "--limit=2"]);
    assert_eq!(column(&history["commits"], "sha"), [&third, &second]);
    assert_eq!(column(&history["warnings"], "code"), ["remote_stale"]);
    assert_eq!(bob.json(&["log", "--offline"])["commits"][1]["paths"], json!([path_of("other")]));

    let diff = bob.json(&["diff", "prices", "--blame"]);
    assert_eq!(diff["from_sha"], second);
    assert_eq!(column(&diff["sections"], "status"), ["unchanged", "unchanged", "modified"]);
    assert_eq!(diff["sections"][2]["line_diff"], "- Included.\n+ Added.");
    assert_eq!(
        [0, 2].map(|index| &diff["sections"][index]["introduced_by"]["author"]),
        ["ann", "bob"]
    );
    let span =
        bob.json(&["diff", "prices", "--from", first.as_str().unwrap(), "--to", &second[..8]]);
    assert_eq!(span["sections"][2]["status"], "added");
    assert_eq!(bob.json(&["evolution", "prices"])["entries"].as_array().unwrap().len(), 3);
    assert!(bob.ctx(&["evolution", "prices", "--show-diff"]).ok().contains("+ Included."));

    bob.edit("prices", "billing", "money");
    let local = bob.json(&["diff", "prices", "--local"]);
    assert_eq!(local["frontmatter"]["added"], json!([{"field": "tags", "to": "money"}]));
    bob.ctx(&["history", "nope", "--json"]).error("page_not_found", 8);
    bob.write("main.rs", "");
    let code = bob.commit("Code");
    bob.ctx(&["diff", "prices", "--from", &code, "--json"]).error("sha_not_found", 8);
}

#[test]
fn revert_is_a_new_edit_and_saves_an_unshared_one() {
    let (world, ann, bob) = pair();
    ann.ctx(&["revert", "prices", "--json"]).error("sha_not_found", 8);
    let second = ann.share_edit("prices", "Cents", "Floats");
    ann.edit("prices", "None", "Unshared");
    let backup = ann.json(&["revert", "prices"])["backup_file"].as_str().unwrap().to_owned();
    assert!(ann.read(&format!(".contexo/{backup}")).contains("Unshared"));
    assert_eq!((ann.page("prices").as_str(), ann.state("prices").as_str()), (TEXT, "modified"));
    ann.json(&["push"]);
    assert_eq!(host(&world).git(&["rev-list", "--count", "contexo-pages"]), "3");
    assert_eq!(bob.state("prices"), "unchanged");
    ann.json(&["revert", "prices", "--to", &second]);
    assert!(ann.page("prices").contains("Floats"));
}

#[test]
#[cfg(unix)]
fn a_revert_waits_for_the_change_that_it_would_undo() {
    let (_world, ann, bob) = pair();
    ann.share_edit("prices", "Cents", "Floats");
    let refusal = bob.ctx(&["revert", "prices", "--json"]).error("conflict", 6);
    bob.follow(&refusal["advice"][0]);
    bob.json(&["revert", "prices"]);
    bob.json(&["pull"]);
    bob.json(&["push"]);
    ann.json(&["pull"]);
    assert_eq!(ann.page("prices"), TEXT);
}

#[test]
fn a_merge_made_with_plain_git_keeps_each_page_s_own_commit() {
    let (world, ann, bob) = pair();
    let plain = git_user(&world);
    plain.write(PRICES, TEXT.replace("Cents", "Plain"));
    let on_the_side = plain.commit("On the side");
    ann.share("other", "# Other\n");
    bob.json(&["pull"]);
    plain.git(&["pull", "-q", "--no-rebase", "--no-edit"]);
    plain.git(&["push", "-q"]);
    assert_eq!(bob.json(&["pull"])["written"][0]["sha"], on_the_side);
    assert_eq!(bob.json(&["history", "prices"])["commits"].as_array().unwrap().len(), 2);
}

#[test]
fn pages_that_are_committed_with_the_code_follow_head() {
    let world = World::new();
    let top = world.clone_for("ann");
    let ann = top.at("services/shop");
    ann.write(".contexo/config.json", r#"{"mode": "in-repo"}"#);
    ann.write(".contexo/.gitignore", ".local/\n.sync/\nindex.md\ntags.md\n");
    ann.save_page("prices", TEXT);
    assert_eq!(ann.state("prices"), "new");
    let first = top.commit("Add prices");
    top.write("code.rs", "");
    top.commit("Only code");
    assert_eq!(entry(&ann.json(&["status"]), "prices")["base"]["sha"], first);

    top.git(&["checkout", "-q", "-b", "topic"]);
    ann.edit("prices", "Cents", "Floats");
    assert_eq!(ann.state("prices"), "modified");
    assert_eq!(ann.ctx(&["show", PRICES, "--at", "base"]).ok(), TEXT);
    top.commit("Change prices");
    assert_eq!(column(&ann.json(&["log"])["commits"], "message"), ["Change prices", "Add prices"]);
    assert_eq!(ann.json(&["diff", "prices"])["sections"][0]["status"], "modified");

    top.git(&["checkout", "-q", "main"]);
    assert_eq!(column(&ann.json(&["history", "prices"])["commits"], "sha"), [&first]);
    assert_eq!(ann.state("prices"), "unchanged");
    for command in ["push", "pull"] {
        assert!(ann.ctx(&[command]).fails().contains("git push"));
    }
}
