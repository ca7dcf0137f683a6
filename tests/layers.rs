//! Within a core crate, modules depend on each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{files_below, repo_file};

/// For each top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn imports(source: &Path) -> Imports {
    let mut imports = Imports::new();
    for file in files_below(source).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
        let inside = file.strip_prefix(source).unwrap().with_extension("");
        let module = inside.iter().next().unwrap().to_str().unwrap();
        if inside.ends_with("tests") || ["lib", "main"].contains(&module) {
            continue;
        }
        let depth = inside.iter().count() - usize::from(inside.ends_with("mod"));
        let mut named = named_modules(&fs::read_to_string(file).unwrap(), depth);
        named.remove(module);
        imports.entry(module.to_owned()).or_default().extend(named);
    }
    imports
}

/// What follows `crate::`, or as many `super::` as lead there, outside comments and unit tests.
fn named_modules(code: &str, depth: usize) -> BTreeSet<String> {
    static IGNORED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\s*//.*|(?s)#\[cfg\(test\)\]\s*mod \w+ \{.*").unwrap());
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(crate::|(?:super::)+)(\w+|\{[^;]*)").unwrap());
    static INNER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"::(\w+|\{[^{}]*\})").unwrap());
    let code = IGNORED.replace_all(code, "");
    let paths = PATH.captures_iter(&code);
    let from_root =
        paths.filter(|path| &path[1] == "crate::" || path[1] == "super::".repeat(depth));
    let lists = from_root.map(|path| INNER.replace_all(&path[2], "").into_owned());
    let lists = lists.collect::<Vec<_>>().join(",");
    // `Project` is exported at the root, from `project`.
    lists.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase).collect()
}

/// A chain of imports that starts with `chain` and leads back to its first module.
fn cycle<'a>(imports: &'a Imports, chain: &[&'a str]) -> Option<String> {
    imports.get(*chain.last()?)?.iter().find_map(|next| {
        let longer = [chain, &[next]].concat();
        match chain.iter().position(|module| module == next) {
            Some(0) => Some(longer.join(" -> ")),
            Some(_) => None,
            None => cycle(imports, &longer),
        }
    })
}

#[test]
fn no_modules_import_each_other() {
    let mut cycles = Vec::new();
    for folder in fs::read_dir(repo_file("core")).unwrap().map(|entry| entry.unwrap().path()) {
        let imports = imports(&folder.join("src"));
        assert!(imports.values().any(|named| !named.is_empty()), "{folder:?}");
        let found = imports.keys().filter_map(|module| cycle(&imports, &[module]));
        cycles.extend(found.map(|cycle| format!("{}: {cycle}", folder.display())));
    }
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    for code in ["use crate::{c::{self, D}, a::B};", "super::super::a::run()", "use crate::A;"] {
        let b = named_modules(code, 2);
        let imports = Imports::from([("a".into(), ["b".into()].into()), ("b".into(), b)]);
        assert_eq!(cycle(&imports, &["a"]).as_deref(), Some("a -> b -> a"), "{code}");
    }
}
