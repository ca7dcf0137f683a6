//! What a graph command prints.

use std::collections::BTreeMap;

use ctx_base::text;
use ctx_knowledge::graph::schema::{EdgeKind, NodeKind, Property};
use ctx_knowledge::graph::{Edge, Node, Step};
use schemars::JsonSchema;
use serde::Serialize;

use crate::report::Report;
use crate::style;

type Counts = BTreeMap<String, usize>;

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
    node: Node,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
}

impl From<Node> for Listed {
    fn from(node: Node) -> Self {
        Self { node, score: None }
    }
}

impl From<(Node, f64)> for Listed {
    fn from((node, score): (Node, f64)) -> Self {
        Self { node, score: Some(score) }
    }
}

impl Answer {
    pub fn listing(nodes: Vec<impl Into<Listed>>, limit: usize) -> Self {
        Self::Listing {
            total: nodes.len(),
            nodes: nodes.into_iter().take(limit).map(Into::into).collect(),
        }
    }
}

impl Report for Answer {
    const SCHEMA: &'static str = "ctx.graph.v1";

    fn human(&self) -> String {
        match self {
            // The bare reference, so that a script can keep it in a variable.
            Self::Saved { node } => style::accent(&node.reference),
            Self::Removed { removed } => format!("Removed {}", node_line(removed)),
            Self::Unlinked { unlinked } => format!("Removed {}", edge_line(unlinked)),
            Self::Shown { node, edges } => {
                let properties =
                    node.properties.iter().map(|(name, value)| [style::dim(name), value.clone()]);
                let edges = edges.iter().map(|edge| format!("  {}\n", edge_line(edge)));
                format!(
                    "{}\n{}{}",
                    node_line(node),
                    style::table(properties),
                    edges.collect::<String>()
                )
            }
            Self::Edges { edges } => lines_or(edges.iter().map(edge_line), "No edges."),
            Self::Listing { nodes, total } => {
                let listed = nodes.iter().map(|Listed { node, score }| {
                    node_line(node) + &score.map_or(String::new(), |score| format!(" ({score:.2})"))
                });
                let more = (*total > nodes.len()).then(|| {
                    style::dim(format!("and {} more; raise --limit", total - nodes.len()))
                });
                lines_or(listed.chain(more), "No nodes.")
            }
            Self::Count { count } => count.to_string(),
            Self::Groups { groups } if groups.is_empty() => "No nodes.".to_owned(),
            Self::Groups { groups } => counts_table(groups),
            Self::Stats { nodes_by_kind, edges_by_kind } => {
                [("node", nodes_by_kind), ("edge", edges_by_kind)]
                    .map(|(noun, counts)| {
                        format!(
                            "{}\n{}",
                            text::count(counts.values().sum(), noun),
                            counts_table(counts)
                        )
                    })
                    .concat()
            }
            Self::Path { from, steps } => {
                let hops = steps.iter().map(|Step { edge, forward, node }| {
                    let arrow = if *forward { '>' } else { '<' };
                    format!(" {arrow}{edge}{arrow} {}", node.reference)
                });
                format!(
                    "{}{}  ({})",
                    from.reference,
                    hops.collect::<String>(),
                    text::count(steps.len(), "hop")
                )
            }
            Self::Schema { node_kinds, edge_kinds } => {
                lines_or(node_kinds.iter().map(|kind| kind_text(kind, edge_kinds)), "")
            }
            Self::Drawing { drawing } => drawing.clone(),
        }
    }
}

fn lines_or(lines: impl Iterator<Item = String>, when_empty: &str) -> String {
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.is_empty() { when_empty.to_owned() } else { text }
}

fn node_line(node: &Node) -> String {
    format!("{} \"{}\"", style::accent(&node.reference), node.label)
}

fn edge_line(edge: &Edge) -> String {
    let properties = edge.properties.iter().map(|(name, value)| format!(" {name}={value:?}"));
    format!(
        "{} >{}> {}{}",
        node_line(&edge.from),
        edge.kind,
        node_line(&edge.to),
        properties.collect::<String>()
    )
}

fn counts_table(counts: &Counts) -> String {
    style::table(counts.iter().map(|(name, count)| [text::one_line(name, 80), count.to_string()]))
}

fn kind_text(kind: &NodeKind, edges: &[EdgeKind]) -> String {
    let required = kind.properties.iter().filter(|property| property.required).count();
    let row = |property: &Property| {
        let may_be_left_out = if property.required { "" } else { "?" };
        match property.choices {
            [] => [
                property.name.to_owned(),
                format!("string{may_be_left_out}"),
                property.hint.to_owned(),
            ],
            choices => {
                [property.name.to_owned(), format!("enum{may_be_left_out}"), choices.join(", ")]
            }
        }
    };
    let line = |way: &str, edge: &EdgeKind, relation: &str, others: &[&str]| {
        let properties = edge.properties.iter().map(|property| format!(" [{}]", property.name));
        format!(
            "  edges {way} {} {relation} {}{}\n",
            edge.name,
            others.join(", "),
            properties.collect::<String>()
        )
    };
    let incoming = edges
        .iter()
        .filter(|edge| edge.to.contains(&kind.name))
        .map(|edge| line("in: ", edge, "from", edge.from));
    let outgoing = edges
        .iter()
        .filter(|edge| edge.from.contains(&kind.name))
        .map(|edge| line("out:", edge, "to", edge.to));
    format!(
        "{} ({required} required, {} optional): {}\n{}\n{}",
        style::bold(kind.name),
        kind.properties.len() - required,
        kind.about,
        style::table(kind.properties.iter().map(row)),
        incoming.chain(outgoing).collect::<String>(),
    )
}
