//! A project and a data repository as Contexo leaves them.

use std::net::TcpListener;

use serde_json::json;

use super::harness::*;
use crate::support::{Person, World, column};

/// A project that last synced `prices`, `edited` and `bare` at `sha`. `bare` has no snapshot.
fn contexo_project(world: &World, server_url: &str, sha: &str) -> Person {
    let ann = world.clone_for("ann");
    ann.write(
        ".contexo/config.json",
        json!({"version": 1, "repo_id": "shop", "server_url": server_url}).to_string(),
    );
    let [edited, bare] = ["edited", "bare"].map(path_of);
    let state = json!({"last_pull_sha": sha, "page_shas": {PRICES: sha, &edited: sha, &bare: sha}});
    ann.write(".contexo/.sync/state.json", state.to_string());
    let record = json!({"sha": sha, "hash": "sha256:0", "synced_at": "2026-11-03T09:14:07Z"});
    ann.write(
        ".contexo/.sync/bases.json",
        json!({"pages": {PRICES: record, &edited: record}}).to_string(),
    );
    ann.write(".contexo/.sync/lock", r#"{"pid": 1, "host": "old", "command": "push"}"#);
    for slug in ["prices", "edited"] {
        ann.write(&format!(".contexo/.sync/base/{}", path_of(slug)), TEXT);
    }
    for slug in ["prices", "edited", "bare"] {
        ann.save_page(slug, TEXT);
    }
    ann.edit("edited", "None", "Mine");
    ann
}

#[test]
fn its_service_is_never_contacted_and_the_pages_move_to_git() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    service.set_nonblocking(true).unwrap();
    let world = World::new();
    let ann = contexo_project(
        &world,
        &format!("http://{}", service.local_addr().unwrap()),
        &"a".repeat(40),
    );

    assert_eq!(
        column(&ann.json(&["status"])["pages"], "state"),
        ["unverified", "modified", "unchanged"]
    );
    assert_eq!(ann.ctx(&["show", &path_of("edited"), "--at", "base"]).ok(), TEXT);
    let refusal = ann.ctx(&["push", "--json"]).error("repo_not_configured", 5);
    assert_eq!(refusal["advice"], json!(["ctx remote set origin", "ctx push"]));

    ann.json(&["remote", "set", "origin"]);
    assert_eq!(column(&ann.json(&["push"])["pushed"], "kind"), ["create"; 3]);
    assert_eq!(ann.json(&["status"])["counts"]["unchanged"], 3);
    assert!(service.accept().is_err());
}

#[test]
fn its_data_repository_is_a_remote_with_all_its_history() {
    let world = World::new();
    let server = world.newcomer("server");
    server.git(&["init", "-q", "-b", "master"]);
    for slug in ["prices", "edited", "bare"] {
        server.write(&path_of(slug), TEXT);
    }
    let first = server.commit("First");
    server.write(&path_of("bare"), "# Newer\n");
    server.commit("Second");
    let ann = contexo_project(&world, "http://server.invalid", &first);

    assert_eq!(ann.json(&["remote", "set", server.dir.to_str().unwrap()])["branch"], "master");
    assert_eq!(
        column(&ann.json(&["status"])["pages"], "state"),
        ["incoming", "modified", "unchanged"]
    );
    assert_eq!(column(&ann.json(&["history", "bare"])["commits"], "message"), ["Second", "First"]);
    let refusal = ann.ctx(&["push", "--json"]).error("forbidden", 4);
    assert!(
        refusal["advice"][0].as_str().unwrap().ends_with("receive.denyCurrentBranch updateInstead")
    );
    server.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
    ann.json(&["push"]);
    assert!(server.read(&path_of("edited")).contains("Mine"));
}
