//! The main job on Windows. Nothing here needs git, so `.ci/windows` can run it under Wine.

use std::os::windows::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use ctx_base::{process, system};
use serde_json::{Value, json};

use crate::support::hooks::{captured, hook, reply, talk};
use crate::support::tools::wait_until;
use crate::support::{Mcp, Person, Run, USE_PNPM, World, column};

/// Someone whose folders have a space and an accent in their names.
fn with_project(tools: &[&str]) -> Person {
    let person = World::without_remote().newcomer("Zoë A");
    person.json(&[&["init", "--yes", "--tool"], tools].concat());
    person
}

fn in_cmd(person: &Person, line: &str) -> Command {
    let mut cmd = person.command("cmd");
    cmd.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    cmd
}

fn is_denied(person: &Person, tool: &str, input: Value) -> bool {
    let call =
        json!({"session_id": "s", "cwd": person.dir, "tool_name": tool, "tool_input": input});
    hook(person, "claude", "PreToolUse", &call)["hookSpecificOutput"]["permissionDecision"]
        == "deny"
}

#[test]
fn detach_gives_back_the_bytes_that_init_found_and_keeps_the_pages() {
    let ana = World::without_remote().newcomer("Zoë A");
    ana.write(".mcp.json", "\u{feff}{\r\n  // Ours\r\n  \"mcpServers\": {}\r\n}\r\n");
    let before = ana.tree();
    ana.json(&["init", "--yes", "--tool", "all"]);
    assert!(ana.read(".mcp.json").contains("\"contexo\""));
    ana.save_page("prices", "# Prices are integer cents\r\n");
    talk(&ana, "s", "1", "Why?", "Because.");

    ana.json(&["detach", "--yes"]);
    assert_eq!(ana.tree(), before);
    assert!(!ana.path(".contexo").exists());
    let saved = crate::support::files_below(&ana.home);
    assert!(saved.iter().any(|file| file.ends_with("prices.md")), "{saved:?}");
}

#[test]
fn hooks_that_cmd_runs_brief_guard_and_capture() {
    let ana = with_project(&["claude"]);
    ana.json(&["adapter", "new", "parrot"]);
    let manifest = "~/.config/ctx/adapters/parrot/adapter.toml";
    let entry = "entry = { command = \"{command}\" }";
    ana.write(manifest, ana.read(manifest).replace(entry, "entry = { command = \"{plain}\" }"));
    ana.json(&["init", "--yes", "--tool", "parrot"]);
    ana.save_page("pnpm", USE_PNPM.replace('\n', "\r\n"));
    let wired: Value = serde_json::from_str(&ana.read(".parrot/hooks.json")).unwrap();
    let fire = |event: &str, mut payload: Value| {
        (payload["session_id"], payload["cwd"]) = ("s".into(), json!(ana.dir));
        let line = wired["hooks"][event][0]["command"].as_str().unwrap();
        reply(&Run::with_input(&mut in_cmd(&ana, line), payload.to_string()))
    };

    assert!(fire("SessionStart", json!({})).to_string().contains("Use pnpm"));
    fire("UserPromptSubmit", json!({"prompt": "Größe?"}));
    let install = json!({"tool_name": "Bash", "tool_input": {"command": "npm install"}});
    assert_eq!(fire("PreToolUse", install)["decision"], "deny");
    fire("Stop", json!({"last_assistant_message": "Zwölf."}));
    assert_eq!(captured(&ana), ["parrot: Größe? -> Zwölf."]);
}

