//! The built-in adapters, and the core's ignorance of them.

use std::fs;

use crate::support::{World, files_below, repo_file};

const FULL: [&str; 8] =
    ["claude", "codex", "copilot", "cursor", "gemini", "opencode", "vscode", "windsurf"];

#[test]
fn every_built_in_adapter_keeps_the_laws() {
    let ana = World::new().newcomer("ana");
    let folders: Vec<_> = ctx_adapters::ALL
        .iter()
        .map(|adapter| repo_file(&format!("adapters/{}", adapter.id)))
        .collect();
    let mut arguments = vec!["adapter", "check"];
    arguments.extend(folders.iter().map(|folder| folder.to_str().unwrap()));
    for adapter in ana.json(&arguments)["adapters"].as_array().unwrap() {
        if FULL.contains(&adapter["id"].as_str().unwrap()) {
            // Whether the wrappers can be tried depends on the shells at hand.
            let laws = adapter["laws"].as_array().unwrap().iter();
            let laws = laws.filter(|law| !law["law"].to_string().contains("wrappers"));
            assert_eq!(laws.count(), 8, "samples are missing: {adapter}");
        }
    }
    let listed = ana.json(&["adapter", "list"]);
    assert_eq!(listed["problems"], serde_json::json!([]));
    for id in FULL {
        let adapter = listed["adapters"]
            .as_array()
            .unwrap()
            .iter()
            .find(|adapter| adapter["id"] == id)
            .unwrap();
        for capability in ["mcp", "hooks", "capture", "context", "deny", "history"] {
            assert!(
                adapter["capabilities"].as_array().unwrap().contains(&capability.into()),
                "{adapter}"
            );
        }
    }
}

#[test]
fn the_core_names_no_agent() {
    // These are everyday words of programs too, so only their use as a string counts.
    const WORDS: [&str; 5] = ["amp", "cascade", "code", "continue", "factory"];
    let mut names = vec!["vs code".to_owned()];
    for adapter in ctx_adapters::ALL {
        let manifest: ctx_plugin_api::Manifest = serde_json::from_str(adapter.manifest).unwrap();
        names.extend(manifest.aliases.into_iter().filter(|alias| !WORDS.contains(&alias.as_str())));
        names.push(if WORDS.contains(&adapter.id) {
            format!("\"{}\"", adapter.id)
        } else {
            adapter.id.into()
        });
    }
    let files = ["core/app", "core/base", "core/knowledge", "core/rules", "core/runtime"]
        .map(|folder| files_below(&repo_file(folder)))
        .concat();
    assert!(files.len() > 20);
    let mut found = Vec::new();
    for file in files {
        for (number, line) in (1..).zip(String::from_utf8_lossy(&fs::read(&file).unwrap()).lines())
        {
            let named = names.iter().filter(|name| mentions(line, name));
            found.extend(named.map(|name| format!("{}:{number}: {name}", file.display())));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
    assert!(mentions("fn isClaudeHook()", "claude") && !mentions("let root = sized;", "roo"));
}

/// Whether a name is a word of the line, in any case style.
fn mentions(line: &str, name: &str) -> bool {
    let bytes = line.as_bytes();
    let splits_at =
        |index: usize| match (index.checked_sub(1).map(|before| bytes[before]), bytes.get(index)) {
            (Some(before), Some(after))
                if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() =>
            {
                before.is_ascii_lowercase() && after.is_ascii_uppercase()
            }
            _ => true,
        };
    line.to_ascii_lowercase()
        .match_indices(name)
        .any(|(start, _)| splits_at(start) && splits_at(start + name.len()))
}
