//! `ctx init`.

use serde_json::json;

use super::{init, read_json, snapshot};
use crate::support::{World, token};

#[test]
fn without_a_terminal_it_shows_the_plan_and_changes_nothing() {
    let world = World::new();
    let ana = world.clone_for("ana");
    let untouched = snapshot(&ana);
    let said = ana.ctx(&["init", "--tool", "claude"]).fails();
    for part in [
        ".mcp.json",
        "contexo-pages",
        &ana.git(&["remote", "get-url", "origin"]),
        "ctx init --tool claude --yes",
    ] {
        assert!(said.contains(part), "{said}");
    }
    assert_eq!(snapshot(&ana), untouched);

    init(&ana, "claude");
    assert!(ana.ctx(&["init", "--tool", "claude"]).ok().contains("unchanged"));
}

#[test]
fn a_dry_run_shows_the_diff_without_secrets() {
    let ana = World::new().clone_for("ana");
    let token = token();
    ana.write(".mcp.json", format!("{{\n  \"mcpServers\": {{\n    \"db\": {{\"env\": {{\"TOKEN\": \"{token}\"}}}}\n  }}\n}}\n"));
    let untouched = snapshot(&ana);
    let shown = ana.ctx(&["init", "--dry-run", "--tool", "claude"]).ok();
    assert!(shown.contains("+    \"contexo\": {") && !shown.contains(&token), "{shown}");
    assert_eq!(snapshot(&ana), untouched);
}

#[test]
fn it_wires_what_it_detects_and_touches_nothing_at_home() {
    let ana = World::new().clone_for("ana");
    for marker in ["~/.vscode/argv.json", "~/.cursor/argv.json", "~/.hermes/config.yaml"] {
        ana.write(marker, "{}");
    }
    let at_home = |person| {
        snapshot(person)
            .into_iter()
            .filter(|(path, _)| {
                path.starts_with(&ana.home) && !path.starts_with(ana.path("~/.local"))
            })
            .collect::<Vec<_>>()
    };
    let untouched = at_home(&ana);
    let said = ana.at("src/deep").ctx(&["init", "--yes", "--no-vscode", "--no-hooks"]).ok();
    assert!(said.contains("ctx mcp install --user --tool hermes"), "{said}");
    assert!(ana.path(".cursor/mcp.json").exists() && ana.path(".contexo/config.json").exists());
    for absent in [".vscode", ".cursor/hooks.json", ".zed", "src/deep/.contexo"] {
        assert!(!ana.path(absent).exists(), "{absent}");
    }
    assert!(init(&ana, "hermes").contains("ctx init --user --tool hermes"));
    assert_eq!(at_home(&ana), untouched);
}

#[test]
fn the_home_folder_is_no_project() {
    let ana = World::new().newcomer("ana");
    let at_home = ana.at(&ana.home);
    assert!(at_home.ctx(&["init", "--yes", "--tool", "claude"]).fails().contains("--user"));
    let moved = at_home.with("CODEX_HOME", ana.path("~/elsewhere"));
    assert!(
        moved.ctx(&["init", "--yes", "--user", "--tool", "codex"]).ok().contains("trust the hooks")
    );
    assert!(ana.path("~/elsewhere/hooks.json").exists() && !ana.path("~/.contexo").exists());
    // Without --user, those files are not the project's either.
    ana.ctx(&["mcp", "install", "--user", "--tool", "roo", "cursor"]).ok();
    at_home.ctx(&["detach", "--yes"]).ok();
    assert!(ana.path("~/.cursor/mcp.json").exists());
}

#[test]
fn what_gets_committed_works_in_any_clone() {
    let world = World::new();
    let ana = world.clone_for("ana");
    init(&ana, "all");
    ana.git(&["add", "-A"]);
    let staged = ana.git(&["diff", "--cached", "--name-only"]);
    assert!(staged.contains(".claude/settings.json"));
    for file in staged.lines() {
        let is_private = file.starts_with(".contexo") && file != ".contexo/config.json";
        assert!(!is_private && !file.contains(".local."), "{file}");
        assert!(!ana.read(file).contains(world.dir.to_str().unwrap()), "{file}");
    }
    assert_eq!(
        read_json(&ana, ".claude/settings.local.json"),
        read_json(&ana, ".claude/settings.json")
    );
}

