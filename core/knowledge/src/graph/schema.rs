//! The kinds of nodes and edges, their properties, and the checks that follow from them.

use std::collections::BTreeMap;

use ctx_base::{Code, Error, Result, secrets};
use schemars::JsonSchema;
use serde::Serialize;

pub type Properties = BTreeMap<String, String>;

const MAX_VALUE_BYTES: usize = 64 << 10;

#[derive(Debug, Serialize, JsonSchema)]
pub struct NodeKind {
    pub name: &'static str,
    pub about: &'static str,
    pub properties: &'static [Property],
    /// The property that stands for a node in a list.
    #[serde(skip)]
    pub label: &'static str,
    /// The property whose value makes two nodes the same one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<&'static str>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EdgeKind {
    pub name: &'static str,
    pub from: &'static [&'static str],
    pub to: &'static [&'static str],
    pub properties: &'static [Property],
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Property {
    pub name: &'static str,
    pub required: bool,
    /// The values that it may take. Empty for any text.
    pub choices: &'static [&'static str],
    pub hint: &'static str,
}

const fn required(name: &'static str, hint: &'static str) -> Property {
    Property { name, required: true, choices: &[], hint }
}

const fn optional(name: &'static str, hint: &'static str) -> Property {
    Property { required: false, ..required(name, hint) }
}

const fn one_of(choices: &'static [&'static str], property: Property) -> Property {
    Property { choices, ..property }
}

pub const SESSION: &str = "Session";
const HIGHLIGHT: &str = "Highlight";
pub const TOPIC: &str = "Topic";
pub const ARTIFACT: &str = "Artifact";
pub const PROJECT: &str = "Project";
pub const BRANCH: &str = "Branch";
pub const MODEL: &str = "Model";
pub const PAGE: &str = "Page";

#[rustfmt::skip]
pub const NODE_KINDS: &[NodeKind] = &[
    NodeKind { name: SESSION, about: "A conversation with an agent", label: "title", key: Some("session_id"), properties: &[
        optional("session_id", "The agent's id for it; joins it to the captured conversation"),
        required("title", "What it was about, in a few words"),
        optional("summary", "The outcome in a sentence or two"),
        optional("detail", "The whole story"),
        optional("tool", "The agent"),
        optional("model", "The model"),
        optional("project_path", "The project's folder"),
        optional("git_branch", "The branch that was checked out"),
        optional("worktree_path", "The worktree, if it was not the main one"),
        optional("filepath", "Where its transcript is"),
        optional("first_prompt", "How the person opened it"),
    ]},
    NodeKind { name: HIGHLIGHT, about: "A moment worth remembering", label: "content", key: None, properties: &[
        required("content", "The point, in one sentence"),
        optional("detail", "What led to it and why it matters"),
        one_of(&["discovery", "decision", "blocker", "insight", "todo", "turning_point"], required("kind", "What sort of moment")),
    ]},
    NodeKind { name: TOPIC, about: "A subject, or a tag of pages", label: "name", key: Some("name"), properties: &[
        required("name", "A word or two, such as rate-limits"),
        optional("description", "What it covers in this project"),
    ]},
    NodeKind { name: ARTIFACT, about: "A file, pull request, issue or document", label: "name", key: Some("path"), properties: &[
        required("name", "What people call it"),
        one_of(&["file", "pr", "issue", "doc", "snippet", "epic", "workitem"], optional("kind", "What sort of thing")),
        optional("detail", "What it is for"),
        optional("url", "Its address"),
        optional("path", "Relative to the project; joins it to the file that sessions touched"),
    ]},
    NodeKind { name: PROJECT, about: "A codebase", label: "name", key: Some("name"), properties: &[
        required("name", "Its folder's name"),
        optional("path", "Its folder"),
        optional("remote_url", "Where it is cloned from"),
    ]},
    NodeKind { name: BRANCH, about: "A git branch", label: "name", key: Some("name"), properties: &[
        required("name", "As git names it"),
    ]},
    NodeKind { name: MODEL, about: "A language model", label: "name", key: Some("name"), properties: &[
        required("name", "As the agent names it"),
        optional("provider", "Who serves it"),
    ]},
    NodeKind { name: PAGE, about: "A page; written with ctx write, not here", label: "title", key: Some("slug"), properties: &[
        required("slug", "Its name"),
        required("title", "Its title"),
        required("type", "concept, entity, analysis or source"),
        required("status", crate::page::Status::CHOICES),
        optional("kind", "decision, convention, failure, …"),
        optional("author", "Who wrote it"),
        optional("summary", "The page in one sentence"),
    ]},
];

const fn edge(
    name: &'static str,
    from: &'static [&'static str],
    to: &'static [&'static str],
) -> EdgeKind {
    EdgeKind { name, from, to, properties: &[] }
}

const REASON: &[Property] = &[optional("reason", "Why the two belong together")];
const CONTEXT: &[Property] = &[optional("context", "Which part is meant")];

