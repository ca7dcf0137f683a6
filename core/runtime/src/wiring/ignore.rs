//! Keeps a personal agent file out of commits through the clone's own ignore list.

use std::path::{Path, PathBuf};

use ctx_base::Logged;
use ctx_base::paths::slashed;
use ctx_base::text::with_lf;
use ctx_knowledge::git::work_tree;
use ctx_knowledge::project::work_tree_top;

use super::splice::lines;

/// Tells our line from an equal one of the user's.
const COMMENT: &str = "# A personal agent file, wired by ctx:";

/// The clone's ignore list and the pattern for a file in it. `None` outside git.
pub fn list_and_pattern(root: &Path, file: &Path) -> Option<(PathBuf, String)> {
    let question = ["rev-parse", "--show-prefix", "--git-path", "info/exclude"];
    let answer = work_tree::ask(root, &question).logged()?;
    let (prefix, list) = answer.split_once('\n')?;
    let inside = slashed(file.strip_prefix(root).ok()?);
    let mut pattern = String::from("/");
    for c in prefix.chars().chain(inside.chars()) {
        pattern.extend("*?[\\".contains(c).then_some('\\'));
        pattern.push(c);
    }
    Some((root.join(list), pattern))
}

/// The file that a pattern stands for in the work tree around `root`.
pub fn file_of(root: &Path, pattern: &str) -> Option<PathBuf> {
    Some(work_tree_top(root)?.join(pattern.trim_start_matches('/').replace('\\', "")))
}

pub fn add(list: &str, pattern: &str) -> String {
    if with_lf(list).lines().any(|line| line == pattern) {
        return list.to_owned();
    }
    lines::append(list, &format!("{COMMENT}\n{pattern}"))
}

pub fn remove(list: &str, pattern: &str) -> String {
    let ours = list.match_indices(COMMENT).find_map(|(start, _)| {
        let below = list.len() - list[start + COMMENT.len()..].trim_start().len();
        (list[below..lines::end_of(list, below)] == *pattern).then_some(start..below)
    });
    ours.map_or_else(|| list.to_owned(), |span| lines::remove(list, span))
}
