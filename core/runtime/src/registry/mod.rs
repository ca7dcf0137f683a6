//! The adapters that may be used: built in, the user's own, and a project's once they are trusted.
//! Of two with one id, the later in that order wins.

mod adapter;
mod caller;
mod folders;

pub use adapter::{Adapter, Origin};
pub use caller::borrower;
use ctx_base::{Error, Result};
use ctx_knowledge::Project;
use ctx_plugin_api::BuiltIn;
pub(crate) use folders::unchecked;
pub use folders::{
    ProjectAdapter, in_folder, parent_folders, project_adapters, refuse_odd_id, untrusted,
};
use schemars::JsonSchema;
use serde::Serialize;

pub struct Registry {
    adapters: Vec<Adapter>,
    problems: Vec<Problem>,
}

/// An adapter that is there but cannot be used.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Problem {
    pub adapter: String,
    /// Its code is `untrusted` for one that waits for `ctx trust`.
    pub error: Error,
}

impl Registry {
    /// Never fails: a broken adapter is a problem, and leaves the others usable.
    pub fn load(built_in: &'static [BuiltIn], project: Option<&Project>) -> Self {
        let mut registry = Self { adapters: Vec::new(), problems: Vec::new() };
        let compiled = built_in.iter().map(|entry| (entry.id.to_owned(), Adapter::built_in(entry)));
        let external = folders::all(project)
            .into_iter()
            .map(|folder| (folder.id.clone(), folder.load(built_in, project)));
        for (id, loaded) in compiled.chain(external) {
            match loaded {
                Ok(adapter) => {
                    registry.adapters.retain(|earlier| earlier.id != id);
                    registry.adapters.push(adapter);
                }
                Err(error) => registry.problems.push(Problem { adapter: id, error }),
            }
        }
        registry.adapters.sort_by(|left, right| left.id.cmp(&right.id));
        registry
    }

    /// Sorted by id.
    pub fn all(&self) -> &[Adapter] {
        &self.adapters
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The adapter with this id or alias.
    pub fn get(&self, name: &str) -> Result<&Adapter> {
        let is_name = |word: &String| word.eq_ignore_ascii_case(name);
        let by_id = self.adapters.iter().find(|adapter| is_name(&adapter.id));
        let by_alias =
            || self.adapters.iter().find(|adapter| adapter.manifest.aliases.iter().any(is_name));
        by_id.or_else(by_alias).ok_or_else(|| {
            if let Some(problem) = self.problems.iter().find(|problem| is_name(&problem.adapter)) {
                return problem.error.clone();
            }
            let ids: Vec<_> = self.adapters.iter().map(|adapter| adapter.id.as_str()).collect();
            Error::usage(format!("there is no agent `{name}`; choose from {}", ids.join(", ")))
                .advise("ctx adapter list")
        })
    }
}

/// One adapter by its id, without reading any other: a hook has no time for that.
pub fn find(built_in: &'static [BuiltIn], project: Option<&Project>, id: &str) -> Result<Adapter> {
    let mut problem = None;
    for folder in folders::named(project, id).into_iter().rev() {
        match folder.load(built_in, project) {
            Ok(adapter) => return Ok(adapter),
            Err(error) => problem = Some(error),
        }
    }
    let compiled = built_in.iter().find(|entry| entry.id == id).map(Adapter::built_in);
    let unknown = || Error::usage(format!("there is no adapter `{id}`")).advise("ctx adapter list");
    compiled.unwrap_or_else(|| Err(problem.unwrap_or_else(unknown)))
}

/// Why the agent whose hooks call this adapter is unguarded, and what to do.
pub fn missing_notice(id: &str) -> String {
    format!(
        "The team's rules do not apply to one agent: its hooks call the adapter `{id}`, which ctx cannot load here. \
         Update ctx, or have whoever wired it commit the adapter in .contexo/adapters."
    )
}
