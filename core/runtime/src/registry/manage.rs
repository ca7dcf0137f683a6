//! `ctx adapter list`, `new` and `check`.

use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, IoContext, Logged, Result, files, system, text};
use ctx_knowledge::Project;
use ctx_plugin_api::events::Moment;
use ctx_plugin_api::manifest::is_plain_name;
use ctx_plugin_api::wiring::Evidence;
use ctx_plugin_api::{BuiltIn, Manifest};
use ctx_plugin_host::conformance;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Adapter, Origin, Problem, Registry, folders};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listing {
    pub adapters: Vec<Listed>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub id: String,
    pub name: String,
    pub origin: Origin,
    pub evidence: Evidence,
    /// Of mcp, hooks, capture, context, deny, ask and history.
    pub capabilities: Vec<&'static str>,
}

impl Adapter {
    /// What ctx can do with this agent.
    pub fn capabilities(&self) -> Vec<&'static str> {
        let Manifest { wiring, events, .. } = &self.manifest;
        let all = [
            ("mcp", !wiring.mcp.is_empty()),
            ("hooks", !wiring.hooks.is_empty()),
            ("capture", events.iter().any(|event| event.is == Moment::TurnEnd)),
            ("context", events.iter().any(|event| event.context > 0)),
            ("deny", events.iter().any(|event| event.deny)),
            ("ask", events.iter().any(|event| event.ask)),
            ("history", self.has_reader()),
        ];
        all.into_iter().filter_map(|(name, has)| has.then_some(name)).collect()
    }
}

pub fn list(registry: &Registry) -> Listing {
    let listed = |adapter: &Adapter| Listed {
        id: adapter.id.clone(),
        name: adapter.manifest.name.clone(),
        origin: adapter.origin,
        evidence: adapter.manifest.wiring.evidence,
        capabilities: adapter.capabilities(),
    };
    let adapters = registry.all().iter().map(listed).collect();
    Listing { adapters, problems: registry.problems().to_vec() }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Created {
    pub id: String,
    pub origin: Origin,
    pub folder: PathBuf,
    pub files: Vec<&'static str>,
}

/// Writes a skeleton that passes the laws: into the project if one is given, else for this user.
pub fn create(id: &str, project: Option<&Project>, with_reader: bool) -> Result<Created> {
    macro_rules! template {
        ($name:literal) => {
            ($name, include_str!(concat!("../../../../templates/adapter/", $name)))
        };
    }
    if !is_plain_name(id) {
        return Err(Error::usage(format!(
            "`{id}` cannot name an adapter: use at most 64 letters, digits, `.`, `_` and `-`"
        )));
    }
    let (home, origin) = folders::parent_folders(project)
        .last()
        .ok_or_else(|| Error::internal("there is no home folder: set HOME"))?;
    let folder = home.join(id);
    if folder.exists() {
        let message = format!("{} exists already, and was left as it is", folder.display());
        return Err(Error::usage(message).advise(format!("ctx adapter check {id}")));
    }
    let mut skeleton = vec![template!("adapter.toml"), template!("fixtures/hooks.jsonl")];
    let mut transcripts = "";
    if with_reader {
        skeleton.extend([
            template!("reader.py"),
            template!("fixtures/chat.jsonl"),
            template!("fixtures/chat.jsonl.turns.json"),
        ]);
        transcripts = template!("transcripts.toml").1;
    }
    for (name, template) in &skeleton {
        let addition = if *name == Manifest::FILE { transcripts } else { "" };
        let content = text::fill(&[template, addition].concat(), &[("id", id)]);
        files::write(&folder.join(name), content)?;
    }
    let files = skeleton.into_iter().map(|(name, _)| name).collect();
    Ok(Created { id: id.into(), origin, folder, files })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    pub adapters: Vec<CheckedAdapter>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CheckedAdapter {
    pub id: String,
    pub laws: Vec<Law>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Law {
    pub law: &'static str,
    /// Empty if the law is kept.
    pub breaches: Vec<String>,
}

/// Checks adapters, each named by its id or its folder, or all that there are. A breach is an error.
pub fn check(
    built_in: &'static [BuiltIn],
    project: Option<&Project>,
    names: &[String],
) -> Result<Checked> {
    let registry = Registry::load(built_in, project);
    let usable = registry.all().iter().map(|adapter| (adapter.id.clone(), Ok(adapter.clone())));
    let unusable = registry.problems().iter().map(|it| (it.adapter.clone(), Err(it.error.clone())));
    let loaded: Vec<_> = match names {
        [] => usable.chain(unusable).collect(),
        _ => names.iter().map(|name| named(built_in, &registry, name)).collect::<Result<_>>()?,
    };
    let adapters: Vec<_> = loaded
        .into_iter()
        .map(|(id, adapter)| CheckedAdapter { id, laws: laws(adapter) })
        .collect();
    let mut breaches = String::new();
    for CheckedAdapter { id, laws } in &adapters {
        for Law { law, breaches: found } in laws {
            breaches
                .extend(found.iter().map(|breach| format!("\n  {id} breaks \"{law}\": {breach}")));
        }
    }
    if breaches.is_empty() {
        return Ok(Checked { adapters });
    }
    Err(Error::new(Code::CheckFailed, format!("not every law is kept:{breaches}"))
        .detail("adapters", &adapters))
}

/// The id and the outcome of loading one adapter. One that is unknown or untrusted is an error.
fn named(
    built_in: &'static [BuiltIn],
    registry: &Registry,
    name: &str,
) -> Result<(String, Result<Adapter>)> {
    let path = Path::new(name);
    let folder = if path.ends_with(Manifest::FILE) { &path.with_file_name(".") } else { path };
    let problem = registry.problems().iter().find(|problem| problem.adapter == name);
    let adapter = match (problem, registry.get(name)) {
        (Some(problem), _) => Err(problem.error.clone()),
        (None, Err(_)) if folder.is_dir() => in_folder(built_in, folder),
        (None, known) => Ok(known?.clone()),
    };
    match adapter {
        Err(error) if error.code == Code::Untrusted => Err(error),
        adapter => Ok((adapter.as_ref().map_or(name, |adapter| &adapter.id).into(), adapter)),
    }
}

/// A folder that the user names may be run. A project's own adapter still needs trust.
fn in_folder(built_in: &'static [BuiltIn], folder: &Path) -> Result<Adapter> {
    let named = std::path::absolute(folder).at(folder)?;
    let path = system::canonical(folder).at(folder)?;
    let owner = [&named, &path].into_iter().find_map(|path| {
        let root = path.ancestors().nth(3)?;
        Project::open(root)
            .logged()
            .filter(|_| path.parent().is_some_and(|home| home.ends_with(".contexo/adapters")))
    });
    let id = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let origin = if owner.is_some() { Origin::Project } else { Origin::User };
    folders::Folder { id, path, origin }.load(built_in, owner.as_ref())
}

fn laws(adapter: Result<Adapter>) -> Vec<Law> {
    let only = |law, error: Error| vec![Law { law, breaches: vec![error.message] }];
    let adapter = match adapter.map(|adapter| adapter.probe().map(|()| adapter)) {
        Ok(Ok(adapter)) => adapter,
        Ok(Err(error)) => return only("the reader answers", error),
        Err(error) => return only("the manifest is valid", error),
    };
    let outcomes = adapter.run_checks(conformance::check).into_iter();
    outcomes.map(|outcome| Law { law: outcome.law, breaches: outcome.breaches }).collect()
}
