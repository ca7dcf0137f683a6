//! `ctx mcp` and `ctx hooks`: each manages one of the two parts that `ctx init` wires.

pub mod changes;
mod guide;
mod install;
mod status;

use clap::Subcommand;
use ctx_knowledge::Result;

use super::arguments::{Agents, Tools};
use super::hook;
use crate::app::App;
use crate::report::{NamedSchema, schema_of};

// Twin commands share their code, but a document's name belongs to its type. These tell them apart.
const MCP: bool = true;
const HOOKS: bool = false;
const INSTALL: bool = true;
const UNINSTALL: bool = false;

/// Run the MCP server on stdio, or manage its entry in agents' files
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx mcp\n  ctx mcp install --tool cursor")]
pub struct McpArgs {
    #[command(subcommand)]
    action: Option<Mcp>,
}

#[derive(Subcommand)]
enum Mcp {
    /// Add the contexo server to agents' files
    #[command(
        after_help = "Examples:\n  ctx mcp install --tool zed\n  ctx mcp install --user --tool hermes"
    )]
    Install(install::Args),
    /// Take the contexo server out of agents' files
    #[command(after_help = "Example:\n  ctx mcp uninstall --tool cursor")]
    Uninstall(install::Args),
    /// Show which agents have the server and the hooks
    #[command(after_help = "Example:\n  ctx mcp status")]
    Status(Agents),
    /// List every agent with its files, or show the entry for one
    #[command(after_help = "Examples:\n  ctx mcp guide\n  ctx mcp guide --tool goose")]
    Guide(Tools),
}

/// Manage the hooks that capture turns, add context and check rules
#[derive(Subcommand)]
#[command(after_help = "Example:\n  ctx hooks status")]
pub enum Hooks {
    /// Add the hooks to agents' files
    #[command(after_help = "Example:\n  ctx hooks install --tool claude")]
    Install(install::Args),
    /// Take the hooks out of agents' files
    #[command(after_help = "Example:\n  ctx hooks uninstall --tool claude")]
    Uninstall(install::Args),
    /// Show which agents have the hooks
    #[command(after_help = "Example:\n  ctx hooks status")]
    Status(Agents),
    /// Handle one hook event, with its payload on stdin. Agents call this
    Run(hook::RunArgs),
}

impl McpArgs {
    pub fn run(self, app: &App) -> Result<()> {
        match self.action {
            None => crate::mcp::serve(app),
            Some(Mcp::Install(args)) => args.run::<MCP, INSTALL>(app),
            Some(Mcp::Uninstall(args)) => args.run::<MCP, UNINSTALL>(app),
            Some(Mcp::Status(agents)) => status::run::<MCP>(app, &agents),
            Some(Mcp::Guide(tools)) => guide::run(app, &tools),
        }
    }
}

impl Hooks {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Install(args) => args.run::<HOOKS, INSTALL>(app),
            Self::Uninstall(args) => args.run::<HOOKS, UNINSTALL>(app),
            Self::Status(agents) => status::run::<HOOKS>(app, &agents),
            Self::Run(args) => hook::run_hook(app, args),
        }
    }
}

pub fn schemas() -> Vec<NamedSchema> {
    vec![
        schema_of::<install::WiringDoc<MCP, INSTALL>>(),
        schema_of::<install::WiringDoc<MCP, UNINSTALL>>(),
        schema_of::<install::WiringDoc<HOOKS, INSTALL>>(),
        schema_of::<install::WiringDoc<HOOKS, UNINSTALL>>(),
        schema_of::<status::StatusDoc<MCP>>(),
        schema_of::<status::StatusDoc<HOOKS>>(),
        schema_of::<guide::GuideDoc>(),
    ]
}
