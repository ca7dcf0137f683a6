//! What a node and an edge are.

use ctx_base::{Logged, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::schema::{self, NodeKind, Properties};

/// What makes a node itself, whether it is stored, derived or both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Identity {
    pub kind: &'static str,
    pub key: String,
}

impl Identity {
    pub fn new(kind: &'static str, key: &str) -> Self {
        let key = match kind {
            // Tags are the same in any letter case.
            schema::TOPIC => key.to_lowercase(),
            schema::ARTIFACT => match key.trim_start_matches("./") {
                // The issue `#2` must not be taken for the second node, which has no path.
                path if path.starts_with('#') => format!("./{path}"),
                path => path.to_owned(),
            },
            _ => key.to_owned(),
        };
        Self { kind, key }
    }

    pub fn of_stored(kind: &NodeKind, number: i64, properties: &Properties) -> Self {
        Self::by_key(kind, properties)
            .unwrap_or_else(|| Self { kind: kind.name, key: format!("#{number}") })
    }

    pub fn by_key(kind: &NodeKind, properties: &Properties) -> Option<Self> {
        Some(Self::new(kind.name, properties.get(kind.key?)?))
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Node {
    /// `Kind:id`: a number for a node that was added, and a name for one that appeared by itself.
    #[serde(rename = "ref")]
    pub reference: String,
    pub kind: &'static str,
    pub label: String,
    pub properties: Properties,
    #[serde(skip)]
    pub(super) identity: Identity,
    #[serde(skip)]
    pub(super) number: Option<i64>,
}

impl Node {
    pub(super) fn new(identity: Identity, number: Option<i64>, properties: Properties) -> Self {
        let Identity { kind, key } = &identity;
        let reference = match number {
            Some(number) => format!("{kind}:{number}"),
            // The tag 2026 must not be taken for the node with that number.
            None if key.parse::<i64>().is_ok() || key.starts_with('@') => format!("{kind}:@{key}"),
            None => format!("{kind}:{key}"),
        };
        let label = schema::node_kind(kind).logged().and_then(|kind| properties.get(kind.label));
        Self {
            reference,
            kind,
            label: text::one_line(label.unwrap_or(key), 120),
            properties,
            identity,
            number,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub kind: String,
    pub from: Identity,
    pub to: Identity,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Edge {
    pub from: Node,
    pub kind: String,
    pub to: Node,
    pub properties: Properties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Out,
    In,
    Both,
}
