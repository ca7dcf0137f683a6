//! Pages go only where the team chose, and only the conversations behind them are quoted.

use serde_json::json;

use super::harness::*;
use crate::support::{Person, World, column, hooks};

fn private_remote(world: &World) -> Person {
    let private = world.newcomer("private");
    private.git(&["init", "-q", "--bare"]);
    private
}

fn prompt(person: &Person, session: &str, words: &str) {
    let payload = json!({"session_id": session, "prompt": words, "cwd": person.dir});
    hooks::hook(person, "claude", "UserPromptSubmit", &payload);
}

#[test]
fn a_mirror_of_the_code_holds_no_page_also_after_an_upgrade() {
    let world = World::new();
    let (ann, private) = (world.member("ann"), private_remote(&world));
    ann.commit("Code");
    ann.git(&["remote", "add", "private", private.dir.to_str().unwrap()]);
    ann.json(&["remote", "set", "private"]);
    let commit = ann.share("margins", "# Our margins\n");
    assert!(!ann.command("git").args(["cat-file", "-e", &commit]).status().unwrap().success());

    // As 0.9 left it.
    let store = pages_repo(&ann);
    ann.git(&["fetch", "-q", store.to_str().unwrap(), "refs/contexo/*:refs/contexo/*"]);
    std::fs::remove_dir_all(store).unwrap();
    assert!(ann.ctx(&["show", "margins", "--at", "base"]).ok().contains("Our margins"));
    ann.git(&["push", "-q", "--mirror", "origin"]);
    assert!(!remote_history(&world).contains("Our margins"));
}

#[test]
fn the_team_s_remote_reaches_a_teammate_and_origin_never_stands_in() {
    let world = World::new();
    let (ann, private) = (world.clone_for("ann"), private_remote(&world));
    ann.json(&["init", "--yes", "--tool", "claude"]);
    ann.git(&["remote", "add", "private", private.dir.to_str().unwrap()]);
    assert_eq!(ann.json(&["remote", "set", "private"])["name"], "private");
    ann.commit("Set up");
    ann.git(&["push", "-q", "origin", "main"]);

    let bob = world.clone_for("bob");
    bob.save_page("margins", "# Our margins\n");
    bob.ctx(&["push", "--json"]).error("untrusted", 9);
    let away = private.dir.with_extension("away");
    std::fs::rename(&private.dir, &away).unwrap();
    bob.json(&["init", "--yes", "--tool", "claude"]);
    bob.ctx(&["push", "--json"]).error("repo_not_found", 8);
    std::fs::rename(&away, &private.dir).unwrap();
    bob.json(&["push"]);
    assert_eq!(ann.state("margins"), "incoming_new");
    assert!(!remote_history(&world).contains("Our margins"));
}

