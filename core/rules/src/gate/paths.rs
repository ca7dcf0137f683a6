//! Turns a path as a command spells it into the files of the project that it stands for.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ctx_base::Logged;
use ctx_base::paths::{resolve_links, slashed, without_dots};
use ctx_knowledge::Project;
use ctx_knowledge::project::FOLDER;
use ignore::WalkBuilder;

use super::change::Change;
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
    pub change: Rc<Change>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub absolute: PathBuf,
    /// From the top of the checkout that holds it, with `/`. `None` outside the project.
    pub relative: Option<String>,
    pub extent: Extent,
    pub change: Rc<Change>,
    /// The file system takes `GEN` and `gen` for one name.
    pub ignores_case: bool,
    /// What a folder holds, listed once for all the rules that ask.
    contents: OnceCell<Vec<String>>,
}

impl Write {
    /// The path as it is spelled, and where its links lead.
    pub fn spellings(&self) -> Vec<PathBuf> {
        let is_device = self
            .path
            .parent()
            .is_some_and(|folder| ["/dev", "/dev/fd"].map(Path::new).contains(&folder));
        if is_device {
            return Vec::new();
        }
        let mut spellings = vec![without_dots(&self.path), without_dots(&self.physical())];
        spellings.dedup();
        spellings
    }

    /// One spelling as the project sees it, and the files that its wildcards match.
    pub fn targets(&self, absolute: &Path, project: Option<&Roots>) -> Vec<Target> {
        let relative = project.and_then(|project| project.relative(absolute));
        let target = Target {
            ignores_case: project.is_some_and(|project| project.ignores_case),
            ..Target::new(absolute.into(), relative, self.extent, self.change.clone())
        };
        let matching = if self.wildcards { target.matching_files() } else { Vec::new() };
        matching.into_iter().chain([target]).collect()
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
    pub fn new(
        absolute: PathBuf,
        relative: Option<String>,
        extent: Extent,
        change: Rc<Change>,
    ) -> Self {
        Self { absolute, relative, extent, change, ignores_case: false, contents: OnceCell::new() }
    }

    fn at(&self, absolute: PathBuf, relative: String) -> Self {
        let other = Self::new(absolute, Some(relative), self.extent, self.change.clone());
        Self { ignores_case: self.ignores_case, ..other }
    }

    pub fn shown(&self) -> String {
        let relative = self.relative.clone().filter(|path| !path.is_empty());
        relative.unwrap_or_else(|| self.absolute.display().to_string())
    }

    /// A path in the form in which this file system compares it.
    pub fn folded(&self, path: &str) -> String {
        if self.ignores_case { path.to_lowercase() } else { path.into() }
    }

    /// The folded paths of all that lies below this folder.
    pub fn contents(&self) -> &[String] {
        let list = || self.below(None).filter_map(|file| Some(self.folded(&file.relative?)));
        self.contents.get_or_init(|| list().collect())
    }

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
            Some(self.at(absolute, relative))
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
        let start = self.at(absolute, plain.join("/"));
        let is_deep = wild.contains(&"**");
        // The shell's `*` passes over hidden files; `find`, which is what `**` mostly stands for, does not.
        let skips_hidden = !is_deep && !parts[parts.len() - 1].starts_with('.');
        let is_hidden =
            |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
        let folded = self.folded(pattern);
        let wildcard = Wildcard::path(&*folded);
        let is_match =
            |path: &str| wildcard.matches(&self.folded(path)) && !(skips_hidden && is_hidden(path));
        start
            .below((!is_deep).then_some(wild.len()))
            .filter(|file| file.relative.as_deref().is_some_and(is_match))
            .collect()
    }
}

/// The folders that a project's paths count from: the top of each worktree that is written to.
pub struct Roots {
    folders: Vec<PathBuf>,
    ignores_case: bool,
}

impl Roots {
    /// `checkouts` are of one project.
    pub fn of<'a>(checkouts: impl Iterator<Item = &'a Project>) -> Self {
        let (mut folders, mut ignores_case) = (Vec::new(), None);
        for project in checkouts {
            folders.extend([project.checkout(), project.main_root()].map(Path::to_owned));
            ignores_case.get_or_insert_with(|| project.root().join(FOLDER.to_uppercase()).exists());
        }
        // A worktree may lie inside the main one.
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.as_os_str().len()));
        Self { folders, ignores_case: ignores_case == Some(true) }
    }

    pub fn relative(&self, path: &Path) -> Option<String> {
        self.folders.iter().find_map(|root| {
            let mut parts = path.iter();
            let is_same = |wanted: &std::ffi::OsStr, given: &std::ffi::OsStr| {
                wanted == given || self.ignores_case && wanted.eq_ignore_ascii_case(given)
            };
            let is_inside =
                root.iter().all(|wanted| parts.next().is_some_and(|given| is_same(wanted, given)));
            is_inside.then(|| slashed(parts.as_path()))
        })
    }
}
