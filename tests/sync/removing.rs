//! `ctx rm` and `ctx mv`, and pages that others took off the branch.

use serde_json::json;

use super::harness::*;
use crate::support::column;

#[test]
fn a_removal_reaches_teammates_with_a_backup_and_a_deletion_by_hand_does_not() {
    let (world, ann, bob) = pair();
    ann.share("wrong", "# Wrong\n");
    ann.share("index", "# Index\n\nSee [[wrong]].\n");
    bob.json(&["pull"]);
    ann.remove_page("prices");
    ann.ctx(&["rm", "wrong", "--json"]).error("usage", 3);
    assert_eq!(
        ann.json(&["rm", "wrong", "--yes"])["warnings"][0]["paths"],
        json!([path_of("index")])
    );
    assert_eq!(
        states(&ann),
        ["index unchanged", "prices deleted_local", "wrong deleted_local+removal_pending"]
    );
    assert!(ann.ctx(&["status"]).ok().contains(&format!("deleted here  {PRICES}")));
    assert_eq!(column(&ann.json(&["pull"])["skipped"], "path"), [PRICES]);
    assert!(ann.ctx(&["push"]).fails().contains("--yes"));
    assert_eq!(ann.json(&["push"])["removed"], json!([path_of("wrong")]));

    assert_eq!(
        states(&bob),
        ["index unchanged", "prices unchanged", "wrong incoming+removed_on_server"]
    );
    assert_eq!(bob.json(&["push"])["pushed"], json!([]));
    let backup = bob.json(&["pull"])["removed"][0]["backup_file"].take();
    assert_eq!(bob.read(&format!(".contexo/{}", backup.as_str().unwrap())), "# Wrong\n");
    assert_eq!(states(&bob), ["index unchanged", "prices unchanged"]);

    ann.json(&["rm", "prices", "--yes"]);
    ann.json(&["push"]);
    assert_eq!(
        host(&world).git(&["ls-tree", "-r", "--name-only", "contexo-pages"]),
        path_of("index")
    );
    bob.json(&["revert", "wrong"]);
    bob.json(&["push", &path_of("wrong")]);
    assert_eq!(ann.state("wrong"), "incoming_new");
}

#[test]
fn an_edit_of_a_page_that_plain_git_removed_is_a_conflict() {
    let (world, ann, bob) = pair();
    let plain = git_user(&world);
    plain.git(&["rm", "-q", PRICES]);
    plain.commit("Remove");
    plain.git(&["push", "-q"]);
    for person in [&ann, &bob] {
        person.edit("prices", "None", &person.name);
        person.ctx(&["push", "--json"]).error("conflict", 6);
        assert_eq!(column(&person.json(&["pull", "--merge"])["skipped"], "reason"), ["conflict"]);
        assert_eq!(
            entry(&person.json(&["status", "--offline"]), "prices")["notes"],
            json!(["removed_on_server"])
        );
        person.ctx(&["resolve", PRICES, "--merge", "--json"]).error("not_resolvable", 9);
    }
    assert!(bob.mcp().call("ctx_pull", json!({})).contains("This side removed"));
    assert!(ann.json(&["resolve", PRICES, "--theirs"])["backup_file"].is_string());
    assert_eq!(states(&ann), [""; 0]);
    assert_eq!(bob.json(&["resolve", PRICES, "--ours"])["state"], "new");
    bob.json(&["push"]);
    ann.json(&["pull"]);
    assert!(ann.page("prices").contains("bob"));
}

#[test]
fn a_removal_does_not_take_a_teammate_s_edit_unseen() {
    let (_world, ann, bob) = pair();
    ann.json(&["rm", "prices", "--yes"]);
    bob.share_edit("prices", "None", "Some");
    ann.ctx(&["push", "--json"]).error("conflict", 6);
    assert_eq!(states(&ann), ["prices conflict+removal_pending"]);
    ann.json(&["resolve", PRICES, "--theirs"]);
    assert_eq!(states(&ann), ["prices unchanged"]);

    ann.json(&["rm", "prices", "--yes"]);
    bob.share_edit("prices", "Some", "More");
    ann.json(&["resolve", PRICES, "--ours"]);
    assert_eq!(ann.json(&["push"])["removed"], json!([PRICES]));
}

