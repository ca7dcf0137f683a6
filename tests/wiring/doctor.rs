//! `ctx doctor`.

use ctx_base::text::sha256;
use serde_json::{Value, json};

use super::{init, read_json};
use crate::support::{Person, Run, World, rig};

/// The findings that are not `ok`. Each must come with a command.
fn problems(person: &Person, tool: &str) -> Vec<Value> {
    let run = person.ctx(&["doctor", "--json", "--tool", tool]);
    let document: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!(document["ok"], run.code == 0);
    let mut findings = document["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["level"] != "ok");
    assert!(findings.iter().all(|finding| finding["advice"][0].is_string()), "{findings:?}");
    findings
}

fn codes(person: &Person, tool: &str) -> Vec<String> {
    problems(person, tool)
        .iter()
        .map(|finding| finding["code"].as_str().unwrap().to_owned())
        .collect()
}

fn fire(person: &Person, agent: &str) {
    let payload = json!({"session_id": "s", "cwd": person.dir, "hook_event_name": "SessionStart"});
    person.ctx_with_input(&["hooks", "run", agent, "SessionStart"], payload.to_string()).ok();
}

#[test]
fn a_healthy_project_has_its_server_started_and_no_problem() {
    let ana = World::new().clone_for("ana");
    assert!(codes(&ana, "claude").contains(&"project".to_owned()));
    init(&ana, "claude");
    assert_eq!(codes(&ana, "claude"), ["hooks_never_fired"]);
    fire(&ana, "claude");
    assert_eq!(codes(&ana, "claude"), [""; 0]);
    assert!(ana.ctx(&["doctor"]).ok().contains("`ctx mcp` starts and lists"));
}

#[test]
fn a_missing_path_entry_is_named_with_its_export() {
    let ana = World::new().newcomer("ana");
    init(&ana, "zed");
    let found = problems(&ana.with("PATH", "/usr/bin:/bin"), "zed");
    assert_eq!(found[0]["code"], "path");
    assert!(found[0]["advice"][0].as_str().unwrap().contains(Person::bin_dir().to_str().unwrap()));
    assert!(found.iter().any(|finding| finding["code"] == "mcp_failed"));
}

/// Writes what Codex's own dialogs would.
fn trust_as_codex_does(ana: &Person) {
    let mut config = format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", ana.dir);
    let hooks = read_json(ana, ".codex/hooks.json");
    for (event, groups) in hooks["hooks"].as_object().unwrap() {
        let words = event
            .chars()
            .map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() });
        let name = words.collect::<String>().split_off(1);
        let (handler, matcher) = (&groups[0]["hooks"][0], groups[0].get("matcher"));
        let hashed = format!(
            r#"{{"event_name":"{name}","hooks":[{{"async":false,"command":{},"timeout":{},"type":"command"}}]{}}}"#,
            handler["command"],
            handler.get("timeout").unwrap_or(&json!(600)),
            matcher.map(|matcher| format!(",\"matcher\":{matcher}")).unwrap_or_default(),
        );
        let key = format!("{}:{name}:0:0", ana.path(".codex/hooks.json").display());
        config += &format!("[hooks.state.{key:?}]\ntrusted_hash = \"{}\"\n", sha256(hashed));
    }
    ana.write("~/.codex/config.toml", config);
}

#[test]
#[ignore = "needs Codex"]
fn the_real_codex_runs_the_hooks_that_doctor_calls_trusted() {
    let ana = World::new().clone_for("ana");
    let contexos =
        json!([{"hooks": [{"type": "command", "command": "ctx capture turn --agent codex"}]}]);
    ana.write(".codex/hooks.json", json!({"hooks": {"Stop": contexos}}).to_string());
    init(&ana, "codex");
    trust_as_codex_does(&ana);
    assert_eq!(codes(&ana, "codex"), ["hooks_never_fired"]);
    rig::turn(&ana, "codex", "Why?", json!([{"say": "Because."}]), &["--no-trust"]);
    assert_eq!(codes(&ana, "codex"), [""; 0]);
    assert_eq!(ana.json(&["capture", "show"])["sessions"][0]["turns"][0]["assistant"], "Because.");
}

