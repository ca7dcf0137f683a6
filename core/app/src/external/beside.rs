//! A search and a brief, each with what the outside sources add to it.

use std::path::Path;

use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::recall::brief::{self, Brief};
use ctx_knowledge::recall::place::code_path;
use ctx_knowledge::search::{self, Hit};
use schemars::JsonSchema;
use serde::Serialize;

use super::{External, ask};

/// Outside sources get a share of the budget only where that leaves them something to say.
const MIN_EXTERNAL_BUDGET: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    #[serde(flatten)]
    pub external: External,
}

#[derive(Serialize, JsonSchema)]
pub struct Briefed {
    #[serde(flatten)]
    pub brief: Brief,
    #[serde(flatten)]
    pub external: External,
}

pub fn search(project: &Project, request: &search::Request) -> Result<Found> {
    Ok(Found { hits: search::search(project, request)?, external: ask(project, &request.text) })
}

/// `focus` holds paths as someone gave them from the folder `from`.
pub fn brief(
    project: &Project,
    from: &Path,
    focus: &[String],
    task: Option<String>,
    budget: Option<usize>,
) -> Result<Briefed> {
    let focus = focus.iter().map(|path| code_path(project, from, path));
    let focus: Vec<String> = focus.collect::<Result<_>>()?;
    let task = task.filter(|task| !task.trim().is_empty());
    let budget = budget.unwrap_or(project.config()?.brief_chars);
    let external = ask(project, task.as_ref().unwrap_or(&focus.join(" ")));
    let said = if budget / 4 < MIN_EXTERNAL_BUDGET { String::new() } else { external.text() };
    let said = text::cut_middle(&said, budget / 4);
    let request = brief::Request { focus, task, budget: budget - said.len() };
    let mut brief = brief::brief(project, &request)?;
    brief.text.push_str(&said);
    Ok(Briefed { brief, external })
}
