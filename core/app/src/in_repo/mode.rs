//! Switches where pages are shared. Only `.contexo/` and our lines in `.gitignore` change: committing
//! is left to the user, and a pages branch stays as it is.

use ctx_base::{Logged, Result, Warning, files};
use ctx_knowledge::config::{Config, Mode};
use ctx_knowledge::git::work_tree;
use ctx_knowledge::project::{CONFIG_FILE, FOLDER, IGNORE_PAGES};
use ctx_knowledge::{Project, foreign_links, sync};
use ctx_runtime::wiring::{self, IgnoreLines, Location, Scope};
use schemars::JsonSchema;
use serde::Serialize;

const SHARE_PAGES: &str = include_str!("../../../../templates/in-repo.gitignore");

#[derive(Debug, Serialize, JsonSchema)]
pub struct ModeDoc {
    pub mode: Mode,
    pub changed: bool,
    /// Shell commands that complete the switch.
    pub next_steps: Vec<String>,
    pub warnings: Vec<Warning>,
}

pub fn switch(project: &Project, mode: Mode) -> Result<ModeDoc> {
    foreign_links::refuse_in_project(project.root())?;
    let config = project.config()?;
    let changed = config.mode != mode;
    // What teammates pushed would otherwise stay behind on the branch.
    let leaves_branch = changed && mode == Mode::InRepo && config.remote.is_some();
    let left_behind = leaves_branch.then(|| pull_once_more(project)).flatten();
    let ignore_file = project.dir().join(".gitignore");
    let ignored = files::read_text(&ignore_file, files::MAX_CONFIG_BYTES)?;
    // Lines that the team added to an ignore file of the right kind stay.
    let shares_pages = ignored.as_ref().map(|text| text.contains("!/wiki/"));
    if shares_pages != Some(mode == Mode::InRepo) {
        files::write(&ignore_file, if mode == Mode::InRepo { SHARE_PAGES } else { IGNORE_PAGES })?;
    }
    let location = Location::of(project, Scope::Project)?;
    wiring::refusal(&IgnoreLines::Update(mode).apply(&location, project.root(), false))?;
    if changed {
        Config::set(project, "mode", Some(mode).filter(|mode| *mode != Mode::default()))?;
    }
    let mut doc = ModeDoc { changed, ..describe(project)? };
    doc.warnings.extend(left_behind);
    Ok(doc)
}

fn pull_once_more(project: &Project) -> Option<Warning> {
    let cause = match sync::pull(project, &Default::default()) {
        Ok(pulled) => {
            let moved =
                pulled.skipped.iter().filter(|skip| skip.reason == sync::State::Conflict.into());
            let paths: Vec<_> = moved.map(|skip| skip.path.to_string()).collect();
            (!paths.is_empty()).then(|| format!("{} changed on both sides", paths.join(", ")))?
        }
        Err(error) => error.message,
    };
    let message = format!(
        "the pages branch may hold newer pages ({cause}); to fetch them, run `ctx mode branch` and `ctx pull`"
    );
    Some(Warning::new("pages_left_behind", message))
}

/// Whether git has more of `.contexo/` than its config. It fails where git cannot say.
pub fn has_committed_pages(project: &Project) -> Result<bool> {
    let except = format!(":!{FOLDER}/{CONFIG_FILE}");
    Ok(!work_tree::ask(project.root(), &["ls-files", "--", FOLDER, &except])?.is_empty())
}

/// The mode, and what still stands between it and the repository.
pub fn describe(project: &Project) -> Result<ModeDoc> {
    let config = project.config()?;
    let root = project.root();
    let tracked = has_committed_pages(project).unwrap_or(false);
    let has_our_lines = wiring::mentions(&root.join(".gitignore"), &[FOLDER]) == Some(true);
    let ignore_file = if has_our_lines { " .gitignore" } else { "" };
    let mut next_steps = Vec::new();
    let mut warnings = Vec::new();
    match config.mode {
        Mode::InRepo if !work_tree::is_inside(root) => {
            warnings.push(Warning::new(
                "not_in_git",
                "this folder is not in a git repository, so nothing shares its pages yet",
            ));
            next_steps.push("git init".to_owned());
        }
        Mode::InRepo => warnings.extend(ignored_from_above(project)),
        Mode::Branch if tracked => {
            next_steps.extend(config.remote.is_none().then(|| "ctx remote set origin".to_owned()));
            next_steps.push("ctx push --yes".to_owned());
            next_steps.push(format!(
                "git rm -r --cached {FOLDER} && git add -f {FOLDER}/{CONFIG_FILE}{ignore_file} && git commit -m 'Move the pages to their own branch'"
            ));
        }
        Mode::Branch => {}
    }
    if config.mode == Mode::InRepo && !tracked {
        next_steps.push(format!(
            "git add {FOLDER}{ignore_file} && git commit -m 'Keep the pages with the code'"
        ));
    }
    Ok(ModeDoc { mode: config.mode, changed: false, next_steps, warnings })
}

/// Contexo adds its folder to the project's `.gitignore`, and only our own lines there are edited.
fn ignored_from_above(project: &Project) -> Option<Warning> {
    let ask = |flag| work_tree::ask(project.root(), &["check-ignore", "--no-index", flag, FOLDER]);
    ask("--quiet").logged()?;
    let rule = ask("--verbose").logged()?;
    let rule = rule.split('\t').next()?;
    Some(Warning::new(
        "pages_ignored",
        format!("git ignores {FOLDER}/ ({rule}); remove that line, or no page gets committed"),
    ))
}
