//! The optional git hooks. They go in as marked blocks beside whatever is there, and
//! `core.hooksPath` is never changed.

mod folder;

use std::path::{Path, PathBuf};

use ctx_base::{IoContext, Logged, Result, Warning, system, text};
use ctx_knowledge::git::work_tree;
use ctx_knowledge::{Project, foreign_links};
use ctx_runtime::render::{Change, MarkedFile, Markers};
use schemars::JsonSchema;
use serde::Serialize;

use self::folder::HookFolder;
pub use self::folder::Manager;

const HOOKS: [&str; 2] = ["pre-commit", "commit-msg"];
const SHEBANG: &str = "#!/bin/sh\n";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct GitHooksDoc {
    pub dry_run: bool,
    pub manager: Manager,
    /// The files that hold our hooks, or held them before an uninstall.
    pub files: Vec<HookFile>,
    /// Shell commands that complete the installation.
    pub next_steps: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HookFile {
    pub path: String,
    pub change: Change,
    /// Without our block nothing is left of it.
    #[serde(skip)]
    pub goes_whole: bool,
}

impl GitHooksDoc {
    fn of(hook_folder: &HookFolder) -> Self {
        Self { manager: hook_folder.manager(), ..Self::default() }
    }

    fn note(&mut self, hook_folder: &HookFolder, file: &MarkedFile, change: Change) {
        self.files.push(HookFile {
            path: hook_folder.shown(&file.path),
            change,
            goes_whole: file.goes_whole(),
        });
    }

    fn leave_alone(&mut self, hook_folder: &HookFolder, file: &Path, reason: &str, addition: &str) {
        let message = format!(
            "{} {reason}, so it was left alone. Have it run:\n{addition}",
            hook_folder.shown(file)
        );
        self.warnings.push(Warning::new("hook_not_installed", message));
    }
}

pub fn install(project: &Project, dry_run: bool) -> Result<GitHooksDoc> {
    let hook_folder = HookFolder::of(project)?;
    let mut doc = GitHooksDoc { dry_run, ..GitHooksDoc::of(&hook_folder) };
    let folder = match doc.manager {
        Manager::Lefthook => return into_lefthook(&hook_folder, doc),
        Manager::Husky => hook_folder.husky_dir(),
        Manager::Git => hook_folder.hooks_dir.clone(),
    };
    for hook in HOOKS {
        let path = folder.join(hook);
        let line = command_line(&hook_folder, hook, "\"$1\"") + "\n";
        let script = match read(&hook_folder, path.clone(), SHEBANG) {
            Ok(script) => script,
            Err(error) => {
                doc.leave_alone(&hook_folder, &path, &format!("cannot be edited ({error})"), &line);
                continue;
            }
        };
        if let Some(reason) = obstacle(&script, hook, doc.manager) {
            doc.leave_alone(&hook_folder, &path, reason, &line);
            continue;
        }
        let change = script.put(&line, preamble_length(&script.text), dry_run)?;
        if change == Change::Created && !dry_run {
            system::make_executable(&path).at(&path)?;
        }
        doc.note(&hook_folder, &script, change);
    }
    if doc.manager == Manager::Husky && !hook_folder.hooks_dir.starts_with(&folder) {
        doc.next_steps.push("npx husky".to_owned());
    }
    Ok(doc)
}

fn into_lefthook(hook_folder: &HookFolder, mut doc: GitHooksDoc) -> Result<GitHooksDoc> {
    let dry_run = doc.dry_run;
    let file = read(hook_folder, hook_folder.lefthook_local(), "")?;
    let jobs = HOOKS.map(|hook| {
        let line = command_line(hook_folder, hook, "\"{1}\"");
        format!("{hook}:\n  commands:\n    contexo:\n      run: |\n        {line}\n")
    });
    let jobs = jobs.concat();
    let is_yaml = file.path.extension().is_some_and(|ending| ending == "yml" || ending == "yaml");
    let users = file.users_text();
    if !is_yaml || users.lines().any(|line| HOOKS.iter().any(|hook| line.starts_with(hook))) {
        doc.leave_alone(hook_folder, &file.path, "has settings of its own for these hooks", &jobs);
        return Ok(doc);
    }
    let change = file.put(&jobs, file.text.len(), dry_run)?;
    doc.note(hook_folder, &file, change);
    let name = hook_folder.shown(&file.path);
    if change == Change::Created
        && work_tree::ask(&hook_folder.top, &["check-ignore", &name]).is_err()
    {
        let exclude = read(hook_folder, hook_folder.git_dir.join("info/exclude"), "")?;
        doc.note(
            hook_folder,
            &exclude,
            exclude.put(&format!("/{name}\n"), exclude.text.len(), dry_run)?,
        );
    }
    doc.next_steps.push("lefthook install".to_owned());
    Ok(doc)
}

pub fn status(project: &Project) -> Result<GitHooksDoc> {
    let hook_folder = HookFolder::of(project)?;
    let mut doc = GitHooksDoc::of(&hook_folder);
    installed(&hook_folder).for_each(|file| doc.note(&hook_folder, &file, Change::Unchanged));
    Ok(doc)
}

/// Takes our blocks out of every place that may have one. Outside git there is nothing to do.
pub fn uninstall(project: &Project) -> Result<GitHooksDoc> {
    let Ok(hook_folder) = HookFolder::of(project) else {
        return Ok(GitHooksDoc::default());
    };
    let mut doc = GitHooksDoc::of(&hook_folder);
    for file in installed(&hook_folder) {
        file.remove(file.path.parent().unwrap_or(&hook_folder.top))?;
        doc.note(&hook_folder, &file, Change::Removed);
    }
    Ok(doc)
}

/// The manager may have changed since the installation, so all of their places are looked at.
fn installed(hook_folder: &HookFolder) -> impl Iterator<Item = MarkedFile> {
    let mut folders = vec![
        hook_folder.hooks_dir.clone(),
        hook_folder.git_dir.join("hooks"),
        hook_folder.husky_dir(),
    ];
    folders.sort();
    folders.dedup();
    let scripts =
        folders.into_iter().flat_map(|folder| HOOKS.map(|hook| (folder.join(hook), SHEBANG)));
    let places = scripts.chain([
        (hook_folder.lefthook_local(), ""),
        (hook_folder.git_dir.join("info/exclude"), ""),
    ]);
    places
        .filter_map(|(path, header)| read(hook_folder, path, header).logged())
        .filter(|file| file.block.is_some())
}

fn read(hook_folder: &HookFolder, path: PathBuf, header: &str) -> Result<MarkedFile> {
    foreign_links::refuse(&hook_folder.top, &path)?;
    let markers = Markers::comment(&hook_folder.label(&path));
    MarkedFile::read(path, markers, header)
}

/// It succeeds where `ctx` is not installed, also under `sh -e`.
fn command_line(hook_folder: &HookFolder, hook: &str, message_file: &str) -> String {
    let root = text::single_quoted(&hook_folder.root);
    let argument = if hook == "commit-msg" { format!(" {message_file}") } else { String::new() };
    format!(
        "if command -v ctx >/dev/null 2>&1; then ctx git-hooks run {hook}{argument} --root {root} || exit 1; fi"
    )
}

/// Why a shell line must not go into this script.
fn obstacle(script: &MarkedFile, hook: &str, manager: Manager) -> Option<&'static str> {
    let interpreter = script.text.lines().next().and_then(|line| line.strip_prefix("#!"));
    let is_shell =
        interpreter.is_none_or(|line| line.split([' ', '/']).any(|word| SHELLS.contains(&word)));
    let target = system::canonical(&script.path).ok();
    let shared = target.is_some_and(|target| target.file_stem().is_none_or(|stem| stem != hook));
    if !is_shell {
        Some("is not a shell script")
    } else if shared {
        Some("is a link to a script that may serve other hooks too")
    } else if script.exists() && manager == Manager::Git && !system::is_executable(&script.path) {
        Some("is not executable, and git skips it")
    } else {
        None
    }
}

/// Our block goes first, since a script may end in `exec` or `exit`, but after the lines that
/// start it: the shebang, and the one by which husky 8 sets itself up.
fn preamble_length(script: &str) -> usize {
    let lines = script.split_inclusive('\n');
    lines
        .take_while(|line| line.starts_with("#!") || line.contains("_/husky.sh"))
        .map(str::len)
        .sum()
}
