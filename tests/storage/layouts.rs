//! All work trees of a clone are one project. A moved project stays itself, and a copy does not.

use std::fs;

use super::*;
#[cfg(unix)]
use crate::support::Run;

#[test]
fn a_worktree_with_the_committed_config_shares_the_pages() {
    let ana = founder(&World::new());
    ana.git(&["worktree", "add", "-q", "--detach", "../topic"]);
    let topic = ana.at("../topic");
    assert!(topic.path(".contexo/config.json").exists() && rule_holds(&topic));
    talk(&topic, "there");
    topic.ctx(&["write", "prices", "--body", "# Prices", "--root", "."]).ok();
    assert!(ana.page("prices").contains("# Prices") && prompts(&ana) == ["there"]);
}

#[test]
fn the_worktrees_of_a_bare_clone_share_a_project_that_outlives_each() {
    let world = World::new();
    founder(&world);
    let hub = world.newcomer("ben");
    hub.git(&["clone", "-q", "--bare", world.remote.to_str().unwrap(), ".bare"]);
    hub.write(".git", "gitdir: ./.bare\n");
    hub.git(&["worktree", "add", "-q", "main", "main"]);
    hub.git(&["worktree", "add", "-q", "-b", "feature", "feature"]);
    let (main, feature) = (hub.at("main"), hub.at("feature"));
    init(&main);
    assert!(rule_holds(&feature));
    talk(&feature, "there");
    feature.ctx(&["write", "draft", "--body", "# Draft"]).ok();
    assert!(main.page("draft").contains("# Draft") && prompts(&main) == ["there"]);

    hub.git(&["worktree", "remove", "--force", "main"]);
    assert!(rule_holds(&feature) && feature.page("draft").contains("# Draft"));
    assert_eq!(prompts(&feature), ["there"]);
}

#[cfg(unix)]
#[test]
fn a_move_keeps_the_private_folder_and_a_copy_gets_its_own() {
    let world = World::new();
    for ana in [world.clone_for("ana"), world.newcomer("outside-git")] {
        init(&ana);
        talk(&ana, "first");
        fs::rename(&ana.dir, ana.dir.with_file_name("moved")).unwrap();
        let moved = ana.at(ana.dir.with_file_name("moved"));
        assert_eq!(prompts(&moved), ["first"]);

        Run::of(moved.command("cp").args(["-a", ".", "../copy"])).ok();
        let copy = moved.at("../copy");
        talk(&copy, "second");
        assert_eq!([prompts(&moved), prompts(&copy)], [["first"], ["second"]]);
    }
}

#[cfg(unix)]
#[test]
fn a_detach_in_a_copy_leaves_the_original() {
    let ana = founder(&World::new());
    ana.git(&["worktree", "add", "-q", "--detach", "../topic"]);
    let topic = ana.at("../topic");
    init(&topic);
    talk(&ana, "kept");
    for (original, name) in [(&ana, "../copy"), (&topic, "../copy-of-topic")] {
        Run::of(original.command("cp").args(["-a", ".", name])).ok();
        ana.at(name).json(&["detach", "--yes"]);
        assert!(!ana.at(name).path(".mcp.json").exists());
        assert!(topic.path(".mcp.json").exists() && ana.path(".mcp.json").exists());
        assert!(rule_holds(&ana) && prompts(&ana) == ["kept"]);
    }
}

#[test]
fn without_git_a_detach_deletes_no_page_and_claims_nothing() {
    let ana = founder(&World::new());
    ana.save_page("draft", "# Draft\n");
    let said = ana.with("PATH", Person::bin_dir()).ctx(&["detach", "--yes"]).ok();
    assert!(!said.contains("are in git") && said.contains(".contexo/ stays"), "{said}");
    assert_eq!(ana.page("draft"), "# Draft\n");
}

#[cfg(unix)]
#[test]
#[ignore = "needs root"]
fn a_checkout_of_another_owner_is_named() {
    let ana = World::new().clone_for("ana");
    Run::of(ana.command("chown").args(["-R", "12345", "."])).ok();
    assert!(init(&ana).contains("safe.directory"));
    assert!(ana.ctx(&["doctor"]).stdout.contains("--add safe.directory"));
}

#[cfg(unix)]
#[test]
#[ignore = "installs jj"]
fn jj_workspaces_share_a_project_and_find_their_origin() {
    let jj = crate::support::tools::conda("jj", &["jujutsu=0.40.0"]).join("bin/jj");
    let world = World::new();
    let ana = world.member("ana");
    ana.save_page("use-pnpm", USE_PNPM);
    ana.json(&["push"]);
    ana.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    ana.git(&["push", "-q", "origin", "main"]);
    for colocate in [true, false] {
        let ben = world.newcomer(&format!("ben-{colocate}"));
        let setting = format!("--config=git.colocate={colocate}");
        let jj = |arguments: &[&str]| Run::of(ben.command(&jj).arg(&setting).args(arguments)).ok();
        jj(&["git", "clone", world.remote.to_str().unwrap(), "."]);
        assert_eq!(ben.path(".git").exists(), colocate);
        assert!(init(&ben).contains("Pulled 1 page"));
        jj(&["workspace", "add", "../second"]);
        let second = ben.at("../second");
        talk(&second, "there");
        assert!(rule_holds(&second) && prompts(&ben) == ["there"]);
        assert!(!jj(&["file", "list"]).contains("use-pnpm"));
    }
}