#[test]
fn a_page_that_the_remote_lost_is_sent_again_only_when_named() {
    let (world, ann, bob) = pair();
    ann.share("vpn", "# VPN\n\nSay mango.\n");
    ann.share_edit("prices", "None", "papaya");
    bob.json(&["pull"]);
    host(&world).git(&["update-ref", "refs/heads/contexo-pages", "contexo-pages~2"]);
    bob.edit("vpn", "Say", "Now say");
    bob.save_page("lunch", "# Lunch\n");
    let push = bob.json(&["push"]);
    assert_eq!(column(&push["pushed"], "path"), [path_of("lunch")]);
    assert_eq!(column(&push["skipped"], "reason"), ["missing_on_server"; 2]);
    ann.mcp().call("ctx_push", json!({"tag": "billing"}));
    assert!(!["mango", "papaya"].iter().any(|word| remote_history(&world).contains(word)));
    bob.json(&["push", &path_of("vpn")]);
    assert!(remote_history(&world).contains("mango"));
}

#[test]
fn a_copy_of_a_removed_page_is_not_sent_once_its_base_is_lost() {
    let (_world, ann, bob) = pair();
    ann.json(&["rm", "prices", "--yes"]);
    ann.json(&["push"]);
    std::fs::remove_file(bob.path(".contexo/.sync/ledger")).unwrap();
    assert_eq!(column(&bob.json(&["push"])["skipped"], "reason"), ["missing_on_server"]);
}

#[test]
fn a_move_mends_links_and_keeps_the_history() {
    let (_world, ann, bob) = pair();
    ann.json(&["write", "old", "--body", "# Rates\n\nFirst."]);
    ann.json(&["push"]);
    ann.share_edit("old", "First", "Second");
    let index = |slug: &str| {
        let keys = format!(
            "---\n# Mine\nrelated: [prices, {slug}]\nlinks:\n  - type: needs\n    to: {slug}\n---\n"
        );
        let links =
            format!("[[{slug}]] [[{slug}#Top|old]] [old]({slug}.md#top) [ref][r] [[Rates]]");
        format!(
            "{keys}# Index\n\nThe old `[[old]]` [[older]] {links}\n\n[r]: ../concepts/{slug}.md\n"
        )
        .replace('\n', "\r\n")
    };
    ann.share("index", &index("old"));
    bob.json(&["pull"]);
    ann.ctx(&["mv", "old", "Prices", "--json"]).error("usage", 3);
    ann.json(&["mv", "old", "between"]);
    assert_eq!(
        ann.json(&["mv", "between", "fees", "--yes"])["relinked"],
        json!([path_of("index")])
    );
    assert_eq!(ann.page("index"), index("fees"));
    assert_eq!(ann.json(&["push", &path_of("fees")])["removed"], json!([path_of("old")]));
    ann.json(&["push"]);

    bob.json(&["pull"]);
    assert_eq!(states(&bob), ["fees unchanged", "index unchanged", "prices unchanged"]);
    assert_eq!(bob.json(&["history", "fees"])["commits"].as_array().unwrap().len(), 3);
    let first = bob.json(&["history", "fees"])["commits"][2]["sha"].take();
    bob.json(&["revert", "fees", "--to", first.as_str().unwrap()]);
    assert!(bob.page("fees").contains("First") && bob.page("fees").contains("slug: fees"));

    ann.json(&["mv", "fees", "wiki/entities/fees.md"]);
    assert!(ann.page("index").contains("[old](../../wiki/entities/fees.md#top)"));
    assert_eq!(ann.parsed_page("fees").path.as_str(), "wiki/entities/fees.md");
}

#[test]
fn a_move_that_changes_only_letter_case_or_that_git_made_reaches_teammates() {
    let (world, ann, bob) = pair();
    ann.json(&["mv", "prices", "Prices"]);
    ann.json(&["push"]);
    bob.json(&["pull"]);
    assert_eq!(states(&bob), ["Prices unchanged"]);
    let plain = git_user(&world);
    plain.git(&["mv", &path_of("Prices"), &path_of("money")]);
    plain.commit("Move");
    plain.git(&["push", "-q"]);
    bob.json(&["pull"]);
    assert_eq!(states(&bob), ["money unchanged"]);
    assert_eq!(bob.json(&["history", "money"])["commits"].as_array().unwrap().len(), 3);
}

#[test]
fn a_pull_says_which_rules_come_and_go() {
    let (_world, ann, bob) = pair();
    ann.share("use-pnpm", "---\nrules: [{command: npm install, action: block}]\n---\n# Use pnpm\n");
    let said = bob.ctx(&["pull"]).ok();
    assert!(said.contains("new rule") && said.contains("npm install"), "{said}");
    ann.json(&["mv", "use-pnpm", "pnpm"]);
    ann.json(&["push"]);
    assert_eq!(bob.json(&["pull"])["rules"], json!([]));
    ann.json(&["rm", "pnpm", "--yes"]);
    ann.json(&["push"]);
    let rules = bob.json(&["pull"])["rules"].take();
    assert_eq!(
        (column(&rules, "page"), &rules[0]["added"]),
        (vec![&*path_of("pnpm")], &json!(false))
    );
}
