//! `ctx mcp install|uninstall` and `ctx hooks install|uninstall`. They change one named thing, so
//! they do not ask.

use ctx_base::Result;
use ctx_runtime::wiring::{self, Direction, FileChange, NextStep, Part, Request, Scope};
use schemars::JsonSchema;
use serde::Serialize;

use super::{HOOKS, INSTALL, MCP, UNINSTALL, changes};
use crate::cli::Cli;
use crate::commands::arguments::{Agents, Writing};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agents: Agents,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Serialize, JsonSchema)]
pub struct WiringDoc<const PART: bool, const DIRECTION: bool> {
    dry_run: bool,
    scope: Scope,
    files: Vec<FileChange>,
    next_steps: Vec<NextStep>,
}

impl Args {
    pub fn run<const PART: bool, const DIRECTION: bool>(self, cli: &Cli) -> Result<()> {
        let part = if PART == MCP { Part::Mcp } else { Part::Hooks };
        let is_install = DIRECTION == INSTALL;
        let direction = if is_install { Direction::Install } else { Direction::Uninstall };
        let (location, registry) = cli.location(self.agents.user)?;
        if is_install && location.scope == Scope::Project {
            ctx_knowledge::Project::open(&location.main_root)?;
        }
        let adapters = match &self.agents.tools.names[..] {
            [] if !is_install => registry.all().iter().collect(),
            names => wiring::select(&registry, names, &location)?,
        };
        let in_use = wiring::in_use(&adapters, &self.agents.tools.names, &location);
        let next_steps =
            if is_install { wiring::next_steps(&in_use, &[part], &location) } else { Vec::new() };
        let Writing { dry_run, follow_links } = self.writing;
        let request = Request { direction, adapters, parts: vec![part], follow_links };
        let files = if dry_run { request.preview(&location)? } else { request.apply(&location)? };
        let document =
            WiringDoc::<PART, DIRECTION> { dry_run, scope: location.scope, files, next_steps };
        cli.emit(&document)?;
        wiring::refusal(&document.files)
    }
}

impl<const PART: bool, const DIRECTION: bool> Report for WiringDoc<PART, DIRECTION> {
    const SCHEMA: &'static str = match (PART, DIRECTION) {
        (MCP, INSTALL) => "ctx.mcp.install.v1",
        (MCP, UNINSTALL) => "ctx.mcp.uninstall.v1",
        (HOOKS, INSTALL) => "ctx.hooks.install.v1",
        (HOOKS, UNINSTALL) => "ctx.hooks.uninstall.v1",
    };

    fn human(&self) -> String {
        let files = match self.scope {
            _ if !self.files.is_empty() => changes::files(&self.files, !self.dry_run),
            Scope::Project => {
                "Nothing to change in this project's files. Add --user for those in your home folder.\n".to_owned()
            }
            Scope::User => "Nothing to change in your agents' own files.\n".to_owned(),
        };
        files + &changes::diffs(&self.files) + &changes::next_steps(&self.next_steps)
    }
}
