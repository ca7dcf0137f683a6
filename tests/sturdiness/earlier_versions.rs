//! Every project in `tests/fixtures` was written by a release, and must open whole for ever.

use std::fs;
use std::path::Path;

use rusqlite::Connection;

use super::*;
use crate::support::{files_below, repo_file};

/// Undoes what `write-project.sh` did to keep the project.
fn restore(kept: &Path) -> Person {
    let dev = World::new().clone_for("dev");
    dev.git(&["remote", "set-url", "origin", "../../shop.git"]);
    let history = fs::read(kept.join("history.txt")).unwrap();
    Run::with_input(dev.command("git").args(["fast-import", "--quiet"]), history).ok();
    dev.git(&["push", "-q", "origin", "origin/contexo-pages:refs/heads/contexo-pages"]);
    let files = kept.join("files");
    for file in files_below(&files) {
        let parts = file.strip_prefix(&files).unwrap().iter().map(|part| part.to_str().unwrap());
        let path: String = parts.map(|part| format!("/{part}")).collect();
        dev.write(&path.replace("/_", "/.")[1..], fs::read(&file).unwrap());
    }
    let journal = Connection::open(dev.path(".contexo/.local/journal.db")).unwrap();
    journal.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    journal.execute_batch(&fs::read_to_string(kept.join("journal.sql")).unwrap()).unwrap();
    dev
}

#[test]
fn a_project_of_version_0_8_opens_whole() {
    assert_opens_whole(&restore(&repo_file("tests/fixtures/0.8")));
}

#[test]
fn a_project_of_version_0_9_opens_whole() {
    let dev = restore(&repo_file("tests/fixtures/0.9"));
    assert_has_own_settings(&dev);
    assert_opens_whole(&dev);
}

/// strace ends the process just before its nth change of a name or a file.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_migration_that_is_killed_at_any_step_is_finished_by_the_next_run() {
    for calls in ["/^rename", "/^(unlink|rmdir)"] {
        for step in 1.. {
            let dev = restore(&repo_file("tests/fixtures/0.9"));
            let kill = format!("inject={calls}:signal=KILL:when={step}");
            Run::of(dev.command("strace").args(["-o", "../trace", "-e", &kill, "ctx", "list"]));
            if !dev.path(".contexo/.local").exists() {
                assert!(step > 1, "nothing was killed");
                break;
            }
            assert_has_own_settings(&dev);
            assert_opens_whole(&dev);
        }
    }
}

#[test]
fn a_remote_chosen_with_version_0_9_needs_no_new_consent_unless_it_was_committed() {
    for is_committed in [false, true] {
        let dev = restore(&repo_file("tests/fixtures/0.9"));
        let config = json!({"remote": {"url": dev.path("../../shop.git")}});
        dev.write(".contexo/config.json", config.to_string());
        if is_committed {
            dev.git(&["add", "-f", ".contexo/config.json"]);
        }
        assert_eq!(dev.ctx(&["pull"]).stderr.contains("not agreed"), is_committed);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_project_of_version_0_9_is_used_in_place_until_it_can_be_moved() {
    let dev = restore(&repo_file("tests/fixtures/0.9"));
    let confined = dev.with("XDG_DATA_HOME", "/dev/null/data");
    assert!(confined.ctx(&["search", "rounded"]).ok().contains("total off"));
    assert!(hook(&confined, "PreToolUse", "").contains("deny"));

    // Usually another file system, where a rename does not reach.
    let data = tempfile::tempdir_in("/dev/shm").unwrap();
    assert_opens_whole(&dev.with("XDG_DATA_HOME", data.path()));
}

/// They have left `config.json`, which a teammate's commit may replace.
fn assert_has_own_settings(dev: &Person) {
    dev.json(&["list"]);
    assert!(!dev.path(".contexo/.local").exists());
    assert!(!dev.read(".contexo/config.json").contains("handoff"));
    assert!(!dev.project().config().unwrap().inject.handoff);
}

fn assert_opens_whole(dev: &Person) {
    let says = |command: &[&str], words: &str| {
        let said = dev.ctx(command).ok();
        assert!(said.contains(words), "{command:?} lacks `{words}`: {said}");
    };

    let status = dev.json(&["status", "--offline"]);
    assert_eq!(
        column(&status["pages"], "slug"),
        ["draft", "no-yarn", "prices", "retries", "use-pnpm"]
    );
    assert_eq!(
        column(&status["pages"], "state"),
        ["new", "new", "unchanged", "modified", "unchanged"]
    );
    says(&["diff", "retries", "--local"], "Retry twice");
    says(&["brief", "--focus", "src/billing/total.rs"], "Prices are integer cents");
    assert!(hook(dev, "PreToolUse", "").contains("deny"));

    let turn = &dev.json(&["capture", "show"])["sessions"][0]["turns"][0];
    assert_eq!(
        json!([turn["user"], turn["assistant"], turn["files"]]),
        json!(["Why is the total off?", "It was rounded twice.", ["src/billing/total.rs"]])
    );
    says(&["search", "rounded"], "total off");
    says(&["injections"], "prices");
    says(&["graph", "walk", "Topic:1", "~HAS_TOPIC"], "Totals");
    talk(dev, "next");
    assert_eq!(prompts(dev), ["next"]);

    dev.json(&["review", "accept", "no-yarn"]);
    assert!(dev.page("no-yarn").contains("command: yarn"));
    says(&["push", "--yes", "--no-distill"], "Pushed 3 pages");
    dev.git(&["fetch", "-q"]);
    assert_eq!(dev.git(&["rev-list", "--count", "origin/contexo-pages"]), "2");

    dev.json(&["detach", "--yes"]);
    assert_eq!(dev.read(".mcp.json"), "{\"mcpServers\": {\"other\": {\"command\": \"other\"}}}\n");
    assert!(!dev.path(".claude").exists());
}

#[test]
fn an_agents_start_alone_keeps_the_pages_of_version_0_9_out_of_packages_and_mirrors() {
    for (file, is_packaged) in [("pyproject.toml", true), ("Dockerfile", true), ("go.mod", false)] {
        let dev = restore(&repo_file("tests/fixtures/0.9"));
        dev.write(file, "");
        dev.git(&["update-ref", "refs/contexo/old/head", "origin/contexo-pages"]);
        let start = json!({"session_id": "new", "source": "startup", "cwd": dev.dir});
        crate::support::hooks::hook(&dev, "claude", "SessionStart", &start);
        assert_eq!(dev.git(&["for-each-ref", "refs/contexo"]), "");
        let ignored = || fs::read_to_string(dev.path(".gitignore")).unwrap_or_default();
        assert_eq!(ignored().contains("/.contexo/*"), is_packaged, "{file}");
        dev.write(".gitignore", "mine\n");
        dev.json(&["list"]);
        assert_eq!(ignored(), "mine\n");
    }
}
