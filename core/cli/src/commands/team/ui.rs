//! `ctx ui`.

use ctx_base::{Result, system};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Read, edit and review this project's pages in a browser
///
/// It listens on loopback until Ctrl-C. The address that it prints lets one browser in, once.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx ui")]
pub struct Args {
    /// The port [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Opened {
    /// With the key that works once.
    url: String,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (listening, url) = ctx_server::local::bind(
            cli.project()?,
            ctx_adapters::ALL,
            (cli.tool_list_bytes)(),
            self.port.unwrap_or(0),
        )?;
        cli.emit(&Opened { url: url.clone() })?;
        if cli.is_interactive() && !self.no_browser {
            system::open_in_browser(&url);
        }
        listening.run()
    }
}

impl Report for Opened {
    fn human(&self) -> String {
        format!(
            "{}\n{}",
            self.url,
            style::dim("This address works once. Ctrl-C stops the dashboard.")
        )
    }
}
