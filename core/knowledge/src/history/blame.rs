//! Which commit brought each section of a page.

use std::collections::HashMap;

use ctx_base::{Code, Result};
use git2::Repository;

use super::outline::Outline;
use super::{Commit, PageDiff, Revision, read_text};

/// The commit that first had each heading.
pub struct Blame(HashMap<String, Commit>);

/// `revisions` are newest first, as a timeline gives them.
pub fn blame(repo: &Repository, revisions: &[Revision]) -> Result<Blame> {
    let mut introduced = HashMap::new();
    for revision in revisions.iter().rev() {
        let text = match revision.after.map(|blob| read_text(repo, blob)) {
            None => continue,
            Some(Err(error)) if error.code == Code::TooLarge => continue,
            Some(text) => text?,
        };
        for section in Outline::of(&text).sections {
            introduced.entry(section.name).or_insert_with(|| revision.commit.clone());
        }
    }
    Ok(Blame(introduced))
}

impl Blame {
    pub fn annotate(&self, diff: &mut PageDiff) {
        for section in diff.preamble.iter_mut().chain(&mut diff.sections) {
            section.introduced_by = self.0.get(&section.heading).cloned();
        }
    }
}
