//! Reads and changes the graph.

use std::collections::BTreeMap;

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_knowledge::graph::schema::{self, EdgeKind, NodeKind};
use ctx_knowledge::graph::{Direction, Edge, Format, Graph, Node, Step};
use schemars::JsonSchema;
use serde::Serialize;

// The same words for `ctx graph` and for the MCP tool, which is why they are declared here.
#[derive(clap::Subcommand)]
pub enum Request {
    /// Create a node
    #[command(
        after_help = "Example:\n  ctx graph add Highlight content='Hashing uses MD5' kind=discovery"
    )]
    Add {
        /// Session, Highlight, Topic, Artifact, Project, Branch or Model
        kind: String,
        /// Its properties
        #[arg(value_name = "KEY=VALUE")]
        properties: Vec<String>,
    },
    /// Show a node with its edges
    #[command(after_help = "Example:\n  ctx graph get Session:1")]
    Get {
        /// Kind:id
        node: String,
    },
    /// Change a node's properties
    #[command(after_help = "Example:\n  ctx graph set Session:1 title='Fix login' summary=null")]
    Set {
        /// Kind:id
        node: String,
        /// The value null removes a key
        #[arg(value_name = "KEY=VALUE", required = true)]
        properties: Vec<String>,
    },
    /// Delete a node with its edges
    #[command(after_help = "Example:\n  ctx graph rm Topic:2")]
    Rm {
        /// Kind:id
        node: String,
    },
    /// Create an edge
    #[command(after_help = "Example:\n  ctx graph link Session:1 HAS_TOPIC Topic:2")]
    Link(EdgeChange),
    /// Remove an edge
    #[command(after_help = "Example:\n  ctx graph unlink Session:1 HAS_TOPIC Topic:2")]
    Unlink(Ends),
    /// Change an edge's properties
    #[command(
        after_help = "Example:\n  ctx graph edge-set Session:4 CONTINUES Session:1 reason='same bug'"
    )]
    EdgeSet(EdgeChange),
    /// List a node's edges
    #[command(after_help = "Example:\n  ctx graph edges Session:1 --out --kind HAS_TOPIC")]
    Edges {
        /// Kind:id
        node: String,
        /// Only those that lead to it
        #[arg(long = "in")]
        incoming: bool,
        /// Only those that lead from it
        #[arg(long = "out")]
        outgoing: bool,
        /// Only this edge
        #[arg(long, value_name = "EDGE")]
        kind: Option<String>,
    },
    /// List the nodes of a kind that pass all filters
    #[command(after_help = "Example:\n  ctx graph find Session 'title~auth,model=opus'")]
    Find {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        limit: Limit,
    },
    /// Search the text of all nodes
    #[command(after_help = "Example:\n  ctx graph search 'password hashing' --kind Highlight")]
    Search {
        /// Words or a question
        #[arg(required = true)]
        text: Vec<String>,
        /// Only nodes of this kind
        #[arg(long)]
        kind: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Count the nodes of a kind
    #[command(after_help = "Example:\n  ctx graph count Highlight --by kind")]
    Count {
        #[command(flatten)]
        selection: Selection,
        /// Group by this property
        #[arg(long, value_name = "PROPERTY")]
        by: Option<String>,
    },
    /// Follow a path of edges from a node
    #[command(after_help = "Example:\n  ctx graph walk Session:1 'HAS_TOPIC/~HAS_TOPIC'")]
    Walk {
        /// Kind:id
        node: String,
        /// Edges joined by /; ~ goes against an edge, and * takes any
        edge_path: String,
        #[command(flatten)]
        limit: Limit,
    },
    /// Find a shortest path between two nodes
    #[command(after_help = "Example:\n  ctx graph path Session:1 Session:9 --via CONTINUES")]
    Path {
        /// Kind:id
        from: String,
        /// Kind:id
        to: String,
        /// The most hops to try
        #[arg(long, value_name = "N", default_value_t = 32)]
        depth: usize,
        /// Only over these edges
        #[arg(long, value_name = "EDGE", value_delimiter = ',')]
        via: Vec<String>,
    },
    /// Show the properties and edges of each kind, with hints
    #[command(after_help = "Example:\n  ctx graph schema Highlight")]
    Schema {
        /// Only this kind
        kind: Option<String>,
    },
    /// Count the nodes by kind
    #[command(after_help = "Example:\n  ctx graph kinds")]
    Kinds,
    /// Count all nodes and edges
    #[command(after_help = "Example:\n  ctx graph stats")]
    Stats,
    /// Draw the graph as Mermaid or DOT
    #[command(after_help = "Example:\n  ctx graph export Topic:billing --format dot")]
    Export {
        /// Only what lies around this node
        node: Option<String>,
        /// How many hops around it
        #[arg(long, value_name = "N", default_value_t = 2)]
        depth: usize,
        /// The language of the drawing
        #[arg(long, default_value = "mermaid", value_parser = ["mermaid", "dot"])]
        format: String,
    },
}

#[derive(clap::Args)]
pub struct Ends {
    /// Kind:id
    from: String,
    /// Such as HAS_TOPIC
    edge: String,
    /// Kind:id
    to: String,
}

