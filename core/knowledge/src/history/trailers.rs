//! What a commit's tree cannot say, as lines at the end of its message.

use serde::{Deserialize, Serialize};

use crate::page::PagePath;

const MOVED: &str = "Page-Moved: ";
const PURGED: &str = "Page-Purged: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub from: PagePath,
    pub to: PagePath,
}

/// Says that a page was taken out of all earlier commits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tombstone {
    pub path: PagePath,
    /// Random, since a later purge gives the commit another id.
    pub id: String,
}

impl Move {
    pub fn trailer(&self) -> String {
        format!("{MOVED}{} {}\n", self.from, self.to)
    }

    pub fn all_in(message: &str) -> Vec<Self> {
        let parse = |(from, to): (&str, &str)| {
            Some(Self { from: from.parse().ok()?, to: to.parse().ok()? })
        };
        values(message, MOVED).filter_map(parse).collect()
    }
}

impl Tombstone {
    pub fn trailer(&self) -> String {
        format!("{PURGED}{} {}\n", self.path, self.id)
    }

    pub fn all_in(message: &str) -> Vec<Self> {
        let parse =
            |(path, id): (&str, &str)| Some(Self { path: path.parse().ok()?, id: id.into() });
        values(message, PURGED).filter_map(parse).collect()
    }
}

fn values<'a>(message: &'a str, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    message.lines().filter_map(move |line| line.strip_prefix(key)?.trim_end().split_once(' '))
}
