//! Whose page it is. The origin is the start of a page's path, so it shows wherever the path does.

use super::Slug;

const PERSONAL: &str = "personal/";
const FOLLOWED: &str = "followed/";

/// Where a slug names several pages, the first in this order is meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The project's own page, which is the only kind that the project shares.
    Project,
    /// One person's page, which holds in all of their projects.
    Personal,
    /// A read-only copy from the followed remote of this name.
    Followed(Slug),
}

impl Origin {
    /// How the paths of its pages start.
    pub fn prefix(&self) -> String {
        match self {
            Self::Project => String::new(),
            Self::Personal => PERSONAL.to_owned(),
            Self::Followed(name) => format!("{FOLLOWED}{name}/"),
        }
    }

    /// The origin that a path starts with, and the rest of the path.
    pub fn split(path: &str) -> (Self, &str) {
        let followed = || {
            let (name, rest) = path.strip_prefix(FOLLOWED)?.split_once('/')?;
            Some((Self::Followed(name.parse().ok()?), rest))
        };
        let personal = path.strip_prefix(PERSONAL).map(|rest| (Self::Personal, rest));
        personal.or_else(followed).unwrap_or((Self::Project, path))
    }

    /// In words, for a page that is not the project's own.
    pub fn label(&self) -> Option<String> {
        match self {
            Self::Project => None,
            Self::Personal => Some("personal".to_owned()),
            Self::Followed(name) => Some(format!("followed from {name}")),
        }
    }
}
