//! The history of the project's code, as the `git` program tells it: it follows a file and
//! compares trees several times faster than libgit2.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::time::Duration;

use ctx_base::paths::slashed;
use ctx_base::{Logged, Result, files, system};

use crate::Project;
use crate::cache::Cache;
use crate::git::{self, log, work_tree};
use crate::page::{GlobIndex, PathGlob};

/// How far back freshness looks.
const RECENT_COMMITS: &str = "--max-count=1000";
/// An agent's start waits for the recent commits.
const SHORT_WAIT: Duration = Duration::from_secs(3);
pub const LONG_WAIT: Duration = Duration::from_secs(30);

/// Commits with the files that they changed. A merge changes none.
#[derive(Default)]
pub struct Commits {
    pub all: Vec<Commit>,
    by_file: BTreeMap<String, Vec<usize>>,
    by_id: HashMap<String, usize>,
}

pub struct Commit {
    pub id: String,
    pub seconds: i64,
    parents: Vec<String>,
}

pub fn repository(project: &Project) -> Option<git2::Repository> {
    git2::Repository::discover(project.checkout()).ok()
}

/// The commit that is checked out, if there is one.
pub fn head(project: &Project) -> Option<String> {
    Some(repository(project)?.head().logged()?.target()?.to_string())
}

/// Tells whether a file of the project is now committed just as it was in another commit.
pub fn comparer<'a>(
    project: &'a Project,
    repository: &'a git2::Repository,
    head: &'a str,
) -> impl FnMut(&str, &str) -> bool {
    let top = repository.workdir().and_then(|top| system::canonical(top).ok());
    // libgit2 would unpack a large folder again for each of its files.
    let mut folders = HashMap::new();
    let mut version = move |commit: &str, file: &str| {
        let path = project.checkout().strip_prefix(top.as_ref()?).ok()?.join(file);
        let commit = repository.find_commit_by_prefix(commit).logged()?;
        let folder = slashed(path.parent()?);
        let folder =
            folders.entry(format!("{}:{folder}", commit.id())).or_insert_with_key(|name| {
                repository
                    .revparse_single(name)
                    .logged()
                    .and_then(|found| found.into_tree().logged())
            });
        let name = path.file_name()?.to_str()?;
        Some(folder.as_ref().and_then(|folder| Some(folder.get_name(name)?.id())))
    };
    move |commit, file| version(commit, file).is_some_and(|then| Some(then) == version(head, file))
}

/// What git prints when it is run in the project. It never fetches.
pub fn git(project: &Project, arguments: &[&str], time: Duration) -> Result<String> {
    let mut command = work_tree::command(project.checkout());
    command.env("GIT_NO_LAZY_FETCH", "1");
    command.arg("--literal-pathspecs").args(arguments);
    Ok(String::from_utf8_lossy(&git::output(&mut command, b"", time)?).into_owned())
}

impl Commits {
    /// The latest commits, kept until the next one is made. None outside git.
    pub fn recent(project: &Project) -> Self {
        let Some(head) = head(project) else { return Self::default() };
        let file = Cache::RecentCommits.path(project);
        if let Some(log) = fs::read_to_string(&file).unwrap_or_default().strip_prefix(&head) {
            return Self::parse(log);
        }
        // A failure is kept too, so that a history too slow to read is waited for only once.
        let log = log(project, &[RECENT_COMMITS, &head], SHORT_WAIT).unwrap_or_default();
        files::write_derived(&file, head + &log).logged();
        Self::parse(&log)
    }

    pub fn within(project: &Project, revisions: &[&str]) -> Result<Self> {
        Ok(Self::parse(&log(project, revisions, LONG_WAIT)?))
    }

    fn parse(log: &str) -> Self {
        let mut commits = Self::default();
        for (number, ([id, seconds, parents], files)) in log::parse(log).enumerate() {
            for file in files {
                commits.by_file.entry(file.to_owned()).or_default().push(number);
            }
            commits.by_id.insert(id.to_owned(), number);
            commits.all.push(Commit {
                id: id.to_owned(),
                seconds: seconds.parse().unwrap_or_default(),
                parents: parents.split_whitespace().map(str::to_owned).collect(),
            });
        }
        commits
    }

    /// The changed files that a glob covers, each with the numbers of its commits.
    pub fn changes(&self, glob: &PathGlob) -> impl Iterator<Item = (&String, &Vec<usize>)> {
        let start = glob.literal_prefix().trim_end_matches('/');
        let near = self
            .by_file
            .range(start.to_owned()..)
            .take_while(move |(file, _)| file.starts_with(start));
        near.filter(|(file, _)| glob.covers(file))
    }

    pub fn touching(&self, glob: &PathGlob) -> BTreeSet<usize> {
        self.changes(glob).flat_map(|(_, numbers)| numbers).copied().collect()
    }

    /// Like [`Self::touching`], for many globs together.
    pub fn touching_each<'g>(
        &self,
        globs: impl Iterator<Item = &'g PathGlob> + Clone,
    ) -> Vec<Vec<usize>> {
        let index =
            GlobIndex::new(self.by_file.keys().map(String::as_str).collect(), globs.clone());
        let numbers = |glob| {
            let numbers = index.covered_by(glob).flat_map(|file| &self.by_file[file]).copied();
            Vec::from_iter(numbers.collect::<BTreeSet<_>>())
        };
        globs.map(numbers).collect()
    }

    /// The number of the commit with this id, which may be cut short.
    pub fn find(&self, id: &str) -> Option<usize> {
        let by_start =
            || self.all.iter().position(|commit| id.len() >= 7 && commit.id.starts_with(id));
        self.by_id.get(id).copied().or_else(by_start)
    }

    /// For each commit, whether it is one of these or an ancestor of one.
    pub fn reached_from(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.all.len()];
        let mut next: Vec<usize> = starts.into_iter().collect();
        while let Some(number) = next.pop() {
            if !std::mem::replace(&mut reached[number], true) {
                next.extend(self.all[number].parents.iter().filter_map(|id| self.by_id.get(id)));
            }
        }
        reached
    }
}

fn log(project: &Project, revisions: &[&str], time: Duration) -> Result<String> {
    let options = [&log::format(&["%H", "%ct", "%P"]), "--name-only", "--relative"];
    git(project, &[log::COMMAND, &options, revisions, &["--"]].concat(), time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_branch_is_no_ancestor() {
        let log = "/m|4|a b|/b|3|r|\nsrc/x.rs|/a|2|r|\nsrc/y.rs|src2/z.rs|/r|1||\nREADME|";
        let commits = Commits::parse(&log.replace('|', "\0"));
        assert_eq!(commits.reached_from(commits.find("a")), [false, false, true, true]);
        assert_eq!(commits.touching(&PathGlob::new("src")), [1, 2].into());
        assert_eq!(commits.touching(&PathGlob::new("src2/*.rs")), [2].into());
    }
}
