//! The pages whose code a branch changed without confirming them.

use std::collections::BTreeSet;

use ctx_base::{Code, Error, Logged, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::{Catalog, Summary};
use ctx_knowledge::page::{PagePath, PathGlob};
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::recall::commits::{self, Commits};
use schemars::JsonSchema;
use serde::Serialize;

const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

#[derive(Debug, Serialize, JsonSchema)]
pub struct Drift {
    /// What the branch was compared with.
    pub bases: Vec<String>,
    pub pages: Vec<Drifted>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Drifted {
    pub path: PagePath,
    pub slug: String,
    pub title: String,
    /// The files that it governs and that changed after its last confirmation.
    pub files: Vec<String>,
    pub commits: Vec<String>,
}

impl Drift {
    /// The error of `--check`, if any page is listed.
    pub fn outcome(&self) -> Result<()> {
        let Some(first) = self.pages.first() else { return Ok(()) };
        let message = format!("{} not confirmed", text::count(self.pages.len(), "page"));
        Err(Error::new(Code::CheckFailed, message).advise(format!("ctx confirm {}", first.slug)))
    }
}

pub fn drift(project: &Project, base: Option<&str>) -> Result<Drift> {
    let repository = commits::repository(project).ok_or_else(|| {
        Error::usage("drift compares branches, and this project is not in git").advise("git init")
    })?;
    let Some(head) = commits::head(project) else {
        return Ok(Drift { bases: Vec::new(), pages: Vec::new() });
    };
    let resolve = |name: &str| {
        Some(repository.revparse_single(name).logged()?.peel_to_commit().logged()?.id())
    };
    let bases = match base {
        Some(base) => vec![base.to_owned()],
        None => trunks(project.branch().as_deref(), |name| resolve(name).is_some())?,
    };
    let mut revisions = vec![head.clone()];
    for base in &bases {
        let unknown =
            || Error::new(Code::ShaNotFound, format!("there is no branch or commit `{base}`"));
        revisions.push(format!(
            "^{}",
            resolve(base).ok_or_else(|| unknown().advise("git branch --all"))?
        ));
    }
    let commits =
        Commits::within(project, &revisions.iter().map(String::as_str).collect::<Vec<_>>())?;
    let catalog = Catalog::load(project)?;
    let mut is_unchanged_since = commits::comparer(project, &repository, &head);
    let pages = catalog
        .governing()
        .filter(|(path, _)| path.is_own())
        .filter_map(|(path, summary)| drifted(path, &summary, &commits, &mut is_unchanged_since));
    Ok(Drift { bases, pages: pages.collect() })
}

/// A branch's own commits are those that no trunk has. On a trunk they are the ones not pushed.
fn trunks(current: Option<&str>, exists: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let names = TRUNKS.iter().flat_map(|name| [format!("origin/{name}"), (*name).to_owned()]);
    let mut trunks: Vec<String> =
        names.chain(["origin/HEAD".to_owned()]).filter(|name| exists(name)).collect();
    if trunks.len() > 1 {
        trunks.retain(|name| Some(name.as_str()) != current);
    }
    if trunks.is_empty() {
        let message = "found no main branch to compare with; name one";
        return Err(Error::usage(message).advise("ctx drift --base <branch>"));
    }
    Ok(trunks)
}

fn drifted(
    path: &PagePath,
    summary: &Summary,
    commits: &Commits,
    mut is_unchanged_since: impl FnMut(&str, &str) -> bool,
) -> Option<Drifted> {
    let globs: Vec<PathGlob> = summary.meta.paths.iter().map(|glob| PathGlob::new(glob)).collect();
    let mut changes: Vec<_> = globs.iter().flat_map(|glob| commits.changes(glob)).collect();
    let confirmed = summary.meta.verified.as_ref().and_then(|verified| verified.commit.as_deref());
    // An amend or a rebase replaces the confirmed commit, but not the code that was looked at.
    changes.retain(|(file, _)| !confirmed.is_some_and(|commit| is_unchanged_since(commit, file)));
    if changes.is_empty() {
        return None;
    }
    let confirmed = confirmed.and_then(|commit| commits.find(commit));
    // Where pages are committed with the code, a commit that edits the page confirms it too.
    let edits = commits.touching(&PathGlob::new(&format!("{FOLDER}/{path}")));
    let confirmed_commits = commits.reached_from(edits.into_iter().chain(confirmed));
    let (mut files, mut open) = (BTreeSet::new(), BTreeSet::new());
    for (file, numbers) in changes {
        for number in numbers.iter().filter(|number| !confirmed_commits[**number]) {
            files.insert(file.clone());
            open.insert(*number);
        }
    }
    (!open.is_empty()).then(|| Drifted {
        path: path.clone(),
        slug: path.slug().to_owned(),
        title: summary.title.clone(),
        files: files.into_iter().collect(),
        commits: open.into_iter().map(|number| commits.all[number].id.clone()).collect(),
    })
}
