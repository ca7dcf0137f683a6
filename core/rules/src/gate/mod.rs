//! The gate: what the team's rules say about a command or a write, before it happens.
//!
//! `in_force` collects the rules, `compile` parses them and `index` keeps them for the hook.
//! `shell` works out what a command does, and `judge` holds that against the rules of each
//! project that it touches, and against those of `built_in`. It guards against mistakes; it is no
//! sandbox.

pub mod built_in;
mod change;
pub mod command_rule;
mod compile;
mod content_rule;
pub mod diff;
mod explain;
mod hits;
mod in_force;
mod index;
mod judge;
mod patch;
mod path_rule;
mod paths;
pub mod rule_changes;
pub mod shell;
pub mod snoozes;
pub mod stops;

use std::path::{Path, PathBuf};

pub use change::MAX_FILE_BYTES;
use command_rule::CommandRule;
use content_rule::ContentRule;
use ctx_base::{Result, Warning, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Scan;
use ctx_knowledge::page::{Action, PagePath, Rule};
use ctx_plugin_api::payload::Edit;
pub use in_force::{PageRules, effective_page, rules_in_force};
use index::Index;
use path_rule::PathRule;
use schemars::JsonSchema;
use serde::Serialize;

const MAX_RULE_BYTES: usize = 2000;

/// What is about to happen.
pub enum Subject<'a> {
    Command(&'a str),
    Edit(&'a Edit),
}

/// Ordered from mild to strict. `allow` means that no rule applies; a hook never says it to an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Allow,
    Warn,
    Ask,
    Block,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Precheck {
    pub verdict: Verdict,
    /// The strictest first.
    pub hits: Vec<Hit>,
    /// Hits that `ctx snooze` keeps out of the verdict.
    pub snoozed: Vec<Hit>,
    pub warnings: Vec<Warning>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Hit {
    /// Names the rule to `ctx snooze`.
    pub id: String,
    pub action: Action,
    pub command: Option<String>,
    pub path: Option<String>,
    /// The text or the regular expression that may not be added.
    pub content: Option<String>,
    /// The part of the command, or the file, that the rule matched.
    pub matched: String,
    /// Left out for the rules that `ctx` brings itself.
    pub page: Option<PagePath>,
    /// The project whose rule this is, where that is not the current one.
    pub project: Option<PathBuf>,
    pub title: String,
    pub reason: String,
}

/// What may keep a rule from working as its author meant.
pub fn problems(project: &Project) -> Result<Vec<String>> {
    Index::open(project)?.problems()
}

/// Judges by the compiled rules, which miss a page edited in place until the next [`refresh`].
/// Relative paths start at `cwd`, which need not lie in a project.
pub fn precheck<'a>(
    project: impl Into<Option<&'a Project>>,
    cwd: &Path,
    subjects: &[Subject],
) -> Result<Precheck> {
    let mut found = judge::judge(project.into(), cwd, subjects)?;
    found.verdict = match found.hits.first().map(|hit| hit.action) {
        Some(Action::Block) => Verdict::Block,
        Some(Action::Ask) => Verdict::Ask,
        None if found.warnings.is_empty() => Verdict::Allow,
        _ => Verdict::Warn,
    };
    Ok(found)
}

/// Looks at the pages and compiles their rules if need be, so that the next hook does not have to.
pub fn refresh(project: &Project) -> Result<()> {
    Scan::of(project)?;
    compile_rules(project)
}

/// Compiles the rules, if the latest scan or the page folders show a change.
pub fn compile_rules(project: &Project) -> Result<()> {
    Index::open(project).map(drop)
}

/// Why a rule can never match.
pub fn rule_problem(rule: &Rule) -> Option<String> {
    let problem = match (&rule.command, &rule.path) {
        _ if pattern(rule).len() > MAX_RULE_BYTES => {
            Some("is too long; keep only the words that matter")
        }
        (Some(command), _) => {
            CommandRule::parse(command, None).is_none().then_some("starts no program")
        }
        (None, path) => PathRule::new(path.as_deref().unwrap_or_default(), false).problem(),
    };
    let problem = problem.map(String::from).or_else(|| ContentRule::of(rule)?.err());
    problem.map(|problem| format!("the rule `{}` {problem}", text::one_line(&pattern(rule), 80)))
}

/// "block `npm install`", "ask before a write to `db/**`".
pub fn describe(rule: &Rule) -> String {
    let verb = match rule.action {
        Action::Warn => "warn of",
        Action::Ask => "ask before",
        Action::Block => "block",
    };
    let object = match (rule.forbidden_content(), &rule.path) {
        (Some(content), Some(path)) => format!("adding `{content}` to `{path}`"),
        (Some(content), None) => format!("adding `{content}`"),
        (None, Some(path)) => format!("a write to `{path}`"),
        (None, None) => format!("`{}`", pattern(rule)),
    };
    let unless: Vec<_> = rule.unless.iter().map(|exempt| format!(", unless `{exempt}`")).collect();
    format!("{verb} {object}{}", unless.concat())
}

/// All that a rule is about.
fn pattern(rule: &Rule) -> String {
    let parts = [rule.command.as_deref(), rule.path.as_deref(), rule.forbidden_content()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The files that a rule is about. One with content alone is about all.
fn glob_of(rule: &Rule) -> Option<&str> {
    rule.path.as_deref().or(rule.forbidden_content().map(|_| "**"))
}

/// The same while the page keeps its slug and the rule its command, path and content.
pub fn rule_id(slug: &str, rule: &Rule) -> String {
    format!("{slug}:{}", short_hash(&pattern(rule)))
}

pub fn short_hash(text: &str) -> String {
    text::sha256(text).chars().skip("sha256:".len()).take(6).collect()
}
