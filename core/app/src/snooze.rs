//! `ctx snooze`: silences rules on this machine for a time.

use std::collections::BTreeMap;

use ctx_base::time::{self, Time};
use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_rules::gate::{self, snoozes};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_SECONDS: i64 = 30 * 24 * 3600;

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
        let message = format!(
            "`{name}` is not the id or the page of an active rule; `ctx precheck` shows a rule's id"
        );
        return Err(Error::new(Code::NotFound, message).advise("ctx precheck --command '…'"));
    }
    let until = Time::from_seconds(Time::now().seconds() + seconds);
    snoozes::change(project, |ends| ends.extend(ids.into_iter().map(|id| (id, until))))?;
    list(project)
}

/// Ends the snoozes that are named, or all if none is.
pub fn clear(project: &Project, names: &[String]) -> Result<Snoozes> {
    let stays = |id: &str| !names.is_empty() && !names.iter().any(|name| is_named(id, name));
    snoozes::change(project, |ends| ends.retain(|id, _| stays(id)))?;
    list(project)
}

pub fn list(project: &Project) -> Result<Snoozes> {
    let mut rules = rules(project)?;
    let snoozes = snoozes::running(project)
        .into_iter()
        .filter_map(|(id, until)| Some(Snooze { rule: rules.remove(&id)?, id, until }));
    Ok(Snoozes { snoozes: snoozes.collect() })
}

fn is_named(id: &str, name: &str) -> bool {
    id == name || id.split(':').next() == Some(name)
}

/// The description of each rule, by its id.
fn rules(project: &Project) -> Result<BTreeMap<String, String>> {
    let pages = gate::rules_in_force(project, &Catalog::load(project)?);
    let described = pages.into_iter().flat_map(|page| {
        let slug = page.path.slug().to_owned();
        page.rules.into_iter().map(move |rule| (gate::rule_id(&slug, &rule), gate::describe(&rule)))
    });
    let built_in = gate::built_in::ALL.map(|rule| (rule.id.into(), rule.title.into()));
    Ok(described.chain(built_in).collect())
}
