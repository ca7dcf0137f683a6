//! What the server takes from plain git, and what it refuses.

use super::harness::{Account, Server};

/// The owner, in a plain clone of the pages.
fn clone_of_shop(server: &Server) -> Account {
    let owner = server.owner();
    let clone = Account { person: owner.at("../pages"), token: owner.token };
    server.git(&clone, &["clone", "-q", &server.git_url("shop"), "."]).ok();
    clone
}

#[test]
fn only_pages_on_their_branch_and_only_forwards() {
    let server = Server::start();
    let clone = clone_of_shop(&server);
    let head = server.stored(&["rev-parse", "HEAD"]);
    let refused = |refspec: &str, reason: &str| {
        let said = server.git(&clone, &["push", "origin", refspec]).fails();
        assert!(said.contains(reason), "{said}");
        clone.git(&["reset", "-q", "--hard", &head]);
    };
    refused("HEAD:refs/heads/main", "only refs/heads/contexo-pages");
    refused("HEAD:refs/tags/v1", "only refs/heads/contexo-pages");
    refused(":contexo-pages", "cannot be deleted");
    clone.git(&["commit", "-q", "--amend", "-m", "Rewritten"]);
    refused("+HEAD", "force pushes");

    let too_large = "a\n".repeat((2 << 20) + 1);
    for (path, content, reason) in [
        ("README.md", "# Hello\n", "README.md is not a page"),
        ("wiki/concepts/run.sh", "ls\n", "run.sh is not a page"),
        ("wiki/concepts/deep/a.md", "# A\n", "deep is not a page"),
        ("wiki/concepts/a.md", "\0\0", "a.md is not a page"),
        ("wiki/concepts/a.md", &too_large, "larger than"),
    ] {
        clone.write(path, content);
        clone.commit("Add");
        refused("HEAD", reason);
    }
    let blob = clone.git(&["rev-parse", "HEAD:wiki/concepts/prices.md"]);
    clone.git(&["update-index", "--cacheinfo", &format!("120000,{blob},wiki/concepts/prices.md")]);
    clone.git(&["commit", "-q", "-m", "Make it a link"]);
    refused("HEAD", "prices.md is not a page");

    clone.write("hidden.bin", "x");
    clone.commit("Add");
    clone.git(&["rm", "-q", "hidden.bin"]);
    clone.commit("Remove");
    refused("HEAD", "hidden.bin is not a page");
    assert_eq!(server.stored(&["for-each-ref", "--format=%(objectname)"]), head);
    assert_eq!(server.stored(&["fsck", "--unreachable"]), "");
}

#[test]
fn a_refused_push_claims_no_repository() {
    let server = Server::start();
    let squatter = server.account("squatter");
    squatter.write("code.rs", "");
    squatter.commit("Code");
    server
        .git(&squatter, &["push", &server.git_url("shop"), "HEAD:refs/heads/contexo-pages"])
        .fails();
    assert_eq!(server.owner().json(&["members"])["members"].as_array().unwrap().len(), 1);
}

#[test]
fn a_push_past_the_size_limit_is_refused() {
    let server = Server::start_with(&["--max-push", "1"]);
    let owner = server.owner();
    // Hex digits pack to a little over half their size.
    let noise = |lines: u32| {
        (0..lines).map(|line| ctx_base::text::sha256(line.to_le_bytes()) + "\n").collect::<String>()
    };
    owner.save_page("large", noise(40_000));
    owner.ctx(&["push", "--json"]).error("too_large", 9);
    owner.save_page("large", noise(20_000));
    owner.json(&["push"]);
}

#[test]
fn the_real_pusher_is_recorded_and_the_token_works_as_a_password() {
    let server = Server::start();
    let clone = clone_of_shop(&server);
    clone.write("wiki/concepts/prices.md", "# Prices are floats\n");
    clone.git(&["commit", "-qam", "Use floats", "--author", "boss <boss@example.com>"]);
    let helper = format!("credential.helper=!printf 'username=x\\npassword={}\\n' #", clone.token);
    clone.git(&["-c", &helper, "push", "-q"]);
    let timeline = server.get(&clone, "/repos/shop/timeline");
    assert_eq!(timeline.shows(&["boss"]).matches("pushed by owner@example.com").count(), 1);
}

#[test]
fn only_an_owner_purges_and_nothing_else_passes_as_a_purge() {
    let server = Server::start();
    let clone = clone_of_shop(&server);
    let owner = Account { person: clone.at("../shop"), token: clone.token.clone() };
    let writer = server.member(&owner, "writer", "writer");
    writer.save_page("vpn", "# VPN\n\nSay mango.\n");
    writer.json(&["push"]);
    writer.save_page("hours", "# Hours\n");
    writer.json(&["push"]);
    let refusal = writer.ctx(&["purge", "vpn", "--yes", "--json"]).error("forbidden", 4);
    assert!(refusal["message"].as_str().unwrap().contains("only an owner"), "{refusal}");
    clone.commit("Purge\n\nPage-Purged: wiki/concepts/vpn.md 1");
    assert!(server.git(&clone, &["push", "origin", "+HEAD"]).fails().contains("force pushes"));

    owner.json(&["purge", "vpn", "--yes"]);
    let blobs = server.stored(&[
        "cat-file",
        "--batch-all-objects",
        "--batch-check=%(objectname) %(objecttype)",
    ]);
    for blob in blobs.lines().filter_map(|line| line.strip_suffix(" blob")) {
        assert!(!server.stored(&["cat-file", "blob", blob]).contains("mango"));
    }
    assert_eq!(writer.json(&["pull"])["removed"][0]["purged"], true);
    let hours = server.stored(&["rev-parse", "HEAD~1"]);
    let timeline = server.get(&owner, "/repos/shop/timeline");
    assert!(!timeline.shows(&[&hours[..7], "writer"]).contains("pushed by owner@example.com"));
}
