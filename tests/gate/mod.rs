//! The gate and review.

mod built_in;
mod commands;
mod content;
mod failures;
mod hooks;
mod in_force;
mod layouts;
mod paths;
mod real_agents;
mod review;
mod workflows;

use serde_json::{Value, json};

use crate::support::{Person, World};

const USE_PNPM: &str = "---\nrules:\n  - {command: npm install, action: block}\n---\n# Use pnpm\n\nA second lock file broke the build.\n";

/// Someone whose project has the page `use-pnpm`.
fn under_pnpm_rule() -> Person {
    let person = World::new().member("ana");
    person.save_page("use-pnpm", USE_PNPM);
    person
}

fn page_with(rules: &Value) -> String {
    format!("---\nrules: {rules}\n---\n# Rules\n\nBecause.\n")
}

fn shell_call(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

impl Person {
    #[track_caller]
    pub fn verdict(&self, command: &str) -> String {
        self.json(&["precheck", "--command", command])["verdict"].as_str().unwrap().into()
    }

    /// Sends Claude Code's payload for a tool, and gives the reply's fields, or null.
    #[track_caller]
    fn tool_hook(&self, event: &str, mut payload: Value) -> Value {
        payload["cwd"] = json!(self.dir);
        payload["session_id"] = json!("talk");
        let reply =
            self.ctx_with_input(&["hooks", "run", "claude", event], payload.to_string()).ok();
        serde_json::from_str::<Value>(&reply).unwrap_or_default()["hookSpecificOutput"].clone()
    }

    fn before_command(&self, command: &str) -> Value {
        self.tool_hook("PreToolUse", shell_call(command))
    }

    fn command_fails(&self, command: &str, output: &str) -> Value {
        let mut payload = shell_call(command);
        payload["error"] = json!(format!("Exit code 1\n{output}"));
        self.tool_hook("PostToolUseFailure", payload)
    }

    fn command_works(&self, command: &str) {
        self.tool_hook("PostToolUse", shell_call(command));
    }

    pub fn proposals(&self) -> Vec<Value> {
        self.json(&["review", "list"])["proposals"].as_array().unwrap().clone()
    }
}
