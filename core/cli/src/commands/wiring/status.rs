//! `ctx mcp status` and `ctx hooks status`.

use ctx_base::Result;
use ctx_runtime::wiring::{AgentStatus, FileStatus, Part, State};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Agents, MCP, with_agents};
use crate::cli::Cli;
use crate::report::{Named, Report};
use crate::style;

#[derive(Serialize, JsonSchema)]
pub struct StatusDoc<const PART: bool> {
    /// Without `--tool`, the agents that are installed or wired.
    agents: Vec<AgentStatus>,
}

pub fn run<const PART: bool>(cli: &Cli, wanted: &Agents) -> Result<()>
where
    StatusDoc<PART>: Report,
{
    // As in Contexo, `mcp status` gives the whole picture.
    let parts = if PART == MCP { &Part::BOTH[..] } else { &[Part::Hooks] };
    let agents = with_agents(cli, &wanted.tools, wanted.user, |agents| agents.status(parts))?;
    cli.emit(&StatusDoc::<PART> { agents })
}

impl<const PART: bool> Report for StatusDoc<PART>
where
    Self: Named,
{
    fn human(&self) -> String {
        let hint = format!("To add an agent: {}", style::accent("ctx mcp guide"));
        if self.agents.is_empty() {
            return format!("No agent is installed or wired here.\n{hint}");
        }
        let row = |name: String, [mcp, hooks]: [String; 2]| {
            if PART == MCP { [name, mcp, hooks] } else { [name, hooks, String::new()] }
        };
        let heading = row(style::bold("AGENT"), ["MCP SERVER", "HOOKS"].map(style::bold));
        let rows = self
            .agents
            .iter()
            .map(|agent| row(agent.name.clone(), Part::BOTH.map(|part| cell(&agent.files, part))));
        format!("{}\n{hint}", style::table(std::iter::once(heading).chain(rows)))
    }
}

/// The file that says most about a part: a broken one, else the first that is wired.
fn cell(files: &[FileStatus], part: Part) -> String {
    let of_part = files.iter().filter(|file| file.part == part);
    let telling =
        of_part.min_by_key(|file| (file.state != State::Broken, file.state == State::NotWired));
    let Some(file) = telling else { return style::dim("none") };
    let state = match file.state {
        State::NotWired => return style::dim("not wired"),
        State::Wired => style::good("wired"),
        State::Tuned => style::good("wired, tuned"),
        State::Outdated => style::caution("outdated"),
        State::Partial => style::caution("partly wired"),
        State::Broken => style::bad("broken"),
    };
    format!("{state} ({})", file.path)
}