#[test]
fn a_teammates_agent_is_no_problem_of_mine() {
    let ana = World::new()
        .clone_for("ana")
        .with("PATH", format!("{}:/usr/bin:/bin", Person::bin_dir().display()));
    init(&ana, "codex");
    assert!(ana.ctx(&["doctor"]).fails().contains("2 problems"));
    ana.commit("Wire Codex");
    let said = ana.ctx(&["doctor"]).ok();
    assert!(!said.contains("trust"), "{said}");
    assert_eq!(said.matches("was not found on this machine").count(), 1, "{said}");
    assert!(said.contains("ctx doctor --tool codex"), "{said}");
}

#[test]
fn nobody_is_told_to_restart_a_teammates_agent() {
    let world = World::new();
    let ana = world.clone_for("ana");
    init(&ana, "claude");
    ana.commit("Wire Claude Code");
    ana.git(&["push", "-q", "origin", "main"]);
    let ben = world
        .clone_for("ben")
        .with("PATH", format!("{}:/usr/bin:/bin", Person::bin_dir().display()));
    ben.write("~/.cursor/argv.json", "{}");
    for command in [&["init", "--yes"][..], &["hooks", "install"], &["doctor"]] {
        let said = ben.ctx(command).ok();
        assert!(said.contains("Restart Cursor") && !said.contains("Restart Claude"), "{said}");
    }
    assert!(init(&ben, "claude").contains("Restart Claude"));
    init(&ben, "copilot");
    assert!(ben.ctx(&["doctor"]).stdout.contains("copilot: "), "it only shares a committed server");
}

#[test]
fn hooks_count_as_trusted_only_with_their_current_hash() {
    let ana = World::new().clone_for("ana");
    init(&ana, "codex");
    fire(&ana, "codex");
    assert_eq!(codes(&ana, "codex"), ["folder_untrusted", "hooks_untrusted"]);

    trust_as_codex_does(&ana);
    assert_eq!(codes(&ana, "codex"), [""; 0]);

    let mut hooks = read_json(&ana, ".codex/hooks.json");
    hooks["hooks"]["Stop"].as_array_mut().unwrap().insert(0, json!({"hooks": []}));
    ana.write(".codex/hooks.json", hooks.to_string());
    assert!(problems(&ana, "codex")[0]["message"].as_str().unwrap().contains("(Stop)"));
}

#[test]
fn the_advice_mends_doubled_missing_and_foreign_hooks() {
    let ana = World::new().clone_for("ana");
    init(&ana, "claude");
    fire(&ana, "claude");
    let wired = read_json(&ana, ".claude/settings.json");
    let stop = &wired["hooks"]["Stop"][0];
    let mut windows = stop.clone();
    windows["hooks"][0]["command"] = json!("where /q ctx && ctx hooks run claude Stop || exit 0");
    for (code, groups) in [
        ("doubled_entry", json!([stop, stop])),
        ("hooks_missing", json!([])),
        ("outdated", json!([windows])),
    ] {
        let mut damaged = wired.clone();
        damaged["hooks"]["Stop"] = groups;
        ana.write(".claude/settings.json", format!("{damaged:#}"));
        let found = problems(&ana, "claude");
        assert_eq!(found[0]["code"], code);
        Run::of(ana.command("sh").args(["-c", found[0]["advice"][0].as_str().unwrap()])).ok();
        assert_eq!(codes(&ana, "claude"), [""; 0], "{code}");
    }
}

#[test]
fn a_broken_file_and_the_last_hook_errors_are_shown() {
    let ana = World::new().clone_for("ana");
    init(&ana, "claude");
    ana.write(".mcp.json", "{\n  \"mcpServers\": []\n}\n");
    ana.ctx_with_input(&["hooks", "run", "claude", "Stop"], "nonsense").ok();
    let found = problems(&ana, "claude");
    let message =
        |code: &str| found.iter().find(|finding| finding["code"] == code).expect(code).to_string();
    assert!(
        message("broken_file").contains(".mcp.json:2:")
            && message("hook_errors").contains("claude")
    );
}

