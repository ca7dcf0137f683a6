//! What the files of a project say about it without being read: its areas, languages and builds.

use std::collections::BTreeMap;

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
    ("Shell", &["sh", "bash", "ps1"]),
    ("Swift", &["swift"]),
    ("Terraform", &["tf"]),
    ("TypeScript", &["ts", "tsx", "mts"]),
    ("Zig", &["zig"]),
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

fn language_of(file: &str) -> Option<&'static str> {
    let (_, ending) = file.rsplit_once('.')?;
    LANGUAGES.iter().find(|(_, endings)| endings.contains(&ending)).map(|(name, _)| *name)
}

pub fn is_build_file(file: &str) -> bool {
    BUILD_FILES.contains(&file.rsplit('/').next().unwrap_or(file)) && is_own(file)
}

pub fn is_code(file: &str) -> bool {
    language_of(file).is_some() && is_own(file)
}

fn is_own(file: &str) -> bool {
    !file.split('/').any(|part| part.starts_with('.') || FOREIGN.contains(&part))
}

/// "Rust (12), SQL (3)", the most used first.
pub fn languages(files: &[&str]) -> String {
    let counts = ranked(files.iter().filter_map(|file| language_of(file)));
    let named: Vec<_> =
        counts.iter().take(5).map(|(name, count)| format!("{name} ({count})")).collect();
    named.join(", ")
}

/// Each item with how often it occurs, the most frequent first.
pub fn ranked<'a>(items: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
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
