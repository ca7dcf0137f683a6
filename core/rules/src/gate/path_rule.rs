//! Whether a write falls under a rule's `path`.

use std::path::Path;

use ctx_base::paths::slashed;
use ctx_knowledge::page::{PathGlob, Wildcard};

use super::paths::{Extent, Target};

pub struct PathRule<'a> {
    text: &'a str,
    glob: PathGlob,
}

impl<'a> PathRule<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, glob: PathGlob::new(text.strip_prefix("~/").unwrap_or(text)) }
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

    pub fn is_hit_by(&self, target: &Target, home: Option<&Path>) -> bool {
        let is_covered_from = |top: &Path| {
            target.absolute.strip_prefix(top).is_ok_and(|path| self.glob.covers(&slashed(path)))
        };
        match &target.relative {
            _ if self.text.starts_with("~/") => home.is_some_and(is_covered_from),
            Some(path) => self.glob.covers(path) || self.is_below(path, target),
            None => self.text.starts_with('/') && is_covered_from(Path::new("/")),
        }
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
            target.below(None).filter_map(|file| file.relative).any(|file| self.glob.covers(&file))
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
            let target = Target {
                absolute: Path::new("/nowhere").join(path),
                relative: Some(path.into()),
                extent,
            };
            assert_eq!(PathRule::new(rule).is_hit_by(&target, None), expected, "{rule} on {path}");
        }
    }
}
