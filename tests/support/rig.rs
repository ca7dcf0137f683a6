//! Runs one turn of a real agent CLI, offline, against a scripted model. See `tests/agent_rig/README.md`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Person, Run, repo_file, tools};

/// The agents that the rig drives.
pub const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "opencode"];

static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let pin = fs::read_to_string(repo_file("tests/agent_rig/package.json")).unwrap();
    tools::installed("agents", &pin, |dir| {
        Run::of(rig().arg("install").arg(dir)).ok();
    })
});

fn rig() -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(repo_file("tests/agent_rig/rig.py"));
    command
}

/// A finished turn.
pub struct Turn {
    /// What the model was asked, in order, without side requests such as titles.
    pub requests: Vec<Value>,
}

/// Runs a turn in the person's clone and HOME, and asserts that it played all `steps`. `flags` are
/// those of `rig.py run`, such as `--resume` or `--cwd=sub`.
#[track_caller]
pub fn turn(person: &Person, agent: &str, prompt: &str, steps: Value, flags: &[&str]) -> Turn {
    let scratch = tempfile::tempdir().unwrap();
    let (script, log) = (scratch.path().join("steps.json"), scratch.path().join("model.jsonl"));
    fs::write(&script, steps.to_string()).unwrap();
    let mut command = rig();
    command.args(["run", "--timeout=200", "--agent", agent, "--prompt", prompt]).args(flags);
    let paths = [("--agents", &**INSTALLED), ("--project", &person.dir), ("--home", &person.home)];
    for (flag, path) in paths.into_iter().chain([
        ("--script", &*script),
        ("--log", &log),
        ("--path", Person::bin_dir()),
    ]) {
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
