//! Turns one file into what its page will say. The body is kept whole, and so is the front
//! matter, as one string: none of its keys takes effect except those that are read here.

use std::collections::HashSet;

use ctx_base::time::Time;
use ctx_base::{Logged, Result, text};
use ctx_knowledge::page::{
    self, Action, Edit, Meta, Page, PagePath, PageType, Rule, SCHEMA, Status,
};
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::front_matter::{FrontMatter, items_of};
use super::record::{self, Record};
use super::survey::{Detector, Found, skill_name, stem_of};

/// The keys under which agents and tools keep a rule's globs.
const GLOB_KEYS: [&str; 5] = ["globs", "glob", "paths", "applyto", "filematchpattern"];
/// The keys with which agents mark a rule that always applies, whatever globs it still has.
const ALWAYS: [(&str, &str); 3] =
    [("alwaysapply", "true"), ("trigger", "always_on"), ("inclusion", "always")];
const WHEN_KEYS: [&str; 4] = ["when", "applieswhen", "whentouse", "symptoms"];
const MAX_PHRASES: usize = 12;
/// ContextVC's types, which are our kinds.
const KINDS: [&str; 6] = ["codemap", "constraint", "decision", "failure", "howto", "preference"];
const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug)]
pub struct Draft {
    pub detector: Detector,
    pub page_type: PageType,
    pub title: String,
    /// `supersedes`, `related` and `sources` name other files, until they are resolved to slugs.
    pub meta: Meta,
    /// The name that other files of its store know it by.
    pub id: Option<String>,
    /// The files that it says have replaced it.
    pub successors: Vec<String>,
    pub unreadable_rules: usize,
    pub front_matter: String,
    pub body: String,
}

/// A ContextVC object's tie to a command or a file.
#[derive(Deserialize)]
struct Binding {
    kind: String,
    pattern: Option<String>,
    path: Option<String>,
    enforcement: Option<String>,
}

/// Whether every line is a heading, or an item that starts with a link to another file.
fn is_index(body: &str) -> bool {
    let is_entry = |line: &str| {
        line.trim_start_matches(['-', '*', ' ']).starts_with('[') && line.contains(".md)")
    };
    body.lines().all(|line| line.trim().is_empty() || line.starts_with('#') || is_entry(line))
}

