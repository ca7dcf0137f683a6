//! Finds the files of many globs together, without trying each glob on each file.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use ctx_base::Logged;

use super::PathGlob;

/// Trying so few files is quicker than indexing them.
const FEW_FILES: usize = 64;

pub struct GlobIndex<'a> {
    /// Sorted.
    files: Vec<&'a str>,
    /// For each literal part of the globs, the positions of the files that hold it.
    holding: HashMap<String, Vec<u32>>,
}

impl<'a> GlobIndex<'a> {
    /// One pass over the files serves all of `globs`.
    pub fn new<'g>(mut files: Vec<&'a str>, globs: impl IntoIterator<Item = &'g PathGlob>) -> Self {
        files.sort();
        let mut index = Self { files, holding: HashMap::new() };
        let broad = globs.into_iter().filter(|glob| index.with_prefix(glob).len() > FEW_FILES);
        let literals =
            broad.flat_map(|glob| glob.literals().filter(|it| !glob.literal_prefix().contains(it)));
        let literals = Vec::from_iter(literals.collect::<BTreeSet<_>>());
        let Some(finder) =
            (!literals.is_empty()).then(|| AhoCorasick::new(&literals).logged()).flatten()
        else {
            return index;
        };
        let mut holding = vec![Vec::new(); literals.len()];
        for (position, file) in (0..).zip(&index.files) {
            for found in finder.find_overlapping_iter(file) {
                let list: &mut Vec<u32> = &mut holding[found.pattern().as_usize()];
                list.extend((list.last() != Some(&position)).then_some(position));
            }
        }
        index.holding = literals.into_iter().map(str::to_owned).zip(holding).collect();
        index
    }

    /// The files that a glob covers, in order.
    pub fn covered_by(&self, glob: &PathGlob) -> impl Iterator<Item = &'a str> {
        self.positions(glob).map(|position| self.files[position])
    }

    /// The positions of those files among all, once these are sorted.
    pub fn positions(&self, glob: &PathGlob) -> impl Iterator<Item = usize> {
        let range = self.with_prefix(glob);
        let lists = glob.literals().filter_map(|literal| self.holding.get(literal));
        let rarest = lists.min_by_key(|list| list.len()).filter(|list| list.len() < range.len());
        let listed = rarest.into_iter().flatten().map(|position| *position as usize);
        let positions = listed.chain(if rarest.is_some() { 0..0 } else { range });
        positions.filter(|position| glob.covers(self.files[*position]))
    }

    fn with_prefix(&self, glob: &PathGlob) -> std::ops::Range<usize> {
        // `a/**` also covers `a` itself, which may be a link or a submodule.
        let folder = glob.as_str().strip_suffix("/**").unwrap_or(glob.as_str());
        let prefix = &folder[..glob.literal_prefix().len().min(folder.len())];
        let start = self.files.partition_point(|file| *file < prefix);
        start..start + self.files[start..].partition_point(|file| file.starts_with(prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_what_each_glob_covers_alone() {
        let names = ["api/user.ts", "api/users.tsx", "[id]/page.tsx", "db/1.sql"];
        let mut files: Vec<_> =
            (0..40).flat_map(|n| names.map(|it| format!("src/p{n}/{it}"))).collect();
        files.sort();
        let globs = [
            "src/**/user*",
            "*.sql",
            "src/p1",
            "src/p1/**",
            "**/*.{ts,tsx}",
            "src/*/[id]/*",
            "**/gone*",
            ".",
        ];
        let globs = globs.map(PathGlob::new);
        let index = GlobIndex::new(files.iter().map(String::as_str).collect(), &globs);
        for glob in &globs {
            let alone: Vec<_> = files.iter().filter(|file| glob.covers(file)).collect();
            assert_eq!(Vec::from_iter(index.covered_by(glob)), alone, "{glob:?}");
        }
    }
}
