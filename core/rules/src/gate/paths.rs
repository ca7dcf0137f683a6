//! Turns a path as a command spells it into the files of the project that it stands for.

use std::path::{Path, PathBuf};

use ctx_base::Logged;
use ctx_base::paths::{resolve_links, slashed, without_dots};
use ctx_knowledge::Project;
use ignore::WalkBuilder;

use ctx_knowledge::page::Wildcard;

/// How many entries of a folder are looked at for one wildcard or one recursive command.
const MAX_ENTRIES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// The content, so a link is followed.
    File,
    /// The name alone, as `rm` of a link.
    Entry,
    /// The name and all that is below it.
    Tree,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub path: PathBuf,
    pub extent: Extent,
    /// The path comes from a shell, which expands `*`.
    pub wildcards: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub absolute: PathBuf,
    /// From the top of the checkout that holds it, with `/`. `None` outside the project.
    pub relative: Option<String>,
    pub extent: Extent,
}

impl Write {
    /// The path as it is spelled, where its links lead, and the files that its wildcards match.
    pub fn targets(&self, project: &Project) -> Vec<Target> {
        if self.path.starts_with("/dev") && !self.path.starts_with(project.checkout()) {
            return Vec::new();
        }
        let mut spellings = vec![without_dots(&self.path), without_dots(&self.physical())];
        spellings.dedup();
        let mut targets = Vec::new();
        for absolute in spellings {
            let target =
                Target { relative: relative(project, &absolute), absolute, extent: self.extent };
            if self.wildcards {
                targets.extend(target.matching_files());
            }
            targets.push(target);
        }
        targets
    }

    pub fn needs_search(&self) -> bool {
        self.path.to_string_lossy().contains(Wildcard::SPECIAL)
    }

    fn physical(&self) -> PathBuf {
        let Some((folder, name)) = self.path.parent().zip(self.path.file_name()) else {
            return resolve_links(&self.path);
        };
        let entry = resolve_links(folder).join(name);
        match self.extent {
            // A link that leads nowhere yet is followed too: writing through it creates the file.
            Extent::File => resolve_links(
                &entry.read_link().map_or(entry.clone(), |to| entry.with_file_name(to)),
            ),
            Extent::Entry | Extent::Tree => entry,
        }
    }
}

impl Target {
    /// What lies below this folder on disk, down to `depth`.
    pub fn below(&self, depth: Option<usize>) -> impl Iterator<Item = Target> {
        let mut walk = WalkBuilder::new(&self.absolute);
        walk.standard_filters(false)
            .max_depth(depth)
            .filter_entry(|entry| entry.file_name() != ".git");
        walk.build().skip(1).take(MAX_ENTRIES).filter_map(|entry| {
            let absolute = entry.logged()?.into_path();
            let rest = slashed(absolute.strip_prefix(&self.absolute).ok()?);
            let relative =
                format!("{}/{rest}", self.relative.as_ref()?).trim_start_matches('/').to_owned();
            Some(Target { absolute, relative: Some(relative), extent: self.extent })
        })
    }

    fn matching_files(&self) -> Vec<Target> {
        let Some(pattern) =
            self.relative.as_deref().filter(|path| path.contains(Wildcard::SPECIAL))
        else {
            return Vec::new();
        };
        let parts: Vec<_> = pattern.split('/').collect();
        let (plain, wild) = parts
            .split_at(parts.iter().take_while(|part| !part.contains(Wildcard::SPECIAL)).count());
        let absolute =
            self.absolute.ancestors().nth(wild.len()).unwrap_or(&self.absolute).to_owned();
        let start = Target { absolute, relative: Some(plain.join("/")), extent: self.extent };
        let is_deep = wild.contains(&"**");
        // The shell's `*` passes over hidden files; `find`, which is what `**` mostly stands for, does not.
        let skips_hidden = !is_deep && !parts[parts.len() - 1].starts_with('.');
        let is_hidden =
            |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
        let wildcard = Wildcard::path(pattern);
        let is_match = |path: &str| wildcard.matches(path) && !(skips_hidden && is_hidden(path));
        start
            .below((!is_deep).then_some(wild.len()))
            .filter(|file| file.relative.as_deref().is_some_and(is_match))
            .collect()
    }
}

/// A path in another worktree of the same project counts from the top of that worktree.
fn relative(project: &Project, path: &Path) -> Option<String> {
    let own =
        Project::discover(path.parent()?).ok().filter(|own| own.main_root() == project.main_root());
    let roots =
        own.iter().chain([project]).flat_map(|project| [project.checkout(), project.main_root()]);
    roots.into_iter().find_map(|root| path.strip_prefix(root).ok()).map(slashed)
}
