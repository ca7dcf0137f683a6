//! Every adapter's paths and command lines, as data, and the agents that have only a manifest.

use std::fs;

use ctx_runtime::registry::{Origin, Registry};
use ctx_runtime::wiring::guide::{self, Files};
use ctx_runtime::wiring::{Direction, Location, Machine, Part, Request, Scope, System};
use serde_json::{Value, json};

use super::init;
use crate::support::{Person, Run, World, repo_file};

const SYSTEMS: [(System, &str); 3] =
    [(System::Linux, "Linux"), (System::Macos, "macOS"), (System::Windows, "Windows")];

fn registry() -> Registry {
    Registry::load(ctx_adapters::ALL, None)
}

/// What an install would write on another system, by file.
fn planned(person: &Person, tool: &str, system: System, scope: Scope) -> Vec<(String, String)> {
    let variables = [("APPDATA", "~/Roaming"), ("LOCALAPPDATA", "~/Local")]
        .map(|(name, path)| (name.into(), person.path(path).into()));
    let machine = Machine { system, home: person.home.clone(), variables: variables.into() };
    let site = Location { machine, scope, root: person.dir.clone(), main_root: person.dir.clone() };
    let registry = registry();
    let adapters = vec![registry.get(tool).unwrap()];
    let request = Request {
        direction: Direction::Install,
        adapters,
        parts: Part::BOTH.to_vec(),
        follow_links: false,
    };
    request
        .preview(&site)
        .unwrap()
        .into_iter()
        .map(|change| (change.path, change.diff.unwrap()))
        .collect()
}

#[test]
fn user_files_are_where_each_system_keeps_them() {
    let ana = World::new().newcomer("ana");
    let expected = [
        ("claude", ["~/.claude.json"; 3]),
        ("opencode", ["~/.config/opencode/opencode.json"; 3]),
        (
            "vscode",
            [
                "~/.config/Code/User/mcp.json",
                "~/Library/Application Support/Code/User/mcp.json",
                "~/Roaming/Code/User/mcp.json",
            ],
        ),
        (
            "windsurf",
            [
                "~/.config/devin/mcp_config.json",
                "~/.config/devin/mcp_config.json",
                "~/Roaming/devin/mcp_config.json",
            ],
        ),
        (
            "zed",
            [
                "~/.config/zed/settings.json",
                "~/.config/zed/settings.json",
                "~/Roaming/Zed/settings.json",
            ],
        ),
        (
            "hermes",
            ["~/.hermes/config.yaml", "~/.hermes/config.yaml", "~/Local/hermes/config.yaml"],
        ),
    ];
    for (tool, paths) in expected {
        assert_eq!(
            SYSTEMS.map(|(system, _)| planned(&ana, tool, system, Scope::User).remove(0).0),
            paths
        );
    }
}

#[test]
fn each_system_gets_the_line_for_its_shell() {
    let ana = World::new().newcomer("ana");
    let posix =
        |call: &str| format!("command -v ctx >/dev/null 2>&1 && ctx hooks run {call} || true");
    let powershell = |call: &str| {
        format!("if (Get-Command ctx -ErrorAction Ignore) {{ ctx hooks run {call} }}; exit 0")
    };
    let expected = [
        ("claude Stop", posix("claude Stop")),
        ("codex Stop", powershell("codex Stop")),
        ("gemini AfterAgent", "else { ctx hooks run gemini AfterAgent }".to_owned()),
        ("cursor sessionStart", "| ctx hooks run cursor sessionStart }".to_owned()),
        ("qwen Stop", "where /q ctx && ctx hooks run qwen Stop || exit 0".to_owned()),
        ("copilot agentStop", powershell("copilot agentStop")),
        ("vscode Stop", powershell("vscode Stop")),
        ("windsurf Stop", "ctx hooks run windsurf pre_run_command; exit $LASTEXITCODE".to_owned()),
        ("junie PreToolUse", "where /q ctx && ctx hooks run junie PreToolUse || exit 0".to_owned()),
    ];
    for (call, on_windows) in expected {
        let tool = call.split(' ').next().unwrap();
        for (system, name) in SYSTEMS {
            let line = if system == System::Windows { on_windows.clone() } else { posix(call) };
            let files = planned(&ana, tool, system, Scope::User);
            assert!(files.iter().any(|(_, diff)| diff.contains(&line)), "{line} on {name}");
        }
    }
    let scripts = planned(&ana, "cline", System::Windows, Scope::Project);
    assert_eq!(scripts[0].0, ".clinerules/hooks/TaskStart.ps1");
}

