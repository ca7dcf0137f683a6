//! `ctx mcp guide`.

use ctx_base::Result;
use ctx_runtime::wiring::SERVER_NAME;
use ctx_runtime::wiring::guide::AgentGuide;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Tools, with_agents};
use crate::cli::Cli;
use crate::report::Report;
use crate::style;

#[derive(Serialize, JsonSchema)]
pub struct GuideDoc {
    agents: Vec<AgentGuide>,
    #[serde(skip)]
    in_detail: bool,
}

pub fn run(cli: &Cli, tools: &Tools) -> Result<()> {
    let agents = with_agents(cli, tools, false, |agents| agents.guides())?;
    cli.emit(&GuideDoc { agents, in_detail: !tools.names.is_empty() })
}

impl Report for GuideDoc {
    fn human(&self) -> String {
        if self.in_detail {
            return self.agents.iter().map(details).collect::<Vec<_>>().join("\n");
        }
        let heading = ["--tool", "AGENT", "FACTS", "HOOKS GIVE", "MCP CONFIG"].map(style::bold);
        let rows = self.agents.iter().map(|agent| {
            let file =
                agent.mcp.project.first().or(agent.mcp.user.first()).cloned().unwrap_or_default();
            [
                style::accent(&agent.agent),
                agent.name.clone(),
                agent.evidence.to_string(),
                agent.hooks_give.join(", "),
                file,
            ]
        });
        format!(
            "{}\nWire one with {}, and add --user for a file under ~. See its entry with {}.\n\
             \"run\" means that the real agent was run with this wiring; \"documented\", that it follows its documentation.\n\
             Any other MCP client takes a stdio server named {SERVER_NAME}: {{\"command\": \"ctx\", \"args\": [\"mcp\"]}}",
            style::table(std::iter::once(heading).chain(rows)),
            style::accent("ctx init --tool AGENT"),
            style::accent("ctx mcp guide --tool AGENT"),
        )
    }
}

fn details(agent: &AgentGuide) -> String {
    let places = [
        ("MCP, project", &agent.mcp.project),
        ("MCP, user", &agent.mcp.user),
        ("hooks, project", &agent.hooks.project),
        ("hooks, user", &agent.hooks.user),
    ];
    let rows = places
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(what, paths)| [style::dim(what), paths.join(", ")]);
    let by_hand =
        agent.snippet.iter().map(|snippet| format!("Or add the server by hand:\n{snippet}"));
    format!(
        "{} ({})\n{}Wire it: {}\n{}",
        style::bold(&agent.name),
        agent.evidence,
        style::table(rows),
        style::accent(&agent.command),
        by_hand.collect::<String>(),
    )
}