#[test]
fn a_teammate_joins_the_pages_that_exist() {
    let world = World::new();
    let ana = world.clone_for("ana");
    init(&ana, "claude");
    ana.save_page("retries", "# Retries\n\nThree times.\n");
    ana.ctx(&["push", "--yes"]).ok();

    let ben = world.clone_for("ben");
    let done = ben.json(&["init", "--yes", "--tool", "codex"]);
    assert_eq!(done["pulled"], json!(["wiki/concepts/retries.md"]));
    assert!(ben.page("retries").contains("Three times."));

    let offline = world.clone_for("eve");
    offline.git(&["remote", "set-url", "origin", world.dir.join("gone.git").to_str().unwrap()]);
    assert_eq!(
        offline.json(&["init", "--yes", "--tool", "codex"])["warnings"][0]["code"],
        "pull_failed"
    );
}

#[test]
fn a_worktree_gets_the_wiring_and_shares_the_project() {
    let ana = World::new().clone_for("ana");
    ana.commit("Start");
    ana.git(&["worktree", "add", "-q", "--detach", "../my feature"]);
    let feature = ana.at("../my feature");
    init(&feature, "claude");
    assert!(feature.path(".mcp.json").exists() && !feature.path(".contexo").exists());
    assert!(ana.path(".contexo").exists() && !ana.path(".mcp.json").exists());
    assert!(!feature.git(&["status", "--short", "-uall"]).contains("local"));
    super::detach(&feature);
    assert_eq!(
        feature.git(&["status", "--short", "--ignored"])
            + &ana.git(&["status", "--short", "--ignored"]),
        ""
    );
}

#[test]
fn contexos_own_entries_are_not_doubled_and_go_at_detach() {
    let ana = World::new().newcomer("ana");
    let theirs = json!({"type": "command", "command": "ctx capture turn", "_contexo": "contexo-capture-turn"});
    let mine = json!({"type": "command", "command": "./notify.sh"});
    let stop = json!([{"matcher": "", "hooks": [theirs, mine]}]);
    ana.write(".claude/settings.json", json!({"hooks": {"Stop": stop}}).to_string());
    let server =
        json!({"type": "stdio", "command": "ctx", "args": ["mcp", "--root", "${workspaceFolder}"]});
    let servers = json!({"servers": {"contexo": server}}).to_string();
    ana.write(".vscode/mcp.json", &servers);

    init(&ana, "claude,vscode");
    let hooks = &read_json(&ana, ".claude/settings.json")["hooks"];
    assert!(hooks["Stop"] == stop && hooks["SessionStart"].is_array());
    assert_eq!(ana.read(".vscode/mcp.json"), servers);

    super::detach(&ana);
    assert_eq!(
        read_json(&ana, ".claude/settings.json"),
        json!({"hooks": {"Stop": [{"matcher": "", "hooks": [mine]}]}})
    );
    assert!(!ana.path(".vscode").exists());
}

#[test]
fn mistakes_say_what_to_run() {
    let ana = World::new().newcomer("ana");
    ana.ctx(&["mcp", "install", "--json", "--tool", "zed"]).error("not_initialized", 5);
    let error = ana.ctx(&["init", "--yes", "--json", "--tool", "emacs"]).error("usage", 3);
    assert!(error["message"].as_str().unwrap().contains("emacs") && !ana.path(".contexo").exists());
}

