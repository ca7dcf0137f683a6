//! Where external adapters live, and the trust that a project's adapter needs.

use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, IoContext, Logged, Result, files, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::trust::Trust;
use ctx_plugin_api::manifest::is_plain_name;
use ctx_plugin_api::{BuiltIn, Manifest};
use ctx_plugin_host::program;

use super::{Adapter, Origin};

/// The limits of a project's adapter, all of which is hashed before each use.
const MAX_FILES: usize = 1000;
const MAX_FILE_BYTES: u64 = 256 << 20;

pub struct Folder {
    pub id: String,
    pub path: PathBuf,
    pub origin: Origin,
}

/// A project's adapter that does nothing until its hash is pinned.
#[derive(Clone, Debug)]
pub struct ProjectAdapter {
    pub id: String,
    /// For [`Trust::pin`].
    pub subject: String,
    pub hash: String,
    pub folder: PathBuf,
    /// All that it would run or have the agent run, one line each.
    pub runs: Vec<String>,
}

/// The folders that hold adapters: the user's, then the project's.
pub fn parent_folders(
    project: Option<&Project>,
) -> impl Iterator<Item = (PathBuf, Origin)> + use<> {
    let user = system::config_dir().logged().map(|config| (config, Origin::User));
    let shared = project.map(|project| (project.dir(), Origin::Project));
    user.into_iter().chain(shared).map(|(base, origin)| (base.join("adapters"), origin))
}

pub fn all(project: Option<&Project>) -> Vec<Folder> {
    let in_parent = |(parent, origin): (PathBuf, Origin)| {
        let entries = files::entries(parent.clone());
        entries.filter_map(move |entry| Folder::at(&parent, entry.file_name().to_str()?, origin))
    };
    parent_folders(project).flat_map(in_parent).collect()
}

pub fn named(project: Option<&Project>, id: &str) -> Vec<Folder> {
    parent_folders(project).filter_map(|(parent, origin)| Folder::at(&parent, id, origin)).collect()
}

/// A folder that the user names may be run. A project's own adapter still needs trust.
pub fn in_folder(built_in: &'static [BuiltIn], folder: &Path) -> Result<Adapter> {
    let named = std::path::absolute(folder).at(folder)?;
    let path = system::canonical(folder).at(folder)?;
    let owner = [&named, &path].into_iter().find_map(|path| {
        let root = path.ancestors().nth(3)?;
        Project::open(root)
            .logged()
            .filter(|_| path.parent().is_some_and(|home| home.ends_with(".contexo/adapters")))
    });
    let id = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    refuse_odd_id(&id)?;
    let origin = if owner.is_some() { Origin::Project } else { Origin::User };
    Folder { id, path, origin }.load(built_in, owner.as_ref())
}

pub fn refuse_odd_id(id: &str) -> Result<()> {
    if is_plain_name(id) {
        return Ok(());
    }
    Err(Error::usage(format!(
        "`{id}` cannot name an adapter: use at most 64 letters, digits, `.`, `_` and `-`"
    )))
}

/// A project's adapter, trusted or not. Nothing of it may be run or wired.
pub(crate) fn unchecked(project: &Project, id: &str) -> Option<Adapter> {
    let folder = named(Some(project), id).pop()?;
    Adapter::in_folder(id, &folder.path, folder.origin, &[]).logged()
}

/// Those of a project's adapters that wait for `ctx trust`, each with the error that says so.
pub fn untrusted(project: &Project) -> Vec<(String, Error)> {
    let refusal = |folder: Folder| {
        let error = folder.load(&[], Some(project)).err()?;
        (error.code == Code::Untrusted).then_some((folder.id, error))
    };
    all(Some(project)).into_iter().filter_map(refusal).collect()
}

/// The adapters that came with the project, trusted or not.
pub fn project_adapters(project: &Project) -> Vec<ProjectAdapter> {
    let shared = all(Some(project)).into_iter().filter(|folder| folder.origin == Origin::Project);
    // One that cannot be read cannot be trusted either. The registry names it as a problem.
    let describe = |folder: Folder| {
        folder
            .for_trust(&Adapter::in_folder(&folder.id, &folder.path, folder.origin, &[])?.manifest)
    };
    shared.filter_map(|folder| describe(folder).logged()).collect()
}

impl Folder {
    fn at(parent: &Path, id: &str, origin: Origin) -> Option<Self> {
        let path = parent.join(id);
        let is_adapter = is_plain_name(id) && path.join(Manifest::FILE).is_file();
        is_adapter.then(|| Self { id: id.into(), path, origin })
    }

    pub fn load(&self, built_in: &'static [BuiltIn], project: Option<&Project>) -> Result<Adapter> {
        let adapter = Adapter::in_folder(&self.id, &self.path, self.origin, built_in)?;
        // Even a manifest alone needs trust: it says which commands go into an agent's settings.
        if let Some(project) = project.filter(|_| self.origin == Origin::Project) {
            let pinned = self.for_trust(&adapter.manifest)?;
            if !Trust::load(project)?.allows(&pinned.subject, &pinned.hash) {
                let message = format!(
                    "the adapter `{}` came with this project and is not trusted as it is now, so ctx \
                     does not use it to apply the team's rules or to capture",
                    self.id
                );
                return Err(
                    Error::new(Code::Untrusted, message).advise(format!("ctx trust {}", self.id))
                );
            }
        }
        adapter.validated()
    }

    fn what_runs(&self, Manifest { wiring, transcripts, headless, .. }: &Manifest) -> Vec<String> {
        let hooks = wiring.hooks.iter().map(|file| match &file.script {
            Some(name) => {
                format!("inside the agent, the script {}", self.path.join(name).display())
            }
            None => format!("in the agent, the hook {}", file.entry),
        });
        let servers =
            wiring.mcp.iter().map(|file| format!("in the agent, the MCP server {}", file.entry));
        let programs = [
            ("to read transcripts", transcripts.executable.join(" ")),
            ("to read transcripts, the library", transcripts.library.clone().unwrap_or_default()),
            ("to run the agent for you", headless.join(" ")),
        ];
        let programs = programs.into_iter().filter(|(_, line)| !line.is_empty());
        hooks.chain(servers).chain(programs.map(|(why, line)| format!("{why}: {line}"))).collect()
    }

    fn for_trust(&self, manifest: &Manifest) -> Result<ProjectAdapter> {
        let transcripts = &manifest.transcripts;
        let mut covered = program::files(&self.path, transcripts);
        let walk =
            ignore::WalkBuilder::new(&self.path).standard_filters(false).follow_links(true).build();
        for (seen, entry) in walk.enumerate() {
            let entry = entry.map_err(|error| Error::internal(error.to_string()))?;
            if seen > MAX_FILES {
                let message = format!("holds more than {MAX_FILES} files");
                return Err(Error::new(Code::TooLarge, message).within(self.path.display()));
            }
            covered.extend(entry.path().is_file().then(|| entry.into_path()));
        }
        covered.sort();
        covered.dedup();
        let mut listing = String::new();
        for file in covered {
            let bytes = files::read(&file, MAX_FILE_BYTES)?.unwrap_or_default();
            let name = file.strip_prefix(&self.path).unwrap_or(&file);
            listing += &format!("{} {name:?}\n", text::sha256(bytes));
        }
        Ok(ProjectAdapter {
            id: self.id.clone(),
            subject: format!("adapter:{}", self.id),
            hash: text::sha256(listing),
            folder: self.path.clone(),
            runs: self.what_runs(manifest),
        })
    }
}
