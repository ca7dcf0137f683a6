//! Which of a project's files an agent loads by itself.

use std::fs;
use std::path::Path;

use ctx_base::paths::resolve_links;
use ctx_base::text;
use ctx_plugin_api::wiring::Instructions;

/// `file` is relative to `root`.
pub fn include(instructions: &Instructions, root: &Path, file: &str) -> bool {
    let Instructions { files, first_only, fallback, include, nested, max_bytes, rules, .. } =
        instructions;
    if rules
        .iter()
        .any(|rules| Path::new(file).starts_with(&rules.folder) && file.ends_with(&rules.ending))
    {
        return true;
    }
    let path = root.join(file);
    // The agent cuts a longer file, so it may not have the page's part.
    if !path.metadata().is_ok_and(|file| max_bytes.is_none_or(|max| file.len() <= max as u64)) {
        return false;
    }
    let existing = |folder: &Path, names: &[String]| -> Vec<_> {
        names.iter().map(|name| folder.join(name)).filter(|file| file.is_file()).collect()
    };
    let folders = [Some(root), path.parent().filter(|_| *nested)];
    folders.into_iter().flatten().any(|folder| {
        let mut loaded = existing(folder, files);
        if loaded.is_empty() {
            loaded = existing(folder, fallback);
        } else if *first_only {
            loaded.truncate(1);
        }
        let line = include.as_ref().zip(path.strip_prefix(folder).ok());
        let line = line.map(|(line, name)| line.replace("{path}", &name.to_string_lossy()));
        loaded.iter().any(|loaded| {
            let includes = |line: &String| {
                let text = text::plain(&fs::read(loaded).unwrap_or_default()).replace("@./", "@");
                text.split_whitespace().any(|word| word.trim_end_matches(['.', ',']) == line)
            };
            resolve_links(loaded) == resolve_links(&path) || line.as_ref().is_some_and(includes)
        })
    })
}
