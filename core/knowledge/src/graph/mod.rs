//! A private graph of what was worked on. Notes and their edges are stored in the journal, and
//! sessions, files, pages and tags join them by themselves. Both read as one graph.

mod change;
mod derived;
mod export;
mod node;
mod query;
pub mod schema;
mod traverse;

use std::collections::{BTreeMap, HashSet};

use ctx_base::{Code, Error, Result};
use derived::Derived;
pub use export::Format;
pub use node::{Direction, Edge, Node};
use node::{Identity, Link};
use rusqlite::{OptionalExtension, Params, Row};
use schema::Properties;
pub use traverse::Step;

use crate::Project;
use crate::journal::Journal;

const NODE_ROWS: &str = "SELECT id, kind, key, properties FROM graph_nodes";
const EDGE_ROWS: &str =
    "SELECT from_kind, from_key, kind, to_kind, to_key, properties FROM graph_edges";

pub struct Graph {
    journal: Journal,
    derived: Derived,
}

/// A node's row, without what is derived.
struct Stored {
    number: i64,
    identity: Identity,
    properties: Properties,
}

impl Graph {
    pub fn open(project: &Project) -> Result<Self> {
        let journal = Journal::open(project)?;
        Ok(Self { derived: Derived::of(project, &journal)?, journal })
    }

    /// The node that `Kind:number` or `Kind:name` refers to.
    pub fn get(&self, reference: &str) -> Result<Node> {
        let (kind, id) = reference.split_once(':').ok_or_else(|| {
            Error::usage(format!("`{reference}` is not a node; write Kind:id, such as Session:1"))
        })?;
        let kind = schema::node_kind(kind)?.name;
        let found = match id.parse::<i64>() {
            Ok(number) => self
                .stored_where("kind = ? AND id = ?", (kind, number))?
                .map(|stored| self.merged(stored)),
            Err(_) => self.node(&Identity::new(kind, id.strip_prefix('@').unwrap_or(id)))?,
        };
        found.ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no {kind}:{id}"))
                .advise(format!("ctx graph find {kind}"))
        })
    }

    pub fn edges(
        &self,
        node: &Node,
        direction: Direction,
        kind: Option<&str>,
    ) -> Result<Vec<Edge>> {
        let kind = kind.map(|kind| self.known_edge_name(kind)).transpose()?;
        let mut links = self.links_of(&node.identity, direction)?;
        links.retain(|link, _| kind.as_ref().is_none_or(|kind| link.kind == *kind));
        links
            .into_iter()
            .filter_map(|(link, properties)| self.edge(link, properties).transpose())
            .collect()
    }

    /// `None` if an end is gone, as when its page was deleted.
    fn edge(&self, link: Link, properties: Properties) -> Result<Option<Edge>> {
        let ends = self.node(&link.from)?.zip(self.node(&link.to)?);
        Ok(ends.map(|(from, to)| Edge { from, kind: link.kind, to, properties }))
    }

    /// Pages can name edges of their own in `links`.
    fn known_edge_name(&self, name: &str) -> Result<String> {
        let spelled = schema::edge_name(name);
        match schema::edge_kind(name) {
            Err(unknown) if self.derived.links().all(|link| link.kind != spelled) => Err(unknown),
            _ => Ok(spelled),
        }
    }

    fn node(&self, identity: &Identity) -> Result<Option<Node>> {
        let derived =
            || Some(Node::new(identity.clone(), None, self.derived.nodes.get(identity)?.clone()));
        Ok(self.stored(identity)?.map(|stored| self.merged(stored)).or_else(derived))
    }

    /// Those that were added, in that order, and then the derived ones by name.
    fn nodes(&self, kind: Option<&str>) -> Result<Vec<Node>> {
        self.nodes_where(kind, |_| true).map(|(nodes, _)| nodes)
    }

    /// Also says how many nodes there are of this kind.
    fn nodes_where(
        &self,
        kind: Option<&str>,
        is_wanted: impl Fn(&Properties) -> bool,
    ) -> Result<(Vec<Node>, usize)> {
        let kind = kind.map(schema::node_kind).transpose()?.map(|kind| kind.name);
        let mut query = self
            .journal
            .sql()
            .prepare(&format!("{NODE_ROWS} WHERE ?1 IS NULL OR kind = ?1 ORDER BY id"))?;
        let mut nodes = query
            .query_and_then([kind], |row| Ok(self.merged(stored_node(row)?)))?
            .collect::<Result<Vec<_>>>()?;
        let listed: HashSet<_> = nodes.iter().map(|node| node.identity.clone()).collect();
        let derived = self.derived.nodes.iter().filter(|(identity, _)| {
            kind.is_none_or(|kind| identity.kind == kind) && !listed.contains(*identity)
        });
        let total = nodes.len() + derived.clone().count();
        nodes.retain(|node| is_wanted(&node.properties));
        let derived = derived.filter(|(_, properties)| is_wanted(properties));
        nodes.extend(
            derived.map(|(identity, properties)| {
                Node::new(identity.clone(), None, properties.clone())
            }),
        );
        Ok((nodes, total))
    }

    fn merged(&self, stored: Stored) -> Node {
        let mut properties = self.derived.nodes.get(&stored.identity).cloned().unwrap_or_default();
        properties.extend(stored.properties);
        Node::new(stored.identity, Some(stored.number), properties)
    }

    fn stored(&self, identity: &Identity) -> Result<Option<Stored>> {
        self.stored_where("kind = ? AND key = ?", (identity.kind, &identity.key))
    }

    fn stored_where(&self, condition: &str, values: impl Params) -> Result<Option<Stored>> {
        let mut query =
            self.journal.sql().prepare_cached(&format!("{NODE_ROWS} WHERE {condition}"))?;
        query.query_row(values, |row| Ok(stored_node(row))).optional()?.transpose()
    }

    fn links_of(
        &self,
        node: &Identity,
        direction: Direction,
    ) -> Result<BTreeMap<Link, Properties>> {
        let condition = match direction {
            Direction::Out => "from_kind = ?1 AND from_key = ?2",
            Direction::In => "to_kind = ?1 AND to_key = ?2",
            Direction::Both => {
                "(from_kind = ?1 AND from_key = ?2) OR (to_kind = ?1 AND to_key = ?2)"
            }
        };
        self.links_where(self.derived.links_of(node, direction), condition, (node.kind, &node.key))
    }

    fn all_links(&self) -> Result<BTreeMap<Link, Properties>> {
        self.links_where(self.derived.links(), "true", [])
    }

    fn links_where(
        &self,
        derived: impl Iterator<Item = Link>,
        condition: &str,
        values: impl Params,
    ) -> Result<BTreeMap<Link, Properties>> {
        let mut query =
            self.journal.sql().prepare_cached(&format!("{EDGE_ROWS} WHERE {condition}"))?;
        let stored = query.query_and_then(values, |row| {
            let link =
                Link { from: identity_at(row, 0)?, kind: row.get(2)?, to: identity_at(row, 3)? };
            Ok((link, serde_json::from_str(&row.get::<_, String>(5)?)?))
        })?;
        derived.map(|link| Ok((link, Properties::new()))).chain(stored).collect()
    }
}

fn stored_node(row: &Row) -> Result<Stored> {
    Ok(Stored {
        number: row.get(0)?,
        identity: identity_at(row, 1)?,
        properties: serde_json::from_str(&row.get::<_, String>(3)?)?,
    })
}

fn identity_at(row: &Row, column: usize) -> Result<Identity> {
    Ok(Identity {
        kind: schema::node_kind(&row.get::<_, String>(column)?)?.name,
        key: row.get(column + 1)?,
    })
}
