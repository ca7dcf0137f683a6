//! Turns the paths of a manifest into paths on this machine, or on one described by a test.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ctx_base::paths::slashed;
use ctx_base::{Result, system};
use ctx_plugin_api::wiring::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    Macos,
    Windows,
}

impl System {
    pub fn current() -> Self {
        match env::consts::OS {
            "macos" => Self::Macos,
            "windows" => Self::Windows,
            _ => Self::Linux,
        }
    }

    /// The paths that a place has on this system, in order of preference.
    pub fn paths_of(self, place: &Place) -> &[String] {
        match place {
            Place::Path(path) => std::slice::from_ref(path),
            Place::AnyOf(paths) => paths,
            Place::PerSystem(places) => {
                let own = match self {
                    Self::Linux => places.linux.as_ref().or(places.unix.as_ref()),
                    Self::Macos => places.macos.as_ref().or(places.unix.as_ref()),
                    Self::Windows => places.windows.as_ref(),
                };
                own.map_or(&[], |place| self.paths_of(place))
            }
        }
    }

    /// A manifest's path as it is while no variable moves it, for people to read.
    pub fn usual_path(self, path: &str) -> String {
        let variables = [("APPDATA", "%APPDATA%"), ("LOCALAPPDATA", "%LOCALAPPDATA%")];
        let variables =
            variables.into_iter().map(|(name, shown)| (name.into(), shown.into())).collect();
        let usual = Machine { system: self, home: "~".into(), variables }.expand(path);
        usual.map_or_else(|| path.to_owned(), |usual| usual.to_string_lossy().replace('\\', "/"))
    }
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub system: System,
    pub home: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Machine {
    pub fn current() -> Result<Self> {
        Ok(Self {
            system: System::current(),
            home: system::home_dir()?,
            variables: env::vars_os().collect(),
        })
    }

    /// Expands the start of a manifest's path. `None` if it needs a variable that is not set.
    pub fn expand(&self, path: &str) -> Option<PathBuf> {
        let (start, rest) = if let Some(reference) = path.strip_prefix("${") {
            let (variable, rest) = reference.split_at(closing_brace(reference)?);
            let start = match variable.split_once(":-") {
                Some((name, default)) => self.variable(name).or_else(|| self.expand(default)),
                None => self.variable(variable),
            };
            (start?, &rest[1..])
        } else if let Some(rest) = path.strip_prefix('~') {
            (self.home.clone(), rest)
        } else if let Some(rest) = path.strip_prefix("{config}") {
            (self.expand("${XDG_CONFIG_HOME:-~/.config}")?, rest)
        } else if let Some(rest) = path.strip_prefix("{data}") {
            let folder = match self.system {
                System::Linux => "{config}",
                System::Macos => "~/Library/Application Support",
                System::Windows => "${APPDATA:-~/AppData/Roaming}",
            };
            (self.expand(folder)?, rest)
        } else {
            return Some(path.into());
        };
        Some(
            rest.split('/')
                .filter(|part| !part.is_empty())
                .fold(start, |path, part| path.join(part)),
        )
    }

    /// Every path that a place may have. Relative ones start at `base`.
    pub fn candidates(&self, place: &Place, base: &Path) -> Vec<PathBuf> {
        let paths = self.system.paths_of(place).iter();
        paths.filter_map(|path| self.expand(path)).map(|path| base.join(path)).collect()
    }

    pub fn has(&self, place: &Place, base: &Path) -> bool {
        self.candidates(place, base).iter().any(|path| path.exists())
    }

    /// The path to use: the first that exists, else the first in a folder that exists, else the first.
    pub fn choose(&self, place: &Place, base: &Path) -> Option<PathBuf> {
        let rank = |path: &PathBuf| {
            (path.symlink_metadata().is_err(), !path.parent().is_some_and(Path::exists))
        };
        self.candidates(place, base).into_iter().min_by_key(rank)
    }

    /// A path as people write it: from the project's root, or from `~`.
    pub fn show(&self, path: &Path, root: &Path) -> String {
        match (path.strip_prefix(root), path.strip_prefix(&self.home)) {
            (Ok(inside), _) if !self.home.starts_with(root) => slashed(inside),
            (_, Ok(inside)) => format!("~/{}", slashed(inside)),
            (Ok(inside), _) => slashed(inside),
            _ => path.display().to_string(),
        }
    }

    fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables
            .get(std::ffi::OsStr::new(name))
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    }
}

/// Where the `${` in front of this text closes. A default may hold braces of its own.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}
