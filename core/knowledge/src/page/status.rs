//! A page's status: the one that it states, and the one that follows from the other pages.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Meta, PagePath};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Active,
    Proposed,
    Challenged,
    Superseded,
    Rejected,
}

impl Status {
    pub const CHOICES: &str = "active, proposed, challenged, superseded or rejected";

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Proposed => "proposed",
            Self::Challenged => "challenged",
            Self::Superseded => "superseded",
            Self::Rejected => "rejected",
        }
    }

    /// Whether a page with this status is in force. A challenge is only a doubt.
    pub fn holds(self) -> bool {
        matches!(self, Self::Active | Self::Challenged)
    }

    /// Whether the page is in force or once was. Only such a page replaces others.
    pub fn was_accepted(self) -> bool {
        !matches!(self, Self::Proposed | Self::Rejected)
    }

    /// Takes our words and those that decision records use for the same states.
    pub fn from_word(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "active" | "accepted" | "approved" => Some(Self::Active),
            "proposed" | "draft" => Some(Self::Proposed),
            "challenged" => Some(Self::Challenged),
            "superseded" | "superceded" | "deprecated" => Some(Self::Superseded),
            "rejected" => Some(Self::Rejected),
            _ => None,
        }
    }
}

/// The effective status of each page in a set.
pub struct Statuses {
    superseded: HashSet<String>,
}

impl Statuses {
    /// Only the pages with `supersedes` matter. A page that names itself replaces nothing, nor do
    /// two that name each other: in doubt, a page stays in force.
    pub fn new<'a>(pages: impl IntoIterator<Item = (&'a PagePath, &'a Meta)>) -> Self {
        let accepted = pages.into_iter().filter(|(_, meta)| meta.status.was_accepted());
        let claims: HashSet<(&str, &str)> = accepted
            .flat_map(|(path, meta)| meta.supersedes.iter().map(|old| (path.slug(), old.as_str())))
            .collect();
        let one_way = claims.iter().filter(|(new, old)| !claims.contains(&(old, new)));
        Self { superseded: one_way.map(|(_, old)| (*old).to_owned()).collect() }
    }

    /// The status that the page states, unless another page supersedes it.
    pub fn of(&self, path: &PagePath, stated: Status) -> Status {
        let is_replaced = stated != Status::Rejected && self.superseded.contains(path.slug());
        if is_replaced { Status::Superseded } else { stated }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_decided_and_uncontested_claim_replaces_a_page() {
        let claims = [
            ("new", "old", Status::Active),
            ("idea", "kept", Status::Proposed),
            ("refused", "kept", Status::Rejected),
            ("itself", "itself", Status::Active),
            ("left", "right", Status::Active),
            ("right", "left", Status::Active),
        ];
        let pages = claims.map(|(slug, old, status)| {
            let path: PagePath = format!("wiki/concepts/{slug}.md").parse().unwrap();
            (path, Meta { status, supersedes: vec![old.into()], ..Meta::default() })
        });
        assert_eq!(
            Statuses::new(pages.iter().map(|(path, meta)| (path, meta))).superseded,
            ["old".into()].into()
        );
    }
}
