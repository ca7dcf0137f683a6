//! Projects as people clone and configure them.

use serde_json::json;

use super::harness::*;
use crate::support::{Person, World, column};

/// A remote with code on `main`, and two commits of pages.
fn busy_world() -> (World, Person) {
    let (world, ann, _) = pair();
    for version in ["1", "2"] {
        ann.write("code.rs", version);
        ann.commit(version);
    }
    ann.git(&["push", "-q", "origin", "main"]);
    ann.share_edit("prices", "None", "Some");
    (world, ann)
}

fn join(person: &Person) {
    person.write(".contexo/.gitignore", "*\n");
    person.json(&["remote", "set", "origin"]);
}

/// Pulls, pushes and reads history, and leaves the person's own git as it was.
#[track_caller]
fn syncs(person: &Person, teammate: &Person) {
    let own_git = || [&["status", "--porcelain"][..], &["branch", "-v"]].map(|it| person.git(it));
    let before = own_git();
    teammate.share_edit("prices", "\n## Limits", "More.\n\n## Limits");
    person.git(&["fetch", "-q"]);
    person.json(&["pull"]);
    assert_eq!(person.page("prices"), teammate.page("prices"));
    assert_eq!(
        person.json(&["evolution", "prices"])["entries"],
        teammate.json(&["evolution", "prices"])["entries"]
    );
    person.share(&person.name, "# Mine\n");
    assert_eq!(teammate.state(&person.name), "incoming_new");
    assert_eq!(own_git(), before);
}

#[test]
fn shallow_single_branch_and_partial_clones() {
    let (world, ann) = busy_world();
    host(&world).git(&["config", "uploadpack.allowFilter", "true"]);
    let url = url::Url::from_file_path(&world.remote).unwrap();
    for (name, options) in [
        ("shallow", &["--depth=1"][..]),
        ("shallow-all", &["--depth=1", "--no-single-branch"]),
        ("blobless", &["--filter=blob:none"]),
        ("treeless", &["--filter=tree:0"]),
    ] {
        let person = world.newcomer(name);
        person.git(&[&["clone", "-q"], options, &[url.as_str(), "."]].concat());
        let code_commits = person.git(&["rev-list", "--count", "main"]);
        join(&person);
        person.json(&["pull"]);
        syncs(&person, &ann);
        assert_eq!(person.git(&["rev-list", "--count", "main"]), code_commits);
    }
}

#[test]
fn a_worktree_and_a_submodule() {
    let (world, ann) = busy_world();
    let main = world.member("worker");
    main.git(&["worktree", "add", "-q", "--detach", "../linked tree"]);
    let linked = main.at("../linked tree");
    linked.json(&["pull"]);
    main.edit("prices", "Some", "Linked");
    assert_eq!(column(&linked.json(&["push"])["pushed"], "path"), [PRICES]);
    ann.json(&["pull"]);

    let parent = world.newcomer("parent");
    parent.git(&["init", "-q"]);
    let remote = world.remote.to_str().unwrap();
    parent.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", remote, "part"]);
    let part = parent.at("part");
    join(&part);
    syncs(&part, &ann);
}

#[test]
fn outside_git_and_with_other_formats() {
    let (world, _, _) = pair();
    let loner = world.newcomer("loner");
    loner.write(".contexo/config.json", "{}");
    loner.json(&["remote", "set", "../../shop.git"]);
    loner.json(&["pull"]);
    loner.share_edit("prices", "None", "Some");
    assert!(!loner.path(".git").exists());

    let modern = world.newcomer("modern");
    modern.git(&["init", "-q", "--object-format=sha256"]);
    modern.git(&["init", "-q", "--bare", "--object-format=sha256", "../new.git"]);
    modern.git(&["remote", "add", "origin", "../new.git"]);
    join(&modern);
    for number in 0..120 {
        modern.save_page(&format!("page-{number}"), format!("# {number}\n"));
    }
    assert_eq!(modern.json(&["push"])["new_head"].as_str().unwrap().len(), 64);
    assert_eq!(modern.json(&["status"])["counts"]["unchanged"], 120);
    modern.git(&["fsck", "--strict"]);
}

