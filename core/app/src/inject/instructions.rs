//! Which of a project's files an agent loads by itself.

use std::path::{Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::{Logged, files, text};
use ctx_plugin_api::wiring::{Instructions, RuleFiles};

/// `file` is relative to `root`.
pub fn loads(instructions: &Instructions, root: &Path, file: &str) -> bool {
    let is_rule = |rules: &RuleFiles| {
        Path::new(file).starts_with(&rules.folder) && file.ends_with(&rules.ending)
    };
    let path = root.join(file);
    let folders = [Some(root), path.parent().filter(|_| instructions.nested)];
    let mut loaded =
        folders.into_iter().flatten().flat_map(|folder| loaded_files(instructions, folder));
    instructions.rules.iter().any(is_rule)
        || loaded.any(|(loaded, _)| resolve_links(&loaded) == resolve_links(&path))
}

/// What the instruction files at the project's top say.
pub fn loaded_text(instructions: &Instructions, root: &Path) -> String {
    loaded_files(instructions, root).into_iter().map(|(_, text)| text).collect()
}

/// A folder's instruction files and the files that they include, each with its text.
fn loaded_files(instructions: &Instructions, folder: &Path) -> Vec<(PathBuf, String)> {
    // The agent cuts a longer file, so it may not have the part that matters.
    let limit = instructions.max_bytes.map_or(files::MAX_CONFIG_BYTES, |bytes| bytes as u64);
    let read = |name: &str| {
        let path = folder.join(name);
        let bytes = files::read(&path, limit).logged()??;
        Some((path, text::plain(&bytes)))
    };
    let exists = |name: &&String| folder.join(name).is_file();
    let names = if instructions.files.iter().any(|name| exists(&name)) {
        &instructions.files
    } else {
        &instructions.fallback
    };
    let names =
        names.iter().filter(exists).take(if instructions.first_only { 1 } else { usize::MAX });
    let own: Vec<_> = names.filter_map(|name| read(name)).collect();
    let mark = instructions.include.as_ref().and_then(|line| line.strip_suffix("{path}"));
    let words = own.iter().flat_map(|(_, text)| text.split_whitespace());
    let included = words
        .filter_map(|word| word.strip_prefix(mark?))
        .filter_map(|name| read(name.trim_end_matches(['.', ','])));
    let included: Vec<_> = included.collect();
    [own, included].concat()
}
