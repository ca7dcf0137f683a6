//! The hooks that git runs.

use std::fs;

use ctx_base::system;

use crate::support::{Person, Run, World, column, files_below, token, tools};

const DECISION: &str = "---\nkind: decision\n---\n# Prices are cents\n";

fn script(person: &Person, path: &str, text: &str) {
    person.write(path, text);
    system::make_executable(&person.path(path)).unwrap();
}

fn try_commit(person: &Person, message: &str) -> Run {
    Run::of(person.command("git").args(["commit", "-q", "-a", "-m", message]))
}

/// The user's own hook must leave a file `.git/theirs-ran`.
fn assert_both_run(ana: &Person) {
    ana.save_page("cents", format!("{DECISION}{}\n", token()));
    ana.git(&["add", "-A"]);
    let refused = try_commit(ana, "Leak");
    assert!((refused.fails() + &refused.stdout).contains("cents.md:5"), "{refused:?}");
    ana.save_page("cents", DECISION);
    let _ = fs::remove_file(ana.path(".git/theirs-ran"));
    try_commit(ana, "Count in cents").ok();
    assert_eq!(ana.git(&["log", "-1", "--format=%B"]), "Count in cents\n\nDecision: cents");
    assert!(ana.path(".git/theirs-ran").exists());
}

#[test]
fn hooks_go_in_beside_the_users_and_come_out_again() {
    let theirs = "#!/bin/sh\ntouch .git/theirs-ran\nexit 0";
    for folder in [".git/hooks", ".githooks", "~/hooks"] {
        let ana = World::new().in_repo_member("ana");
        script(&ana, &format!("{folder}/pre-commit"), theirs);
        if folder != ".git/hooks" {
            ana.git(&["config", "core.hooksPath", folder]);
        }
        ana.ctx(&["git-hooks", "install"]).ok();
        assert_eq!(
            column(&ana.json(&["git-hooks", "install"])["files"], "change"),
            ["unchanged"; 2]
        );
        assert_both_run(&ana);
        ana.ctx(&["git-hooks", "uninstall"]).ok();
        assert_eq!(ana.read(&format!("{folder}/pre-commit")), theirs);
        assert!(!ana.path(&format!("{folder}/commit-msg")).exists());
    }
}

#[test]
fn what_is_staged_counts_in_a_worktree_too() {
    let ana = World::new().in_repo_member("ana");
    ana.ctx(&["git-hooks", "install"]).ok();
    ana.git(&["worktree", "add", "-q", "../linked"]);
    let linked = ana.at("../linked");
    linked.save_page("broken", "---\ntags: [a\n---\n");
    linked.git(&["add", "-A"]);
    linked.save_page("broken", "# Mended, but not staged\n");
    assert!(
        Run::of(linked.command("git").args(["commit", "-m", "Add"])).fails().contains("broken.md")
    );
    try_commit(&linked, "Add").ok();
}

#[test]
fn a_trailer_is_added_once_and_never_fills_an_empty_message() {
    let ana = World::new().in_repo_member("ana");
    ana.ctx(&["git-hooks", "install"]).ok();
    ana.save_page("cents", DECISION);
    ana.save_page("story", "# No decision\n");
    ana.git(&["add", "-A"]);
    Run::of(ana.with("GIT_EDITOR", "true").command("git").args(["commit", "-v"])).fails();
    try_commit(&ana, "Count in cents\n\nDecision: cents").ok();
    assert_eq!(ana.git(&["log", "-1", "--format=%B"]), "Count in cents\n\nDecision: cents");
}

#[test]
fn a_teammate_without_ctx_can_commit() {
    let ana = World::new().in_repo_member("ana");
    ana.ctx(&["git-hooks", "install"]).ok();
    ana.save_page("cents", DECISION);
    ana.with("PATH", std::env::var("PATH").unwrap()).commit("Count in cents");
}

#[test]
fn a_hook_in_another_language_is_left_alone() {
    let ana = World::new().in_repo_member("ana");
    script(&ana, ".git/hooks/pre-commit", "#!/usr/bin/env python3\n");
    assert!(
        column(&ana.json(&["git-hooks", "install"])["warnings"], "message")[0]
            .contains("ctx git-hooks run pre-commit")
    );
    assert_eq!(ana.read(".git/hooks/pre-commit"), "#!/usr/bin/env python3\n");
}

#[test]
#[ignore = "needs husky from npm"]
fn hooks_live_beside_husky() {
    let husky = tools::npm("husky", &["husky@9.1.7"]).join("node_modules/husky/bin.js");
    let ana = World::new().in_repo_member("ana");
    ana.write(".husky/pre-commit", "touch .git/theirs-ran\n");
    let set_up = || Run::of(ana.command("node").arg(&husky)).ok();
    set_up();
    let before = ana.tree();
    ana.ctx(&["git-hooks", "install"]).ok();
    set_up();
    assert_both_run(&ana);
    ana.ctx(&["git-hooks", "uninstall"]).ok();
    assert_eq!(ana.tree(), before);
}

#[test]
#[ignore = "needs lefthook from npm"]
fn hooks_live_beside_lefthook() {
    let lefthook = tools::npm("lefthook", &["lefthook@2.2.2"]).join("node_modules/.bin/lefthook");
    let ana = World::new().in_repo_member("ana").with("LEFTHOOK_BIN", &lefthook);
    ana.write(
        "lefthook.yml",
        "pre-commit:\n  commands:\n    theirs:\n      run: touch .git/theirs-ran\n",
    );
    let set_up = || Run::of(ana.command(&lefthook).arg("install")).ok();
    set_up();
    let before = (ana.tree(), ana.read(".git/info/exclude"));
    ana.ctx(&["git-hooks", "install"]).ok();
    set_up();
    assert_both_run(&ana);
    assert!(!ana.git(&["ls-files"]).contains("local"));
    ana.ctx(&["git-hooks", "uninstall"]).ok();
    assert_eq!((ana.tree(), ana.read(".git/info/exclude")), before);
}

#[cfg(unix)]
#[test]
fn hooks_are_not_written_through_a_link_of_the_repository() {
    for (link, target) in [("lefthook-local.yml", "~/own/pre-commit"), (".husky", "~/own")] {
        let ana = World::new().in_repo_member("ana");
        ana.write("~/own/pre-commit", "# Mine\n");
        ana.write("lefthook.yml", "");
        std::os::unix::fs::symlink(ana.path(target), ana.path(link)).unwrap();
        ana.commit("Add a link");
        let run = ana.ctx(&["git-hooks", "install"]);
        assert!((run.stdout + &run.stderr).contains("this link is part of the repository"));
        assert_eq!(files_below(&ana.path("~/own")).len(), 1);
        assert_eq!(ana.read("~/own/pre-commit"), "# Mine\n");
    }
}
