//! A file, folder or glob that someone asks about, and the globs of pages that concern it.

use std::path::{Component, Path};

use ctx_base::{Error, Result};

use super::governing::narrowness;
use crate::page::{Meta, PathGlob};
use crate::project::FOLDER;
use crate::{Project, walk};

/// A folder is known by this many of its files.
const MOST_SAMPLED_FILES: usize = 2_000;

/// A path that someone gave from the folder `from`, as pages name it. One that is not there, but
/// is at the project's root, is taken to be from the root, as it would be in a page.
pub fn code_path(project: &Project, from: &Path, given: &str) -> Result<String> {
    let given = if from.join(given).exists() { given } else { split_line(given).0 };
    let is_from_root = !from.join(given).exists() && project.checkout().join(given).exists();
    let from = if is_from_root { project.checkout() } else { from };
    project.relative(from, Path::new(given)).ok_or_else(|| {
        Error::usage(format!("{given} is outside the project at {}", project.checkout().display()))
    })
}

/// Splits `PATH[:LINE[:COLUMN]]`, as compilers print it, and `PATH#L40`, as links have it. Of a
/// range of lines it takes the first.
pub fn split_line(place: &str) -> (&str, Option<usize>) {
    fn numbered(place: &str) -> Option<(&str, Option<usize>)> {
        let (path, lines) = place.rsplit_once("#L").or_else(|| place.rsplit_once(':'))?;
        Some((path, Some(lines.split('-').next()?.parse().ok()?)))
    }
    numbered(place).map_or((place, None), |once| numbered(once.0).unwrap_or(once))
}

/// A glob for a page's `paths`. It starts at the project's top, unless it can only be meant from
/// the folder `from`: it is absolute, starts with a dot, or is there and not at the top.
pub fn page_glob(project: &Project, from: &Path, given: &str) -> String {
    let start = Path::new(given.trim_end_matches('*'));
    let may_be_from_top = matches!(start.components().next(), None | Some(Component::Normal(_)))
        && project.checkout().join(start).exists();
    let is_from_here = !may_be_from_top && from.join(start).exists();
    let from_here = project.relative(from, Path::new(given));
    from_here.filter(|glob| is_from_here && !glob.is_empty()).unwrap_or_else(|| given.to_owned())
}

#[derive(Clone, Debug)]
pub struct Place {
    glob: PathGlob,
    is_folder: bool,
    /// Of a folder that exists.
    files: Vec<String>,
}

impl Place {
    /// `path` is relative to the project, and need not exist.
    pub fn new(project: &Project, path: &str) -> Self {
        let Ok(found) = project.checkout().join(path).metadata() else {
            return Self::guessed(path);
        };
        Self {
            // The `./` keeps a name such as `[id].tsx` from applying at any depth.
            glob: PathGlob::new(&format!("./{path}")),
            is_folder: found.is_dir(),
            files: files_in(project, path).take(MOST_SAMPLED_FILES).collect(),
        }
    }

    /// The place that someone named from the folder `from`.
    pub fn given(project: &Project, from: &Path, given: &str) -> Result<Self> {
        Ok(Self::new(project, &code_path(project, from, given)?))
    }

    /// The same without a look at the disk.
    pub(super) fn guessed(path: &str) -> Self {
        let is_folder = Path::new(path).extension().is_none();
        Self { glob: PathGlob::new(path), is_folder, files: Vec::new() }
    }

    /// Whether one of a document's `globs` concerns this place, or the document itself lies here.
    pub fn includes(&self, document: &str, globs: &[String]) -> bool {
        self.glob.covers(document)
            || self.glob.covers(&format!("{FOLDER}/{document}"))
            || globs.iter().any(|glob| self.concerns(&PathGlob::new(glob)))
    }

    /// Whether a glob covers this place, lies within it, or reaches into it.
    fn concerns(&self, glob: &PathGlob) -> bool {
        glob.covers(self.glob.as_str())
            || self.glob.covers(glob.as_str())
            || (self.is_folder && self.is_reached_by(glob))
    }

    /// The narrowest of a page's globs that concerns this place.
    pub fn narrowest(&self, meta: &Meta) -> Option<PathGlob> {
        let globs = meta.paths.iter().map(|glob| PathGlob::new(glob));
        globs.filter(|glob| self.concerns(glob)).max_by_key(narrowness)
    }

    /// `src/**/*.ts` reaches into the folder `src/billing`. A glob for any depth, such as `*.sql`,
    /// would reach into every folder, so it counts only where it finds a file.
    fn is_reached_by(&self, glob: &PathGlob) -> bool {
        if glob.literal_prefix().is_empty() {
            return self.files.iter().any(|file| glob.covers(file));
        }
        let (folder, pattern) = (self.glob.as_str(), glob.as_str());
        let depth = folder.matches('/').count();
        pattern.match_indices('/').map(|(slash, _)| &pattern[..slash]).any(|start| {
            let is_deep_enough = start.ends_with("**") || start.matches('/').count() >= depth;
            is_deep_enough && PathGlob::new(&format!("./{start}")).covers(folder)
        })
    }
}

/// What lies in a folder of the project, at any depth, and is not ignored by git.
fn files_in(project: &Project, folder: &str) -> impl Iterator<Item = String> + use<> {
    let project = project.clone();
    walk::builder(&project.checkout().join(folder))
        .build()
        .flatten()
        .skip(1)
        .filter_map(move |entry| project.relative(project.checkout(), entry.path()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_and_a_column_are_split_off() {
        assert_eq!(split_line("a.rs:40"), ("a.rs", Some(40)));
        assert_eq!(split_line("C:\\a.rs:40:7"), ("C:\\a.rs", Some(40)));
        assert_eq!(split_line("a.rs:40-44"), ("a.rs", Some(40)));
        assert_eq!(split_line("a.rs#L40-L44"), ("a.rs", Some(40)));
        assert_eq!(split_line("a:b.rs"), ("a:b.rs", None));
    }

    #[test]
    fn a_folder_concerns_what_is_above_and_below_it() {
        for (glob, place, expected) in [
            ("src/billing/**", "src/billing/round.ts", true),
            ("src/billing/**", "src/billing", true),
            ("src/billing/*.ts", "src", true),
            ("src/**", "src/billing", true),
            ("src/**/*.ts", "src/billing", true),
            ("src/**/*.ts", "src/billing/a.css", false),
            ("src/*/index.ts", "src/billing", true),
            ("src/auth/*.ts", "src/billing", false),
            ("src/billing/**", "src/auth", false),
            ("*.sql", "db/1.sql", true),
            ("*.sql", "src/main.rs", false),
        ] {
            let found = Place::guessed(place).concerns(&PathGlob::new(glob));
            assert_eq!(found, expected, "{glob} {place}");
        }
    }
}
