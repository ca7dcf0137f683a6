//! `ctx mcp install|uninstall` and `ctx hooks install|uninstall`. They change one named thing, so
//! they do not ask.

use ctx_app::wiring::Changes;
use ctx_base::Result;
use ctx_runtime::wiring::{self, Direction, Part, Scope};
use schemars::JsonSchema;
use serde::Serialize;

use super::{INSTALL, MCP, changes, with_agents};
use crate::cli::Cli;
use crate::commands::arguments::{Agents, Writing};
use crate::report::{Named, Report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agents: Agents,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct WiringDoc<const PART: bool, const DIRECTION: bool>(Changes);

impl Args {
    pub fn run<const PART: bool, const DIRECTION: bool>(self, cli: &Cli) -> Result<()>
    where
        WiringDoc<PART, DIRECTION>: Report,
    {
        let part = if PART == MCP { Part::Mcp } else { Part::Hooks };
        let direction =
            if DIRECTION == INSTALL { Direction::Install } else { Direction::Uninstall };
        let Writing { dry_run, follow_links } = self.writing;
        let changes = with_agents(cli, &self.agents.tools, self.agents.user, |agents| {
            agents.change(part, direction, dry_run, follow_links)
        })?;
        let document = WiringDoc::<PART, DIRECTION>(changes);
        cli.emit(&document)?;
        wiring::refusal(&document.0.files)
    }
}

impl<const PART: bool, const DIRECTION: bool> Report for WiringDoc<PART, DIRECTION>
where
    Self: Named,
{
    fn human(&self) -> String {
        let Changes { dry_run, scope, files: changed, next_steps } = &self.0;
        let files = match scope {
            _ if !changed.is_empty() => changes::files(changed, !dry_run),
            Scope::Project => {
                "Nothing to change in this project's files. Add --user for those in your home folder.\n".to_owned()
            }
            Scope::User => "Nothing to change in your agents' own files.\n".to_owned(),
        };
        files + &changes::diffs(changed) + &changes::next_steps(next_steps)
    }
}
