//! Parses each rule once, and joins it with all that a hit has to say.

use ctx_base::{system, text, threads};
use ctx_knowledge::catalog::{Catalog, Entry};
use ctx_knowledge::page::{PagePath, Rule};
use serde::{Deserialize, Serialize};

use super::command_rule::CommandRule;
use super::{MAX_RULE_BYTES, PageRules, pattern, rule_id, rule_problem};

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub id: String,
    pub rule: Rule,
    pub command: Option<CommandRule>,
    pub exempt: Vec<CommandRule>,
    pub page: PagePath,
    pub title: String,
    pub reason: String,
}

pub fn compile(pages: &[PageRules]) -> Vec<Compiled> {
    let home = system::home_dir().ok();
    let rules = pages.iter().flat_map(|page| page.rules.iter().map(move |rule| (page, rule)));
    let rules: Vec<_> = rules.filter(|(_, rule)| pattern(rule).len() <= MAX_RULE_BYTES).collect();
    threads::in_parallel(&rules, |&(page, rule)| {
        let command =
            rule.command.as_ref().and_then(|text| CommandRule::parse(text, home.as_deref()));
        let exempt = rule
            .unless
            .iter()
            .filter_map(|text| command.as_ref()?.exception(text, home.as_deref()));
        Compiled {
            id: rule_id(page.path.slug(), rule),
            rule: rule.clone(),
            exempt: exempt.collect(),
            command,
            page: page.path.clone(),
            title: page.title.clone(),
            reason: rule.reason.as_ref().map_or_else(
                || page.reason.clone(),
                |reason| text::one_line(reason, MAX_RULE_BYTES),
            ),
        }
    })
}

pub fn problems(catalog: &Catalog, pages: &[PageRules]) -> impl Iterator<Item = String> {
    let broken = catalog.entries().iter().filter_map(|entry| {
        Some(format!(
            "{}: {}. Until it is fixed, its last valid rules apply",
            entry.path,
            entry.invalid.as_ref()?
        ))
    });
    let useless = pages.iter().flat_map(|page| {
        page.rules
            .iter()
            .filter_map(rule_problem)
            .map(|problem| format!("{}: {problem}", page.path))
    });
    let odd = catalog
        .entries()
        .iter()
        .filter(|entry| entry.hints().is_some_and(|it| it.has_unreadable_values));
    let unreadable = odd.filter_map(Entry::page).flat_map(|(path, page)| {
        let rules = page.unreadable.into_iter().filter(|value| value.key == "rules");
        rules.map(move |value| format!("{path}: {}", value.message()))
    });
    broken.chain(unreadable).chain(useless)
}
