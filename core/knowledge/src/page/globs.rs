//! What a glob in a page's `paths` or `rules` covers.

use std::collections::HashMap;

use ctx_base::system::LONGEST_PATH;
use serde::{Deserialize, Serialize};

use super::Wildcard;

/// A glob over paths relative to the project. `*` stays within one folder and `**` crosses them.
/// What names a folder covers all that is in it. A pattern such as `*.sql`, with a wildcard and
/// no `/`, applies at any depth.
#[derive(Clone, Debug)]
pub struct PathGlob {
    pattern: String,
    wildcard: Wildcard<'static>,
    /// Brackets may be part of a name beside other wildcards too: `app/[id]/*.tsx`.
    literal_brackets: Option<Wildcard<'static>>,
}

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];

impl PathGlob {
    pub fn new(pattern: &str) -> Self {
        let slashed = pattern.trim().replace('\\', "/");
        let plain = slashed.trim_start_matches("./").trim_matches('/');
        let floats = !slashed.contains('/') && plain.contains(WILDCARDS) && plain != "**";
        let pattern = match plain {
            "" | "." => "**".to_owned(),
            _ if floats => format!("**/{plain}"),
            _ => plain.to_owned(),
        };
        let folder = pattern.strip_suffix("/**").unwrap_or(&pattern);
        Self {
            wildcard: Wildcard::path(folder.to_owned()),
            literal_brackets: folder
                .contains('[')
                .then(|| Wildcard::path(folder.replace('[', "[[]"))),
            pattern,
        }
    }

    /// Each of these globs once.
    pub fn by_spelling<'a>(patterns: impl Iterator<Item = &'a String>) -> HashMap<&'a str, Self> {
        let mut globs = HashMap::new();
        for pattern in patterns {
            globs.entry(pattern.as_str()).or_insert_with(|| Self::new(pattern));
        }
        globs
    }

    pub fn is_valid(&self) -> bool {
        self.wildcard.is_valid()
    }

    /// Text that every covered path holds.
    pub(super) fn literals(&self) -> impl Iterator<Item = &str> {
        self.wildcard.literals()
    }

    /// The longest such text, if possible one that the fixed start does not hold already.
    pub fn needle(&self) -> &str {
        let start = self.fixed_start();
        self.literals().max_by_key(|it| (!start.contains(it), it.len())).unwrap_or_default()
    }

    /// The pattern in its plain form.
    pub fn as_str(&self) -> &str {
        &self.pattern
    }

    /// The text before the first wildcard, which every covered path starts with.
    pub fn literal_prefix(&self) -> &str {
        self.pattern.split(WILDCARDS).next().unwrap_or_default()
    }

    /// The whole names before the first wildcard, so one of [`folders_down_to`] every covered path.
    pub fn fixed_start(&self) -> &str {
        match self.literal_prefix() {
            whole if whole == self.pattern => whole,
            start => start.rsplit_once('/').unwrap_or_default().0,
        }
    }

    pub fn covers(&self, path: &str) -> bool {
        let is_inside = |folder: &str| {
            path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        // Tried as plain text first, since `app/[id]/page.tsx` is a real file name.
        let folder = self.pattern.strip_suffix("/**").unwrap_or(&self.pattern);
        if self.pattern == "**" || is_inside(folder) {
            return true;
        }
        if !folder.contains(WILDCARDS) || !path.starts_with(self.literal_prefix()) {
            return false;
        }
        if !self.literals().all(|literal| path.contains(literal)) {
            return false;
        }
        let literal_suffix =
            folder.rsplit(WILDCARDS).next().unwrap_or_default().trim_start_matches('/');
        let mut candidates =
            folders_down_to(path).skip(1).filter(|candidate| candidate.ends_with(literal_suffix));
        let wildcards = || [&self.wildcard].into_iter().chain(&self.literal_brackets);
        candidates.any(|candidate| wildcards().any(|wildcard| wildcard.matches(candidate)))
    }
}

/// The needles of the globs with one start. Thousands may have the same, so they are kept as one
/// text, which a hook reads without taking it apart.
#[derive(Default, Serialize, Deserialize)]
pub struct Needles(String);

impl Needles {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/')
    }
}

impl<'a> FromIterator<&'a String> for Needles {
    fn from_iter<I: IntoIterator<Item = &'a String>>(needles: I) -> Self {
        // A needle is part of one name, so it has no slash.
        Self(needles.into_iter().flat_map(|needle| [needle, "/"]).collect())
    }
}

/// For `a/b`: the empty path, `a` and `a/b`.
pub fn folders_down_to(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    let folders = folders.take_while(|folder| folder.len() <= LONGEST_PATH);
    [""].into_iter().chain(folders).chain([path])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_cover_what_people_expect() {
        for (pattern, path, covered) in [
            ("src/billing/**", "src/billing/a/b.rs", true),
            ("./src/billing/", "src/billing/b.rs", true),
            ("src\\billing", "src/billing", true),
            ("src/billing", "src/billing-old/b.rs", false),
            ("src/*.rs", "src/a/b.rs", false),
            ("*.sql", "db/1.sql", true),
            ("**/gen/**", "gen/a.rs", true),
            ("src/**/*.{ts,tsx}", "src/a.tsx", true),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
            ("app/[id]/**/*.tsx", "app/[id]/edit/page.tsx", true),
            ("app/*/[[...user-id]]/*", "app/shop/[[...user-id]]/page.tsx", true),
            ("logs/[0-9]/*", "logs/7/a", true),
            ("**/a/**/{long-name,b}*x", "a/b.x", true),
            ("**/*Controller*", "src/UserControl.ts", false),
            ("Makefile", "sub/Makefile", false),
            ("**", "a/b", true),
            (&"*a".repeat(400_000), "a", false),
        ] {
            let glob = PathGlob::new(pattern);
            assert_eq!(glob.covers(path), covered, "{pattern} {path}");
            assert!(!covered || folders_down_to(path).any(|start| start == glob.fixed_start()));
        }
    }
}
