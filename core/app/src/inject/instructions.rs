//! Which of a project's files an agent loads by itself.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::{Logged, files, text};
use ctx_knowledge::catalog::Summary;
use ctx_plugin_api::wiring::{Instructions, RuleFiles};

use super::Recipient;

/// The files at the project's top are read once, when first needed.
pub struct Loaded<'a> {
    instructions: &'a Instructions,
    root: &'a Path,
    at_top: OnceCell<Vec<(PathBuf, String)>>,
}

impl<'a> Loaded<'a> {
    pub fn new(recipient: &Recipient<'a>) -> Self {
        Self {
            instructions: recipient.instructions,
            root: recipient.project.checkout(),
            at_top: OnceCell::new(),
        }
    }

    /// Whether a page only repeats a file that the agent loads.
    pub fn has_source_of(&self, page: &Summary) -> bool {
        let Some(file) = page.follows.as_deref() else { return false };
        let Instructions { files, fallback, nested, rules, .. } = self.instructions;
        let is_rule = |rules: &RuleFiles| {
            Path::new(file).starts_with(&rules.folder) && file.ends_with(&rules.ending)
        };
        let path = self.root.join(file);
        let is_among =
            |loaded: &[(PathBuf, String)]| loaded.iter().any(|(loaded, _)| *loaded == path);
        let may_be_nested =
            *nested && files.iter().chain(fallback).any(|name| path.ends_with(name));
        let folder = path.parent().filter(|_| may_be_nested);
        rules.iter().any(is_rule)
            || is_among(self.at_top())
            || folder.is_some_and(|folder| is_among(&loaded_files(self.instructions, folder)))
    }

    /// Whether `ctx render` has put a page's summary into those files. They do not show a challenge.
    pub fn has_summary_of(&self, page: &Summary) -> bool {
        let line = format!("\n- {}.", page.title.replace('`', "'").trim_end_matches('.'));
        page.meta.challenge.is_none() && self.at_top().iter().any(|(_, text)| text.contains(&line))
    }

    fn at_top(&self) -> &[(PathBuf, String)] {
        self.at_top.get_or_init(|| loaded_files(self.instructions, self.root))
    }
}

/// A folder's instruction files and the files that they include, each with its text, and then the
/// targets of those that are links.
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
    let mut all = [own, included].concat();
    let targets: Vec<_> =
        all.iter().map(|(path, _)| (resolve_links(path), String::new())).collect();
    all.extend(targets);
    all
}
