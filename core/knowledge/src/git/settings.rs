//! Git's configuration, as the `git` program sees it: it knows more includes and variables than
//! `git2`. The pages' repository borrows the code's, so that the same remotes, credentials, proxies
//! and identity apply.

use std::path::{Path, PathBuf};

use ctx_base::Logged;
use git2::Repository;
use itertools::Itertools;

use super::{Repo, local_output};

#[derive(Clone, Default)]
pub struct Settings {
    /// In git's order. Sections and names are in lower case.
    entries: Vec<(String, String)>,
    /// Where a remote's relative path starts.
    pub(super) folder: PathBuf,
}

impl Settings {
    /// Those of the repository that a folder is part of. Outside git there are none.
    pub fn of_code(folder: &Path) -> Self {
        let none = || Self { entries: Vec::new(), folder: folder.to_owned() };
        Repo::of_code(folder).map_or_else(none, |repo| Self::of(&repo.objects))
    }

    pub(super) fn of(repo: &Repository) -> Self {
        let listing = local_output(repo, &["config", "--list", "-z"]).logged().unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let entries = listing.split_terminator('\0').map(|entry| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            (key.to_owned(), value.to_owned())
        });
        Self { entries: entries.collect(), folder: repo.workdir().unwrap_or(repo.path()).into() }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.entries.iter().rfind(|(key, _)| key == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// The name and URL of each remote.
    pub fn remotes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().filter_map(|(key, url)| {
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?, url.as_str()))
        })
    }

    /// What a repository that has `own` must be given to act like this one. The values that both
    /// begin with are left out, since a header or a credential helper would count twice.
    pub(super) fn beyond(&self, own: &Self) -> Vec<(String, String)> {
        let pairs = own.entries.iter().rev().map(|(key, value)| (key.as_str(), value.as_str()));
        let mut unmatched = pairs.into_group_map();
        let mut new = Vec::new();
        for (key, value) in self.entries.iter().filter(|(key, _)| is_portable(key)) {
            let values = unmatched.entry(key).or_default();
            if values.pop() != Some(value) {
                values.clear();
                new.push((key.clone(), value.clone()));
            }
        }
        new
    }
}

/// Whether a setting is about reaching a remote or making a commit, and not about the repository's
/// own files, branches or format.
fn is_portable(key: &str) -> bool {
    let section = key.split('.').next().unwrap_or_default();
    let name = key.rsplit('.').next().unwrap_or_default();
    match section {
        "core" => ["sshcommand", "askpass", "gitproxy"].contains(&name),
        "remote" => !["fetch", "push", "mirror", "promisor", "partialclonefilter"].contains(&name),
        "branch" | "extensions" | "gc" | "include" | "includeif" | "safe" | "submodule" => false,
        _ => true,
    }
}
