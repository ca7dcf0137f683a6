//! The documents, states and error codes that a client of the JSON contract relies on.

use serde_json::json;

use super::harness::*;
use crate::support::{World, column, token};

#[test]
fn status_tells_the_states_apart_and_pull_touches_only_what_is_safe() {
    let world = World::new();
    let (ann, bob) = (world.member("ann"), world.member("bob"));
    for slug in ["same", "mine", "theirs", "both", "gone", "broken"] {
        ann.save_page(slug, "# One\n");
    }
    let first = ann.json(&["push"])["new_head"].clone();
    bob.json(&["pull"]);
    for slug in ["theirs", "both", "gone", "broken", "fresh", "twin", "agreed"] {
        ann.save_page(slug, "# Ann\n");
    }
    let second = ann.json(&["push", "-m", "Second"])["new_head"].clone();
    for slug in ["mine", "both", "local", "twin"] {
        bob.save_page(slug, "# Bob\n");
    }
    bob.save_page("agreed", "# Ann\r\n");
    bob.save_page("broken", "---\ntags: [a\n---\n");
    bob.remove_page("gone");

    let offline = bob.json(&["status", "--offline"]);
    assert_eq!(entry(&offline, "both")["state"], "modified");
    assert_eq!(
        (&offline["remote"]["source"], &offline["auth"]["state"]),
        (&json!("none"), &json!("unchecked"))
    );

    let status = bob.json(&["status", "--root", bob.dir.to_str().unwrap()]);
    assert_eq!(
        column(&status["pages"], "state").join(" "),
        "conflict conflict invalid incoming_new deleted_local new modified unchanged incoming conflict"
    );
    assert_eq!(entry(&status, "both")["conflict_kind"], "both_modified");
    assert_eq!(entry(&status, "twin")["conflict_kind"], "both_added");
    assert_eq!(entry(&status, "gone")["notes"], json!(["remote_changed"]));
    assert_eq!(entry(&status, "broken")["invalid"]["stage"], "parse");
    assert_eq!(entry(&status, "same")["remote"]["sha"], first);
    let theirs = &entry(&status, "theirs")["remote"];
    assert_eq!(
        [&theirs["sha"], &theirs["author"], &theirs["message"]],
        [&second, &json!("ann"), &json!("Second")]
    );
    assert_eq!([&status["counts"]["ahead"], &status["counts"]["behind"]], [2, 2]);
    assert_eq!(status["project"]["repo_id"], "shop");
    assert_eq!(status["auth"]["state"], "authenticated");
    assert_eq!(
        entry(&bob.json(&["status", "--no-drift"]), "both")["remote"],
        json!({"sha": second})
    );

    let pull = bob.json(&["pull", "--full", "--yes"]);
    assert_eq!(column(&pull["written"], "kind"), ["create", "update"]);
    assert_eq!(column(&pull["adopted"], "path"), [path_of("agreed")]);
    assert_eq!(
        column(&pull["skipped"], "reason"),
        ["conflict", "invalid", "deleted_local", "modified", "conflict"]
    );
    assert_eq!(
        [bob.page("both"), bob.page("agreed"), bob.page("theirs")],
        ["# Bob\n", "# Ann\r\n", "# Ann\n"]
    );
    assert!(bob.read(".contexo/index.md").contains("fresh"));
    assert_eq!(bob.json(&["pull"])["written"], json!([]));
}

#[test]
fn a_conflict_is_an_error_when_met_and_a_skip_once_known() {
    let (_world, ann, bob) = pair();
    let theirs = ann.share_edit("prices", "Cents", "Ann");
    bob.edit("prices", "Cents", "Bob");
    bob.save_page("own", "# Own\n");
    assert_eq!(bob.json(&["push", "--dry-run"])["conflicts"], json!([]));

    let push = bob.ctx(&["push", "--json", "--yes"]);
    assert_eq!(push.error("conflict", 6)["details"]["paths"], json!([PRICES]));
    let document: serde_json::Value = serde_json::from_str(&push.stdout).unwrap();
    assert_eq!(column(&document["pushed"], "path"), [path_of("own")]);
    assert_eq!(document["conflicts"][0]["server_sha"], theirs);

    let again = bob.json(&["push"]);
    assert_eq!(
        (column(&again["skipped"], "reason"), again.get("new_head")),
        (vec!["conflict"], None)
    );
}

