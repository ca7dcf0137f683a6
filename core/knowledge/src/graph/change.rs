//! Adds, changes and removes the stored nodes and edges.

use ctx_base::{Code, Error, Result, text};

use super::node::{Direction, Identity, Link};
use super::schema::{self, NodeKind, PAGE, Properties};
use super::{Edge, Graph, Node};

impl Graph {
    /// Adding what is there already gives that node, so an agent can repeat itself.
    pub fn add(&self, kind: &str, assignments: &[String]) -> Result<Node> {
        let kind = schema::node_kind(kind)?;
        refuse_page(kind)?;
        let given = schema::assign(kind.name, kind.properties, Properties::new(), assignments)?;
        self.journal.write(|_| {
            let existing = Identity::by_key(kind, &given)
                .map(|identity| self.stored(&identity))
                .transpose()?
                .flatten();
            let Some(mut existing) = existing else { return self.save(kind, None, &given) };
            for (name, value) in given {
                let kept = existing.properties.entry(name.clone()).or_insert_with(|| value.clone());
                if *kept != value && kind.key != Some(&name) {
                    let reference = format!("{}:{}", kind.name, existing.number);
                    let message = format!("that is {reference}, which has another {name}");
                    return Err(Error::new(Code::Conflict, message)
                        .advise(format!("ctx graph set {reference} {name}=…")));
                }
            }
            self.save(kind, Some(existing.number), &existing.properties)
        })
    }

    pub fn set(&self, reference: &str, assignments: &[String]) -> Result<Node> {
        self.journal.write(|transaction| {
            let node = self.get(reference)?;
            let kind = schema::node_kind(node.kind)?;
            refuse_page(kind)?;
            let only_its_key = || kind.key.map(|name| (name.to_owned(), node.identity.key.clone())).into_iter().collect();
            let stored = self.stored(&node.identity)?.map_or_else(only_its_key, |stored| stored.properties);
            let properties = schema::assign(kind.name, kind.properties, stored, assignments)?;
            let renamed = Identity::by_key(kind, &properties).filter(|identity| *identity != node.identity);
            if let Some(other) = renamed.map(|identity| self.stored(&identity)).transpose()?.flatten() {
                let message = format!("{}:{} has that {} already", kind.name, other.number, kind.key.unwrap_or_default());
                return Err(Error::new(Code::Conflict, message));
            }
            let saved = self.save(kind, node.number, &properties)?;
            if saved.identity != node.identity {
                for end in ["from", "to"] {
                    let follow = format!("UPDATE OR REPLACE graph_edges SET {end}_key = ? WHERE {end}_kind = ? AND {end}_key = ?");
                    transaction.execute(&follow, (&saved.identity.key, kind.name, &node.identity.key))?;
                }
            }
            Ok(saved)
        })
    }

    /// Removes a node with its edges.
    pub fn remove(&self, reference: &str) -> Result<Node> {
        self.journal.write(|transaction| {
            let node = self.get(reference)?;
            let number = node.number.ok_or_else(|| appears_by_itself(&node.reference))?;
            transaction.execute("DELETE FROM graph_nodes WHERE id = ?", [number])?;
            transaction.execute(
                "DELETE FROM graph_edges WHERE (from_kind = ?1 AND from_key = ?2) OR (to_kind = ?1 AND to_key = ?2)",
                (node.kind, &node.identity.key),
            )?;
            Ok(node)
        })
    }

    /// Creates an edge, or sets properties of the one that is there.
    pub fn link(&self, ends: [&str; 3], assignments: &[String]) -> Result<Edge> {
        self.journal.write(|_| self.save_edge(self.between(ends)?.0, assignments))
    }

    pub fn set_edge(&self, ends: [&str; 3], assignments: &[String]) -> Result<Edge> {
        self.journal.write(|_| self.save_edge(self.existing_edge(ends)?, assignments))
    }