#[test]
fn a_repository_that_only_lies_around_a_folder_lends_it_no_remote() {
    let world = World::new();
    let ann = world.newcomer("ann");
    for around in [ann.at(&ann.home), ann.clone()] {
        around.git(&["init", "-q"]);
        around.git(&["remote", "add", "origin", world.remote.to_str().unwrap()]);
    }
    ann.write(".gitignore", "bakery/\n");
    for bakery in [ann.at(ann.home.join("bakery")), ann.at("bakery")] {
        bakery.write(".contexo/config.json", r#"{"remote": {"url": "origin"}}"#);
        bakery.save_page("recipes", "# Recipes\n");
        bakery.ctx(&["push", "--json"]).error("repo_not_configured", 5);
    }
    assert_eq!(remote_history(&world), "");
}

#[test]
fn settings_that_git_includes_for_the_project_s_folder_apply() {
    let (world, ann, _) = pair();
    ann.write("~/work", "[user]\nemail = ann@work.example\n");
    ann.git(&["config", "--global", "includeIf.gitdir:shop/.path", "~/work"]);
    ann.share_edit("prices", "None", "Some");
    assert_eq!(
        host(&world).git(&["log", "-1", "--format=%ae", "contexo-pages"]),
        "ann@work.example"
    );
}

#[test]
fn the_guard_quotes_and_settles_only_the_conversation_that_wrote_the_page() {
    let (_world, ann, _) = pair();
    hooks::talk(&ann, "before", "1", "Draft the salary review for the zebra team", "Drafted.");
    hooks::talk(&ann, "work", "1", "Why are totals off?", "Use integer cents.");
    prompt(&ann, "work", "Share that");
    prompt(&ann, "meanwhile", "Plan the zebra layoffs");
    let mut mcp = ann.mcp();
    mcp.call("ctx_write_page", json!({"slug": "cents", "body": "# Money is whole cents"}));
    hooks::talk(&ann, "after", "1", "Money for the zebra team, in whole cents", "Done.");
    let paused = mcp.call("ctx_push", json!({}));
    assert!(paused.contains("totals off") && !paused.contains("zebra"), "{paused}");

    assert!(
        mcp.call("ctx_push", json!({"source_body": "# Why cents\n\nFloats drift."}))
            .contains("Pushed 2 pages")
    );
    assert!(ann.parsed_page("cents").meta.sources[0].ends_with("-why-cents"));
    let sessions = ann.json(&["status"])["captures"]["sessions"].take();
    let mut left = column(&sessions, "session_id");
    left.sort();
    assert_eq!(left, ["after", "before", "meanwhile"]);
}

#[test]
fn a_page_written_by_hand_brings_up_no_unrelated_conversation() {
    let (_world, ann, _) = pair();
    hooks::talk(&ann, "private", "1", "Draft the salary review for the zebra team", "Drafted.");
    ann.save_page(
        "reviews",
        "# Pull requests\n\nEvery change needs one review before it is merged.\n",
    );
    let mut mcp = ann.mcp();
    let paused = mcp.call("ctx_push", json!({}));
    assert!(paused.contains("<PUSH_PAUSED>") && !paused.contains("zebra"), "{paused}");
    mcp.call(
        "ctx_push",
        json!({"source_slug": "why", "source_body": "# Why\n\nTwo pairs of eyes."}),
    );
    assert_eq!(states(&ann), ["why unchanged", "prices unchanged", "reviews unchanged"]);
    assert_eq!(ann.json(&["status"])["captures"]["fresh"], 1);
}

#[test]
fn a_status_a_move_or_another_import_does_not_trip_the_guard() {
    let (_world, ann, _) = pair();
    ann.write("docs/adr/0001-fax.md", "# 1. Take faxes\n\n## Decision\n\nWe take faxes.\n");
    ann.json(&["import", "--yes", "docs/adr"]);
    ann.save_page("index", "# Index\n\nSee [[prices]].\n");
    ann.json(&["push"]);
    hooks::talk(&ann, "one", "1", "Tidy up", "Done.");
    ann.write("docs/adr/0001-fax.md", "# 1. Take faxes\n\n## Decision\n\nWe take two faxes.\n");
    ann.remove_page("0001-fax");
    ann.json(&["import", "--yes", "docs/adr"]);
    ann.json(&["write", "prices", "--status", "superseded"]);
    ann.json(&["mv", "prices", "old-prices"]);
    assert_eq!(ann.json(&["status"])["captures"]["blocks_push"], false);
    assert_eq!(ann.json(&["push"])["pushed"].as_array().unwrap().len(), 3);
    ann.edit("index", "See", "Do not see");
    ann.ctx(&["push", "--json"]).error("distill_required", 9);
}

#[cfg(unix)]
#[test]
fn a_page_written_at_a_terminal_brings_up_no_conversation_that_ran_meanwhile() {
    let (_world, ann, _) = pair();
    prompt(&ann, "private", "Draft the salary review for the zebra team");
    ann.at_terminal(&["write", "lunch", "--body", "Noon"], "");
    let paused = ann.mcp().call("ctx_push", json!({}));
    assert!(paused.contains("lunch") && !paused.contains("zebra"), "{paused}");
}
