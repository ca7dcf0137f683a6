//! What the files of a project say about it without being parsed: its areas, languages and builds.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ctx_base::Logged;
use itertools::Itertools;

/// A folder is split into its subfolders when it has more code files than this.
const LARGE_AREA: usize = 150;
const DEEPEST_AREA: usize = 6;

const LANGUAGES: [(&str, &[&str]); 24] = [
    ("C", &["c", "h"]),
    ("C#", &["cs"]),
    ("C++", &["cc", "cpp", "cxx", "hpp"]),
    ("Clojure", &["clj", "cljs"]),
    ("Dart", &["dart"]),
    ("Elixir", &["ex", "exs"]),
    ("Go", &["go"]),
    ("Haskell", &["hs"]),
    ("Java", &["java"]),
    ("JavaScript", &["js", "jsx", "mjs", "cjs", "vue", "svelte"]),
    ("Kotlin", &["kt"]),
    ("Lua", &["lua"]),
    ("Objective-C", &["m", "mm"]),
    ("PHP", &["php"]),
    ("Python", &["py"]),
    ("Ruby", &["rb"]),
    ("Rust", &["rs"]),
    ("SQL", &["sql"]),
    ("Scala", &["scala"]),
    ("Shell", &["sh", "bash", "bats", "ps1"]),
    ("Swift", &["swift"]),
    ("Terraform", &["tf"]),
    ("TypeScript", &["ts", "tsx", "mts"]),
    ("Zig", &["zig"]),
];

const INTERPRETERS: [(&str, &str); 7] = [
    ("bash", "Shell"),
    ("sh", "Shell"),
    ("zsh", "Shell"),
    ("node", "JavaScript"),
    ("php", "PHP"),
    ("python", "Python"),
    ("ruby", "Ruby"),
];

const BUILD_FILES: [&str; 16] = [
    "CMakeLists.txt",
    "Cargo.toml",
    "Dockerfile",
    "Gemfile",
    "Makefile",
    "Package.swift",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pubspec.yaml",
    "pyproject.toml",
    "requirements.txt",
];

/// Folders that only gather areas, so that their subfolders are the areas.
const CONTAINERS: [&str; 13] = [
    "app", "apps", "cmd", "core", "crates", "internal", "lib", "libs", "modules", "packages",
    "pkg", "services", "src",
];
const FOREIGN: [&str; 7] =
    ["build", "dist", "node_modules", "target", "testdata", "third_party", "vendor"];

/// A folder of code that is worth a page.
#[derive(Debug, PartialEq)]
pub struct Area<'a> {
    pub folder: &'a str,
    pub files: Vec<&'a str>,
}

/// The project's own code files, each with its language.
pub struct Languages<'a>(BTreeMap<&'a str, &'static str>);

impl<'a> Languages<'a> {
    pub fn of(root: &Path, files: &[&'a str]) -> Self {
        let language = |file: &str| match Path::new(file).extension() {
            Some(ending) => named_by(ending.to_str()?),
            None => of_script(&root.join(file)),
        };
        let own = files.iter().filter(|file| is_own(file));
        Self(own.filter_map(|file| Some((*file, language(file)?))).collect())
    }

    /// Sorted.
    pub fn files(&self) -> Vec<&'a str> {
        self.0.keys().copied().collect()
    }

    /// "Rust (12), SQL (3)", the most used first.
    pub fn among(&self, files: &[&str]) -> String {
        let counts = ranked(files.iter().filter_map(|file| self.0.get(file).copied()));
        counts.iter().take(5).map(|(name, count)| format!("{name} ({count})")).join(", ")
    }
}

fn named_by(ending: &str) -> Option<&'static str> {
    LANGUAGES.iter().find(|(_, endings)| endings.contains(&ending)).map(|(name, _)| *name)
}

/// A program without an ending names its interpreter in its first line.
fn of_script(file: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    file.symlink_metadata().ok().filter(|found| found.is_file())?;
    File::open(file).logged()?.take(100).read_to_end(&mut start).logged()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let mut words = start.lines().next()?.rsplit(|c: char| !c.is_ascii_alphabetic());
    words.find_map(|word| Some(INTERPRETERS.iter().find(|(name, _)| *name == word)?.1))
}

pub fn is_build_file(file: &str) -> bool {
    BUILD_FILES.contains(&file.rsplit('/').next().unwrap_or(file)) && is_own(file)
}

fn is_own(file: &str) -> bool {
    !file.split('/').any(|part| part.starts_with('.') || FOREIGN.contains(&part))
}

/// Each item with how often it occurs, the most frequent first.
pub fn ranked<'a>(items: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    items.counts().into_iter().sorted_by_key(|&(item, count)| (Reverse(count), item)).collect()
}

/// Parts the code files under a folder, which is empty for the root, into areas.
pub fn areas<'a>(folder: &'a str, files: Vec<&'a str>) -> Vec<Area<'a>> {
    let name = folder.rsplit('/').next().unwrap_or_default();
    let gathers = folder.is_empty() || CONTAINERS.contains(&name) || files.len() > LARGE_AREA;
    if !gathers || folder.matches('/').count() >= DEEPEST_AREA {
        return vec![Area { folder, files }];
    }
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let mut below: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut own = Vec::new();
    for file in files {
        match file[start..].find('/') {
            Some(length) => below.entry(&file[..start + length]).or_default().push(file),
            None => own.push(file),
        }
    }
    let mut found: Vec<Area> =
        below.into_iter().flat_map(|(folder, files)| areas(folder, files)).collect();
    // Files at the root belong to the overview.
    if !own.is_empty() && !folder.is_empty() {
        found.push(Area { folder, files: own });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_only_gathers_is_split() {
        let files =
            vec!["build.rs", "src/billing/tax/vat.rs", "src/main.rs", "web/ui/a.ts", "web/b.ts"];
        let folders: Vec<_> = areas("", files).iter().map(|area| area.folder).collect();
        assert_eq!(folders, ["src/billing", "src", "web"]);
    }
}