    pub fn unlink(&self, ends: [&str; 3]) -> Result<Edge> {
        self.journal.write(|transaction| {
            let edge = self.existing_edge(ends)?;
            let removed = transaction.execute(
                "DELETE FROM graph_edges WHERE (from_kind, from_key, kind, to_kind, to_key) = (?, ?, ?, ?, ?)",
                (edge.from.kind, &edge.from.identity.key, &edge.kind, edge.to.kind, &edge.to.identity.key),
            )?;
            if removed == 0 { Err(appears_by_itself("that edge")) } else { Ok(edge) }
        })
    }

    fn save(
        &self,
        kind: &'static NodeKind,
        number: Option<i64>,
        properties: &Properties,
    ) -> Result<Node> {
        let derived = Identity::by_key(kind, properties)
            .and_then(|identity| self.derived.nodes.get(&identity));
        kind.check_complete(|name| {
            properties.contains_key(name)
                || derived.is_some_and(|derived| derived.contains_key(name))
        })?;
        let sql = self.journal.sql();
        let new_row = || {
            sql.query_row(
                "INSERT INTO graph_nodes VALUES (NULL, ?, '', '') RETURNING id",
                [kind.name],
                |row| row.get(0),
            )
        };
        let number = number.map_or_else(new_row, Ok)?;
        let identity = Identity::of_stored(kind, number, properties);
        sql.execute(
            "UPDATE graph_nodes SET key = ?, properties = ? WHERE id = ?",
            (&identity.key, serde_json::to_string(properties)?, number),
        )?;
        Ok(self.merged(super::Stored { number, identity, properties: properties.clone() }))
    }

    fn save_edge(&self, edge: Edge, assignments: &[String]) -> Result<Edge> {
        let kind = schema::edge_kind(&edge.kind)?;
        let properties = schema::assign(kind.name, kind.properties, edge.properties, assignments)?;
        self.journal.sql().execute(
            "INSERT OR REPLACE INTO graph_edges VALUES (?, ?, ?, ?, ?, ?)",
            (
                edge.from.kind,
                &edge.from.identity.key,
                kind.name,
                edge.to.kind,
                &edge.to.identity.key,
                serde_json::to_string(&properties)?,
            ),
        )?;
        Ok(Edge { properties, ..edge })
    }

    /// The edge that three words name, and whether it exists.
    fn between(&self, [from, kind, to]: [&str; 3]) -> Result<(Edge, bool)> {
        let (from, kind, to) = (self.get(from)?, schema::edge_kind(kind)?, self.get(to)?);
        if !kind.from.contains(&from.kind) || !kind.to.contains(&to.kind) {
            let (starts, ends) = (kind.from.join(" or "), kind.to.join(" or "));
            let message = format!(
                "{} leads from {starts} to {ends}, not from {} to {}",
                kind.name, from.kind, to.kind
            );
            return Err(Error::usage(message).advise(format!("ctx graph schema {}", from.kind)));
        }
        let link = Link {
            from: from.identity.clone(),
            kind: kind.name.to_owned(),
            to: to.identity.clone(),
        };
        let properties = self.links_of(&link.from, Direction::Out)?.remove(&link);
        let exists = properties.is_some();
        Ok((Edge { from, kind: link.kind, to, properties: properties.unwrap_or_default() }, exists))
    }

    fn existing_edge(&self, ends: [&str; 3]) -> Result<Edge> {
        match self.between(ends)? {
            (edge, true) => Ok(edge),
            _ => Err(Error::new(Code::NotFound, format!("there is no edge {}", ends.join(" ")))
                .advise(format!("ctx graph edges {}", text::shell_word(ends[0])))),
        }
    }
}

fn refuse_page(kind: &NodeKind) -> Result<()> {
    if kind.name == PAGE {
        return Err(Error::usage("a Page node comes from the page's file; edit the page instead")
            .advise("ctx write --help"));
    }
    Ok(())
}

fn appears_by_itself(what: &str) -> Error {
    Error::usage(format!(
        "{what} is derived from a page or a captured conversation; change that instead"
    ))
    .advise("ctx capture forget --help")
}
