//! `ctx stats`.

use ctx_app::stats::{self, Section, Stats};
use ctx_base::Result;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

const MAX_ROWS: usize = 10;

/// Show what ctx did for you on this machine, and what it cost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx stats")]
pub struct Args {}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        cli.emit(&stats::stats(&cli.project()?, (cli.tool_list_bytes)())?)
    }
}

impl Report for Stats {
    fn human(&self) -> String {
        let section = |Section { heading, summary, rows }| {
            let mut text = format!("{}\n{summary}\n", style::bold(heading));
            for (page, remark) in rows.iter().take(MAX_ROWS) {
                let slug = page.map(|page| style::accent(page.slug())).unwrap_or_default();
                text += &format!("  {}\n", format!("{slug}  {remark}").trim());
            }
            if rows.len() > MAX_ROWS {
                text += &format!("  and {} more, which `--json` lists\n", rows.len() - MAX_ROWS);
            }
            text
        };
        self.sections().map(section).join("\n")
    }
}
