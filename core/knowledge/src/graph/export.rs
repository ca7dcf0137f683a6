//! Draws the graph as Mermaid or DOT. Labels are escaped, so that a note stays text.

use std::collections::HashMap;

use ctx_base::Result;

use super::{Graph, Node};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Mermaid,
    Dot,
}

impl Graph {
    /// All of the graph, or a node and what lies within a number of hops.
    pub fn export(&self, format: Format, around: Option<(&Node, usize)>) -> Result<String> {
        let nodes = around
            .map_or_else(|| self.nodes(None), |(centre, depth)| self.around(centre, depth))?;
        let numbers: HashMap<_, _> =
            nodes.iter().enumerate().map(|(number, node)| (&node.identity, number)).collect();
        let node_lines = nodes
            .iter()
            .enumerate()
            .map(|(number, node)| format.node(number, &format!("{}: {}", node.kind, node.label)));
        let links = self.all_links()?.into_keys();
        let edge_lines = links.filter_map(|link| {
            Some(format.edge(*numbers.get(&link.from)?, &link.kind, *numbers.get(&link.to)?))
        });
        let lines: String =
            node_lines.chain(edge_lines).map(|line| format!("    {line}\n")).collect();
        Ok(match format {
            Format::Mermaid => format!("graph LR\n{lines}"),
            Format::Dot => format!("digraph ctx {{\n    rankdir=LR;\n{lines}}}\n"),
        })
    }
}

impl Format {
    fn node(self, number: usize, label: &str) -> String {
        match self {
            Self::Mermaid => format!("n{number}[{}]", self.quote(label)),
            Self::Dot => format!("n{number} [label={}];", self.quote(label)),
        }
    }

    fn edge(self, from: usize, label: &str, to: usize) -> String {
        match self {
            Self::Mermaid => format!("n{from} -->|{}| n{to}", self.quote(label)),
            Self::Dot => format!("n{from} -> n{to} [label={}];", self.quote(label)),
        }
    }

    fn quote(self, text: &str) -> String {
        let escaped = text.chars().filter(|c| !c.is_control()).map(|c| match (self, c) {
            (Self::Mermaid, '"' | '#' | '<' | '>' | '&' | '`' | '|' | '%') => {
                format!("#{};", u32::from(c))
            }
            (Self::Dot, '"' | '\\') => format!("\\{c}"),
            _ => c.to_string(),
        });
        format!("\"{}\"", escaped.collect::<String>())
    }
}
