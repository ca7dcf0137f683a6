//! Unpushed pages outlive the git commands that clear ignored files.

use super::*;

/// One page written in each way, an edit to a pushed page, and a page deleted on purpose.
fn with_unpushed_work(ana: &Person) {
    ana.save_page("shared", "# Shared\n");
    ana.save_page("unwanted", "# Unwanted\n");
    ana.json(&["push"]);
    ana.ctx(&["write", "by-command", "--body", "# By command"]).ok();
    ana.ctx(&["write", "dropped", "--body", "# Dropped"]).ok();
    ana.mcp().call("ctx_write_page", json!({"slug": "by-tool", "body": "# By tool"}));
    ana.save_page("by-hand", "# By hand\n");
    ana.save_page("shared", "# Shared, and edited\n");
    for slug in ["dropped", "unwanted"] {
        std::fs::remove_file(ana.path(&format!(".contexo/wiki/concepts/{slug}.md"))).unwrap();
    }
    talk(ana, "kept");
}

#[test]
fn git_clean_and_git_stash_lose_nothing() {
    for command in [["clean", "-fdxq"], ["stash", "-aq"]] {
        let ana = founder(&World::new());
        with_unpushed_work(&ana);
        let states = || ana.json(&["status"])["counts"].clone();
        let (before, pages) = (states(), files_below(&ana.path(".contexo/wiki")));
        ana.write("notes.txt", "Mine.");
        ana.git(&command);
        assert!(!ana.path(".contexo/wiki").exists());

        assert!(rule_holds(&ana));
        assert_eq!(files_below(&ana.path(".contexo/wiki")), pages);
        assert_eq!(ana.page("shared"), "# Shared, and edited\n");
        if command[0] == "stash" {
            // Git names the files that are back already, and brings the others.
            crate::support::Run::of(ana.command("git").args(["stash", "pop"]));
            assert_eq!(ana.read("notes.txt"), "Mine.");
        }
        assert_eq!((states(), prompts(&ana)), (before, vec!["kept".to_owned()]));
    }
}

#[test]
fn init_after_a_clean_brings_back_the_pages_and_the_chosen_remote() {
    let world = World::new();
    let ana = world.clone_for("ana");
    init(&ana);
    ana.git(&["init", "-q", "--bare", "../private.git"]);
    let chosen = ana.json(&["remote", "set", "../private.git"]);
    with_unpushed_work(&ana);
    ana.git(&["clean", "-fdxq"]);
    assert!(init(&ana).contains("Restored 4 unpushed pages"));
    assert_eq!(ana.page("by-hand"), "# By hand\n");
    assert_eq!(ana.json(&["remote", "get"])["url"], chosen["url"]);
}

#[test]
fn a_pushed_or_deleted_page_leaves_no_copy() {
    let ana = founder(&World::new());
    with_unpushed_work(&ana);
    assert_eq!(files_below(&ana.path("~private/unpushed/wiki")).len(), 4);
    ana.json(&["push", "--no-distill"]);
    assert_eq!(files_below(&ana.path("~private/unpushed/wiki")).len(), 0);
}

#[test]
fn the_uncommitted_pages_of_a_removed_worktree_come_to_the_main_one() {
    let ana = World::new().in_repo_member("ana");
    ana.git(&["worktree", "add", "-q", "-b", "topic", "../topic"]);
    let topic = ana.at("../topic");
    topic.ctx(&["write", "committed", "--body", "# Committed"]).ok();
    topic.ctx(&["write", "loose", "--body", "# Loose"]).ok();
    topic.git(&["add", ".contexo/wiki/concepts/committed.md"]);
    topic.git(&["commit", "-qm", "Add a page"]);
    assert_eq!(column(&ana.json(&["list"])["pages"], "slug"), [""; 0]);
    ana.git(&["worktree", "remove", "--force", "../topic"]);
    assert_eq!(column(&ana.json(&["list"])["pages"], "slug"), ["loose"]);
}

#[test]
fn an_edit_in_place_is_copied_before_an_agent_cleans_and_when_its_turn_ends() {
    let ana = founder(&World::new());
    let clean = json!({"tool_name": "Bash", "tool_input": {"command": "git clean -fdx"}});
    for event in ["PreToolUse", "Stop"] {
        ana.save_page("draft", "# Draft\n");
        // Only then are the files' times relied on.
        std::thread::sleep(std::time::Duration::from_millis(30));
        for _ in 0..2 {
            ana.json(&["list"]);
        }
        ana.save_page("draft", "# Draft, edited\n");
        ana.ctx_with_input(&["hooks", "run", "claude", event], clean.to_string()).ok();
        ana.git(&["clean", "-fdxq"]);
        assert!(ana.ctx(&["read", "draft"]).ok().contains("edited"), "{event}");
    }
}
