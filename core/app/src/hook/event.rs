//! A hook's event, in the same terms for every agent.

use std::path::{Path, PathBuf};

use ctx_knowledge::Project;

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub project: &'a Project,
    /// The id of the caller's adapter.
    pub agent: &'a str,
    pub session: &'a str,
    /// Set where a subagent acts, which has a context of its own.
    pub subagent: Option<&'a str>,
    /// Where relative paths start. For a tool, that is the folder which it runs in.
    pub cwd: &'a Path,
    pub can: Answers,
}

/// What an event can answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers {
    /// How many characters of context reach the model whole. 0 means that it takes none.
    pub context: usize,
    pub deny: bool,
    pub ask: bool,
}

impl Event<'_> {
    /// A path as pages name code, or `None` if it lies outside the project.
    pub fn relative(&self, path: &Path) -> Option<String> {
        self.project.relative(self.cwd, path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Shell {
        command: String,
    },
    Edit {
        /// Absolute.
        paths: Vec<PathBuf>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Not every agent tells it.
    pub exit_code: Option<i32>,
    pub failed: bool,
    /// Both streams, not yet masked or shortened.
    pub output: String,
}

/// There is no "allow": that answer would skip the user's own permission prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Warn(String),
    Ask(String),
    Deny(String),
}