impl Draft {
    /// `None` for a file that says nothing of its own.
    pub fn read(found: &Found, name: &str, text: &str) -> Option<Self> {
        let (front, body) = FrontMatter::split(text);
        let summary = front.text(&["reasoningsummary", "summary", "description"]);
        let only_includes = body.split_whitespace().all(|word| word.starts_with('@'));
        let is_agent_file = found.detector == Detector::AgentFiles;
        if only_includes && (front.raw.is_empty() || (is_agent_file && summary.is_none())) {
            return None;
        }
        if stem_of(name) == "MEMORY" && is_index(body) {
            return None;
        }
        let sections = page::sections(body);
        let record = Record::read(if is_agent_file { "" } else { body })
            .with_status(front.text(&["status"]));
        let argues =
            sections.iter().any(|section| section.heading.to_lowercase().starts_with("decision"));
        let detector = match found.detector {
            Detector::Docs if argues && record.status().is_some() => Detector::Decisions,
            Detector::Docs if !front.list(&GLOB_KEYS[..1]).is_empty() => Detector::AgentFiles,
            detector => detector,
        };
        let is_record = matches!(detector, Detector::Decisions | Detector::KbTree);
        let field = |names: &[&str]| record.field(names).filter(|_| is_record);
        let listed = |names: &[&str]| items_of(&field(names).unwrap_or_default());
        let named = |key: &str| {
            front.list(&[key]).iter().flat_map(|name| reference(name)).collect::<Vec<_>>()
        };
        let successors = [named("supersededby"), record.successors()].concat();
        let is_retired = |status: &Status| matches!(status, Status::Superseded | Status::Rejected);
        // Some teams move a record to a folder such as `rejected/`, and leave its text.
        let folder =
            name.rsplit('/').nth(1).filter(|it| is_record && it.chars().all(char::is_alphabetic));
        let status = folder.and_then(Status::from_word).filter(is_retired).or(record.status());
        let status = status.filter(|status| is_record || is_retired(status));
        let tags = tags_of([front.list(&["tags", "tag"]), listed(&["tags"])].concat());
        let is_object = front.text(&["type"]).is_some_and(|word| KINDS.contains(&word.as_str()));
        let scope = if is_object { front.list(&["scope"]) } else { Vec::new() };
        let mut globs = [front.list(&GLOB_KEYS), listed(&["paths"]), scope].concat();
        if ALWAYS
            .iter()
            .any(|(key, on)| front.text(&[key]).is_some_and(|it| it.eq_ignore_ascii_case(on)))
        {
            globs.clear();
        }
        let skill = skill_name(name).map(|folder| front.text(&["name"]).unwrap_or(folder.into()));
        let mut when = front.phrases(&WHEN_KEYS);
        // An agent reads these descriptions to decide when to load the file.
        if skill.is_some() || detector == Detector::AgentFiles {
            when.extend(front.phrases(&["description"]));
        }
        when.truncate(MAX_PHRASES);
        let authors = front.list(&["author", "authors", "deciders", "decisionmakers"]).join(", ");
        let date = front.text(&["created", "date"]).or_else(|| field(&["date"]));
        let heading = sections
            .iter()
            .filter(|section| section.level > 0)
            // A later heading of a skill names a step or an example.
            .take(if skill.is_some() { 1 } else { usize::MAX })
            .find(|section| section.level == 1)
            .map(|section| section.heading.clone());
        let title = front.text(&["title"]).or(heading).filter(|title| !title.is_empty());
        let title =
            title.filter(|it| skill.is_none() || !it.eq_ignore_ascii_case("skill")).or(skill);
        let title = title.or_else(|| front.text(&["name"]).filter(|_| detector == Detector::Docs));
        let title = title.or_else(|| summary.clone().filter(|_| detector == Detector::AgentFiles));
        let (rules, unreadable_rules) = rules_of(&front, &globs);
        let meta = Meta {
            author: Some(authors)
                .filter(|authors| !authors.is_empty())
                .or_else(|| field(&["author", "authors", "deciders"])),
            created: date.and_then(|date| date.parse::<Time>().ok()),
            reasoning_summary: summary
                .filter(|summary| {
                    title.as_ref() != Some(summary) || summary.len() > MAX_TITLE_CHARS
                })
                .or_else(|| field(&["summary"]))
                .map(|summary| text::one_line(&summary, 1000)),
            kind: kind_of(&front, detector, name, &tags),
            status: if successors.is_empty() {
                status.unwrap_or_default()
            } else {
                Status::Superseded
            },
            supersedes: [named("supersedes"), record.predecessors()].concat(),
            related: named("related")
                .into_iter()
                .chain(
                    regex!(r"\[\[([^\]\[|#\n]+)")
                        .captures_iter(body)
                        .map(|link| link[1].to_owned()),
                )
                .collect(),
            sources: named("sources"),
            rules,
            when,
            verify: front.text(&["verify"]),
            paths: scoped(&found.scope, globs),
            tags,
            ..Meta::default()
        };
        Some(Self {
            detector,
            page_type: type_of(&front, name),
            title: text::one_line(title.as_deref().unwrap_or(stem_of(name)), MAX_TITLE_CHARS),
            meta,
            id: front.text(&["id", "slug"]),
            successors,
            unreadable_rules,
            front_matter: front.raw.to_owned(),
            body: body.to_owned(),
        })
    }

    /// The page's bytes. `importer` is its author unless the file names one.
    pub fn compose(&self, path: &PagePath, importer: Option<&str>) -> Result<Vec<u8>> {
        let keys = Edit::default()
            .set("schema", SCHEMA)
            .set("slug", path.slug())
            .set("type", path.page_type())
            .set_fields(&Meta {
                title: Some(self.title.clone()),
                author: self.meta.author.clone().or(importer.map(str::to_owned)),
                created: self.meta.created.or_else(|| Some(Time::now())),
                imported_text: Some(page::body_hash(&self.body)),
                ..self.meta.clone()
            })
            .set("status", Some(self.meta.status).filter(|status| *status != Status::Active))
            .set_some(
                "imported_front_matter",
                Some(&self.front_matter).filter(|raw| !raw.is_empty()),
            );
        keys.body(&self.body).apply(&[]).map_err(|invalid| invalid.into_error(path))
    }
}

/// What a value of the front matter names: a link's target, a number, or itself.
fn reference(value: &str) -> Vec<String> {
    let blank = ["none", "n/a", "-", "—", "false"].contains(&value.to_lowercase().as_str());
    match record::references(value) {
        found if found.is_empty() && !blank => vec![value.to_owned()],
        found => found,
    }
}