#[rustfmt::skip]
pub const EDGE_KINDS: &[EdgeKind] = &[
    edge("IN_PROJECT", &[SESSION], &[PROJECT]),
    edge("ON_BRANCH", &[SESSION], &[BRANCH]),
    edge("USED_MODEL", &[SESSION], &[MODEL]),
    edge("HAS_TOPIC", &[SESSION, HIGHLIGHT, PAGE], &[TOPIC]),
    edge("HAS_HIGHLIGHT", &[SESSION], &[HIGHLIGHT]),
    edge("MENTIONS", &[SESSION, HIGHLIGHT], &[ARTIFACT, PAGE]),
    edge("PRODUCED", &[SESSION], &[ARTIFACT, PAGE]),
    edge("TOUCHED", &[SESSION], &[ARTIFACT]),
    edge("SPAWNED", &[SESSION], &[SESSION]),
    EdgeKind { properties: REASON, ..edge("CONTINUES", &[SESSION], &[SESSION]) },
    EdgeKind { properties: REASON, ..edge("RELATES_TO", &[SESSION, TOPIC, PAGE], &[SESSION, TOPIC, PAGE]) },
    EdgeKind { properties: CONTEXT, ..edge("REFERENCES", &[HIGHLIGHT], &[SESSION, HIGHLIGHT, PAGE]) },
    edge("GOVERNS", &[PAGE], &[ARTIFACT]),
    edge("HAS_SOURCE", &[PAGE], &[PAGE]),
    edge("SUPERSEDES", &[PAGE], &[PAGE]),
];

pub fn node_kind(name: &str) -> Result<&'static NodeKind> {
    let known = NODE_KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name));
    known.ok_or_else(|| unknown("node kind", name, NODE_KINDS.iter().map(|kind| kind.name)))
}

/// An edge's name as the graph spells it.
pub fn edge_name(name: &str) -> String {
    match name.to_uppercase().replace(['-', ' '], "_") {
        name if name == "RELATED_TO" => "RELATES_TO".to_owned(),
        name => name,
    }
}

pub fn edge_kind(name: &str) -> Result<&'static EdgeKind> {
    let spelled = edge_name(name);
    let known = EDGE_KINDS.iter().find(|kind| kind.name == spelled);
    known.ok_or_else(|| unknown("edge", name, EDGE_KINDS.iter().map(|kind| kind.name)))
}

pub fn property(
    owner: &str,
    properties: &'static [Property],
    name: &str,
) -> Result<&'static Property> {
    let known = properties.iter().find(|property| property.name.eq_ignore_ascii_case(name.trim()));
    known.ok_or_else(|| {
        unknown(
            &format!("property of {owner}"),
            name,
            properties.iter().map(|property| property.name),
        )
    })
}

fn unknown(what: &str, name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    let known = known.collect::<Vec<_>>().join(", ");
    let choices =
        if known.is_empty() { "it has none".to_owned() } else { format!("use one of {known}") };
    Error::usage(format!("`{name}` is not a known {what}; {choices}")).advise("ctx graph schema")
}

/// Applies `key=value` words, where the value `null` removes the key, and checks the result.
pub fn assign(
    owner: &str,
    known: &'static [Property],
    mut values: Properties,
    words: &[String],
) -> Result<Properties> {
    for word in words {
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| Error::usage(format!("`{word}` is not key=value")))?;
        let (property, value) = (property(owner, known, name)?, value.trim());
        let name = property.name;
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                format!("{name} is longer than the limit of {} KiB", MAX_VALUE_BYTES >> 10),
            ));
        }
        if value == "null" || value.is_empty() {
            values.remove(name);
            continue;
        }
        values.insert(name.to_owned(), secrets::mask(property.check(owner, value)?).into_owned());
    }
    Ok(values)
}

impl Property {
    /// The value as the graph spells it, if the property can take it.
    pub fn check<'a>(&self, owner: &str, value: &'a str) -> Result<&'a str> {
        let mut choices = self.choices.iter().copied();
        let refusal =
            || unknown(&format!("{} of {owner}", self.name), value, self.choices.iter().copied());
        match self.choices {
            [] => Ok(value),
            _ => choices.find(|choice| choice.eq_ignore_ascii_case(value)).ok_or_else(refusal),
        }
    }
}

impl NodeKind {
    pub fn check_complete(&self, has: impl Fn(&str) -> bool) -> Result<()> {
        let Some(missing) =
            self.properties.iter().find(|property| property.required && !has(property.name))
        else {
            return Ok(());
        };
        let hint = if missing.choices.is_empty() {
            missing.hint.to_owned()
        } else {
            missing.choices.join(", ")
        };
        let message = format!("{} is required for a {} ({hint})", missing.name, self.name);
        Err(Error::usage(message).advise(format!("ctx graph schema {}", self.name)))
    }
}
