//! The values that front matter keys can have, and why a page may be invalid.

use std::fmt;

use ctx_base::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString};

pub const SCHEMA: &str = "ctx.page.v1";

/// A rule is about a `command`, or about writes: to a `path`, of some `content`, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// A program with the words and flags that matter, such as `git push --force`.
    pub command: Option<String>,
    /// A glob of files that must not be written.
    pub path: Option<String>,
    /// Text that an edit may not add. With it, other writes to `path` are allowed.
    pub content: Option<String>,
    /// The same as a regular expression.
    pub content_regex: Option<String>,
    pub action: Action,
    /// Commands or globs that are exempt, though they match.
    #[serde(default)]
    pub unless: Vec<String>,
    /// Shown with the verdict, in place of the page's summary.
    pub reason: Option<String>,
}

impl Rule {
    pub fn forbidden_content(&self) -> Option<&str> {
        self.content.as_deref().or(self.content_regex.as_deref())
    }
}

/// Ordered from mild to strict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, AsRefStr, Display)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[derive(EnumString, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Warn,
    Ask,
    Block,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verified {
    /// The commit of the code at that moment.
    pub commit: Option<String>,
    pub time: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// The kind of edge, such as `depends_on`.
    #[serde(rename = "type")]
    pub kind: String,
    /// A page's slug, a file or a URL.
    pub to: String,
}

/// A value in the front matter that cannot be read. The page is used without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreadable {
    pub key: String,
    pub line: usize,
    pub cause: String,
}

impl Unreadable {
    /// The key, the cause, and what follows from it.
    pub fn message(&self) -> String {
        let effect = match self.key.as_str() {
            "status" => "The page counts as active, and supersedes no other",
            "rules" => "That rule does not apply",
            _ => "This value is ignored",
        };
        let cause = ctx_base::text::one_line(&ctx_base::secrets::mask(&self.cause), 240);
        format!("{}: {cause}. {effect}", self.key)
    }

    pub fn warning(&self, path: &super::PagePath) -> ctx_base::Warning {
        let message = format!("{path}: line {}: {}", self.line, self.message());
        ctx_base::Warning::new("unreadable_value", message).about([path])
    }
}

/// Why a file is not a valid page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invalid {
    pub stage: Stage,
    pub line: Option<usize>,
    pub cause: String,
    /// Where the front matter says that the file belongs.
    pub expected_path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Parse,
    Validate,
    PathMismatch,
}

impl Invalid {
    pub fn new(stage: Stage, line: impl Into<Option<usize>>, cause: impl Into<String>) -> Self {
        Self { stage, line: line.into(), cause: cause.into(), expected_path: None }
    }

    /// The error of a command that needs this page.
    pub fn into_error(self, path: impl fmt::Display) -> ctx_base::Error {
        ctx_base::Error::usage(self.to_string()).within(path)
    }
}

/// The line and the cause.
impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "line {line}: {}", self.cause),
            None => formatter.write_str(&self.cause),
        }
    }
}