#[derive(clap::Args)]
pub struct EdgeChange {
    #[command(flatten)]
    ends: Ends,
    /// The edge's properties
    #[arg(value_name = "KEY=VALUE")]
    properties: Vec<String>,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Such as Session
    kind: String,
    /// key=value, key!=value, key~part or key^start, with commas between
    filters: Vec<String>,
}

#[derive(clap::Args)]
pub struct Limit {
    /// The most nodes to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    limit: usize,
}

impl Ends {
    fn words(&self) -> [&str; 3] {
        [&self.from, &self.edge, &self.to]
    }
}

impl Request {
    pub fn answer(self, project: &Project) -> Result<Answer> {
        let graph = Graph::open(project)?;
        let unscored =
            |nodes: Vec<Node>| nodes.into_iter().map(|node| Listed { node, score: None });
        Ok(match self {
            Self::Add { kind, properties } => {
                Answer::Saved { node: graph.add(&kind, &properties)? }
            }
            Self::Set { node, properties } => {
                Answer::Saved { node: graph.set(&node, &properties)? }
            }
            Self::Rm { node } => Answer::Removed { removed: graph.remove(&node)? },
            Self::Get { node } => {
                let node = graph.get(&node)?;
                Answer::Shown { edges: graph.edges(&node, Direction::Both, None)?, node }
            }
            Self::Link(change) => {
                Answer::Edges { edges: vec![graph.link(change.ends.words(), &change.properties)?] }
            }
            Self::EdgeSet(change) => Answer::Edges {
                edges: vec![graph.set_edge(change.ends.words(), &change.properties)?],
            },
            Self::Unlink(ends) => {
                Answer::Unlinked { unlinked: Box::new(graph.unlink(ends.words())?) }
            }
            Self::Edges { node, incoming, outgoing, kind } => {
                let direction = match (incoming, outgoing) {
                    (true, false) => Direction::In,
                    (false, true) => Direction::Out,
                    _ => Direction::Both,
                };
                Answer::Edges {
                    edges: graph.edges(&graph.get(&node)?, direction, kind.as_deref())?,
                }
            }
            Self::Find { selection, limit } => {
                Answer::listing(unscored(graph.find(&selection.kind, &selection.filters)?), limit)
            }
            Self::Search { text, kind, limit } => {
                let found = graph.search(&text.join(" "), kind.as_deref())?.into_iter();
                Answer::listing(
                    found.map(|(node, score)| Listed { node, score: Some(score) }),
                    limit,
                )
            }
            Self::Walk { node, edge_path, limit } => {
                Answer::listing(unscored(graph.walk(&graph.get(&node)?, &edge_path)?), limit)
            }
            Self::Count { selection, by: None } => {
                Answer::Count { count: graph.find(&selection.kind, &selection.filters)?.len() }
            }
            Self::Count { selection, by: Some(property) } => Answer::Groups {
                groups: graph.count_by(&selection.kind, &selection.filters, &property)?,
            },
            Self::Kinds => Answer::Groups { groups: graph.nodes_by_kind()? },
            Self::Stats => Answer::Stats {
                nodes_by_kind: graph.nodes_by_kind()?,
                edges_by_kind: graph.edges_by_kind()?,
            },
            Self::Path { from, to, depth, via } => {
                let from = graph.get(&from)?;
                Answer::Path { steps: graph.path(&from, &graph.get(&to)?, depth, &via)?, from }
            }
            Self::Schema { kind } => {
                let one = kind.map(|kind| schema::node_kind(&kind)).transpose()?;
                Answer::Schema {
                    node_kinds: one.map_or(schema::NODE_KINDS, std::slice::from_ref),
                    edge_kinds: schema::EDGE_KINDS,
                }
            }
            Self::Export { node, depth, format } => {
                let centre = node.map(|node| graph.get(&node)).transpose()?;
                let format = if format == "dot" { Format::Dot } else { Format::Mermaid };
                Answer::Drawing {
                    drawing: graph.export(format, centre.as_ref().map(|centre| (centre, depth)))?,
                }
            }
        })
    }
}

pub type Counts = BTreeMap<String, usize>;

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Answer {
    Saved { node: Node },
    Removed { removed: Node },
    Shown { node: Node, edges: Vec<Edge> },
    Edges { edges: Vec<Edge> },
    Unlinked { unlinked: Box<Edge> },
    Listing { nodes: Vec<Listed>, total: usize },
    Count { count: usize },
    Groups { groups: Counts },
    Stats { nodes_by_kind: Counts, edges_by_kind: Counts },
    Path { from: Node, steps: Vec<Step> },
    Schema { node_kinds: &'static [NodeKind], edge_kinds: &'static [EdgeKind] },
    Drawing { drawing: String },
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    #[serde(flatten)]
    pub node: Node,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

impl Answer {
    fn listing(all: impl ExactSizeIterator<Item = Listed>, Limit { limit }: Limit) -> Self {
        Self::Listing { total: all.len(), nodes: all.take(limit).collect() }
    }
}
