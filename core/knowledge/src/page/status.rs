//! A page's status: the one that it states, and the one that follows from the other pages.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Meta, Origin, PagePath};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
        self.into()
    }

    /// Whether a page with this status is in force. A challenge is only a doubt.
    pub fn holds(self) -> bool {
        matches!(self, Self::Active | Self::Challenged)
    }

    /// Whether the page is in force or once was. Only such a page replaces others.
    pub fn was_accepted(self) -> bool {
        !matches!(self, Self::Proposed | Self::Rejected)
    }

    /// The status that a text opens with, in our words or in those of decision records.
    pub fn from_word(text: &str) -> Option<Self> {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(2).map(str::to_lowercase).collect();
        let openings = [words.first()?.clone(), words.join("-")];
        let is_opening = |name: &str| openings.iter().any(|opening| opening == name);
        SYNONYMS.iter().find(|(_, names)| names.split(' ').any(is_opening)).map(|it| it.0)
    }
}

const SYNONYMS: [(Status, &str); 5] = [
    (
        Status::Active,
        "active accepted adopted agreed amended approved complete completed confirmed current \
         decided done final implemented in-force published stable",
    ),
    (
        Status::Proposed,
        "proposed draft in-review pending proposal rfc under-consideration under-discussion \
         under-review wip",
    ),
    (Status::Challenged, "challenged conflicted disputed stale"),
    (
        Status::Superseded,
        "superseded archive archived deprecated discontinued expired inactive no-longer obsolete \
         obsoleted outdated overturned removed repealed replaced rescinded retired reversed \
         reverted revoked rolled-back superceded undone",
    ),
    (
        Status::Rejected,
        "rejected abandoned canceled cancelled declined deferred denied discarded dismissed \
         dropped not-accepted not-adopted not-approved not-pursued on-hold parked paused \
         postponed refused retracted scrapped shelved suspended tabled withdrawn won-t wontfix",
    ),
];

/// The effective status of each page in a set.
pub struct Statuses {
    /// Each slug, after the prefix of the origin whose page replaces it.
    superseded: HashSet<String>,
}

impl Statuses {
    /// Only the pages with `supersedes` matter. A page that names itself replaces nothing, nor do
    /// two that name each other: in doubt, a page stays in force.
    pub fn new<'a>(pages: impl IntoIterator<Item = (&'a PagePath, &'a Meta)>) -> Self {
        let accepted = pages.into_iter().filter(|(_, meta)| meta.status.was_accepted());
        let claims: HashSet<(String, &str, &str)> = accepted
            .flat_map(|(path, meta)| {
                meta.supersedes
                    .iter()
                    .map(|old| (path.origin().prefix(), path.slug(), old.as_str()))
            })
            .collect();
        let one_way = claims
            .iter()
            .filter(|(prefix, new, old)| !claims.contains(&(prefix.clone(), *old, *new)));
        Self { superseded: one_way.map(|(prefix, _, old)| format!("{prefix}{old}")).collect() }
    }

    /// The status that the page states, unless another page supersedes it. A page can supersede one of
    /// its own origin, and the project's page also a followed one.
    pub fn of(&self, path: &PagePath, stated: Status) -> Status {
        let is_replaced_from =
            |origin: Origin| self.superseded.contains(&(origin.prefix() + path.slug()));
        let is_replaced = stated != Status::Rejected
            && (is_replaced_from(path.origin())
                || path.is_followed() && is_replaced_from(Origin::Project));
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
