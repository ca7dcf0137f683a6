//! Finds and counts nodes by their properties and their words.

use std::collections::{BTreeMap, HashSet};

use ctx_base::{Error, Result};
use itertools::Itertools;

use super::schema::{self, NodeKind};
use super::{Graph, Node};
use crate::search;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Test {
    Equals,
    Differs,
    Contains,
    StartsWith,
}

const SIGNS: [(&str, Test); 4] =
    [("!=", Test::Differs), ("=", Test::Equals), ("~", Test::Contains), ("^", Test::StartsWith)];

#[derive(Debug, PartialEq)]
struct Filter {
    property: &'static str,
    test: Test,
    /// In lower case, as tests ignore it.
    value: String,
}

impl Filter {
    fn passes(&self, node: &Node) -> bool {
        let value =
            node.properties.get(self.property).map_or(String::new(), |value| value.to_lowercase());
        match self.test {
            Test::Equals => value == self.value,
            Test::Differs => value != self.value,
            Test::Contains => value.contains(&self.value),
            Test::StartsWith => value.starts_with(&self.value),
        }
    }
}

/// Commas join filters. One that no `name=` follows is part of the value before it.
fn parse_filters(kind: &NodeKind, words: &[String]) -> Result<Vec<Filter>> {
    let mut filters: Vec<Filter> = Vec::new();
    for word in words.iter().filter(|word| !word.is_empty()) {
        for (position, part) in word.split(',').enumerate() {
            let sign_start =
                part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ' ');
            let (name, rest) = part.split_at(sign_start.unwrap_or(part.len()));
            let test =
                SIGNS.iter().find_map(|(sign, test)| Some((*test, rest.strip_prefix(sign)?)));
            match (test, filters.last_mut().filter(|_| position > 0)) {
                (Some((test, value)), _) => {
                    let property = schema::property(kind.name, kind.properties, name)?;
                    if matches!(test, Test::Equals | Test::Differs) && !value.is_empty() {
                        property.check(kind.name, value)?;
                    }
                    filters.push(Filter {
                        property: property.name,
                        test,
                        value: value.to_lowercase(),
                    });
                }
                (None, Some(previous)) => previous.value += &format!(",{}", part.to_lowercase()),
                (None, None) => {
                    return Err(Error::usage(format!(
                        "`{part}` is not a filter; write key=value, key!=value, key~part or key^start"
                    )));
                }
            }
        }
    }
    Ok(filters)
}

impl Graph {
    pub fn find(&self, kind: &str, filters: &[String]) -> Result<Vec<Node>> {
        let filters = parse_filters(schema::node_kind(kind)?, filters)?;
        let mut nodes = self.nodes(Some(kind))?;
        nodes.retain(|node| filters.iter().all(|filter| filter.passes(node)));
        Ok(nodes)
    }

    /// How many of the nodes have each value of a property.
    pub fn count_by(
        &self,
        kind: &str,
        filters: &[String],
        property: &str,
    ) -> Result<BTreeMap<String, usize>> {
        let known = schema::node_kind(kind)?;
        let property = schema::property(known.name, known.properties, property)?.name;
        let values =
            self.find(kind, filters)?.into_iter().map(|mut node| node.properties.remove(property));
        Ok(tally(values.map(|value| value.unwrap_or_else(|| "(none)".to_owned()))))
    }

    pub fn nodes_by_kind(&self) -> Result<BTreeMap<String, usize>> {
        Ok(tally(self.nodes(None)?.into_iter().map(|node| node.kind.to_owned())))
    }

    pub fn edges_by_kind(&self) -> Result<BTreeMap<String, usize>> {
        let nodes: HashSet<_> = self.nodes(None)?.into_iter().map(|node| node.identity).collect();
        let others = self.links_where(self.derived.stated_links(), "true", [])?.into_keys();
        let whole = others.filter(|link| nodes.contains(&link.from) && nodes.contains(&link.to));
        let mut counts = tally(whole.filter(|it| !self.derived.fans_hold(it)).map(|it| it.kind));
        for (kind, files) in self.derived.fan_sizes().filter(|(_, files)| *files > 0) {
            *counts.entry(kind.to_owned()).or_default() += files;
        }
        Ok(counts)
    }

    /// The nodes that hold words of the question, best first. A rare word weighs more, and so
    /// does a match in a short node.
    pub fn search(&self, question: &str, kind: Option<&str>) -> Result<Vec<(Node, f64)>> {
        let wanted = search::terms(question);
        let (nodes, total) = self.nodes_where(kind, |properties| {
            properties.values().any(|value| may_hold_any(value, &wanted))
        })?;
        let total = total as f64;
        let matches = ctx_base::threads::in_parallel(&nodes, |node| {
            let terms: HashSet<_> =
                node.properties.values().flat_map(|value| search::all_stems(value)).collect();
            let held: Vec<usize> =
                (0..wanted.len()).filter(|term| terms.contains(&wanted[*term])).collect();
            (held, terms.len() as f64)
        });
        let mut holders = vec![0.0_f64; wanted.len()];
        matches.iter().flat_map(|(held, _)| held).for_each(|term| holders[*term] += 1.0);
        let scored = nodes.into_iter().zip(matches).filter(|(_, (held, _))| !held.is_empty()).map(
            |(node, (held, length))| {
                let rarity: f64 = held.iter().map(|term| (total / holders[*term]).ln_1p()).sum();
                (node, rarity / (length + 10.0).log10())
            },
        );
        Ok(scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).collect())
    }
}

/// Rules out most texts without stemming them. A stem differs from its word in two last letters at most.
fn may_hold_any(text: &str, stems: &[String]) -> bool {
    let mut letters = text.to_ascii_lowercase();
    letters.retain(char::is_alphanumeric);
    let start = |stem: &str| stem.floor_char_boundary(stem.len().saturating_sub(2).max(1));
    let may_hold = |stem: &String| {
        !stem.bytes().all(|byte| byte.is_ascii_alphanumeric())
            || letters.contains(&stem[..start(stem)])
    };
    !text.is_ascii() || stems.iter().any(may_hold)
}

fn tally(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_comma_joins_filters_or_belongs_to_a_value() {
        let kind = schema::node_kind("session").unwrap();
        let filters = parse_filters(kind, &["title~One, two,tool!=a=b".to_owned()]).unwrap();
        assert_eq!(
            filters,
            [
                Filter { property: "title", test: Test::Contains, value: "one, two".into() },
                Filter { property: "tool", test: Test::Differs, value: "a=b".into() },
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_filter_or_path_parses_or_is_refused(text in "(title|HAS_TOPIC|[,=!~^/* é]){0,12}") {
            let filters = parse_filters(&schema::NODE_KINDS[0], std::slice::from_ref(&text));
            let hops = crate::graph::traverse::parse_hops(&text);
            prop_assert!(filters.err().into_iter().all(|error| error.code == ctx_base::Code::Usage));
            prop_assert!(hops.into_iter().flatten().all(|hop| hop.edge != Some("")));
        }
    }
}