#[test]
fn a_project_file_is_the_same_on_every_system() {
    let ana = World::new().newcomer("ana");
    for adapter in ctx_adapters::ALL {
        let [linux, others @ ..] =
            SYSTEMS.map(|(system, _)| planned(&ana, adapter.id, system, Scope::Project));
        // Cline names its scripts by the system, so each has its own.
        let differs = |file: &(String, String)| !linux.contains(file) && !file.0.ends_with(".ps1");
        assert_eq!(others.concat().into_iter().find(differs), None);
    }
}

#[cfg(unix)]
#[test]
fn a_teammate_without_ctx_notices_no_hook() {
    let ana = World::new().clone_for("ana");
    let done = ana.json(&["init", "--yes", "--tool", "all"]);
    let files = done["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
    let texts: String =
        files.filter(|path| path.ends_with(".json")).map(|path| ana.read(path)).collect();
    let lines: Vec<_> = texts
        .split('"')
        .filter(|text| text.contains("hooks run") && !text.starts_with("if (Get-Command"))
        .map(|text| text.replace("\\n", "\n"))
        .collect();
    assert!(lines.len() > 50);
    let without = ana.with("PATH", "/usr/bin:/bin");
    for line in lines {
        let run = Run::of(without.command("sh").args(["-c", &line]));
        assert_eq!((run.code, run.stdout + &run.stderr), (0, String::new()), "{line}");
    }
    assert_eq!(
        Run::of(&mut without.command(ana.path(".clinerules/hooks/PreToolUse"))).ok(),
        "{\"cancel\":false}\n"
    );
}

#[test]
fn a_file_under_its_other_name_is_used() {
    let ana = World::new().newcomer("ana");
    ana.write("opencode.jsonc", "// mine\n{}\n");
    init(&ana, "opencode");
    assert!(ana.read("opencode.jsonc").contains("contexo") && !ana.path("opencode.json").exists());
}

#[test]
fn a_manifest_alone_captures_a_turn() {
    let ana = World::new().newcomer("ana");
    init(&ana, "zed");
    let turns = [
        (
            "goose",
            [
                ("UserPromptSubmit", json!({"message": "Q"})),
                ("Stop", json!({"last_assistant_message": "A"})),
            ],
        ),
        (
            "qwen",
            [
                ("UserPromptSubmit", json!({"prompt": "Q+", "submitted_prompt": "Q"})),
                ("Stop", json!({"last_assistant_message": "A"})),
            ],
        ),
        (
            "hermes",
            [
                ("pre_llm_call", json!({"extra": {"user_message": "Q"}})),
                (
                    "post_llm_call",
                    json!({"extra": {"user_message": "Q", "assistant_response": "A"}}),
                ),
            ],
        ),
        (
            "cline",
            [
                ("UserPromptSubmit", json!({"userPromptSubmit": {"prompt": "Q"}})),
                ("TaskComplete", json!({"taskComplete": {"taskMetadata": {"result": "A"}}})),
            ],
        ),
    ];
    for (agent, events) in turns {
        for (event, mut payload) in events {
            payload[if agent == "cline" { "taskId" } else { "session_id" }] = json!(agent);
            ana.ctx_with_input(&["hooks", "run", agent, event], payload.to_string()).ok();
        }
        let shown = ana.json(&["capture", "show"]);
        let session = shown["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|session| session["agent"] == agent)
            .expect(agent);
        let words: Vec<_> = session["turns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|turn| [&turn["user"], &turn["assistant"]])
            .collect();
        assert_eq!(words, [[&Value::from("Q"), &Value::from("A")]], "{agent}");
    }
}

#[test]
fn rules_hold_for_lists_of_commands_and_for_patches() {
    let ana = World::new().member("ana");
    let rules = "[{command: mkfifo, action: block}, {path: db/*.sql, action: block}]";
    ana.save_page("hands-off", format!("---\nrules: {rules}\n---\n# Hands off"));
    let denies = |agent: &str, payload: Value| {
        let hook = ["hooks", "run", agent, "PreToolUse"];
        ana.ctx_with_input(&hook, payload.to_string()).ok().contains("hands-off")
    };
    let patch = json!({"input": "*** Begin Patch\n*** Add File: db/1.sql\n+x\n*** End Patch"});
    let lines = |lines: &[&str]| json!({"commands": json!(lines).to_string()});
    for (tool, parameters, denied) in [
        ("run_commands", lines(&["mkfifo a"]), true),
        ("run_commands", lines(&["ls # first", "mkfifo a"]), true),
        ("run_commands", lines(&["cd /", "touch db/1.sql"]), true),
        ("run_commands", lines(&["echo", "ls mkfifo"]), false),
        ("editor", json!({"path": "db/1.sql"}), true),
        ("apply_patch", patch.clone(), true),
    ] {
        let call = json!({"toolName": tool, "parameters": parameters});
        assert_eq!(denies("cline", json!({"taskId": "t", "preToolUse": call})), denied, "{call}");
    }
    assert!(denies(
        "droid",
        json!({"session_id": "s", "tool_name": "ApplyPatch", "tool_input": patch})
    ));
}

#[test]
fn the_guide_shows_the_entry_in_the_agents_own_syntax() {
    let ana = World::new().newcomer("ana");
    assert!(
        ana.ctx(&["mcp", "guide", "--tool", "codex"])
            .ok()
            .contains("[mcp_servers.contexo]\ncommand = \"ctx\"")
    );
    let guide = ana.json(&["mcp", "guide"]);
    let agents = guide["agents"].as_array().unwrap();
    let run: Vec<_> = agents
        .iter()
        .filter(|agent| agent["evidence"] == "run")
        .map(|agent| &agent["agent"])
        .collect();
    let expected = "claude cline codex copilot droid gemini kilo opencode pi qwen vscode";
    assert_eq!(run, expected.split(' ').collect::<Vec<_>>());
    assert!(
        agents.iter().all(|agent| agent["snippet"]
            .as_str()
            .is_some_and(|snippet| snippet.contains("contexo")))
    );
}

/// Paths in a table's cell, with the system's name wherever it differs from Linux.
fn cell(by_system: [&Vec<String>; 3]) -> String {
    let list = |paths: &Vec<String>| {
        paths.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")
    };
    let others = SYSTEMS.iter().zip(by_system).filter(|(_, paths)| *paths != by_system[0]);
    others.fold(list(by_system[0]), |cell, ((_, name), paths)| {
        format!("{cell}<br>{name}: {}", list(paths))
    })
}

#[test]
fn the_tables_in_the_docs_follow_the_manifests() {
    let mut support = "| Agent | `--tool` | Facts | Hooks give |\n|---|---|---|---|\n".to_owned();
    let mut files = "| `--tool` | MCP, project | MCP, user | Hooks, project | Hooks, user |\n|---|---|---|---|---|\n".to_owned();
    for adapter in registry().all().iter().filter(|adapter| adapter.origin == Origin::BuiltIn) {
        let guides = SYSTEMS.map(|(system, _)| guide::describe(adapter, system));
        let [agent, ..] = &guides;
        let evidence = json!(agent.evidence);
        support += &format!(
            "| {} | `{}` | {} | {} |\n",
            agent.name,
            agent.agent,
            evidence.as_str().unwrap(),
            agent.hooks_give.join(", ")
        );
        let cells = |part: [&Files; 3]| {
            [cell(part.map(|files| &files.project)), cell(part.map(|files| &files.user))]
                .join(" | ")
        };
        let (mcp, hooks) = (
            guides.each_ref().map(|guide| &guide.mcp),
            guides.each_ref().map(|guide| &guide.hooks),
        );
        files += &format!("| `{}` | {} | {} |\n", agent.agent, cells(mcp), cells(hooks));
    }

    let page = repo_file("docs/agents.md");
    let written = fs::read_to_string(&page).unwrap();
    let expected = [("support", support), ("files", files)].iter().fold(
        written.clone(),
        |text, (name, table)| {
            let start = format!("<!-- generated: {name} -->\n");
            let (above, rest) = text.split_once(&start).unwrap();
            format!("{above}{start}{table}{}", &rest[rest.find("<!-- end -->").unwrap()..])
        },
    );
    if std::env::var_os("CTX_WRITE_DOCS").is_some() {
        return fs::write(page, expected).unwrap();
    }
    assert!(
        written == expected,
        "docs/agents.md is out of date; run: CTX_WRITE_DOCS=1 cargo test --test cli docs"
    );
}
