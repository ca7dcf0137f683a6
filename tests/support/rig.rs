//! Runs one turn of a real agent, offline, against a scripted model. See `tests/agent_rig/README.md`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{Person, Run, repo_file, tools};

/// The agents whose recordings all hold the same two turns.
pub const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "opencode"];

/// Each agent's npm package, in the version that `FACTS.md` describes.
const PACKAGES: [(&str, &str); 11] = [
    ("claude", "@anthropic-ai/claude-code@2.1.358"),
    ("cline", "cline@3.0.76"),
    ("codex", "@openai/codex@0.177.4"),
    ("copilot", "@github/copilot@1.0.102"),
    ("droid", "droid@0.215.0"),
    ("gemini", "@google/gemini-cli@0.72.0"),
    ("kilo", "@kilocode/cli@7.7.7"),
    ("opencode", "opencode-ai@1.19.5"),
    ("opencode2", "@opencode/cli@2.2.5"),
    ("pi", "@earendil-works/pi-coding-agent@1.11.0"),
    ("qwen", "@qwen-code/qwen-code@0.24.4"),
];

fn installed(agent: &str) -> PathBuf {
    if agent == "vscode" {
        return code_server();
    }
    let (_, package) = PACKAGES.iter().find(|(name, _)| *name == agent).expect(agent);
    tools::npm(&format!("agent-{agent}"), &[package])
}

/// VS Code as a server. Its native modules stay unbuilt: chat runs without them, and they would
/// take five minutes.
fn code_server() -> PathBuf {
    const PACKAGE: &str = "code-server@4.151.0";
    // The registry lacks the versions that the editor names.
    const STAND_INS: [&str; 3] = [
        "dependencies.@vscode/diff=0.0.2-154",
        "dependencies.@vscode/proxy-agent=0.46.0",
        "dependencies.@microsoft/copilot-sdk=npm:@github/copilot-sdk@1.0.34",
    ];
    tools::npm_ci("tests/server/browser");
    tools::installed("agent-vscode", &format!("{PACKAGE} {STAND_INS:?}"), |dir| {
        let npm = |dir: &Path, words: &[&[&str]]| {
            Run::of(Command::new("npm").current_dir(dir).args(words.concat())).ok()
        };
        let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--omit=dev"];
        fs::create_dir_all(dir).unwrap();
        fs::write(dir.join("package.json"), "{}").unwrap();
        npm(dir, &[&install, &[PACKAGE]]);
        let editor = dir.join("node_modules/code-server/lib/vscode");
        npm(&editor, &[&["pkg", "set"], &STAND_INS]);
        npm(&editor, &[&["pkg", "delete", "dependencies.kerberos"]]);
        npm(&editor, &[&install, &["--legacy-peer-deps"]]);
    })
}

/// A finished turn.
pub struct Turn {
    /// What the model was asked, in order, without side requests such as titles.
    pub requests: Vec<Value>,
}

/// Runs a turn in the person's clone and HOME, and asserts that it played all `steps`. `flags` are
/// those of `rig.py`, such as `--resume` or `--cwd=sub`.
#[track_caller]
pub fn turn(person: &Person, agent: &str, prompt: &str, steps: Value, flags: &[&str]) -> Turn {
    let scratch = tempfile::tempdir().unwrap();
    let (script, log) = (scratch.path().join("steps.json"), scratch.path().join("model.jsonl"));
    fs::write(&script, steps.to_string()).unwrap();
    let mut command = Command::new("python3");
    command.arg("-B").arg(repo_file("tests/agent_rig/rig.py"));
    command.args(["--timeout=400", "--agent", agent, "--prompt", prompt]).args(flags);
    for (flag, path) in [
        ("--installed", &*installed(agent)),
        ("--project", &person.dir),
        ("--home", &person.home),
        ("--script", &script),
        ("--log", &log),
        ("--path", Person::bin_dir()),
        ("--path", &tools::conda("node", &["nodejs=24.16.0"]).join("bin")),
    ] {
        command.arg(flag).arg(path);
    }
    Run::of(&mut command).ok();
    let log = fs::read_to_string(log).unwrap();
    let requests = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    Turn { requests: requests.filter(|request| request["main"] == true).collect() }
}

impl Turn {
    /// All that was in the first request to the model, as JSON text.
    pub fn first_request(&self) -> String {
        self.requests[0]["body"].to_string()
    }

    /// The same for the last request, which holds the whole turn.
    pub fn last_request(&self) -> String {
        self.requests.last().unwrap()["body"].to_string()
    }

    /// The text of every tool result that the model got.
    pub fn results(&self) -> Vec<String> {
        serde_json::from_value(self.requests.last().unwrap()["results"].clone()).unwrap()
    }
}
