//! `ctx purge`: a page leaves the history, and every copy that ctx made of it.

use std::path::PathBuf;

use serde_json::json;

use super::harness::*;
use crate::support::{World, column, hooks};

const VPN: &str = "# VPN access\n\nSay mango otter at the gateway.\n\n## Hours\nAlways.\n";
const NONE: [PathBuf; 0] = [];

#[test]
fn a_purge_reaches_the_history_and_all_that_teammates_keep() {
    let (world, ann, bob) = pair();
    ann.save_page("vpn", VPN);
    ann.edit("prices", "None", "Some");
    ann.json(&["push"]);
    bob.json(&["pull"]);
    bob.edit("vpn", "Always", "Never");
    bob.json(&["resolve", &path_of("vpn"), "--theirs"]);
    bob.json(&["search", "gateway"]);
    let start = json!({"session_id": "one", "source": "startup", "cwd": bob.dir});
    hooks::hook(&bob, "claude", "SessionStart", &start);
    hooks::talk(&bob, "one", "1", "How do I get VPN access at the gateway?", "Done.");
    bob.git(&["fetch", "-q"]);
    bob.edit("prices", "Cents", "Bob's");
    ann.save_page("vpn", VPN.replace("Always", "Often"));
    ann.json(&["push", "-m", "Mention mango"]);

    ann.ctx(&["purge", "vpn", "--json"]).error("usage", 3);
    let said = ann.ctx(&["purge", "vpn", "--yes"]).ok();
    assert!(said.contains("change that secret") && said.contains("does not reach"), "{said}");
    assert!(!remote_history(&world).contains("mango") && remote_history(&world).contains("Some"));
    assert_eq!(traces(&ann, "mango"), NONE);

    assert!(!traces(&bob, "mango").is_empty());
    bob.json(&["status"]);
    let pull = bob.json(&["pull"]);
    assert_eq!(pull["removed"], json!([{"path": path_of("vpn"), "purged": true}]));
    assert!(column(&pull["warnings"], "code").contains(&"purged_in_clone"));
    assert_eq!(traces(&bob, "mango"), NONE);
    assert!(!bob.git(&["log", "--all", "--reflog", "-p"]).contains("mango"));
    assert_eq!(states(&bob), ["prices modified"]);
    bob.json(&["push", "--no-distill"]);
    assert_eq!(ann.state("prices"), "incoming");
}

#[test]
fn a_push_after_a_purge_sends_nothing_back_and_keeps_only_one_s_own_lines() {
    let (world, ann, bob) = pair();
    ann.share("vpn", VPN);
    bob.json(&["pull"]);
    bob.save_page("vpn", VPN.replace("otter", "otter twice") + "\n## Mine\nAsk the desk.\n");
    bob.json(&["mv", "vpn", "tunnel"]);
    ann.json(&["purge", "vpn", "--yes"]);
    assert_eq!(entry(&bob.json(&["status"]), "tunnel")["notes"], json!(["missing_on_server"]));
    let push = bob.json(&["push"]);
    assert_eq!((&push["pushed"], column(&push["warnings"], "code")), (&json!([]), vec!["purged"]));
    assert_eq!(traces(&bob, "mango"), NONE);
    assert!(
        traces(&bob, "Ask the desk")
            .iter()
            .any(|file| file.starts_with(bob.path(".contexo/.sync/backup")))
    );
    assert!(!remote_history(&world).contains("mango"));
}

#[test]
fn a_page_is_purged_under_its_former_names_and_after_its_removal() {
    let (world, ann, bob) = pair();
    ann.share("vpn", VPN);
    bob.json(&["pull"]);
    ann.json(&["mv", "vpn", "tunnel"]);
    ann.json(&["push"]);
    ann.json(&["rm", "tunnel", "--yes"]);
    ann.json(&["push"]);
    assert_eq!(
        ann.json(&["purge", "tunnel", "--yes"])["paths"],
        json!([path_of("tunnel"), path_of("vpn")])
    );
    ann.json(&["purge", "prices", "--yes"]);
    assert!(!["mango", "Cents"].iter().any(|word| remote_history(&world).contains(word)));
    bob.json(&["pull"]);
    assert_eq!([traces(&ann, "mango"), traces(&bob, "mango"), traces(&bob, "Cents")], [NONE; 3]);
}

#[test]
fn a_page_that_is_written_anew_stays() {
    let (world, ann, bob) = pair();
    ann.json(&["purge", "prices", "--yes"]);
    ann.share("prices", "# Prices, again\n");
    for person in [&bob, &world.member("carol"), &ann] {
        person.json(&["pull"]);
        assert_eq!(person.json(&["pull"])["removed"], json!([]));
        assert_eq!(person.page("prices"), "# Prices, again\n");
    }
    ann.save_page("draft", "# Draft\n");
    ann.ctx(&["purge", "draft", "--yes", "--json"]).error("page_not_found", 8);
}

#[test]
fn a_refused_or_a_pretended_purge_erases_nothing() {
    let (world, ann, bob) = pair();
    host(&world).git(&["config", "receive.denyNonFastForwards", "true"]);
    let refusal = ann.ctx(&["purge", "prices", "--yes", "--json"]).error("forbidden", 4);
    assert!(refusal["message"].as_str().unwrap().contains("allow a force push"), "{refusal}");
    let plain = git_user(&world);
    plain.commit(&format!("Purge\n\nPage-Purged: {PRICES} 1"));
    plain.git(&["push", "-q"]);
    for person in [ann, bob] {
        person.json(&["pull"]);
        assert_eq!(person.page("prices"), TEXT);
    }
}

#[test]
fn a_page_that_was_force_pushed_away_can_still_be_purged_from_teammates() {
    let world = World::new();
    let (ann, bob) = (world.member("ann"), world.member("bob"));
    ann.share("prices", TEXT);
    ann.share("vpn", VPN);
    bob.json(&["pull"]);
    host(&world).git(&["update-ref", "refs/heads/contexo-pages", "contexo-pages~1"]);
    ann.json(&["purge", "vpn", "--yes"]);
    bob.json(&["pull"]);
    assert_eq!([traces(&ann, "mango"), traces(&bob, "mango")], [NONE; 2]);
}

#[test]
fn a_purge_of_the_only_page_empties_the_listings() {
    let ann = World::new().member("ann");
    ann.share("vpn", "---\ntags: [mango]\n---\n# Say mango\n");
    ann.json(&["purge", "vpn", "--yes"]);
    assert_eq!(traces(&ann, "mango"), NONE);
}
