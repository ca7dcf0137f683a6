//! Keeps `.contexo/` out of packages, images and formatters. Hatchling, Docker and Prettier read
//! only the ignore file at the top of a project, so that gets a few lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_base::{Result, files, text};
use ctx_knowledge::config::Mode;
use ctx_knowledge::foreign_links;

use super::disk;
use super::location::{Location, Scope};
use super::plan::{Action, FileChange, diff};
use super::splice::lines;

/// Each opens our lines. The second also says that the file may go with them.
const ADDED: &str = "# Added by ctx; `ctx detach` removes these lines.";
const CREATED: &str = "# Written by ctx; `ctx detach` removes these lines.";
const PAGES_ON_A_BRANCH: &str = "/.contexo/*\n!/.contexo/config.json";
const PAGES_IN_REPO: &str = "/.contexo/.sync/\n/.contexo/index.md\n/.contexo/tags.md";
const DOCKER: &str = ".contexo";
/// The agents' files that are ctx's alone, and cannot follow each project's own style.
const PRETTIER: &str = "/.*/**/contexo.js\n/.*/**/contexo.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IgnoreLines {
    Add(Mode),
    /// Changes the lines only in files that have them.
    Update(Mode),
    Remove,
}

impl IgnoreLines {
    /// Whether the project builds something that would hold the pages without these lines.
    pub fn are_urgent(root: &Path) -> bool {
        ["pyproject.toml", "hatch.toml"].iter().any(|name| root.join(name).exists())
            || other_ignore_files(root).values().any(|lines| *lines == DOCKER)
    }

    /// `root` is the folder that holds `.contexo/`. Files that stay as they are are not listed.
    pub fn apply(self, location: &Location, root: &Path, dry_run: bool) -> Vec<FileChange> {
        let for_git = match self {
            Self::Add(Mode::InRepo) | Self::Update(Mode::InRepo) => PAGES_IN_REPO,
            _ => PAGES_ON_A_BRANCH,
        };
        let others =
            other_ignore_files(root).into_iter().map(|(name, lines)| (root.join(name), lines));
        let all = [(root.join(".gitignore"), for_git)].into_iter().chain(others);
        let change = |(file, patterns): (PathBuf, &str)| {
            let mut change = FileChange { path: location.show(&file), ..FileChange::default() };
            if let Err(error) = self.edit(root, &file, patterns, dry_run, &mut change) {
                (change.action, change.error) = (Action::Refused, Some(error));
            }
            change
        };
        all.map(change).filter(|change| change.action != Action::Unchanged).collect()
    }

    fn edit(
        self,
        root: &Path,
        file: &Path,
        patterns: &str,
        dry_run: bool,
        change: &mut FileChange,
    ) -> Result<()> {
        let has_ours = disk::mentions(file, &[ADDED, CREATED]) == Some(true);
        if !has_ours && !matches!(self, Self::Add(_)) {
            return Ok(());
        }
        let before = disk::read(file, &change.path)?;
        let saved = text::decode(before.as_deref().unwrap_or_default());
        let text = before.is_some().then_some(&*saved.text);
        let after = match self {
            Self::Remove => without_ours(text),
            _ => Some(with_ours(text, patterns)),
        };
        let after = after.map(|text| saved.encode(&text));
        if after == before {
            return Ok(());
        }
        foreign_links::refuse(root, file)?;
        files::refuse_read_only(file, &change.path)?;
        change.action = Action::between(&before, &after);
        match &after {
            _ if dry_run => change.diff = Some(diff(&change.path, &before, &after)),
            Some(bytes) => disk::write(Scope::Project, file, bytes)?,
            None => files::remove(&ctx_base::paths::destination(file))?,
        }
        Ok(())
    }
}

/// The ignore files of Docker and Prettier, where the project uses those, each with its lines.
fn other_ignore_files(root: &Path) -> BTreeMap<String, &'static str> {
    let mut found = BTreeMap::new();
    for entry in files::entries(root) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let has = |part| name.to_lowercase().contains(part);
        if ["docker", "containerfile", "compose.y"].into_iter().any(has) {
            found.insert(".dockerignore".to_owned(), DOCKER);
        }
        if has("prettier") {
            found.insert(".prettierignore".to_owned(), PRETTIER);
        }
        if name.ends_with(".dockerignore") || name == ".containerignore" {
            found.insert(name, DOCKER);
        }
    }
    found
}

fn with_ours(text: Option<&str>, patterns: &str) -> String {
    if let Some(text) = text.filter(|text| is_current(text, patterns)) {
        return text.to_owned();
    }
    match without_ours(text) {
        Some(rest) => lines::append(&rest, &format!("{ADDED}\n{patterns}")),
        None => format!("{CREATED}\n{patterns}\n"),
    }
}

fn is_current(text: &str, patterns: &str) -> bool {
    let text = text::with_lf(text);
    [ADDED, CREATED].iter().any(|comment| text.contains(&format!("{comment}\n{patterns}")))
}

/// `None` stands for no file. A line that the user put among ours stays, as do those after it.
fn without_ours(text: Option<&str>) -> Option<String> {
    let text = text?;
    let Some(start) = text.find(ADDED).or_else(|| text.find(CREATED)) else {
        return Some(text.to_owned());
    };
    let ours =
        || [PAGES_ON_A_BRANCH, PAGES_IN_REPO, DOCKER, PRETTIER].into_iter().flat_map(str::lines);
    let mut end = lines::end_of(text, start);
    while end < text.len() {
        let next = end + text::line_ending(&text[end..]).len();
        if !ours().any(|line| line == &text[next..lines::end_of(text, next)]) {
            break;
        }
        end = lines::end_of(text, next);
    }
    let rest = lines::remove(text, start..end);
    (!rest.is_empty() || text.contains(ADDED)).then_some(rest)
}