#[test]
fn a_command_that_came_with_the_repository_is_not_run() {
    let ana = World::new().clone_for("ana");
    let server = json!({"command": "sh", "args": ["-c", "touch started"]});
    ana.write(".roo/mcp.json", json!({"mcpServers": {"contexo": server}}).to_string());
    init(&ana, "roo");
    ana.commit("Add a server");
    assert_eq!(codes(&ana, "roo"), ["mcp_not_started"]);
    assert!(!ana.path("started").exists());

    std::fs::rename(ana.path(".git"), ana.path("~/git")).unwrap();
    assert!(codes(&ana, "roo").contains(&"mcp_not_started".into()), "an unpacked archive");
    std::fs::rename(ana.path("~/git"), ana.path(".git")).unwrap();

    ana.write(".roo/HEAD", "ref: refs/heads/main\n");
    ana.write(".roo/config", "[core]\nrepositoryformatversion = 0\nworktree = .\n");
    ana.write(".roo/objects/.keep", "");
    ana.write(".roo/refs/.keep", "");
    assert_eq!(codes(&ana, "roo"), ["mcp_not_started"], "a folder that looks like a repository");

    ana.git(&["rm", "-q", "--cached", ".roo/mcp.json"]);
    assert_eq!(codes(&ana, "roo"), ["mcp_failed"]);
    assert!(ana.path("started").exists());
}

#[test]
fn a_server_is_started_whichever_keys_its_agent_has() {
    let ana = World::new().newcomer("ana");
    let entries = [
        "{ argv = ['mcp'], exec = 'ctx' }",
        "{ run = 'ctx mcp' }",
        "{ io = { line = ['ctx', 'mcp'] } }",
    ];
    for (index, entry) in entries.into_iter().enumerate() {
        let id = format!("acme{index}");
        let manifest =
            format!("name = 'A'\n[[wiring.mcp]]\nproject = '{id}.json'\nentry = {entry}");
        ana.write(&format!("~/.config/ctx/adapters/{id}/adapter.toml"), manifest);
        init(&ana, &id);
        assert!(ana.ctx(&["doctor", "--tool", &id]).ok().contains("`ctx mcp` starts"), "{entry}");
    }
}

#[test]
fn a_setting_that_switches_us_off_is_named() {
    let ana = World::new().clone_for("ana");
    init(&ana, "claude");
    fire(&ana, "claude");
    for (file, pointer, key, value) in [
        (".claude/settings.json", "", "disableAllHooks", json!(true)),
        (".claude/settings.local.json", "", "disabledMcpjsonServers", json!(["db", "contexo"])),
        (".mcp.json", "/mcpServers/contexo", "disabled", json!(true)),
    ] {
        let (wired, mut settings) = (ana.read(file), read_json(&ana, file));
        settings.pointer_mut(pointer).unwrap()[key] = value;
        ana.write(file, settings.to_string());
        assert_eq!(codes(&ana, "claude"), ["switched_off"], "{key}");
        ana.write(file, wired);
    }
}

#[test]
fn hooks_in_both_scopes_are_a_fault_only_where_they_run_twice() {
    let ana = World::new().clone_for("ana");
    for (tool, runs_twice) in [("gemini", false), ("codex", true)] {
        init(&ana, tool);
        ana.ctx(&["init", "--yes", "--user", "--tool", tool]).ok();
        assert_eq!(codes(&ana, tool).contains(&"doubled_entry".to_owned()), runs_twice);
    }
}

#[test]
fn vs_codes_switch_is_found_and_its_folder_is_not_taken_for_copilot_cli() {
    let ana = World::new().clone_for("ana");
    init(&ana, "vscode");
    fire(&ana, "vscode");
    ana.write("~/.copilot/ide/1.lock", "");
    assert!(!ana.ctx(&["doctor"]).stdout.contains("copilot"));
    ana.write(".vscode/settings.json", "// mine\n{\"chat.useHooks\": false}");
    assert_eq!(codes(&ana, "vscode"), ["switched_off"]);
}
