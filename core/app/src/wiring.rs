//! Wiring one part of agents or taking it out, and what is wired now.

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_runtime::registry::{Adapter, Registry};
pub use ctx_runtime::render::remove as remove_rendered;
use ctx_runtime::render::{self, RenderDoc};
use ctx_runtime::wiring::guide::{self, AgentGuide};
use ctx_runtime::wiring::{
    self, AgentStatus, Direction, FileChange, Location, NextStep, Part, Request, Scope, State,
};
use schemars::JsonSchema;
use serde::Serialize;

/// The agents that a person has named, which may be none.
pub struct Agents<'a> {
    pub registry: &'a Registry,
    pub location: &'a Location,
    pub names: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    pub dry_run: bool,
    pub scope: Scope,
    pub files: Vec<FileChange>,
    pub next_steps: Vec<NextStep>,
}

impl<'a> Agents<'a> {
    pub(crate) fn or_all(&self) -> Result<Vec<&'a Adapter>> {
        match self.names {
            [] => Ok(self.registry.all().iter().collect()),
            names => wiring::select(self.registry, names, self.location),
        }
    }

    /// Without names, it wires the agents that are found here, and unwires all.
    pub fn change(
        &self,
        part: Part,
        direction: Direction,
        dry_run: bool,
        follow_links: bool,
    ) -> Result<Changes> {
        let Self { registry, location, names } = *self;
        let (adapters, next_steps) = if direction == Direction::Install {
            if location.scope == Scope::Project {
                Project::open(&location.main_root)?;
            }
            let adapters = wiring::select(registry, names, location)?;
            let in_use = wiring::in_use(&adapters, names, location);
            let steps = wiring::next_steps(registry, &in_use, &[part], location);
            (adapters, steps)
        } else {
            (self.or_all()?, Vec::new())
        };
        let request = Request { direction, adapters, parts: vec![part], follow_links };
        let files = if dry_run { request.preview(location)? } else { request.apply(location)? };
        Ok(Changes { dry_run, scope: location.scope, files, next_steps })
    }

    /// Without names, of the agents that are installed or wired.
    pub fn status(&self, parts: &[Part]) -> Result<Vec<AgentStatus>> {
        let scopes =
            if self.location.scope == Scope::User { &[Scope::User][..] } else { &Scope::BOTH };
        let status = |adapter| wiring::status(adapter, self.location, parts, scopes);
        let mut agents: Vec<_> = self.or_all()?.into_iter().map(status).collect::<Result<_>>()?;
        let is_wired =
            |agent: &AgentStatus| agent.files.iter().any(|it| it.state != State::NotWired);
        agents.retain(|agent| !self.names.is_empty() || agent.detected || is_wired(agent));
        Ok(agents)
    }

    pub fn guides(&self) -> Result<Vec<AgentGuide>> {
        let describe = |adapter| guide::describe(adapter, self.location.machine.system);
        Ok(self.or_all()?.into_iter().map(describe).collect())
    }
}

/// Writes the rules into the files of these agents, and of those that the project uses.
pub fn render(
    project: &Project,
    registry: &Registry,
    names: &[String],
    dry_run: bool,
) -> Result<RenderDoc> {
    render::render(project, registry, &wiring::named(registry, names)?, dry_run)
}
