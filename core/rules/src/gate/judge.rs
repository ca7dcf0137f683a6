//! Holds what is about to happen against the rules of each project that it touches.
//!
//! The agent's own project judges everything. Another project judges the files that lie in it and
//! the commands that run in it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use ctx_base::paths::resolve_links;
use ctx_base::{Logged, Result, Warning, system};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Scan;
use ctx_plugin_api::payload::Edit;

use super::change::Change;
use super::index::Index;
use super::paths::{Extent, Roots, Target, Write};
use super::shell::{self, Effects, Run, Surroundings};
use super::{Hit, Precheck, Subject, built_in, hits, patch, snoozes};

/// How many paths with wildcards one command may have looked up on disk.
const MAX_SEARCHES: usize = 32;

pub fn judge(own: Option<&Project>, cwd: &Path, subjects: &[Subject]) -> Result<Precheck> {
    let own_index = own.map(Index::open).transpose()?;
    let mut effects = effects(own.zip(own_index.as_ref()), cwd, subjects)?;
    let deadline = Instant::now() + shell::MAX_TIME;
    let writes = spelled_writes(&mut effects, deadline);
    let found = projects_touched(own, &effects.runs, &writes, deadline);
    let mut findings = Precheck::default();

    let roots_of = |project: &Project| {
        Roots::of(
            own.into_iter().chain(&found).filter(|other| other.main_root() == project.main_root()),
        )
    };
    let mut seen: HashSet<_> = own.map(Project::main_root).into_iter().collect();
    let others = found.iter().filter(|project| seen.insert(project.main_root()));
    for project in others {
        let roots = roots_of(project);
        let is_inside = |run: &&Run| {
            run.cwd.as_ref().is_some_and(|cwd| roots.relative(&resolve_links(cwd)).is_some())
        };
        let runs: Vec<_> = effects.runs.iter().filter(is_inside).cloned().collect();
        let mut targets = targets(&writes, Some(&roots));
        targets.retain(|target| target.relative.is_some());
        // No prompt has looked at this project's pages. If they cannot be read, the others still rule.
        let index = Scan::of(project).and_then(|_| Index::open(project));
        let mut hits = index
            .and_then(|index| hits::of_rules(&index, &runs, &targets))
            .logged()
            .unwrap_or_default();
        hits.extend(built_in::in_pages(project, &runs, &targets, &effects));
        hits.iter_mut().for_each(|hit| hit.project = Some(project.root().into()));
        findings.add(Some(project), hits);
    }

    let targets = targets(&writes, own.map(roots_of).as_ref());
    let mut hits = built_in::anywhere(&effects.runs, &targets);
    if let Some((project, index)) = own.zip(own_index) {
        hits.extend(hits::of_rules(&index, &effects.runs, &targets)?);
        hits.extend(built_in::in_pages(project, &effects.runs, &targets, &effects));
    }
    findings.add(own, hits);
    findings.hits.sort_by_key(|hit| (Reverse(hit.action), hit.id.clone()));
    findings.warnings.extend((effects.incomplete || Instant::now() >= deadline).then(too_large));
    Ok(findings)
}

impl Precheck {
    fn add(&mut self, project: Option<&Project>, mut hits: Vec<Hit>) {
        let mut seen = HashSet::new();
        hits.retain(|hit| seen.insert(hit.id.clone()));
        if let Some(project) = project.filter(|_| !hits.is_empty()) {
            self.snoozed.extend(snoozes::take_snoozed(project, &mut hits));
        }
        self.hits.extend(hits);
    }
}

fn effects(own: Option<(&Project, &Index)>, cwd: &Path, subjects: &[Subject]) -> Result<Effects> {
    let mut all = Effects::default();
    for subject in subjects {
        match subject {
            Subject::Edit(edit) => all.writes.extend(writes_of(edit, cwd)),
            Subject::Command(command) => {
                // The index knows only its own project's programs.
                if let Some((project, index)) = own
                    && Project::discover(cwd).is_ok_and(|here| here.root() == project.root())
                    && !index.may_concern(command)?
                {
                    continue;
                }
                let surroundings = Surroundings {
                    cwd: Some(cwd.into()),
                    home: system::home_dir().ok(),
                    project: own.map(|(project, _)| project.checkout().into()),
                };
                let effects = shell::effects(command, &surroundings);
                all.runs.extend(effects.runs);
                all.writes.extend(effects.writes);
                all.files.extend(effects.files);
                all.incomplete |= effects.incomplete;
            }
        }
    }
    Ok(all)
}

fn writes_of(edit: &Edit, cwd: &Path) -> Vec<Write> {
    let write = |path: &Path, change| Write {
        path: cwd.join(path),
        extent: Extent::File,
        wildcards: false,
        change: Rc::new(change),
    };
    let patched = patch::changes(&edit.patch, None);
    if !patched.is_empty() {
        return patched.into_iter().map(|(path, change)| write(path.as_ref(), change)).collect();
    }
    let is_paired = edit.paths.len() == edit.replacements.len();
    let change = |path: &PathBuf| match (&edit.content, &edit.replacements[..]) {
        (Some(content), _) => Change::Whole(content.clone()),
        (None, []) => patch::change_of_one_file(&edit.patch),
        (None, all) => {
            let own =
                all.iter().enumerate().filter(|(at, _)| !is_paired || edit.paths[*at] == *path);
            Change::Replace(own.map(|(_, pair)| pair.clone()).collect())
        }
    };
    let paths: BTreeSet<_> = edit.paths.iter().collect();
    paths.into_iter().map(|path| write(path, change(path))).collect()
}

/// Each distinct write, once for each spelling of its path.
fn spelled_writes(effects: &mut Effects, deadline: Instant) -> Vec<(Write, PathBuf)> {
    let (mut seen, mut searches, mut spelled) = (HashSet::new(), 0, Vec::new());
    for write in effects.writes.iter().take_while(|_| Instant::now() < deadline) {
        if write.path.as_os_str().len() > system::LONGEST_PATH {
            effects.incomplete = true;
        } else if seen.insert(write) {
            searches += usize::from(write.needs_search());
            let write =
                Write { wildcards: write.wildcards && searches <= MAX_SEARCHES, ..write.clone() };
            spelled.extend(write.spellings().into_iter().map(|path| (write.clone(), path)));
        }
    }
    spelled
}

/// One for each checkout, other worktrees of the agent's own project included.
fn projects_touched(
    own: Option<&Project>,
    runs: &[Run],
    writes: &[(Write, PathBuf)],
    deadline: Instant,
) -> Vec<Project> {
    let written = writes.iter().filter_map(|(_, path)| path.parent());
    let folders: BTreeSet<_> =
        runs.iter().filter_map(|run| run.cwd.as_deref()).chain(written).collect();
    let mut seen: HashSet<_> =
        own.map(|project| project.checkout().to_owned()).into_iter().collect();
    let folders = folders.into_iter().take_while(|_| Instant::now() < deadline);
    let projects = folders.filter_map(|folder| Project::discover(folder).ok());
    projects.filter(|project| seen.insert(project.checkout().to_owned())).collect()
}

fn targets(writes: &[(Write, PathBuf)], roots: Option<&Roots>) -> Vec<Target> {
    writes.iter().flat_map(|(write, path)| write.targets(path, roots)).collect()
}

fn too_large() -> Warning {
    Warning::new(
        "too_large",
        "the command is too large or too deeply nested to be checked in full; split it up",
    )
}
