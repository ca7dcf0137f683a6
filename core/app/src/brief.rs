//! A brief for some paths or a task, with what the external sources add to it.

use std::path::Path;

use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::recall::brief::{self, Brief, Request};
use ctx_knowledge::recall::place::code_path;
use schemars::JsonSchema;
use serde::Serialize;

use crate::external::{self, External};

/// External sources get a quarter of the budget, if that is at least this much.
const MIN_EXTERNAL_BUDGET: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Briefed {
    #[serde(flatten)]
    pub brief: Brief,
    #[serde(flatten)]
    pub external: External,
    /// The paths that were asked about, relative to the project.
    #[serde(skip)]
    pub focus: Vec<String>,
}

/// `focus` holds paths as someone gave them from the folder `from`.
pub fn brief(
    project: &Project,
    from: &Path,
    focus: &[String],
    task: Option<String>,
    budget: Option<usize>,
) -> Result<Briefed> {
    let focus: Vec<_> =
        focus.iter().map(|path| code_path(project, from, path)).collect::<Result<_>>()?;
    let task = task.filter(|task| !task.trim().is_empty());
    let budget = budget.unwrap_or(project.config()?.brief_chars);
    let external = external::ask(project, task.as_ref().unwrap_or(&focus.join(" ")));
    let answers = if budget / 4 < MIN_EXTERNAL_BUDGET { String::new() } else { external.text() };
    let answers = text::cut_middle(&answers, budget / 4);
    let request = Request { focus, task, budget: budget - answers.len() };
    let mut brief = brief::brief(project, &request)?;
    brief.text.push_str(&answers);
    Ok(Briefed { brief, external, focus: request.focus })
}
