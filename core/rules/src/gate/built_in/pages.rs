//! Whether a new text of a page would change its rules. Each answer is `None` if it would not, and
//! else the changes, as far as they are known. What cannot be seen counts as a change.

use std::cell::OnceCell;

use ctx_base::Logged;
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{Meta, PagePath};

use crate::gate::in_force::readable_versions;
use crate::gate::shell::UNKNOWN;
use crate::gate::{rule_changes, rules_in_force};

pub type Changes = Option<Vec<String>>;
pub const UNSEEN: Changes = Some(Vec::new());

pub struct Pages<'a> {
    pub project: &'a Project,
    /// Most commands never need it.
    catalog: OnceCell<Option<Catalog>>,
}

impl<'a> Pages<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self { project, catalog: OnceCell::new() }
    }

    fn catalog(&self) -> Option<&Catalog> {
        self.catalog.get_or_init(|| Catalog::load(self.project).logged()).as_ref()
    }

    /// `edit` gets the page's keys as they are.
    pub fn editing(&self, path: &PagePath, edit: impl FnOnce(&Meta) -> Meta) -> Changes {
        let Some(catalog) = self.catalog() else { return UNSEEN };
        let before = rule_changes::current(self.project, catalog, path);
        let after = edit(&before);
        let has_rules = |slug: &str| rule_changes::has_rules(self.project, catalog, slug);
        let keys = rule_changes::needing_review(&before, &after, has_rules);
        (!keys.is_empty()).then(|| rule_changes::between(&before, &after))
    }

    pub fn removing(&self, path: &PagePath) -> Changes {
        self.editing(path, |before| Meta { status: before.status, ..Meta::default() })
    }

    /// For a change that may be anything, as long as it adds none of the keys that act.
    pub fn touching(&self, path: &PagePath, added: &str) -> Changes {
        let names_key = ["rules", "supersedes", "verify"].iter().any(|key| added.contains(key));
        if names_key || self.removing(path).is_some() { UNSEEN } else { None }
    }

    /// A broken page counts with all that can be read of it, as it does for the gate.
    pub fn writing(&self, path: &PagePath, text: &str, edit: impl Fn(Meta) -> Meta) -> Changes {
        if hides_keys(text) {
            return UNSEEN;
        }
        let versions = readable_versions(path, text.as_bytes());
        if versions.is_empty() {
            return self.touching(path, "");
        }
        versions.into_iter().find_map(|page| self.editing(path, |_| edit(page.meta)))
    }

    /// The pages in force that have rules.
    pub fn with_rules(&self) -> Vec<PagePath> {
        let pages = self.catalog().map(|catalog| rules_in_force(self.project, catalog));
        pages.into_iter().flatten().map(|page| page.path).collect()
    }
}

/// Whether a part that only running the command would reveal stands where a key could.
pub fn hides_keys(text: &str) -> bool {
    let mut lines = text.trim_start().lines();
    let first = lines.next().unwrap_or_default();
    let mut front_matter =
        lines.take_while(|line| first.starts_with("---") && line.trim_end() != "---");
    first.starts_with(UNKNOWN) || front_matter.any(|line| line.trim_start().starts_with(UNKNOWN))
}
