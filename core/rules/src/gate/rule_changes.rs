//! The keys of a page that act by themselves, and what a change to them comes to.

use std::collections::HashSet;
use std::hash::Hash;

use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Edit, Meta, PagePath, Rule};
use serde::{Deserialize, Serialize};

use super::shell::UNKNOWN;
use super::{describe, effective_page};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Rules,
    Verify,
    Status,
    Supersedes,
}

/// The keys that a page acts by now. A page that does not exist has those of the followed pages
/// that it would take the place of, since writing it ends their rules.
pub fn current(project: &Project, catalog: &Catalog, path: &PagePath) -> Meta {
    let page = catalog.get(path).and_then(|entry| effective_page(project, entry));
    page.map(|page| page.meta).unwrap_or_else(|| {
        let statuses = catalog.statuses();
        let shadowed = catalog.shadowed_by(path).filter_map(|entry| {
            let meta = effective_page(project, entry)?.meta;
            statuses.of(&entry.path, meta.status).holds().then_some(meta.rules)
        });
        Meta { rules: shadowed.flatten().collect(), ..Meta::default() }
    })
}

/// A slug that only running a command would reveal may be that of any page.
pub fn has_rules(project: &Project, catalog: &Catalog, slug: &str) -> bool {
    let mut named = catalog.entries().iter().filter(|entry| entry.path.slug() == slug);
    slug.contains(UNKNOWN)
        || named.any(|entry| !current(project, catalog, &entry.path).rules.is_empty())
}

/// The keys whose change would add or remove a rule or a verify command. `has_rules` knows the other pages.
pub fn needing_review(before: &Meta, after: &Meta, has_rules: impl Fn(&str) -> bool) -> Vec<Key> {
    let replaces_rules = before.supersedes.iter().any(|slug| has_rules(slug));
    let switches_own_rules =
        !before.rules.is_empty() && before.status.holds() != after.status.holds();
    let keys = [
        (Key::Rules, differences(&before.rules, &after.rules).next().is_some()),
        (Key::Verify, before.verify != after.verify),
        (
            Key::Status,
            switches_own_rules
                || replaces_rules && before.status.was_accepted() != after.status.was_accepted(),
        ),
        (
            Key::Supersedes,
            differences(&before.supersedes, &after.supersedes).any(|slug| has_rules(slug)),
        ),
    ];
    keys.into_iter().filter(|(_, changes)| *changes).map(|(key, _)| key).collect()
}

/// Sets `keys` as `meta` has them.
pub fn taken_from(meta: &Meta, keys: &[Key]) -> Edit {
    keys.iter().fold(Edit::default(), |edit, key| match key {
        Key::Rules => edit.set("rules", &meta.rules),
        Key::Verify => edit.set("verify", &meta.verify),
        Key::Status => edit.set("status", meta.status),
        Key::Supersedes => edit.set("supersedes", &meta.supersedes),
    })
}

/// The `current` rules, with what a proposal added to `base` and without what it took from it.
pub fn rebased(base: &[Rule], proposed: &[Rule], current: &[Rule]) -> Vec<Rule> {
    let [removed, added]: [Vec<_>; 2] =
        [missing(base, proposed), missing(proposed, base)].map(|rules| rules.cloned().collect());
    missing(current, &removed).chain(missing(&added, current)).cloned().collect()
}

/// One line for each change that a person should know of before accepting.
pub fn between(before: &Meta, after: &Meta) -> Vec<String> {
    let rules = |meta: &Meta| if meta.status.holds() { meta.rules.clone() } else { Vec::new() };
    let (old, new) = (rules(before), rules(after));
    let mut lines: Vec<_> =
        missing(&old, &new).map(|rule| format!("remove rule: {}", describe(rule))).collect();
    lines.extend(missing(&new, &old).map(|rule| format!("add rule: {}", describe(rule))));
    if before.verify != after.verify {
        lines.push(after.verify.as_ref().map_or("remove the verify command".into(), |command| {
            format!("set verify: `{command}`")
        }));
    }
    if before.status != after.status {
        lines.push(format!("set status: {}", after.status.name()));
    }
    lines.extend(
        missing(&after.supersedes, &before.supersedes)
            .map(|slug| format!("supersede {slug}, and end its rules")),
    );
    lines.extend(
        missing(&before.supersedes, &after.supersedes)
            .map(|slug| format!("no longer supersede {slug}")),
    );
    lines
}

fn missing<'a, T: Eq + Hash>(items: &'a [T], from: &'a [T]) -> impl Iterator<Item = &'a T> {
    let from: HashSet<_> = from.iter().collect();
    items.iter().filter(move |item| !from.contains(item))
}

fn differences<'a, T: Eq + Hash>(one: &'a [T], other: &'a [T]) -> impl Iterator<Item = &'a T> {
    missing(one, other).chain(missing(other, one))
}
