//! `ctx precheck`: what the rules say about a command or a write, without doing it.

pub mod branch;

use std::path::{Path, PathBuf};

use ctx_base::{Error, Result, Warning};
use ctx_knowledge::Project;
use ctx_plugin_api::payload::Edit;
use ctx_rules::gate::{self, Subject};
pub use ctx_rules::gate::{Hit, Precheck, Verdict};

/// Judges by the pages as they are now. Relative paths start at `cwd`, and `content` is
/// the text that they would be given.
pub fn precheck(
    project: &Project,
    cwd: &Path,
    command: Option<&str>,
    paths: Vec<PathBuf>,
    content: Option<String>,
) -> Result<Precheck> {
    if command.is_none() && paths.is_empty() {
        return Err(Error::usage("give a command or a path"));
    }
    gate::refresh(project)?;
    let edit = Edit { paths, content, ..Edit::default() };
    let subjects: Vec<_> =
        command.map(Subject::Command).into_iter().chain([Subject::Edit(&edit)]).collect();
    let mut precheck = gate::precheck(project, cwd, &subjects)?;
    let problems = gate::problems(project)?.into_iter();
    precheck.warnings.extend(problems.map(|problem| Warning::new("invalid_rule", problem)));
    Ok(precheck)
}
