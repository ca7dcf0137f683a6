//! Where an import reads from: the project, a file or folder, or a repository that it clones.

use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, IoContext, Result, paths, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::git::{self, work_tree};
use tempfile::TempDir;

pub struct Source {
    /// The file or folder to look at.
    pub path: PathBuf,
    /// The folder that globs in its files start at.
    pub base: PathBuf,
    /// Whether every Markdown file counts, or only those in the usual places.
    pub takes_all: bool,
    place: Place,
}

enum Place {
    Project,
    Outside,
    Clone { url: String, _folder: TempDir },
}

impl Source {
    pub(super) fn project(project: &Project) -> Self {
        let path = project.checkout().to_owned();
        Self { base: path.clone(), path, takes_all: false, place: Place::Project }
    }

    /// One file of the checkout at `root`.
    pub(super) fn file(root: &Path, name: &str) -> Self {
        Self {
            path: root.join(name),
            base: root.to_owned(),
            takes_all: true,
            place: Place::Project,
        }
    }

    /// A path, which starts at `from` if it is relative, or a git URL.
    pub fn named(project: &Project, from: &Path, name: &str) -> Result<Self> {
        let given = match name.strip_prefix("~/") {
            Some(rest) => system::home_dir()?.join(rest),
            None => from.join(name),
        };
        if !given.exists() && !git::is_local_path(name) {
            return Self::cloned(name);
        }
        let path = system::canonical(&given).map_err(|error| {
            Error::new(Code::NotFound, format!("cannot import {name}: {error}"))
                .advise("ctx import --dry-run")
        })?;
        if path.starts_with(project.checkout()) {
            return Ok(Self { path, takes_all: true, ..Self::project(project) });
        }
        // The link may have come with a clone.
        if project.relative(from, &given).is_some() && !path.starts_with(project.main_root()) {
            let message = format!(
                "{name} is a link to {}, outside the project; name that to import it",
                path.display()
            );
            return Err(Error::new(Code::InvalidPath, message));
        }
        let base = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) }.to_owned();
        Ok(Self { path, base, takes_all: true, place: Place::Outside })
    }

    fn cloned(url: &str) -> Result<Self> {
        let folder = TempDir::new().at(std::env::temp_dir())?;
        let path = system::canonical(folder.path()).at(folder.path())?;
        let shown = git::without_credentials(url);
        let mut clone = work_tree::command(&path);
        clone.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_TERMINAL_PROMPT", "0");
        clone.env_remove("GIT_INDEX_FILE").args(["clone", "--quiet", "--depth=1", "--", url, "."]);
        work_tree::run(&mut clone, b"").map_err(|error| {
            Error::new(Code::Network, error.message.replace(url, &shown))
                .within(format!("cannot clone {shown}"))
        })?;
        let place = Place::Clone { url: shown, _folder: folder };
        Ok(Self { base: path.clone(), path, takes_all: true, place })
    }

    /// A file's path from the base, with `/`.
    pub fn relative(&self, file: &Path) -> String {
        paths::slashed(file.strip_prefix(&self.base).unwrap_or(file))
    }

    /// The path that tells what kind of file it is. Outside the project the folder that was named
    /// counts too, as `adr` does in `ctx import ../other/docs/adr`.
    pub fn path_for_detection(&self, file: &Path) -> String {
        match self.place {
            Place::Outside => {
                let above: Vec<_> = self.base.iter().map(|part| part.to_string_lossy()).collect();
                format!(
                    "{}/{}",
                    above[above.len().saturating_sub(3)..].join("/"),
                    self.relative(file)
                )
            }
            _ => self.relative(file),
        }
    }

    /// How a page names the file that it came from. Pages are shared, so a folder outside the
    /// project is given by its name and a hash, not by its place on this machine.
    pub fn origin(&self, file: &Path) -> String {
        match &self.place {
            Place::Project => self.relative(file),
            Place::Clone { url, .. } => format!("{url}#/{}", self.relative(file)),
            Place::Outside => {
                let name = |path: &Path| {
                    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
                };
                let folder = file.parent().unwrap_or(file);
                let hash = text::short_hash(folder.as_os_str().as_encoded_bytes(), 6);
                format!("outside:{}-{hash}/{}", name(folder), name(file))
            }
        }
    }
}
