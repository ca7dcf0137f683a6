//! Finds the files in which a repository's hooks belong, whoever manages them.

use std::path::{Path, PathBuf};

use ctx_base::paths::{refuse_malformed, resolve_links};
use ctx_base::{Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::git::work_tree;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Manager {
    /// Scripts in `.git/hooks`, or in the folder that `core.hooksPath` names.
    #[default]
    Git,
    /// Git runs husky's own scripts, which it writes anew and which call those in `.husky/`.
    Husky,
    /// Lefthook writes git's scripts anew, and runs what its configuration lists.
    Lefthook,
}

pub struct HookFolder {
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Where git looks for hooks now.
    pub hooks_dir: PathBuf,
    /// From the top of the work tree to the project.
    pub root: String,
}

impl HookFolder {
    pub fn of(project: &Project) -> Result<Self> {
        refuse_malformed(project.checkout()).and(refuse_malformed(project.main_root()))?;
        let questions = [
            "rev-parse",
            "--show-toplevel",
            "--git-common-dir",
            "--git-path",
            "hooks",
            "--show-prefix",
        ];
        let answers = work_tree::ask(project.checkout(), &questions)
            .map_err(|_| Error::usage("git hooks need a git repository").advise("git init"))?;
        let mut answers = answers.lines();
        let mut folder =
            || resolve_links(&project.checkout().join(answers.next().unwrap_or_default()));
        let (top, git_dir, hooks_dir) = (folder(), folder(), folder());
        let root = answers.next().unwrap_or(".").trim_end_matches('/').to_owned();
        Ok(Self { top, git_dir, hooks_dir, root })
    }

    pub fn manager(&self) -> Manager {
        let in_git_dir = self.hooks_dir.starts_with(&self.git_dir);
        let husky_waits = in_git_dir
            && self.top.join(".husky/pre-commit").exists()
            && !self.hooks_dir.join("pre-commit").exists();
        if self.hooks_dir.ends_with(".husky/_") || husky_waits {
            Manager::Husky
        } else if in_git_dir && self.lefthook_files("").next().is_some() {
            Manager::Lefthook
        } else {
            Manager::Git
        }
    }

    pub fn husky_dir(&self) -> PathBuf {
        let active = self.hooks_dir.parent().filter(|_| self.hooks_dir.ends_with(".husky/_"));
        active.map_or_else(|| self.top.join(".husky"), Path::to_owned)
    }

    /// Lefthook's file for one person's additions. Its name follows that of the main file.
    pub fn lefthook_local(&self) -> PathBuf {
        self.lefthook_files("-local").next().unwrap_or_else(|| {
            let main = self.lefthook_files("").next().unwrap_or_else(|| self.top.join("lefthook"));
            let stem = main.file_stem().unwrap_or_default().to_string_lossy();
            main.with_file_name(format!("{stem}-local.yml"))
        })
    }

    fn lefthook_files(&self, suffix: &str) -> impl Iterator<Item = PathBuf> {
        let names =
            ["lefthook", ".lefthook", ".config/lefthook"].into_iter().flat_map(move |stem| {
                ["yml", "yaml", "toml", "json", "jsonc"]
                    .map(|ending| format!("{stem}{suffix}.{ending}"))
            });
        names.map(|name| self.top.join(name)).filter(|file| file.is_file())
    }

    /// Tells this project's block from another's: several projects may share a repository, and
    /// several repositories a folder of hooks.
    pub fn label(&self, file: &Path) -> String {
        let ours = file.starts_with(&self.top) || file.starts_with(&self.git_dir);
        let repository =
            if ours { String::new() } else { format!(" of {}", self.git_dir.display()) };
        let project = if self.root == "." { String::new() } else { format!(" for {}", self.root) };
        format!("git hooks{project}{repository}")
    }

    pub fn shown(&self, file: &Path) -> String {
        file.strip_prefix(&self.top).unwrap_or(file).display().to_string()
    }
}