#[test]
fn it_offers_what_can_be_imported_and_can_keep_pages_in_the_repository() {
    let ana = World::new().clone_for("ana");
    ana.write("CLAUDE.md", "# Rules\n\n## Testing\n\nRun the whole suite before every commit.\n");
    let said = ana.ctx(&["init", "--yes", "--in-repo", "--tool", "claude"]).ok();
    assert!(said.contains("ctx import") && said.contains("committed with the code"), "{said}");
    ana.save_page("retries", "# Retries\n");
    ana.commit("Add a page");
    assert!(ana.git(&["ls-files"]).contains("retries.md"));
    ana.ctx(&["git-hooks", "install"]).ok();
    assert!(ana.ctx(&["detach", "--dry-run"]).ok().contains("pre-commit"));
    super::detach(&ana);
    assert!(!ana.path(".git/hooks/pre-commit").exists());
    assert!(
        ana.path(".contexo/wiki/concepts/retries.md").exists() && !ana.path("~/.local").exists()
    );
}

#[test]
fn init_advises_a_commit_only_for_files_that_git_would_take() {
    let ana = World::new().clone_for("ana");
    let advises = || ana.ctx(&["init", "--yes", "--tool", "claude"]).ok().contains("Commit the");
    assert!(advises());
    ana.commit("Wire ctx");
    std::fs::remove_file(ana.path(".claude/settings.local.json")).unwrap();
    assert!(!advises());
}

#[test]
fn an_empty_tool_is_the_default() {
    let ana = World::new().member("ana");
    assert_eq!(
        ana.json(&["mcp", "install", "--dry-run", "--tool="]),
        ana.json(&["mcp", "install", "--dry-run"])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_text_is_refused_and_can_still_be_detached() {
    use std::os::unix::ffi::OsStrExt;

    let ana = World::new().member("ana");
    let folder = ana.path("..").join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::rename(ana.path(""), &folder).unwrap();
    std::fs::create_dir(ana.path("")).unwrap();
    let moved = ana.at(&folder);
    for command in [&["init", "--yes", "--json"][..], &["git-hooks", "install", "--json"]] {
        let error = moved.ctx(command).error("usage", 3);
        assert!(error.to_string().contains("not UTF-8; rename the folder"), "{error}");
    }
    assert_eq!(moved.json(&["detach", "--yes"])["knowledge"], "deleted");
}

#[test]
fn an_unknown_agent_is_refused_even_beside_all() {
    let ana = World::new().clone_for("ana");
    assert!(ana.ctx(&["init", "--yes", "--tool", "all", "nosuch"]).fails().contains("nosuch"));
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_imports_past_conversations_and_the_agents_memory() {
    let ana = World::new().newcomer("ana");
    let key = ana.dir.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = format!("~/.claude/projects/{key}");
    ana.write(&format!("{folder}/memory/database.md"), "# Tests use a real database\n");
    let line = |role: &str, text: &str| {
        let message = json!({"role": role, "content": text});
        json!({"type": role, "uuid": role, "sessionId": "s", "cwd": ana.dir, "message": message})
    };
    let lines = format!("{}\n{}\n", line("user", "Why cents?"), line("assistant", "Floats drift."));
    ana.write(&format!("{folder}/s.jsonl"), lines);

    let said = ana.ctx(&["init", "--yes", "--tool", "claude"]).ok();
    assert!(
        said.contains("ctx capture import") && said.contains(&format!("{key}/memory")),
        "{said}"
    );
    assert_eq!(ana.json(&["capture", "status"])["turns"], 0);

    let said = ana.at_terminal(&["init", "--tool", "claude"], "yy\n");
    assert_eq!(ana.json(&["capture", "status"])["turns"], 1, "{said}");
    assert!(ana.page("database").contains("real database"), "{said}");
}

#[test]
fn a_server_that_starts_in_the_home_folder_finds_the_project_among_the_clients_roots() {
    let ana = World::new().member("Zoë A");
    let start = |folders: &[&std::path::Path]| {
        crate::support::Mcp::with_roots(ana.at(&ana.home).ctx_command(&["mcp"]), folders)
    };
    assert_eq!(start(&[&ana.home]).request("tools/list", json!({}))["result"]["tools"], json!([]));

    let mut editor = start(&[&ana.home, &ana.dir]);
    assert!(editor.request("tools/list", json!({})).to_string().contains("ctx_write_page"));
    editor.call("ctx_write_page", json!({"slug": "prices", "type": "concept", "body": "# Cents"}));
    assert!(ana.page("prices").contains("# Cents"));
}
