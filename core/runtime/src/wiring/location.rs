//! Where wiring happens: in a project's files, or in the user's own.

use std::path::{Component, Path, PathBuf};

use ctx_base::paths::resolve_links;
use ctx_base::{IoContext, Result, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::project::work_tree_top;
use ctx_plugin_api::wiring::Place;
use schemars::JsonSchema;
use serde::Serialize;

use super::Machine;
use crate::registry::Adapter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Project,
    User,
}

impl Scope {
    pub const BOTH: [Self; 2] = [Self::Project, Self::User];

    pub fn pick<'a>(
        self,
        project: &'a Option<Place>,
        user: &'a Option<Place>,
    ) -> Option<&'a Place> {
        if self == Self::User { user.as_ref() } else { project.as_ref() }
    }

    /// The command that installs or uninstalls in this scope, such as `ctx mcp install --tool T`.
    pub fn command(self, words: &str, agent: &str) -> String {
        format!("ctx {words}{} --tool {agent}", if self == Self::User { " --user" } else { "" })
    }
}

#[derive(Clone, Debug)]
pub struct Location {
    pub machine: Machine,
    pub scope: Scope,
    /// Where agents are started: the project's root, or its twin in a linked worktree.
    pub root: PathBuf,
    /// The root in the main work tree, which holds the receipts.
    pub main_root: PathBuf,
}

impl Location {
    pub fn of(project: &Project, scope: Scope) -> Result<Self> {
        Self::new(project.checkout(), project.main_root(), scope)
    }

    /// The location of the project that `ctx init` would use or make in this folder.
    pub fn around(folder: &Path, scope: Scope) -> Result<Self> {
        let folder = system::canonical(folder).at(folder)?;
        let main_root = Project::root_for(&folder)?;
        let checkout = match Project::discover(&folder) {
            Ok(project) if project.main_root() == main_root => project.checkout().to_owned(),
            _ => work_tree_top(&folder).unwrap_or(&main_root).to_owned(),
        };
        let location = Self::new(&checkout, &main_root, scope)?;
        // A home folder that is kept in git for its dotfiles is not the project of what lies in it.
        if location.is_home() { Self::at(&folder, scope) } else { Ok(location) }
    }

    /// The location of exactly this folder.
    pub fn at(folder: &Path, scope: Scope) -> Result<Self> {
        let folder = system::canonical(folder).at(folder)?;
        Self::new(&folder, &folder, scope)
    }

    /// The project here, if there is one yet.
    pub fn project(&self) -> Option<Project> {
        Project::discover(&self.root).ok().filter(|project| project.main_root() == self.main_root)
    }

    fn new(root: &Path, main_root: &Path, scope: Scope) -> Result<Self> {
        Ok(Self {
            machine: Machine::current()?,
            scope,
            root: root.to_owned(),
            main_root: main_root.to_owned(),
        })
    }

    #[must_use]
    pub fn in_scope(&self, scope: Scope) -> Self {
        Self { scope, ..self.clone() }
    }

    /// Whether a project here would have the user's own agent files for its project files.
    pub fn is_home(&self) -> bool {
        resolve_links(&self.machine.home) == self.root
    }

    pub fn show(&self, path: &Path) -> String {
        self.machine.show(path, &self.root)
    }

    /// Whether a path belongs to this scope, links aside.
    pub fn covers(&self, path: &Path) -> bool {
        let stays_inside =
            |rest: &Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
        self.scope == Scope::User
            || (!self.is_home() && path.strip_prefix(&self.root).is_ok_and(stays_inside))
    }

    /// Whether an agent is installed on this machine, or has left its files in the project.
    pub fn detects(&self, adapter: &Adapter) -> bool {
        self.finds(adapter, &self.root)
    }

    pub fn has_installed(&self, adapter: &Adapter) -> bool {
        self.finds(adapter, &self.machine.home)
    }

    fn finds(&self, adapter: &Adapter, base: &Path) -> bool {
        let wiring = &adapter.manifest.wiring;
        wiring.markers.iter().any(|marker| self.machine.has(marker, base))
            || wiring.programs.iter().any(|program| which::which(program).is_ok())
    }

    pub fn receipts_file(&self) -> Result<PathBuf> {
        let local = Project::planned(&self.main_root).local_dir();
        Ok(match self.scope {
            Scope::User => system::config_dir()?.join("receipts.json"),
            Scope::Project if self.root == self.main_root => local.join("receipts.json"),
            Scope::Project => {
                let hash = text::short_hash(self.root.as_os_str().as_encoded_bytes(), 16);
                local.join(format!("receipts-{hash}.json"))
            }
        })
    }
}