fn tags_of(given: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::from([""]);
    let tags = given.iter().flat_map(|tag| tag.split(" #")).map(|tag| tag.trim_start_matches('#'));
    tags.filter(|tag| seen.insert(tag)).map(str::to_owned).collect()
}

fn type_of(front: &FrontMatter, name: &str) -> PageType {
    let by_folder = || PageType::ALL.into_iter().find(|known| name.contains(known.folder()));
    front.text(&["type"]).and_then(|word| word.parse().ok()).or_else(by_folder).unwrap_or_default()
}

fn kind_of(front: &FrontMatter, detector: Detector, name: &str, tags: &[String]) -> Option<String> {
    let by_type = || front.text(&["type"]).filter(|word| KINDS.contains(&word.as_str()));
    let by_place = || match detector {
        _ if skill_name(name).is_some() => Some("howto"),
        Detector::AgentFiles => Some("convention"),
        Detector::Decisions => Some("decision"),
        Detector::KbTree => name.rsplit('/').nth(1).map(|folder| folder.trim_end_matches('s')),
        Detector::Docs => None,
    };
    let kind = front.text(&["kind"]).or_else(by_type).or_else(|| by_place().map(str::to_owned))?;
    let ours = match kind.as_str() {
        "architecture" | "module" => "codemap",
        "incident" => "failure",
        "learning" if tags.iter().any(|tag| tag == "pitfall") => "failure",
        other => other,
    };
    Some(ours.to_owned())
}

/// An agent's file in a subfolder speaks for that folder, and its globs start there.
fn scoped(scope: &str, mut globs: Vec<String>) -> Vec<String> {
    // `paths` cannot say "except", and a page that governs too much is the lesser fault.
    globs.retain(|glob| !glob.starts_with('!'));
    if scope.is_empty() {
        return globs;
    }
    if globs.is_empty() {
        return vec![format!("{scope}/**")];
    }
    let within = |glob: String| match glob.starts_with(&format!("{scope}/")) {
        true => glob,
        false => format!("{scope}/{}", page::PathGlob::new(&glob).as_str()),
    };
    globs.into_iter().map(within).collect()
}

/// The items of a list, each read on its own so that one mistake does not cost the others, and how
/// many could not be read.
fn each_of<T>(front: &FrontMatter, key: &str, read: fn(Value) -> Option<T>) -> (Vec<T>, usize) {
    let Some(items) = front.structured::<Vec<Value>>(key) else {
        return (Vec::new(), usize::from(front.text(&[key]).is_some()));
    };
    let total = items.len();
    let readable: Vec<T> = items.into_iter().filter_map(read).collect();
    let unreadable = total - readable.len();
    (readable, unreadable)
}

/// As a page of ours would have it.
fn rule_from(item: Value) -> Option<Rule> {
    let text = format!("---\nrules: [{item}]\n---\n");
    Page::parse(&"wiki/concepts/rule.md".parse().ok()?, text.as_bytes()).ok()?.meta.rules.pop()
}

/// With the number of those that could not be read.
fn rules_of(front: &FrontMatter, globs: &[String]) -> (Vec<Rule>, usize) {
    let (mut rules, unreadable_rules) = each_of(front, "rules", rule_from);
    let (bindings, unreadable_bindings) =
        each_of(front, "bindings", |item| Binding::deserialize(item).logged());
    let mut known: HashSet<Rule> = rules.iter().cloned().collect();
    for binding in bindings {
        let action = binding.enforcement.as_deref().and_then(|word| word.parse().ok());
        if binding.kind == "command" {
            rules.push(Rule {
                command: binding.pattern,
                action: action.unwrap_or(Action::Warn),
                ..Rule::default()
            });
        } else if let Some(action) = action.filter(|_| binding.kind != "dep") {
            // ContextVC guards the object's whole scope, of which the bound file is a sample.
            let mut guarded: Vec<String> =
                globs.iter().filter(|glob| *glob != "**").cloned().collect();
            if guarded.is_empty() {
                guarded.extend(binding.path.or(binding.pattern));
            }
            let new = guarded.into_iter().map(|path| Rule {
                path: Some(path),
                action,
                ..Rule::default()
            });
            rules.extend(new.filter(|rule| known.insert(rule.clone())));
        }
    }
    rules.retain(|rule| {
        rule.command.is_some() != rule.path.as_deref().or(rule.forbidden_content()).is_some()
    });
    (rules, unreadable_rules + unreadable_bindings)
}
