//! Holds what is about to happen against the compiled rules.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use ctx_base::paths::resolve_links;
use ctx_base::{Result, Warning, system, text};
use ctx_knowledge::Project;

use super::compile::Compiled;
use super::index::Index;
use super::path_rule::PathRule;
use super::paths::{Extent, Target, Write};
use super::shell::{self, Run, Surroundings};
use super::{Hit, Subject};

const MAX_MATCHED_CHARS: usize = 200;
/// How many paths with wildcards one command may have looked up on disk.
const MAX_SEARCHES: usize = 32;

/// The strictest hit comes first.
pub fn hits(
    project: &Project,
    index: &Index,
    cwd: &Path,
    subjects: &[Subject],
) -> Result<(Vec<Hit>, Vec<Warning>)> {
    let home = system::home_dir().ok();
    let (mut hits, mut writes, mut incomplete) = (Vec::new(), Vec::new(), false);
    for subject in subjects {
        match subject {
            Subject::Paths(paths) => {
                writes.extend(paths.iter().map(|path| Write {
                    path: cwd.join(path),
                    extent: Extent::File,
                    wildcards: false,
                }));
            }
            Subject::Command(command) if index.may_concern(command)? => {
                let surroundings = Surroundings {
                    cwd: Some(cwd.into()),
                    home: home.clone(),
                    project: Some(project.checkout().into()),
                };
                let effects = shell::effects(command, &surroundings);
                hits.extend(
                    index
                        .for_runs(&effects.runs)?
                        .into_iter()
                        .filter_map(|rule| command_hit(rule, &effects.runs)),
                );
                writes.extend(effects.writes);
                incomplete |= effects.incomplete;
            }
            Subject::Command(_) => {}
        }
    }
    if !writes.is_empty() && index.has_path_rules()? {
        let targets = targets(project, writes, &mut incomplete);
        let home = home.map(|home| resolve_links(&home));
        hits.extend(
            index
                .for_targets(&targets)?
                .into_iter()
                .filter_map(|rule| path_hit(rule, &targets, home.as_deref())),
        );
    }
    hits.sort_by_key(|hit| (Reverse(hit.action), hit.id.clone()));
    let mut seen = HashSet::new();
    hits.retain(|hit| seen.insert(hit.id.clone()));
    Ok((hits, incomplete.then(too_large).into_iter().collect()))
}

fn targets(project: &Project, writes: Vec<Write>, incomplete: &mut bool) -> Vec<Target> {
    let deadline = Instant::now() + shell::MAX_TIME;
    let (mut seen, mut searches) = (HashSet::new(), 0);
    let distinct = writes.into_iter().filter(|write| seen.insert(write.clone()));
    let checked = distinct.filter(|write| {
        let is_within =
            write.path.as_os_str().len() <= system::LONGEST_PATH && Instant::now() < deadline;
        *incomplete |= !is_within;
        is_within
    });
    let bounded = checked.map(|write| {
        searches += usize::from(write.needs_search());
        Write { wildcards: write.wildcards && searches <= MAX_SEARCHES, ..write }
    });
    bounded.flat_map(|write| write.targets(project)).collect()
}

fn command_hit(rule: Compiled, runs: &[Run]) -> Option<Hit> {
    let exempt: HashSet<_> = rule.exempt.iter().flat_map(|exempt| exempt.matches(runs)).collect();
    let at = rule.command.as_ref()?.matches(runs).find(|at| !exempt.contains(at))?;
    Some(hit(rule, &runs[at].line()))
}

fn path_hit(rule: Compiled, targets: &[Target], home: Option<&Path>) -> Option<Hit> {
    let protected = PathRule::new(rule.rule.path.as_deref()?);
    let exempt: Vec<_> = rule.rule.unless.iter().map(|glob| PathRule::new(glob)).collect();
    let is_exempt = |target: &Target| {
        let itself = Target { extent: Extent::File, ..target.clone() };
        exempt.iter().any(|exempt| exempt.is_hit_by(&itself, home))
    };
    let target =
        targets.iter().find(|target| protected.is_hit_by(target, home) && !is_exempt(target))?;
    let matched = target
        .relative
        .clone()
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| target.absolute.display().to_string());
    Some(hit(rule, &matched))
}

fn hit(Compiled { id, rule, page, title, reason, .. }: Compiled, matched: &str) -> Hit {
    let matched = text::one_line(&matched.replace(shell::UNKNOWN, "…"), MAX_MATCHED_CHARS);
    Hit {
        id,
        action: rule.action,
        command: rule.command,
        path: rule.path,
        matched,
        page,
        title,
        reason,
    }
}

fn too_large() -> Warning {
    Warning::new(
        "too_large",
        "the command is too large or too deeply nested to be checked in full; split it up",
    )
}
