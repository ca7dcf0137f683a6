//! What a page's front matter says, in strict types.

use std::fmt;

use ctx_base::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "ctx.page.v1";

/// A page's front matter. Every key is optional, and keys that are not listed here are kept.
/// `schema`, `slug` and `type` must agree with the page's path where they are given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Meta {
    /// Without it, the first heading is the title.
    pub title: Option<String>,
    pub author: Option<String>,
    /// The agent that wrote the page.
    pub agent: Option<String>,
    pub created: Option<Time>,
    pub updated: Option<Time>,
    /// Slugs of the source pages that record how this was worked out.
    pub sources: Vec<String>,
    /// Slugs of related pages.
    pub related: Vec<String>,
    pub tags: Vec<String>,
    /// The page in one sentence.
    pub reasoning_summary: Option<String>,
    /// The requests, symptoms and errors at which the page should be shown.
    pub when: Vec<String>,
    /// decision, convention, constraint, failure, howto, codemap, preference, or your own word.
    pub kind: Option<String>,
    /// Globs of the code that the page governs.
    pub paths: Vec<String>,
    pub status: Status,
    /// Slugs of the pages that this one replaces.
    pub supersedes: Vec<String>,
    /// What the gate warns of, asks about or blocks.
    pub rules: Vec<Rule>,
    /// A command that proves the page. It runs only after `ctx trust`.
    pub verify: Option<String>,
    /// The last confirmation.
    pub verified: Option<Verified>,
    /// Why someone doubts the page. `ctx confirm` removes it.
    pub challenge: Option<String>,
    /// Typed edges to other pages and to artifacts.
    pub links: Vec<Link>,
    /// The file that `ctx import` made this page from.
    pub imported_from: Option<String>,
    /// That file's hash at the time.
    pub imported_hash: Option<String>,
    /// The hash of the text that the import wrote, which tells whether anyone edited it.
    pub imported_text: Option<String>,
    /// The hash of the text that `ctx generate` wrote, which tells whether anyone edited it.
    pub generated: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Active,
    Proposed,
    Challenged,
    Superseded,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Proposed => "proposed",
            Self::Challenged => "challenged",
            Self::Superseded => "superseded",
        }
    }

    /// Whether the page is in force by its own word. A challenge is only a doubt, which any agent
    /// may raise.
    pub fn holds(self) -> bool {
        matches!(self, Self::Active | Self::Challenged)
    }

    /// Takes our words and those that decision records use for the same states.
    pub fn from_word(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "active" | "accepted" | "approved" => Some(Self::Active),
            "proposed" | "draft" => Some(Self::Proposed),
            "challenged" => Some(Self::Challenged),
            "superseded" | "superceded" | "deprecated" | "rejected" => Some(Self::Superseded),
            _ => None,
        }
    }
}

/// A rule has a `command` or a `path`, never both.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// A program with the words and flags that matter, such as `git push --force`.
    pub command: Option<String>,
    /// A glob of files that must not be written.
    pub path: Option<String>,
    pub action: Action,
    /// Commands or globs that are exempt, though they match.
    #[serde(default)]
    pub unless: Vec<String>,
    /// Shown with the verdict, in place of the page's summary.
    pub reason: Option<String>,
}

/// Ordered from mild to strict.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Warn,
    Ask,
    Block,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Ask => "ask",
            Self::Block => "block",
        }
    }

    pub fn from_word(word: &str) -> Option<Self> {
        [Self::Warn, Self::Ask, Self::Block]
            .into_iter()
            .find(|action| action.name().eq_ignore_ascii_case(word))
    }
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
