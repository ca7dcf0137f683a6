//! Which rules hold. In doubt a rule stays: a page that is broken or in conflict keeps the rules of every version.

use std::collections::{HashMap, HashSet};

use ctx_base::{Logged, text};
use ctx_knowledge::catalog::{Catalog, Entry, Summary};
use ctx_knowledge::page::{Page, PagePath, Rule, Statuses, yaml};
use ctx_knowledge::{Project, store, sync};

const MAX_REASON_CHARS: usize = 600;

#[derive(Debug)]
pub struct PageRules {
    pub path: PagePath,
    pub title: String,
    /// The page's summary and the start of its text. A rule may have a reason of its own.
    pub reason: String,
    pub rules: Vec<Rule>,
}

/// Sorted by path.
pub fn rules_in_force(project: &Project, catalog: &Catalog) -> Vec<PageRules> {
    let conflicts = remote_versions(project);
    let matters = |entry: &&Entry| {
        entry.hints().is_none_or(|hints| hints.has_rules || hints.supersedes)
            || conflicts.contains_key(&entry.path)
    };
    let entries = catalog.entries().iter().filter(matters);
    let pages: Vec<_> = entries
        .filter_map(|entry| Some((&entry.path, merged(project, entry, &conflicts)?)))
        .collect();
    let statuses = Statuses::new(pages.iter().map(|(path, page)| (*path, &page.meta)));
    let holding = pages.iter().filter(|(path, page)| statuses.of(path, page.meta.status).holds());
    holding
        .filter(|(_, page)| !page.meta.rules.is_empty())
        .map(|(path, page)| PageRules {
            path: (*path).clone(),
            title: page.title.clone(),
            reason: reason(page),
            rules: page.meta.rules.clone(),
        })
        .collect()
}

/// A page as the gate sees it.
pub fn effective_page(project: &Project, entry: &Entry) -> Option<Summary> {
    merged(project, entry, &remote_versions(project))
}

fn remote_versions(project: &Project) -> HashMap<PagePath, Vec<u8>> {
    // Whatever is wrong with the sync state, the pages on disk still rule.
    sync::conflict_versions(project).unwrap_or_default().into_iter().collect()
}

fn merged(
    project: &Project,
    entry: &Entry,
    conflicts: &HashMap<PagePath, Vec<u8>>,
) -> Option<Summary> {
    let broken =
        entry.invalid.as_ref().and_then(|_| store::read_bytes(project, &entry.path).logged()?);
    let others = broken.iter().chain(conflicts.get(&entry.path));
    let mut versions = entry
        .last_valid()
        .into_iter()
        .chain(others.flat_map(|bytes| readable_versions(&entry.path, bytes)));
    let mut page = versions.next()?;
    for other in versions.filter(|other| other.meta.status.holds()) {
        if !page.meta.status.holds() {
            page = other;
            continue;
        }
        let known: HashSet<_> = page.meta.rules.iter().collect();
        let more: Vec<_> =
            other.meta.rules.into_iter().filter(|rule| !known.contains(rule)).collect();
        page.meta.rules.extend(more);
    }
    Some(page)
}

/// What can be read from a page that may be broken: each side of its conflict markers, or else its rules alone.
pub fn readable_versions(path: &PagePath, bytes: &[u8]) -> Vec<Summary> {
    let text = text::with_lf(&text::decode(bytes).text.replace('\0', "")).into_owned();
    let read = |side: String| {
        Page::parse(path, side.as_bytes())
            .or_else(|_| Page::parse(path, only_rules(&side).as_bytes()))
    };
    let pages = sides(&text).map(read).into_iter().flatten();
    pages.map(Summary::from).collect()
}

fn sides(text: &str) -> [String; 2] {
    let (mut sides, mut inside, mut wanted) = ([String::new(), String::new()], false, [true, true]);
    for line in text.split_inclusive('\n') {
        (inside, wanted) = match (line.get(..7), inside) {
            (Some("<<<<<<<"), _) => (true, [true, false]),
            (Some("|||||||"), true) => (true, [false, false]),
            (Some("======="), true) => (true, [false, true]),
            (Some(">>>>>>>"), true) => (false, [true, true]),
            _ => {
                sides
                    .iter_mut()
                    .zip(wanted)
                    .filter(|(_, wanted)| *wanted)
                    .for_each(|(side, _)| side.push_str(line));
                continue;
            }
        };
    }
    sides
}

/// The page without the keys that do not bear on its rules, one of which may be what broke it.
fn only_rules(text: &str) -> String {
    let (front_matter, body) = yaml::split(text).unwrap_or((text, ""));
    let (mut kept, mut keeping) = (String::from("---\n"), false);
    for line in front_matter.lines() {
        if !line.starts_with([' ', '\t', '-', ']']) && !line.is_empty() {
            keeping = line.starts_with('#') && keeping
                || ["rules:", "status:"].iter().any(|key| line.to_lowercase().starts_with(key));
        }
        if keeping {
            kept.extend([line, "\n"]);
        }
    }
    kept + "---\n" + body
}

fn reason(page: &Summary) -> String {
    let reason = match &page.meta.reasoning_summary {
        Some(summary) if !page.lead.contains(summary.trim_end_matches('.')) => {
            format!("{}. {}", summary.trim_end_matches('.'), page.lead)
        }
        _ if page.lead.is_empty() => page.title.clone(),
        _ => page.lead.clone(),
    };
    text::one_line(&reason, MAX_REASON_CHARS)
}
