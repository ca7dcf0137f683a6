//! Runs the conformance checks on adapters. The JSON output calls a check a law.

use std::fs;
use std::path::Path;

use ctx_base::{Code, Error, IoContext, Result};
use ctx_knowledge::Project;
use ctx_plugin_api::{BuiltIn, Manifest};
use ctx_runtime::registry::{self, Adapter, Registry};
use ctx_runtime::wiring::{self, Direction, Location, Part, Request, Scope, System};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    pub adapters: Vec<CheckedAdapter>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CheckedAdapter {
    pub id: String,
    /// Those that were tried.
    pub laws: Vec<Law>,
    /// Those that could not be tried, or only in part.
    pub untried: Vec<Untried>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Untried {
    pub law: &'static str,
    pub why: String,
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
        .map(|(id, adapter)| check_conformance(id, adapter))
        .collect::<Result<_>>()?;
    let mut breaches = String::new();
    for CheckedAdapter { id, laws, .. } in &adapters {
        for Law { law, breaches: found } in laws {
            breaches
                .extend(found.iter().map(|breach| format!("\n  {id} fails \"{law}\": {breach}")));
        }
    }
    if breaches.is_empty() {
        return Ok(Checked { adapters });
    }
    Err(Error::new(Code::CheckFailed, format!("some conformance checks failed:{breaches}"))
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
        (None, Err(_)) if folder.is_dir() => registry::in_folder(built_in, folder),
        (None, known) => Ok(known?.clone()),
    };
    match adapter {
        Err(error) if error.code == Code::Untrusted => Err(error),
        adapter => Ok((adapter.as_ref().map_or(name, |adapter| &adapter.id).into(), adapter)),
    }
}

fn check_conformance(id: String, adapter: Result<Adapter>) -> Result<CheckedAdapter> {
    let mut checked = CheckedAdapter { id, laws: Vec::new(), untried: Vec::new() };
    let mut record = |law, failures| match failures {
        Ok(breaches) => checked.laws.push(Law { law, breaches }),
        Err(why) => checked.untried.push(Untried { law, why }),
    };
    match adapter.map(|adapter| adapter.probe().map(|()| adapter)) {
        Ok(Ok(adapter)) => {
            for outcome in adapter.check_conformance() {
                record(outcome.check, outcome.failures);
            }
            record("init can wire it on every system", Ok(refusals_of_init(adapter)?));
        }
        Ok(Err(error)) => record("the reader answers", Ok(vec![error.message])),
        Err(error) if error.code == Code::Untrusted => {
            record("the adapter is trusted", Ok(vec![error.message]))
        }
        Err(error) => record("the manifest is valid", Ok(vec![error.message])),
    }
    Ok(checked)
}

/// Has init's own code plan the wiring in an empty folder, so that the two cannot disagree.
fn refusals_of_init(mut adapter: Adapter) -> Result<Vec<String>> {
    let described = &mut adapter.manifest.wiring;
    described.mcp.iter_mut().for_each(|file| file.only_if = None);
    described.hooks.iter_mut().for_each(|file| file.only_if = None);
    let request = Request {
        direction: Direction::Install,
        adapters: vec![&adapter],
        parts: Part::BOTH.into(),
        follow_links: false,
    };
    let scratch = tempfile::tempdir().at("the folder for temporary files")?;
    let root = scratch.path().join("project");
    fs::create_dir(&root).at(&root)?;
    let mut location = Location::at(&root, Scope::Project)?;
    location.machine.home = location.root.with_file_name("home");
    location.machine.variables.clear();
    let mut refusals = Vec::new();
    for system in [System::Linux, System::Macos, System::Windows] {
        location.machine.system = system;
        for scope in Scope::BOTH {
            let plan = request.preview(&location.in_scope(scope));
            let refusal = plan.and_then(|files| wiring::refusal(&files)).err();
            refusals.extend(refusal.map(|error| error.message).filter(|it| !refusals.contains(it)));
        }
    }
    Ok(refusals)
}
