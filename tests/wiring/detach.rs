//! `ctx detach`.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{detach, init, read_json, snapshot};
use crate::support::{Person, World};

#[test]
fn every_agent_is_undone_without_a_trace() {
    let ana = World::new().clone_for("ana");
    fs::create_dir(ana.path(".cursor")).unwrap();
    ana.write(".github/workflows/ci.yml", "on: push\n");
    let untouched = snapshot(&ana);
    init(&ana, "all");
    ana.ctx(&["init", "--yes", "--user", "--tool", "all"]).ok();
    assert!(detach(&ana).contains("ctx detach --user"));
    ana.ctx(&["detach", "--yes", "--user"]).ok();
    assert_eq!(snapshot(&ana), untouched);
    assert!(detach(&ana).contains("Nothing to detach"));
}

#[test]
fn a_teammate_without_a_receipt_gets_the_files_from_before() {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.write(".mcp.json", "{\n  \"mcpServers\": {\n    \"db\": {} // ours\n  }\n}\n");
    ana.write(".codex/config.toml", "model = \"o9\"\n");
    ana.write(".cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "x"}]}}"#);
    let before = ana.commit("Start");
    init(&ana, "all");
    ana.commit("Wire ctx");
    ana.git(&["push", "-q", "origin", "HEAD"]);

    let ben = world.clone_for("ben");
    detach(&ben);
    assert_eq!(ben.git(&["diff", &before]), "");
    assert!(!ben.path(".github").exists());
}

#[test]
fn what_the_user_added_or_tuned_stays() {
    let ana = World::new().newcomer("ana");
    init(&ana, "cursor");
    let mut servers = read_json(&ana, ".cursor/mcp.json");
    servers["mcpServers"]["db"] = json!({"command": "db"});
    ana.write(".cursor/mcp.json", servers.to_string());
    let mut hooks = read_json(&ana, ".cursor/hooks.json");
    hooks["hooks"]["sessionStart"][0]["timeout"] = json!(99);
    ana.write(".cursor/hooks.json", format!("{hooks:#}"));

    init(&ana, "cursor");
    assert_eq!(read_json(&ana, ".cursor/hooks.json"), hooks);
    assert!(detach(&ana).contains("customized"));
    assert_eq!(ana.read(".cursor/mcp.json"), r#"{"mcpServers":{"db":{"command":"db"}}}"#);
    let tuned = &hooks["hooks"]["sessionStart"];
    assert_eq!(
        read_json(&ana, ".cursor/hooks.json"),
        json!({"version": 1, "hooks": {"sessionStart": tuned}})
    );
}

#[test]
fn a_comment_on_our_lines_is_never_lost() {
    let world = World::new();
    let cases = [
        ("cursor", "~/.cursor/mcp.json", "\"ctx\",", " // MINE"),
        ("cursor", "~/.cursor/mcp.json", "\"mcpServers\": {", " // MINE"),
        ("codex", "~/.codex/config.toml", "[\"mcp\"]", " # MINE"),
        ("hermes", "~/.hermes/config.yaml", "[mcp]", " # MINE"),
        ("hermes", "~/.hermes/config.yaml", "mcp_servers:", " # MINE"),
    ];
    for (index, (tool, file, after, comment)) in cases.into_iter().enumerate() {
        let ana = world.newcomer(&format!("ana{index}"));
        ana.ctx(&["mcp", "install", "--user", "--tool", tool]).ok();
        ana.write(file, ana.read(file).replace(after, &format!("{after}{comment}")));
        ana.ctx(&["mcp", "uninstall", "--user"]).ok();
        assert!(ana.read(file).contains("MINE"), "{after}");
        assert_eq!(ana.read(file).contains("contexo"), !after.contains("ervers"), "{after}");
    }
}

#[test]
fn a_server_that_two_agents_share_goes_with_the_last() {
    let ana = World::new().newcomer("ana");
    init(&ana, "claude,copilot");
    assert!(
        ana.ctx(&["mcp", "uninstall", "--tool", "claude"]).ok().contains("copilot uses it too")
    );
    assert!(ana.read(".mcp.json").contains("contexo"));
    ana.ctx(&["mcp", "uninstall", "--tool", "copilot"]).ok();
    assert!(!ana.path(".mcp.json").exists() && ana.path(".claude/settings.json").exists());
}

#[test]
fn an_adapter_that_is_gone_is_still_undone() {
    let ana = World::new().newcomer("ana");
    let manifest = "name = 'Acme'\n[[wiring.mcp]]\nproject = '.acme/servers.yaml'\n";
    ana.write("~/.config/ctx/adapters/acme/adapter.toml", manifest);
    init(&ana, "acme");
    assert_eq!(
        ana.read(".acme/servers.yaml"),
        "mcpServers:\n  contexo:\n    command: ctx\n    args: [mcp]\n"
    );
    fs::remove_dir_all(ana.path("~/.config")).unwrap();
    detach(&ana);
    assert!(!ana.path(".acme").exists());
}

#[test]
fn unpushed_pages_are_saved_and_a_broken_file_holds_the_deletion_back() {
    let ana = World::new().clone_for("ana");
    init(&ana, "zed");
    ana.save_page("draft", "# Draft\n");
    assert!(ana.ctx(&["detach"]).fails().contains("1 unpushed page"));

    let wired = ana.read(".zed/settings.json");
    ana.write(".zed/settings.json", format!("{wired}}}"));
    assert!(ana.ctx(&["detach", "-y"]).fails().contains(".zed/settings.json:"));
    ana.write(".zed/settings.json", wired);
    ana.ctx(&["detach", "-y", "--keep-knowledge"]).ok();
    assert!(!ana.path(".zed").exists() && ana.page("draft") == "# Draft\n");

    let done = ana.json(&["detach", "-y"]);
    let saved = Path::new(done["saved_to"].as_str().unwrap());
    assert!(saved.starts_with(&ana.home) && !ana.path(".contexo").exists());
    assert_eq!(fs::read_to_string(saved.join("wiki/concepts/draft.md")).unwrap(), "# Draft\n");
}

/// Detaches, and gives the names of the files that were saved.
fn saved_by_detach(person: &Person) -> Vec<String> {
    let done = person.json(&["detach", "-y"]);
    let names: Vec<String> = serde_json::from_value(done["unpushed"].clone()).unwrap();
    let folder = Path::new(done["saved_to"].as_str().unwrap());
    assert!(names.iter().all(|name| folder.join(name).is_file()));
    names
}

#[test]
fn files_that_are_no_pages_are_saved_even_with_a_broken_config() {
    let ana = World::new().clone_for("ana");
    init(&ana, "zed");
    let own = [
        ".local/proposals/wiki/concepts/a.md",
        "index.md.bak",
        "todo.md",
        "wiki/concepts/plan.png",
    ];
    for name in own.iter().chain(&[".local/hook.log", "config.json"]) {
        ana.write(&format!(".contexo/{name}"), "{");
    }
    assert_eq!(saved_by_detach(&ana), own);
    assert!(!ana.path(".contexo").exists());
}

#[test]
fn proposals_are_saved_where_pages_are_committed_with_the_code() {
    let ana = World::new().clone_for("ana");
    ana.ctx(&["init", "--yes", "--in-repo", "--tool", "zed"]).ok();
    ana.save_page("kept", "# Kept\n");
    ana.commit("Add a page");
    ana.write("~private/proposals/wiki/concepts/a.md", "# A\n");
    assert_eq!(saved_by_detach(&ana), [".local/proposals/wiki/concepts/a.md"]);
    assert_eq!(ana.page("kept"), "# Kept\n");
}

#[test]
fn a_detach_reaches_each_worktree_that_was_wired() {
    let ana = World::new().clone_for("ana");
    ana.write("AGENTS.md", "Be brief.\n");
    ana.commit("Start");
    init(&ana, "claude");
    ana.save_page("use-pnpm", crate::support::USE_PNPM);
    ana.git(&["worktree", "add", "-q", "--detach", "../feature"]);
    let feature = ana.at("../feature");
    init(&feature, "claude");
    feature.json(&["render", "--tool", "codex"]);

    let done = ana.json(&["detach", "-y"]);
    let action_for = |name: &str| {
        let mut files = done["files"].as_array().unwrap().iter();
        files
            .find(|file| {
                std::path::Path::new(file["path"].as_str().unwrap())
                    .ends_with(format!("feature/{name}"))
            })
            .map(|file| file["action"].clone())
    };
    assert_eq!(action_for("AGENTS.md"), Some(json!("edit")), "{done}");
    for person in [&ana, &feature] {
        assert_eq!(person.git(&["status", "--short", "--ignored"]), "");
    }
}

#[test]
fn a_personal_file_stays_ignored_until_the_last_worktree_is_unwired() {
    for main_goes_first in [true, false] {
        let ana = World::new().clone_for("ana");
        ana.write("README.md", "Shop\n");
        ana.commit("Start");
        ana.write(".git/info/exclude", "*.log\n");
        ana.git(&["worktree", "add", "-q", "--detach", "../feature"]);
        let feature = ana.at("../feature");
        init(&ana, "claude");
        init(&feature, "claude");

        let (first, last) = if main_goes_first { (&ana, &feature) } else { (&feature, &ana) };
        first.json(&["hooks", "uninstall"]);
        assert!(last.path(".claude/settings.local.json").exists());
        assert!(!last.git(&["status", "--short", "-uall"]).contains("settings.local.json"));
        last.json(&["hooks", "uninstall"]);
        assert_eq!(ana.read(".git/info/exclude"), "*.log\n");
    }
}

#[test]
fn someone_who_leaves_is_warned_of_unwiring_the_team() {
    let ana = World::new().clone_for("ana");
    ana.write(".mcp.json", "{}\n");
    ana.commit("Start");
    init(&ana, "claude");
    assert!(!ana.ctx(&["detach", "--yes"]).ok().contains("whole team"));
    init(&ana, "claude");
    ana.commit("Wire Claude Code");
    assert!(ana.ctx(&["detach", "--yes"]).ok().contains("whole team"));
}

#[test]
fn a_shared_file_is_listed_only_for_the_agents_that_were_wired() {
    let world = World::new();
    let ana = world.clone_for("ana");
    init(&ana, "claude");
    ana.commit("Wire ctx");
    ana.git(&["push", "-q", "origin", "HEAD"]);
    for person in [world.clone_for("ben"), ana] {
        for flag in ["--dry-run", "--yes"] {
            let files = person.json(&["detach", flag])["files"].take();
            let shared = files.as_array().unwrap().iter().find(|it| it["path"] == ".mcp.json");
            assert_eq!(shared.unwrap()["agents"], json!(["claude"]), "{files}");
        }
    }
}
