//! `ctx mcp` and `ctx hooks`: each manages one of the two parts that `ctx init` wires.

pub mod changes;
mod guide;
mod install;
mod status;

use clap::Subcommand;
use ctx_base::Result;
pub use guide::GuideDoc;
pub use install::WiringDoc;
pub use status::StatusDoc;

use super::arguments::{Agents, Tools};
use super::hook;
use crate::cli::Cli;

// Twin commands share their code, but a document's name belongs to its type. These tell them apart.
pub const MCP: bool = true;
pub const HOOKS: bool = false;
pub const INSTALL: bool = true;
pub const UNINSTALL: bool = false;

/// Run the MCP server on stdio, or manage its entry in agents' files
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx mcp\n  ctx mcp install --tool cursor")]
pub struct McpArgs {
    #[command(subcommand)]
    action: Option<Mcp>,
}

#[derive(Subcommand)]
enum Mcp {
    /// Add ctx's MCP server (named contexo) to agents' config files
    #[command(
        after_help = "Examples:\n  ctx mcp install --tool zed\n  ctx mcp install --user --tool hermes"
    )]
    Install(install::Args),
    /// Remove ctx's MCP server (named contexo) from agents' config files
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
    /// Add the hooks to agents' config files
    #[command(after_help = "Example:\n  ctx hooks install --tool claude")]
    Install(install::Args),
    /// Remove the hooks from agents' config files
    #[command(after_help = "Example:\n  ctx hooks uninstall --tool claude")]
    Uninstall(install::Args),
    /// Show which agents have the hooks
    #[command(after_help = "Example:\n  ctx hooks status")]
    Status(Agents),
    /// Handle one hook event, with its payload on stdin. Agents call this
    Run(hook::RunArgs),
}

impl McpArgs {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self.action {
            None => unreachable!("main starts the MCP server"),
            Some(Mcp::Install(args)) => args.run::<MCP, INSTALL>(cli),
            Some(Mcp::Uninstall(args)) => args.run::<MCP, UNINSTALL>(cli),
            Some(Mcp::Status(agents)) => status::run::<MCP>(cli, &agents),
            Some(Mcp::Guide(tools)) => guide::run(cli, &tools),
        }
    }
}

impl Hooks {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self {
            Self::Install(args) => args.run::<HOOKS, INSTALL>(cli),
            Self::Uninstall(args) => args.run::<HOOKS, UNINSTALL>(cli),
            Self::Status(agents) => status::run::<HOOKS>(cli, &agents),
            Self::Run(args) => hook::run_hook(cli, args),
        }
    }
}

fn with_agents<T>(
    cli: &Cli,
    tools: &Tools,
    user: bool,
    ask: impl FnOnce(ctx_app::wiring::Agents) -> Result<T>,
) -> Result<T> {
    let (location, registry) = &cli.location(user)?;
    ask(ctx_app::wiring::Agents { registry, location, names: &tools.names })
}
