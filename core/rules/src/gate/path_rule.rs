//! Whether a write falls under a rule's `path`.

use std::path::Path;

use ctx_base::paths::slashed;
use ctx_knowledge::page::{PathGlob, Wildcard};

use super::paths::{Extent, Target};

pub struct PathRule {
    text: String,
    glob: PathGlob,
}

impl PathRule {
    pub fn new(text: &str, ignores_case: bool) -> Self {
        let text = if ignores_case { text.to_lowercase() } else { text.into() };
        Self { glob: PathGlob::new(text.strip_prefix("~/").unwrap_or(&text)), text }
    }

    pub fn problem(&self) -> Option<&'static str> {
        if self.glob.as_str().split('/').any(|part| part == "..") {
            Some("has `..`; write it from the top of the project, as in db/applied/**")
        } else if self.text.starts_with('!') {
            Some("starts with `!`; put exceptions under `unless`")
        } else {
            (!self.glob.is_valid()).then_some("is not a valid glob")
        }
    }

    /// The folders that every path under this rule starts with.
    pub fn fixed_start(&self) -> &str {
        self.glob.fixed_start()
    }

    /// Text that every path under this rule holds.
    pub fn needle(&self) -> &str {
        self.glob.needle()
    }

    pub fn may_lie_outside(&self) -> bool {
        self.text.starts_with(['/', '~'])
    }

    /// The target itself, whatever lies below it.
    pub fn covers(&self, target: &Target, home: Option<&Path>) -> bool {
        let is_covered = |path: &str| self.glob.covers(&target.folded(path));
        let is_covered_from = |top: &Path| {
            target.absolute.strip_prefix(top).is_ok_and(|path| is_covered(&slashed(path)))
        };
        match &target.relative {
            _ if self.text.starts_with("~/") => home.is_some_and(is_covered_from),
            Some(path) => is_covered(path),
            None => self.text.starts_with('/') && is_covered_from(Path::new("/")),
        }
    }

    pub fn is_hit_by(&self, target: &Target, home: Option<&Path>) -> bool {
        let inside = target.relative.as_ref().filter(|_| !self.text.starts_with("~/"));
        self.covers(target, home)
            || inside.is_some_and(|path| self.is_below(&target.folded(path), target))
    }

    /// The write names a folder above what the rule protects, or has wildcards that lead there.
    fn is_below(&self, path: &str, target: &Target) -> bool {
        let fixed: Vec<_> = self.fixed_start().split_terminator('/').collect();
        let parts: Vec<_> = path.split('/').collect();
        let is_tree = target.extent == Extent::Tree;
        // The whole project, like a path that starts with a wildcard, is judged by the files that exist.
        if path.is_empty() {
            return is_tree
                && !fixed.is_empty()
                && target.absolute.join(self.fixed_start()).exists();
        }
        let leads_there =
            |(part, fixed): (&&str, &&str)| *part != "**" && Wildcard::path(*part).matches(fixed);
        if fixed.first() != parts.first() || !parts.iter().zip(&fixed).all(leads_there) {
            return false;
        }
        let holds_covered_file = || {
            let needle = memchr::memmem::Finder::new(self.needle());
            let mut files = target.contents().iter();
            files.any(|file| needle.find(file.as_bytes()).is_some() && self.glob.covers(file))
        };
        match parts.get(fixed.len()..) {
            Some(rest) if !rest.is_empty() => {
                self.glob.covers(&[&fixed, rest].concat().join("/"))
                    || is_tree && holds_covered_file()
            }
            _ => is_tree,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::change::Change;

    #[test]
    fn a_folder_or_a_wildcard_reaches_the_rules_below_it() {
        for (rule, path, extent, expected) in [
            ("db/applied/**", "db", Extent::Tree, true),
            ("db/applied/**", "db", Extent::File, false),
            ("db/applied/**", "db/app", Extent::Tree, false),
            ("db/applied/**", "db/*/1.sql", Extent::Entry, true),
            ("db/applied/**", "db/*.sql", Extent::Tree, false),
            ("db/applied/**", "*", Extent::Tree, false),
            ("*.lock", "node_modules", Extent::Tree, false),
        ] {
            let (absolute, change) = (Path::new("/nowhere").join(path), Change::Remove.into());
            let target = Target::new(absolute, Some(path.into()), extent, change);
            assert_eq!(
                PathRule::new(rule, false).is_hit_by(&target, None),
                expected,
                "{rule} on {path}"
            );
        }
    }
}
