//! What a glob in a page's `paths` or `rules` covers.

use ctx_base::Logged;
use ctx_base::system::LONGEST_PATH;
use globset::{Glob, GlobBuilder, GlobMatcher};

/// A glob over paths relative to the project. `*` stays within one folder and `**` crosses them.
/// What names a folder covers all that is in it. A pattern such as `*.sql`, with a wildcard and
/// no `/`, applies at any depth.
#[derive(Clone, Debug)]
pub struct PathGlob {
    pattern: String,
    /// Text that every covered path holds, which rules most files of a large project out.
    needle: String,
    /// Built on first use: a hook checks many globs, and few get past their literal parts.
    matchers: std::sync::OnceLock<Vec<GlobMatcher>>,
}

const MAX_GLOB_BYTES: usize = 2000;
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
        Self { needle: needle(&pattern).to_owned(), pattern, matchers: Default::default() }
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
        if !path.contains(&self.needle) {
            return false;
        }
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
        let literal_suffix =
            folder.rsplit(WILDCARDS).next().unwrap_or_default().trim_start_matches('/');
        let mut candidates =
            folders_down_to(path).skip(1).filter(|candidate| candidate.ends_with(literal_suffix));
        let build = || {
            // Brackets may be part of a name beside other wildcards too: `app/[id]/*.tsx`.
            let as_names = folder.contains('[').then(|| folder.replace('[', "[[]"));
            let readings = [Some(folder), as_names.as_deref()].into_iter().flatten();
            readings.filter_map(|it| Some(parse_glob(it, true)?.compile_matcher())).collect()
        };
        candidates.any(|candidate| {
            self.matchers.get_or_init(build).iter().any(|matcher| matcher.is_match(candidate))
        })
    }
}

/// The longest plain text after a wildcard, outside any braces and brackets.
fn needle(pattern: &str) -> &str {
    let mut parts = pattern.split(['{', '}', '[', ']']);
    let outside = [parts.next(), parts.next_back()].into_iter().flatten();
    let plain = outside.flat_map(|part| part.split(WILDCARDS)).skip(1);
    plain.map(|text| text.trim_matches('/')).max_by_key(|text| text.len()).unwrap_or_default()
}

/// `None` for a pattern that is not valid, or so long that globset would panic on its regex.
pub fn parse_glob(pattern: &str, star_stops_at_slash: bool) -> Option<Glob> {
    let builder = (pattern.len() <= MAX_GLOB_BYTES).then(|| GlobBuilder::new(pattern));
    builder?.literal_separator(star_stops_at_slash).build().logged()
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
