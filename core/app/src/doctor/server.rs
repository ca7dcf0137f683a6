//! Starts a wired MCP server as the agent would, and asks for its tools.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ctx_base::paths::resolve_links;
use ctx_base::text;
use ctx_runtime::wiring::{Location, SERVER_NAME, is_our_program, server_command};
use serde_json::{Value, json};

use crate::external::mcp;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    words: Vec<String>,
    variables: Vec<(String, String)>,
}

/// How many tools the server lists, or what is wrong with it.
pub type Outcome = Result<usize, String>;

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
        let (program, arguments) = self.words.split_first().ok_or("names no command")?;
        let mut command = Command::new(program);
        command.args(arguments).envs(self.variables.iter().cloned()).current_dir(&location.root);
        match mcp::request(&mut command, "tools/list", json!({}), TIMEOUT) {
            Ok((name, _)) if name != SERVER_NAME => {
                Err(format!("is another server, `{}`", text::one_line(&name, 60)))
            }
            Ok((_, list)) => Ok(list["tools"].as_array().map_or(0, Vec::len)),
            Err(problem) => Err(text::one_line(&problem, 300)),
        }
    }
}
