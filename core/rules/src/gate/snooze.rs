//! Rules that this machine's user has silenced for a time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::time::{self, Time};
use ctx_base::{Code, Error, Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Hit, compile, describe, rule_id, rules_in_force};

const MAX_SECONDS: i64 = 30 * 24 * 3600;

/// When each rule applies again, by its id.
type Ends = BTreeMap<String, Time>;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Snoozes {
    /// All that are running.
    pub snoozes: Vec<Snooze>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Snooze {
    pub id: String,
    pub rule: String,
    pub until: Time,
}

/// A name is a hit's id, or a slug for all the rules of that page.
pub fn start(project: &Project, names: &[String], span: &str) -> Result<Snoozes> {
    let seconds = time::seconds_in(span).filter(|seconds| (1..=MAX_SECONDS).contains(seconds));
    let seconds = seconds.ok_or_else(|| {
        Error::usage(format!(
            "`{span}` is not a time between 1s and 30d; write it as 30m, 2h or 1d"
        ))
    })?;
    let mut ids: Vec<_> = rules(project)?.into_keys().collect();
    ids.retain(|id| names.iter().any(|name| is_named(id, name)));
    if let Some(name) = names.iter().find(|name| !ids.iter().any(|id| is_named(id, name))) {
        let message =
            format!("no rule in force has the id or the page `{name}`; a hit shows its id");
        return Err(Error::new(Code::NotFound, message).advise("ctx precheck --command '…'"));
    }
    let until = Time::from_seconds(Time::now().seconds() + seconds);
    change(project, |ends| ends.extend(ids.into_iter().map(|id| (id, until))))
}

/// Ends the snoozes that are named, or all if none is.
pub fn clear(project: &Project, names: &[String]) -> Result<Snoozes> {
    let stays = |id: &str| !names.is_empty() && !names.iter().any(|name| is_named(id, name));
    change(project, |ends| ends.retain(|id, _| stays(id)))
}

pub fn list(project: &Project) -> Result<Snoozes> {
    let mut rules = rules(project)?;
    let snoozes = running(project)
        .into_iter()
        .filter_map(|(id, until)| Some(Snooze { rule: rules.remove(&id)?, id, until }));
    Ok(Snoozes { snoozes: snoozes.collect() })
}

pub(super) fn take_snoozed(project: &Project, hits: &mut Vec<Hit>) -> Vec<Hit> {
    let running = running(project);
    hits.extract_if(.., |hit| running.contains_key(&hit.id)).collect()
}

fn is_named(id: &str, name: &str) -> bool {
    id == name || id.split(':').next() == Some(name)
}

/// The description of each rule, by its id.
fn rules(project: &Project) -> Result<BTreeMap<String, String>> {
    let pages =
        rules_in_force(project, &Catalog::load(project)?).into_iter().chain(compile::own_rules());
    let described = pages.flat_map(|page| {
        page.rules.into_iter().map(move |rule| (rule_id(page.path.slug(), &rule), describe(&rule)))
    });
    Ok(described.collect())
}

/// A file that cannot be read silences nothing.
fn running(project: &Project) -> Ends {
    let mut ends: Ends = files::read_json(&file(project)).unwrap_or_default();
    ends.retain(|_, until| *until > Time::now());
    ends
}

fn change(project: &Project, edit: impl FnOnce(&mut Ends)) -> Result<Snoozes> {
    let _turn = files::lock(&file(project).with_extension("lock"))?;
    let mut ends = running(project);
    edit(&mut ends);
    files::write_private(&file(project), serde_json::to_vec_pretty(&ends)?)?;
    list(project)
}

fn file(project: &Project) -> PathBuf {
    project.local_dir().join("snoozes.json")
}
