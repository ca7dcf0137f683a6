//! Follows edges. Each hop visits a node once, so a cycle costs no more than its size.

use std::collections::{HashMap, HashSet};

use ctx_base::{Code, Error, Result, text};
use rusqlite::Transaction;
use schemars::JsonSchema;
use serde::Serialize;

use super::node::{Direction, Identity};
use super::{Graph, Node, identity_at};

const MAX_HOPS: usize = 32;
const NEIGHBOURS: &str = "
    SELECT kind, true, to_kind, to_key FROM graph_edges WHERE ?3 AND from_kind = ?1 AND from_key = ?2
    UNION ALL
    SELECT kind, false, from_kind, from_key FROM graph_edges WHERE ?4 AND to_kind = ?1 AND to_key = ?2";

#[derive(Debug)]
pub(super) struct Hop<'a> {
    /// `None` for `*`.
    pub edge: Option<&'a str>,
    direction: Direction,
}

/// `HAS_TOPIC/~HAS_TOPIC`: `/` chains hops, `~` goes against the edge, and `*` takes any edge
/// either way.
pub(super) fn parse_hops(path: &str) -> Result<Vec<Hop<'_>>> {
    if path.split('/').count() > MAX_HOPS {
        return Err(Error::new(
            Code::TooLarge,
            format!("an edge path has at most {MAX_HOPS} hops"),
        ));
    }
    let hops = path.split('/').map(|word| match word.trim() {
        "" | "~" => Err(Error::usage(format!(
            "`{path}` has an empty hop; write it like HAS_TOPIC/~HAS_TOPIC"
        ))),
        "*" => Ok(Hop { edge: None, direction: Direction::Both }),
        "~*" => Ok(Hop { edge: None, direction: Direction::In }),
        word => Ok(match word.strip_prefix('~') {
            Some(edge) => Hop { edge: Some(edge), direction: Direction::In },
            None => Hop { edge: Some(word), direction: Direction::Out },
        }),
    });
    hops.collect()
}

/// One hop of a path between two nodes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Step {
    pub edge: String,
    /// False where the path goes against the edge.
    pub forward: bool,
    pub node: Node,
}

struct Neighbour {
    edge: String,
    forward: bool,
    identity: Identity,
}

impl Graph {
    /// Where an edge path ends, without its start: added nodes in their order, then the others.
    pub fn walk(&self, start: &Node, path: &str) -> Result<Vec<Node>> {
        let _snapshot = self.snapshot()?;
        let mut reached = HashSet::from([start.identity.clone()]);
        for hop in parse_hops(path)? {
            let edges = hop.edge.map(|edge| self.known_edge_name(edge)).transpose()?;
            let mut next = HashSet::new();
            for identity in &reached {
                for Neighbour { identity, .. } in
                    self.neighbours(identity, hop.direction, edges.as_slice())?
                {
                    if !next.contains(&identity) && self.has(&identity)? {
                        next.insert(identity);
                    }
                }
            }
            reached = next;
        }
        reached.remove(&start.identity);
        self.in_order(reached)
    }

    /// A shortest path of at most `depth` hops, along or against the edges in `via`, or any edge.
    pub fn path(&self, from: &Node, to: &Node, depth: usize, via: &[String]) -> Result<Vec<Step>> {
        let via = via.iter().map(|edge| self.known_edge_name(edge)).collect::<Result<Vec<_>>>()?;
        let _snapshot = self.snapshot()?;
        let mut came_from = self.spread(from, depth, &via, Some(&to.identity))?;
        let no_path = || {
            let (hops, start, end) = (text::count(depth, "hop"), &from.reference, &to.reference);
            Error::new(Code::NotFound, format!("no path of at most {hops} from {start} to {end}"))
                .advise(format!("ctx graph edges {}", text::shell_word(start)))
        };
        let mut steps = Vec::new();
        let mut here = to.identity.clone();
        while let Some(Neighbour { edge, forward, identity }) =
            came_from.remove(&here).ok_or_else(no_path)?
        {
            steps.push(Step { edge, forward, node: self.node(&here)?.ok_or_else(no_path)? });
            here = identity;
        }
        steps.reverse();
        Ok(steps)
    }

    /// A node and all that lies within `depth` hops of it.
    pub(super) fn around(&self, centre: &Node, depth: usize) -> Result<Vec<Node>> {
        let _snapshot = self.snapshot()?;
        self.in_order(self.spread(centre, depth, &[], None)?.into_keys())
    }

    /// Breadth first: each node that was reached, with the hop that led to it.
    fn spread(
        &self,
        start: &Node,
        depth: usize,
        via: &[String],
        goal: Option<&Identity>,
    ) -> Result<HashMap<Identity, Option<Neighbour>>> {
        let mut came_from = HashMap::from([(start.identity.clone(), None)]);
        let mut frontier = vec![start.identity.clone()];
        for _ in 0..depth {
            for identity in std::mem::take(&mut frontier) {
                if goal.is_some_and(|goal| came_from.contains_key(goal)) {
                    return Ok(came_from);
                }
                for neighbour in self.neighbours(&identity, Direction::Both, via)? {
                    if !came_from.contains_key(&neighbour.identity)
                        && self.has(&neighbour.identity)?
                    {
                        frontier.push(neighbour.identity.clone());
                        came_from.insert(
                            neighbour.identity.clone(),
                            Some(Neighbour { identity: identity.clone(), ..neighbour }),
                        );
                    }
                }
            }
            if frontier.is_empty() {
                break;
            }
        }
        Ok(came_from)
    }

    /// Over the edges in `via`, or over all if it is empty.
    fn neighbours(
        &self,
        node: &Identity,
        direction: Direction,
        via: &[String],
    ) -> Result<Vec<Neighbour>> {
        let derived = self.derived.links_of(node, direction).map(|link| {
            let forward = link.from == *node;
            let identity = if forward { &link.to } else { &link.from }.clone();
            Neighbour { edge: link.kind.clone(), forward, identity }
        });
        let mut found: Vec<Neighbour> = derived.collect();
        let mut query = self.journal.sql().prepare_cached(NEIGHBOURS)?;
        let (along, against) = (direction != Direction::In, direction != Direction::Out);
        let mut rows = query.query((node.kind, &node.key, along, against))?;
        while let Some(row) = rows.next()? {
            found.push(Neighbour {
                edge: row.get(0)?,
                forward: row.get(1)?,
                identity: identity_at(row, 2)?,
            });
        }
        found.retain(|neighbour| via.is_empty() || via.contains(&neighbour.edge));
        Ok(found)
    }

    /// An edge stays when the page or the conversation at its end is gone, and leads nowhere.
    fn has(&self, node: &Identity) -> Result<bool> {
        let sql = "SELECT 1 FROM graph_nodes WHERE kind = ? AND key = ?";
        Ok(self.derived.nodes.contains_key(node)
            || self.journal.sql().prepare_cached(sql)?.exists((node.kind, &node.key))?)
    }

    /// One state of the graph for many queries, which would otherwise each take SQLite's locks.
    fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.journal.sql().unchecked_transaction()?)
    }

    fn in_order(&self, identities: impl IntoIterator<Item = Identity>) -> Result<Vec<Node>> {
        let found = identities.into_iter().filter_map(|identity| self.node(&identity).transpose());
        let mut nodes = found.collect::<Result<Vec<_>>>()?;
        nodes.sort_by(|a, b| {
            (a.number.unwrap_or(i64::MAX), &a.identity)
                .cmp(&(b.number.unwrap_or(i64::MAX), &b.identity))
        });
        Ok(nodes)
    }
}