#[test]
fn push_picks_by_path_tag_and_type_and_previews_by_section() {
    let (world, ann, _) = pair();
    ann.edit("prices", "Cents", "Integer cents");
    ann.write(".contexo/wiki/entities/ledger.md", "---\ntags: [money]\n---\n# Ledger\n");
    let picked = |filter: &[&str]| {
        column(&ann.json(&[&["push", "--dry-run"], filter].concat())["pushed"], "path").join(" ")
    };
    assert_eq!(picked(&["--feature", "Billing"]), PRICES);
    assert_eq!(picked(&["--type", "entity"]), "wiki/entities/ledger.md");
    assert_eq!(picked(&["--tag", "money", "--", PRICES]), "");
    let unknown = ann.json(&["push", "--", "wiki/concepts/nope.md"]);
    assert_eq!(
        unknown["skipped"],
        json!([{"path": "wiki/concepts/nope.md", "reason": "not_found"}])
    );

    let asked = ann.ctx(&["push", "--show-diff"]);
    assert!(asked.fails().contains("ctx push --show-diff --yes"));
    assert!(ann.ctx(&["push", "--", PRICES]).fails().contains(&format!("push --yes -- {PRICES}")));
    for line in ["[EDIT]  wiki/concepts/prices.md  (~ Decision)", "+ Integer cents.", "[NEW]"] {
        assert!(asked.stdout.contains(line), "{asked:?}");
    }
    assert_eq!(host(&world).git(&["rev-list", "--count", "contexo-pages"]), "1");
    ann.ctx(&["push", "--no-preview", "-m", "Why"]).ok();
    assert_eq!(
        host(&world).git(&["log", "-1", "--format=%an %s", "contexo-pages"]),
        "ann Why [skip ci]"
    );
}

#[test]
fn resolve_keeps_takes_and_restores() {
    let (_world, ann, bob) = pair();
    let theirs = ann.share_edit("prices", "Cents", "Ann");
    let resolve = |how: &[&str]| bob.ctx(&[&["resolve", "--json", "--yes", PRICES], how].concat());
    assert_eq!(resolve(&["--ours"]).error("not_resolvable", 9)["details"]["state"], "incoming");
    resolve(&["--ours", "--theirs"]).error("usage", 3);

    bob.edit("prices", "Cents", "Bob");
    let stale = resolve(&["--ours", "--if-server-sha", &"0".repeat(40)]).error("stale", 6);
    assert_eq!(stale["details"]["server_sha"], theirs);
    assert_eq!(resolve(&["--ours", "--if-server-sha", &theirs]).json()["state"], "modified");

    let backups = ["Bob", "Again"].map(|word| {
        bob.save_page("prices", word);
        resolve(&["--theirs"]).json()["backup_file"].as_str().unwrap().to_owned()
    });
    assert_eq!(backups.map(|file| bob.read(&format!(".contexo/{file}"))), ["Bob", "Again"]);
    assert_eq!(resolve(&["--theirs"]).json()["file_written"], false);
    bob.remove_page("prices");
    assert_eq!(resolve(&["--theirs"]).json()["previous_state"], "deleted_local");
    assert_eq!(bob.page("prices"), ann.page("prices"));
}

#[test]
fn show_prints_exact_bytes_and_fails_as_a_program() {
    let (_world, ann, bob) = pair();
    let second = ann.share("prices", "# No last newline\r\nx");
    ann.share("prices", "# Third\n");
    let show = |path: &str, at: &str| bob.ctx(&["show", path, "--at", at]);
    assert_eq!(show(PRICES, "base").ok(), TEXT);
    assert_eq!(show(PRICES, &second[..7]).ok(), "# No last newline\r\nx");
    assert_eq!(show(PRICES, "server").ok(), "# Third\n");
    show(PRICES, "abcdef0").error("sha_not_found", 8);
    show(PRICES, "HEAD").error("usage", 3);
    show("wiki/concepts/nope.md", "server").error("page_not_found", 8);
    show("wiki/concepts/nope.md", "base").error("base_unavailable", 8);
    for path in
        ["config.json", "../a.md", ".sync/a.md", "wiki//concepts/a.md", "wiki/concepts/-a.md"]
    {
        show(path, "base").error("invalid_path", 3);
        bob.ctx(&["push", "--json", "--", path]).error("invalid_path", 3);
    }
}

