//! Which of one project's rules a command or a write hits.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use ctx_base::paths::resolve_links;
use ctx_base::{Result, system, text};
use ctx_knowledge::page::Rule;
use ctx_knowledge::project::FOLDER;

use super::change::{Change, Versions};
use super::compile::Compiled;
use super::content_rule::ContentRule;
use super::index::Index;
use super::path_rule::PathRule;
use super::paths::Target;
use super::shell::{self, Run};
use super::{Hit, glob_of};

const MAX_MATCHED_CHARS: usize = 200;

pub fn of_rules(index: &Index, runs: &[Run], targets: &[Target]) -> Result<Vec<Hit>> {
    let commands = index.for_runs(runs)?.into_iter();
    let mut hits: Vec<_> = commands.filter_map(|rule| command_hit(rule, runs)).collect();
    let Some(first) = targets.first() else { return Ok(hits) };
    let rules = index.for_targets(targets)?;
    let home =
        system::home_dir().ok().filter(|_| !rules.is_empty()).map(|home| resolve_links(&home));
    let versions = vec![OnceCell::new(); targets.len()];
    for rule in rules {
        let scope = Scope::of(&rule.rule, first.ignores_case, home.as_deref());
        let mut reached = targets.iter().zip(&versions).filter(|(target, _)| scope.holds(target));
        let matched = match reached.clone().next().and_then(|_| ContentRule::of(&rule.rule)) {
            None => reached.next().map(|(target, _)| target.shown()),
            Some(Err(_)) => None,
            Some(Ok(content)) => reached.find_map(|(target, versions)| {
                let versions = versions.get_or_init(|| versions_of(target)).as_ref()?;
                let text = added_text(&content, &target.change, versions)?;
                Some(format!("{text} in {}", target.shown()))
            }),
        };
        hits.extend(matched.map(|matched| hit(rule, &matched)));
    }
    Ok(hits)
}

/// The files that a path or content rule is about.
pub struct Scope<'a> {
    protected: PathRule,
    exempt: Vec<PathRule>,
    is_about_content: bool,
    names_pages: bool,
    home: Option<&'a Path>,
}

impl<'a> Scope<'a> {
    pub fn of(rule: &Rule, ignores_case: bool, home: Option<&'a Path>) -> Self {
        let glob = glob_of(rule).unwrap_or_default();
        Self {
            protected: PathRule::new(glob, ignores_case),
            exempt: rule.unless.iter().map(|glob| PathRule::new(glob, ignores_case)).collect(),
            is_about_content: rule.forbidden_content().is_some(),
            names_pages: glob.contains(FOLDER),
            home,
        }
    }

    pub fn holds(&self, target: &Target) -> bool {
        // A page has to be able to quote what it forbids.
        let is_page = target.relative.as_ref().is_some_and(|path| path.starts_with(FOLDER));
        let is_reached = match self.is_about_content {
            true => self.protected.covers(target, self.home) && (!is_page || self.names_pages),
            false => self.protected.is_hit_by(target, self.home),
        };
        is_reached && !self.exempt.iter().any(|exempt| exempt.covers(target, self.home))
    }
}

fn versions_of(target: &Target) -> Option<Versions> {
    match *target.change {
        // A file that is moved or copied brings only text that was there already.
        Change::Same | Change::Remove | Change::CopyOf(_) => None,
        _ => target.change.versions(&target.absolute),
    }
}

fn added_text<'a>(
    content: &ContentRule,
    change: &Change,
    versions: &'a Versions,
) -> Option<&'a str> {
    // Code that names a text which the file holds may well be taking it out.
    if matches!(change, Change::Code(_)) && content.is_in(&versions.before) {
        return None;
    }
    content.added(&versions.before, &versions.after).first().map(|(_, text)| *text)
}

fn command_hit(rule: Compiled, runs: &[Run]) -> Option<Hit> {
    let exempt: HashSet<_> = rule.exempt.iter().flat_map(|exempt| exempt.matches(runs)).collect();
    let at = rule.command.as_ref()?.matches(runs).find(|at| !exempt.contains(at))?;
    Some(hit(rule, &runs[at].line()))
}

fn hit(Compiled { id, rule, page, title, reason, .. }: Compiled, matched: &str) -> Hit {
    Hit {
        id,
        action: rule.action,
        content: rule.forbidden_content().map(String::from),
        command: rule.command,
        path: rule.path,
        matched: shortened(matched),
        page: Some(page),
        project: None,
        title,
        reason,
    }
}

pub fn shortened(matched: &str) -> String {
    text::one_line(&matched.replace(shell::UNKNOWN, "…"), MAX_MATCHED_CHARS)
}
