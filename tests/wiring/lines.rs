//! Hook lines inside the scripts that agents make of them, in real shells.

use std::path::Path;

use ctx_plugin_api::wiring::Shell;
use ctx_runtime::registry::Registry;
use serde_json::{Value, json};

use super::{init, read_json};
use crate::support::{Person, Run, World, repo_file, tools};

const LAW: &str = "hook lines pass the payload through the agent's wrappers";

/// Cursor runs its own hooks and Claude Code's, and a rule must hold through both.
fn a_rule_holds_in_cursors_wrappers(shell: Shell, program: &Path) {
    let ana = World::new().member("ana").with("POWERSHELL_TELEMETRY_OPTOUT", "1");
    let ana = ana.with("POWERSHELL_UPDATECHECK", "Off");
    init(&ana, "cursor");
    init(&ana, "claude");
    ana.save_page("pipes", "---\nrules: [{command: mkfifo, action: block}]\n---\n# No pipes\n");
    let own = &read_json(&ana, ".cursor/hooks.json")["hooks"]["beforeShellExecution"][0];
    let borrowed = &read_json(&ana, ".claude/settings.json")["hooks"]["PreToolUse"][0]["hooks"][0];
    let payload = json!({
        "conversation_id": "c", "cursor_version": "3", "workspace_roots": [ana.dir],
        "hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": {"command": "mkfifo é"},
    });
    ana.write("~/payload.json", payload.to_string());

    let registry = Registry::load(ctx_adapters::ALL, None);
    let wrappers = &registry.get("cursor").unwrap().manifest.wiring.hooks[0].wrappers;
    let wrappers: Vec<_> = wrappers.iter().filter(|wrapper| wrapper.shell == shell).collect();
    assert_eq!(wrappers.len(), 2);
    for (wrapper, entry) in
        wrappers.iter().flat_map(|wrapper| [(wrapper, own), (wrapper, borrowed)])
    {
        let script = (wrapper.script.replace("{payload}", &payload.to_string()))
            .replace("{payload_file}", ana.path("~/payload.json").to_str().unwrap())
            .replace("{command}", entry["command"].as_str().unwrap());
        let stdin = if wrapper.script == "{command}" { payload.to_string() } else { String::new() };
        let printed = Run::with_input(ana.command(program).args(["-c", &script]), stdin).ok();
        let reply: Value = serde_json::from_str(&printed).expect(&script);
        assert_eq!(reply["permission"], "deny", "{script}");
        assert!(printed.contains("mkfifo é"), "{printed}");
    }
}

/// What `adapter check` says of the law, for one adapter's folder.
fn verdict(person: &Person, folder: &Path) -> Value {
    let run = person.ctx(&["adapter", "check", "--json", folder.to_str().unwrap()]);
    let printed = run.stdout + &run.stderr;
    let document: Value = serde_json::from_str(&printed).unwrap();
    let report = document.pointer("/error/details").unwrap_or(&document);
    let laws = report["adapters"][0]["laws"].as_array().expect(&printed);
    laws.iter().find(|law| law["law"] == LAW).expect(&printed).clone()
}

#[test]
fn a_rule_holds_in_cursors_wrappers_for_unix() {
    for shell in ["bash", "sh"] {
        a_rule_holds_in_cursors_wrappers(Shell::Posix, shell.as_ref());
    }
}

#[test]
fn a_line_that_loses_the_payload_breaks_the_law() {
    let ana = World::new().newcomer("ana");
    let manifest = std::fs::read_to_string(repo_file("adapters/cursor/adapter.toml")).unwrap();
    ana.write("~/cursor/adapter.toml", manifest.replace("{command}", "{posix}"));
    let law = verdict(&ana, &ana.path("~/cursor"));
    let breach = law["breaches"][0].as_str().unwrap();
    assert!(breach.contains("CURSOR_HOOK_EOF") && breach.contains(r#"printed """#), "{breach}");
}

#[test]
#[ignore = "needs PowerShell from conda-forge"]
fn every_wrapper_passes_the_payload_in_powershell_too() {
    let bin = tools::conda("powershell", &["powershell=7.6.6"]).join("bin");
    a_rule_holds_in_cursors_wrappers(Shell::Powershell, &bin.join("pwsh"));
    let ana = World::new().newcomer("ana").with("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    for id in ["claude", "cursor", "gemini", "kiro", "windsurf"] {
        let law = verdict(&ana, &repo_file(&format!("adapters/{id}")));
        assert_eq!(law["breaches"], json!([]), "{id}");
    }
}