#[test]
fn no_identity_odd_settings_and_a_pruning_gc() {
    let (world, ann) = busy_world();
    let bob = world.member("nameless");
    let settings = "[user]\nuseConfigOnly = true\n[core]\nautocrlf = true\n[log]\nshowSignature = true\nshowRoot = false\n\
                    [color]\nui = always\n[diff]\nrenames = copies\n[push]\ngpgSign = true\n[fetch]\nprune = true\n";
    bob.write("~/.gitconfig", settings);
    syncs(&bob, &ann);

    bob.edit("prices", "Some", "Bob's");
    ann.share_edit("prices", "Cents", "Ann's");
    bob.git(&["update-ref", "-d", "refs/remotes/origin/contexo-pages"]);
    bob.git(&["reflog", "expire", "--expire=now", "--all"]);
    bob.git(&["gc", "-q", "--prune=now"]);
    assert!(bob.ctx(&["show", PRICES, "--at", "base"]).ok().contains("Some"));
    assert_eq!(bob.json(&["resolve", PRICES, "--merge"])["state"], "modified");
}

#[test]
fn a_page_recommitted_with_other_line_endings_has_not_changed() {
    let (world, _, bob) = pair();
    let plain = git_user(&world);
    plain.write(PRICES, TEXT.replace('\n', "\r\n"));
    plain.commit("CRLF");
    plain.git(&["push", "-q"]);
    assert_eq!(bob.state("prices"), "unchanged");
    bob.share_edit("prices", "None", "Some");
}

#[cfg(unix)]
#[test]
fn a_failing_pre_push_hook_and_required_signing() {
    let (world, ann, _) = pair();
    ann.write_script(".git/hooks/pre-push", "exit 1");
    ann.sign_with("exit 1");
    ann.edit("prices", "None", "Some");
    assert_eq!(column(&ann.json(&["push"])["warnings"], "code"), ["unsigned_commit"]);

    ann.sign_with("true");
    ann.share_edit("prices", "Some", "Signed");
    assert!(host(&world).git(&["cat-file", "commit", "contexo-pages"]).contains("gpgsig"));
}

#[test]
fn a_config_that_came_with_a_clone_starts_nothing_and_spares_the_code() {
    let (world, ann) = busy_world();
    ann.git(&["init", "-q", "--bare", "vendored.git"]);
    ann.save_page("new", "# New\n");
    for (remote, code, status) in [
        (json!({"url": "--upload-pack=touch ran"}), "repo_not_configured", 5),
        (json!({"url": "ext::touch ran"}), "repo_not_configured", 5),
        (json!({"url": "origin", "branch": "a:refs/heads/main"}), "repo_not_configured", 5),
        (json!({"url": "origin", "branch": "main"}), "repo_not_configured", 5),
        (json!({"url": "./vendored.git"}), "untrusted", 9),
    ] {
        ann.write(".contexo/config.json", json!({"remote": remote}).to_string());
        ann.ctx(&["push", "--json"]).error(code, status);
    }
    assert!(!ann.path("ran").exists());
    assert_eq!(host(&world).git(&["rev-list", "--count", "main"]), "2");
    ann.json(&["remote", "set", "./vendored.git"]);
    ann.json(&["push"]);
}

#[test]
fn detach_first_saves_what_only_this_machine_has() {
    let (_world, ann, _) = pair();
    ann.save_page("draft", "# Draft\n");
    ann.save_page("broken", "---\nnever closed");
    let said = ann.ctx(&["detach", "-y"]).ok();
    let saved =
        ann.path("~/.local/share/ctx/saved").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(said.contains(saved.file_name().unwrap().to_str().unwrap()), "{said}");
    let kept = ["draft", "broken", "prices"].map(|slug| saved.join(path_of(slug)).exists());
    assert_eq!(kept, [true, true, false]);
    assert_eq!(ann.git(&["for-each-ref", "refs/contexo"]), "");
}

#[test]
fn a_remote_that_is_set_up_as_a_mirror_gets_only_the_pages() {
    let (world, ann, bob) = pair();
    ann.git(&["config", "remote.origin.mirror", "true"]);
    ann.write("code.rs", "1");
    ann.commit("Code");
    ann.git(&["branch", "private"]);
    ann.share_edit("prices", "None", "Some");
    assert_eq!(bob.state("prices"), "incoming");
    assert_eq!(host(&world).git(&["branch", "--list", "private"]), "");
}