#[test]
fn a_secret_stops_the_push_with_its_line() {
    let (world, ann, _) = pair();
    let token = token();
    ann.save_page("deploy", format!("# Deploy\r\n\r\nUse {token}\r\n"));
    ann.save_page("harmless", "# Harmless\n");
    let refused = ann.ctx(&["push", "--json"]);
    assert!(refused.error("secret_found", 9)["message"].as_str().unwrap().contains("deploy.md:3"));
    assert!(!refused.stderr.contains(&token));
    assert_eq!(host(&world).git(&["rev-list", "--count", "contexo-pages"]), "1");

    let pushed = ann.json(&["push", "-m", &token, &path_of("harmless")]);
    assert!(!pushed.to_string().contains(&token));
    ann.json(&["push", "--allow-secrets", &path_of("deploy")]);
}

#[test]
fn the_lock_holds_up_a_sync_but_never_a_status() {
    let (_world, ann, _) = pair();
    let _held = ctx_base::files::lock(&ann.path(".contexo/.sync/lock")).unwrap();
    let ann = ann.with("CONTEXO_LOCK_TIMEOUT", "50ms");
    for command in [&["push"][..], &["pull"], &["repair"], &["resolve", PRICES, "--theirs"]] {
        let busy = ann.ctx(&[command, &["--json"]].concat()).error("busy", 12);
        assert_eq!(
            (&busy["retryable"], &busy["details"]["command"]),
            (&json!(true), &json!("push"))
        );
    }
    assert_eq!(ann.state("prices"), "unchanged");
}

#[test]
fn repair_finds_lost_bases_in_the_history() {
    let (_world, ann, bob) = pair();
    ann.share("edited", "# Edited\n");
    bob.json(&["pull"]);
    ann.share_edit("prices", "Cents", "Ann");
    bob.save_page("edited", "# Bob\n");
    bob.write(".contexo/.sync/ledger", b"\xff garbage");
    assert!(column(&bob.json(&["status"])["warnings"], "code").contains(&"state_unreadable"));

    for dry_run in [&["repair", "--dry-run"][..], &["repair"]] {
        let repair = bob.json(dry_run);
        assert_eq!(column(&repair["backfilled"], "path"), [PRICES]);
        assert_eq!(column(&repair["skipped"], "path"), [path_of("edited")]);
    }
    assert_eq!([bob.state("prices"), bob.state("edited")], ["incoming", "conflict"]);
    assert_eq!(bob.json(&["status"])["warnings"], json!([]));
}

#[test]
fn without_a_remote_only_status_succeeds() {
    let world = World::new();
    let ann = world.clone_for("ann");
    ann.ctx(&["status", "--json"]).error("not_initialized", 5);
    ann.write(".contexo/config.json", "{}");
    assert_eq!(ann.json(&["status"])["remote"]["error"]["code"], "repo_not_configured");
    assert_eq!(
        ann.ctx(&["push", "--json"]).error("repo_not_configured", 5)["advice"][0],
        "ctx remote set origin"
    );
    ann.ctx(&["remote", "set", "--json", "upstream"]).error("repo_not_configured", 5);
    assert_eq!(ann.json(&["remote", "set", "origin", "--branch", "kb"])["branch"], "kb");
    ann.share("prices", TEXT);
    assert_eq!(host(&world).git(&["branch", "--format=%(refname:short)"]), "kb");
}

#[test]
fn a_page_arrives_as_it_was_saved() {
    let (_world, ann, bob) = pair();
    let wide: Vec<u8> = "\u{feff}# Wide\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    ann.save_page("wide", &wide);
    ann.save_page("broken", "---\nnever closed");
    ann.save_page("prices", format!("\u{feff}{}", TEXT.replace('\n', "\r\n")));
    let push = ann.json(&["push"]);
    assert_eq!(
        (column(&push["pushed"], "path"), column(&push["skipped"], "reason")),
        (vec!["wiki/concepts/wide.md"], vec!["invalid"])
    );
    bob.json(&["pull"]);
    assert_eq!(std::fs::read(bob.path(".contexo/wiki/concepts/wide.md")).unwrap(), wide);
}

#[test]
fn a_push_says_what_it_leaves_behind_and_keeps_its_message() {
    let (world, ann, _) = pair();
    ann.save_page("my notes", "# Notes\n");
    ann.save_page("other", "# Other\n");
    ann.git(&["config", "i18n.commitEncoding", "latin1"]);
    let push = ann.json(&["push", "-m", "Café"]);
    assert_eq!(push["warnings"][0]["paths"], json!([path_of("my notes")]));
    assert_eq!(ann.json(&["log"])["commits"][0]["message"], "Café");

    host(&world).git(&["update-ref", "refs/heads/contexo-pages", "contexo-pages~"]);
    ann.remove_page("other");
    assert!(ann.ctx(&["push"]).ok().contains("deleted here and on the remote"));
}
