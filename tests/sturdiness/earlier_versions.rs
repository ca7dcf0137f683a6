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
    let journal = Connection::open(dev.path(JOURNAL)).unwrap();
    journal.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    journal.execute_batch(&fs::read_to_string(kept.join("journal.sql")).unwrap()).unwrap();
    dev
}

#[test]
fn a_project_of_version_0_8_opens_whole() {
    let dev = restore(&repo_file("tests/fixtures/0.8"));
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
    assert!(hook(&dev, "PreToolUse", "").contains("deny"));

    let turn = &dev.json(&["capture", "show"])["sessions"][0]["turns"][0];
    assert_eq!(
        json!([turn["user"], turn["assistant"], turn["files"]]),
        json!(["Why is the total off?", "It was rounded twice.", ["src/billing/total.rs"]])
    );
    says(&["search", "rounded"], "total off");
    says(&["injections"], "prices");
    says(&["graph", "walk", "Topic:1", "~HAS_TOPIC"], "Totals");
    talk(&dev, "next");
    assert_eq!(prompts(&dev), ["next"]);

    dev.json(&["review", "accept", "no-yarn"]);
    assert!(dev.page("no-yarn").contains("command: yarn"));
    says(&["push", "--yes", "--no-distill"], "Pushed 3 pages");
    assert_eq!(dev.git(&["rev-list", "--count", "origin/contexo-pages"]), "2");

    dev.json(&["detach", "--yes"]);
    assert_eq!(dev.read(".mcp.json"), "{\"mcpServers\": {\"other\": {\"command\": \"other\"}}}\n");
    assert!(!dev.path(".claude").exists());
}
