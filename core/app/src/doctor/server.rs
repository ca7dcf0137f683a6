//! Starts a wired MCP server as the agent would, and asks for its tools.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use ctx_base::paths::resolve_links;
use ctx_base::process::{self, Limits};
use ctx_base::text;
use ctx_runtime::wiring::{Location, SERVER_NAME, is_our_program, server_command};
use serde_json::{Value, json};

use crate::external;

const LIMITS: Limits =
    Limits { time: Duration::from_secs(10), output_bytes: 1 << 20, may_prompt: false };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    words: Vec<String>,
    variables: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Tools(usize),
    Failed(String),
}

impl Launch {
    pub fn of(server: &Value, ours: &Value, location: &Location) -> Self {
        let expand =
            |word: &str| word.replace("${workspaceFolder}", &location.root.to_string_lossy());
        let tables = ["env", "envs", "environment"]
            .into_iter()
            .filter_map(|key| server.get(key)?.as_object());
        Self {
            words: server_command(server, ours).into_iter().map(expand).collect(),
            variables: tables
                .flatten()
                .filter_map(|(name, value)| Some((name.clone(), expand(value.as_str()?))))
                .collect(),
        }
    }

    pub fn line(&self) -> String {
        self.words.join(" ")
    }

    /// As much of a launch that came with the repository as is safe to run: an installed `ctx mcp`,
    /// without the variables, since some of those load code.
    pub fn if_harmless(self, location: &Location) -> Option<Self> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let ([program, "mcp"] | [program, "mcp", "--root", _]) = words[..] else { return None };
        let path = Path::new(program);
        let is_installed = program == "ctx"
            || (path.is_absolute() && !resolve_links(path).starts_with(&location.root));
        (is_our_program(program) && is_installed)
            .then(|| Self { words: self.words.clone(), variables: Vec::new() })
    }

    pub fn start(&self, location: &Location) -> Outcome {
        let Some((program, arguments)) = self.words.split_first() else {
            return Outcome::Failed("names no command".to_owned());
        };
        let hello = external::mcp::hello("ctx-doctor");
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
        ];
        let input = messages.map(|message| format!("{message}\n")).concat();
        let mut command = Command::new(program);
        command.args(arguments).envs(self.variables.iter().cloned()).current_dir(&location.root);
        match process::run(&mut command, input.as_bytes(), LIMITS) {
            Ok(output) => outcome_of(&output),
            Err(failure) => Outcome::Failed(failure.to_string()),
        }
    }
}

fn outcome_of(output: &Output) -> Outcome {
    let lines = output.stdout.split(|byte| *byte == b'\n');
    let replies: Vec<Value> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    let find = |pointer| replies.iter().find_map(|reply| reply.pointer(pointer));
    match (
        find("/result/serverInfo/name").and_then(Value::as_str),
        find("/result/tools").and_then(Value::as_array),
    ) {
        (Some(SERVER_NAME), Some(tools)) => Outcome::Tools(tools.len()),
        (Some(other), _) if other != SERVER_NAME => {
            Outcome::Failed(format!("is another server, `{}`", text::one_line(other, 60)))
        }
        _ => {
            let said = text::one_line(&String::from_utf8_lossy(&output.stderr), 200);
            Outcome::Failed(
                format!("does not answer as an MCP server ({}) {said}", output.status)
                    .trim_end()
                    .to_owned(),
            )
        }
    }
}