/// Wine's cmd runs both sides of `||` and reads past a newline, so this shows only that the line
/// parses and passes the payload.
#[test]
fn the_line_for_every_shell_denies_in_cmd() {
    let ana = with_project(&["droid"]);
    ana.save_page("pnpm", USE_PNPM);
    let wired: Value = serde_json::from_str(&ana.read(".factory/settings.json")).unwrap();
    let line = wired["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let input = json!({"command": "npm install"});
    let call = json!({"session_id": "s", "tool_name": "Execute", "tool_input": input});
    let said = reply(&Run::with_input(&mut in_cmd(&ana, line), call.to_string()));
    assert_eq!(said["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_page_written_over_mcp_is_found_by_search_and_doctor_starts_the_server() {
    let ana = with_project(&["claude"]);
    let mut agent = ana.mcp();
    let page = json!({"slug": "prices", "type": "concept", "body": "# Prices are integer cents"});
    agent.call("ctx_write_page", page);
    assert!(agent.resource("ctx://wiki/prices").contains("integer cents"));
    let found = ana.at(r"src\deep").json(&["search", "cents"]);
    assert_eq!(column(&found["hits"], "path"), ["wiki/concepts/prices.md"]);
    assert!(ana.ctx(&["doctor"]).stdout.contains("`ctx mcp` starts and lists"));
}

#[test]
fn a_rule_on_a_path_holds_however_windows_spells_it() {
    let ana = with_project(&["claude"]);
    let page = "---\nkind: constraint\nrules: [{path: gen/**, action: block}]\n---\n# Generated\n";
    ana.save_page("generated", page);
    ana.write("gen/a.ts", "");
    ana.ctx(&["reindex"]).ok();
    let root = ana.dir.to_str().unwrap();
    let writes = |path: &str| is_denied(&ana, "Write", json!({"file_path": path, "content": "x"}));
    let spellings = [
        format!(r"{root}\gen\a.ts"),
        format!("{}/gen/b.ts", root.replace('\\', "/")),
        format!(r"{root}\GEN\a.ts"),
        format!(r"{}\Gen\new.ts", root.to_lowercase()),
    ];
    for path in spellings {
        assert!(writes(&path), "{path}");
    }
    assert!(!writes(&format!(r"{root}\src\a.ts")));

    let runs = |line: &str| is_denied(&ana, "PowerShell", json!({"command": line}));
    for line in
        [r"Remove-Item gen\a.ts", r"'x' | Set-Content -Path .\GEN\a.ts", r"cmd /c del gen\a.ts"]
    {
        assert!(runs(line), "{line}");
    }
    assert!(!runs(r"Get-Content gen\a.ts"));
}

/// The tests below start this binary again to play a part, which is named by a filter that matches no test.
fn again(test: &str, part: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([
        &format!("end_to_end::windows::{test}"),
        "--exact",
        "--nocapture",
        &format!("part={part}"),
    ]);
    command
}

fn part() -> Option<String> {
    env::args().find_map(|word| Some(word.strip_prefix("part=")?.to_owned()))
}

/// Reports its arguments, and lives until the file `stop` appears in its folder.
fn linger() {
    let is_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout());
    let report = json!([env::args().next_back(), env::var("PROBE").ok(), is_terminal]);
    fs::write("draft", report.to_string()).and_then(|()| fs::rename("draft", "started")).unwrap();
    wait_until("the test is over", || fs::exists("stop").unwrap());
    fs::write("ended", "").unwrap();
}

#[test]
fn a_program_in_the_background_holds_no_pipe_of_the_agent_or_its_shell() {
    const TEST: &str = "a_program_in_the_background_holds_no_pipe_of_the_agent_or_its_shell";
    const WORD: &str = r#"C:\a "b\" é\"#;
    match part().as_deref() {
        // The shell's own stdout reaches the hook too, though the hook's is another.
        Some("shell") => assert!(again(TEST, "hook").output().unwrap().status.success()),
        Some("hook") => {
            let pull = system::spawn_detached(again(TEST, "pull").arg(WORD).env("PROBE", "é"));
            assert!(pull.unwrap().try_wait().unwrap().is_none());
        }
        Some(_) => linger(),
        None => {
            let ana = World::without_remote().newcomer("ana");
            Run::of(again(TEST, "shell").current_dir(&ana.dir)).ok();
            wait_until("it has started", || ana.path("started").exists());
            assert_eq!(ana.read("started"), json!([WORD, "é", false]).to_string());
            ana.write("stop", "");
            wait_until("it shows that it was still running", || ana.path("ended").exists());
        }
    }
}

#[test]
fn a_helper_that_lives_on_is_not_waited_for() {
    const TEST: &str = "a_helper_that_lives_on_is_not_waited_for";
    match part().as_deref() {
        Some("git") => drop(again(TEST, "helper").spawn()),
        Some(_) => linger(),
        None => {
            let ana = World::without_remote().newcomer("ana");
            let time = Duration::from_secs(600);
            let limits = process::Limits { time, output_bytes: 1 << 20, may_prompt: false };
            let output = process::run(again(TEST, "git").current_dir(&ana.dir), b"", limits);
            assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains("1 passed"));
            ana.write("stop", "");
            wait_until("it shows that it was still running", || ana.path("ended").exists());
        }
    }
}

#[test]
#[ignore = "needs npm, and CTX_TEST_NPM_PACKAGES: a folder that scripts/release.sh has filled"]
fn npm_puts_the_program_itself_on_the_path() {
    let dist = fs::read_dir(env::var_os("CTX_TEST_NPM_PACKAGES").unwrap()).unwrap().flatten();
    let packages: Vec<_> = dist
        .map(|file| file.path())
        .filter(|path| path.extension() == Some("tgz".as_ref()))
        .collect();
    let ana = World::without_remote().newcomer("ana");
    let (prefix, path) = (ana.home.join("npm"), env::var("PATH").unwrap());
    let installer = ana.with("PATH", format!("{};{path}", prefix.display()));
    let without_node = ana.with("PATH", &prefix);
    let install = |scripts: &str| {
        let mut npm = installer.command("npm.cmd");
        npm.args(["install", "-g", "--offline", "--no-audit", "--no-update-notifier", scripts]);
        Run::of(npm.arg("--prefix").arg(&prefix).args(&packages)).ok();
    };
    let has_shims = || ["ctx", "ctx.ps1"].iter().any(|shim| prefix.join(shim).exists());

    install("--ignore-scripts");
    assert!(has_shims());
    // What each shim runs. Wine's cmd gives up on a trick in npm's.
    let launcher = prefix.join(r"node_modules\@ctx-unpublished\ctx\launcher.cjs");
    Run::of(installer.command("node").arg(launcher).args(["init", "--yes", "--tool", "claude"]))
        .ok();
    assert!(!has_shims());
    // As an agent starts it: by name, and with no shell.
    let mut server = without_node.command("ctx");
    server.arg("mcp");
    let mut agent = Mcp::start(server);

    install("--ignore-scripts=false");
    assert!(!has_shims());
    agent.call("ctx_write_page", json!({"slug": "prices", "type": "concept", "body": "# Cents"}));
    let update = Run::of(without_node.command("ctx").arg("update"));
    assert!(update.fails().contains("npm install --global"));
}
