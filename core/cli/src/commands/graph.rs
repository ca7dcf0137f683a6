//! `ctx graph`.

use ctx_app::graph::{Answer, Counts, Listed, Request};
use ctx_base::{Result, text};
use ctx_knowledge::graph::schema::{EdgeKind, NodeKind, Property};
use ctx_knowledge::graph::{Edge, Node, Step};

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Query and annotate a private graph of sessions, topics, files and pages
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "Examples:\n  ctx graph add Topic name=auth\n  ctx graph walk Session:1 'HAS_TOPIC/~HAS_TOPIC'"
)]
pub struct Args {
    #[command(subcommand)]
    request: Request,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&self.request.answer(&cli.project()?)?)
    }
}

impl Report for Answer {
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
