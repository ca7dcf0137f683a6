//! What an earlier version wired: `doctor` names it, `init` renews it, and `detach` takes it out.

use std::fs;

use serde_json::{Value, json};

use super::{detach, init, read_json};
use crate::support::{Person, World, column, repo_file};

/// The agents whose wiring has changed since 0.9.0, each with a file that version wrote.
const WIRED: [(&str, &str); 9] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("cursor", ".cursor/hooks.json"),
    ("droid", ".factory/settings.json"),
    ("gemini", ".gemini/settings.json"),
    ("opencode", ".opencode/plugins/contexo.js"),
    ("qwen", ".qwen/settings.json"),
    ("vscode", ".github/hooks/contexo-vscode.json"),
    ("windsurf", ".devin/hooks.v1.json"),
];

fn of_0_9(agent: &str) -> String {
    fs::read_to_string(repo_file(&format!("tests/fixtures/wired-0.9/{agent}.txt"))).unwrap()
}

fn outdated(person: &Person, agent: &str) -> Vec<Value> {
    let run = person.ctx(&["doctor", "--json", "--offline", "--tool", agent]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["code"] == "outdated").cloned().collect()
}

#[test]
fn a_teammates_old_wiring_is_named_and_renewed() {
    let world = World::new();
    for (agent, file) in WIRED {
        let fresh = world.newcomer(&format!("new-{agent}"));
        init(&fresh, agent);
        let ana = world.newcomer(agent);
        ana.write(file, of_0_9(agent).replace('\n', "\r\n"));
        let named = outdated(&ana, agent);
        assert!(named[0]["message"].as_str().unwrap().starts_with(file), "{named:?}");
        assert!(named[0]["advice"][0].as_str().unwrap().starts_with("ctx init"), "{named:?}");

        init(&ana, agent);
        assert_eq!(outdated(&ana, agent), [Value::Null; 0]);
        if agent == "opencode" {
            assert_eq!(ana.read(file), fresh.read(file));
        } else {
            assert_eq!(read_json(&ana, file), read_json(&fresh, file), "{agent}");
            assert!(!ana.read(file).replace("\r\n", "").contains('\n'), "{agent}");
        }
        detach(&ana);
        assert!(!ana.path(file).exists(), "{}", ana.read(file));
    }
}

#[test]
fn old_wiring_is_taken_out_without_being_renewed() {
    let ana = World::new().member("ana");
    WIRED.iter().for_each(|(agent, file)| ana.write(file, of_0_9(agent)));
    detach(&ana);
    assert_eq!(WIRED.iter().find(|(_, file)| ana.path(file).exists()), None);
}

#[test]
fn renewing_keeps_the_users_order_tuning_and_own_lines() {
    let ana = World::new().newcomer("ana");
    let old = |event: &str| {
        format!("command -v ctx >/dev/null 2>&1 && ctx hooks run cursor {event} || true")
    };
    let from_windows = format!(
        "echo `# <#` >/dev/null; {}; exit #> | Out-Null; \
         if (Get-Command ctx -ErrorAction Ignore) {{ ctx hooks run cursor preCompact }}; exit 0",
        old("preCompact")
    );
    let hooks = json!({
        "sessionStart": [{"command": old("sessionStart"), "timeout": 10}, {"command": "./mine"}],
        "sessionEnd": [{"command": old("sessionEnd"), "timeout": 99}],
        "preCompact": [{"command": from_windows, "timeout": 10}],
        "afterFileEdit": [{"command": "/opt/ctx hooks run cursor afterFileEdit"}],
    });
    ana.write(".cursor/hooks.json", json!({"version": 1, "hooks": hooks}).to_string());
    init(&ana, "cursor");

    let renewed = &read_json(&ana, ".cursor/hooks.json")["hooks"];
    for event in ["sessionStart", "sessionEnd", "preCompact"] {
        assert!(renewed[event][0]["command"].as_str().unwrap().starts_with("set "), "{event}");
    }
    assert_eq!(renewed["sessionStart"][1], hooks["sessionStart"][1]);
    assert_eq!(renewed["sessionEnd"].as_array().unwrap().len(), 1);
    assert_eq!(renewed["sessionEnd"][0]["timeout"], 99);
    assert_eq!(renewed["afterFileEdit"], hooks["afterFileEdit"]);
}

#[test]
fn an_entry_that_did_not_work_on_every_system_or_in_the_home_folder_is_renewed() {
    let ana = World::new().newcomer("ana");
    let posix = "command -v ctx >/dev/null 2>&1 || exit 0; ctx hooks run kiro PreToolUse";
    let action = json!({"type": "command", "command": posix});
    let hook = json!({"name": "contexo-PreToolUse", "trigger": "PreToolUse", "action": action, "timeout": 10});
    ana.write(".kiro/hooks/contexo.json", json!({"version": "v1", "hooks": [hook]}).to_string());
    init(&ana, "kiro");
    let hooks = read_json(&ana, ".kiro/hooks/contexo.json")["hooks"].take();
    assert_eq!(hooks.as_array().unwrap().len(), 3);
    assert!(hooks[0]["action"]["command"].as_str().unwrap().contains("where /q ctx"));

    let user = || ana.json(&["mcp", "install", "--user", "--tool", "vscode"]);
    let files = user()["files"].take();
    let file = column(&files, "path").into_iter().find(|path| path.contains("Code")).unwrap();
    let current = read_json(&ana, file);
    let mut old = current.clone();
    old["servers"]["contexo"]["cwd"] = "${workspaceFolder}".into();
    ana.write(file, old.to_string());
    user();
    assert_eq!(read_json(&ana, file), current);
}

#[test]
fn an_edited_script_is_not_renewed() {
    let ana = World::new().newcomer("ana");
    let script = of_0_9("opencode") + "// mine\n";
    ana.write(".opencode/plugins/contexo.js", &script);
    init(&ana, "opencode");
    assert_eq!(ana.read(".opencode/plugins/contexo.js"), script);
}

#[test]
fn what_an_outside_adapter_wired_before_it_changed_is_renewed() {
    let ana = World::new().newcomer("ana");
    let publish = |version: u32| {
        let manifest = format!(
            "name = 'Acme'\nevents = [{{ name = 'Start', is = 'session_start' }}]\n\
             payload.session = 'id'\n\
             [[wiring.mcp]]\nproject = 'acme.toml'\nformer = [{{ command = 'ctx', args = ['mcp'], v = 1 }}]\n\
             entry = {{ command = 'ctx', args = ['mcp'], v = {version} }}\n\
             [[wiring.hooks]]\nproject = 'acme.js'\nscript = 'plugin.js'\n\
             [[wiring.hooks]]\nproject = 'acme.yaml'\nentry = {{ run = '{{command}}', v = {version} }}\n"
        );
        ana.write("~/.config/ctx/adapters/acme/adapter.toml", manifest);
        ana.write(
            "~/.config/ctx/adapters/acme/plugin.js",
            format!("// ctx hooks run acme, {version}\n"),
        );
    };
    publish(1);
    init(&ana, "acme");
    publish(2);
    assert_eq!(outdated(&ana, "acme").len(), 3);
    init(&ana, "acme");
    assert!(ana.read("acme.toml").contains("v = 2"));
    assert!(ana.read("acme.js").ends_with("2\n") && ana.read("acme.yaml").contains("v: 2"));
    assert_eq!(ana.read("acme.yaml").matches("hooks run").count(), 1);
}
