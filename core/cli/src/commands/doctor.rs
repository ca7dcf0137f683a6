//! `ctx doctor`.

use ctx_app::doctor::{Doctor, DoctorDoc, Finding, Level};
use ctx_base::Result;

use super::arguments::Tools;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Check the setup, and show how to fix each problem
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx doctor\n  ctx doctor --tool codex --offline")]
pub struct Args {
    #[command(flatten)]
    tools: Tools,
    /// Do not contact the remote
    #[arg(long)]
    offline: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (location, registry) = cli.location(false)?;
        let doctor = Doctor { location, registry: &registry, offline: self.offline };
        let document = cli.waiting("Examining", || doctor.examine(&self.tools.names))?;
        cli.emit(&document)?;
        document.verdict()
    }
}

impl Report for DoctorDoc {
    fn human(&self) -> String {
        self.findings.iter().map(describe).collect()
    }
}

fn describe(finding: &Finding) -> String {
    let agent: String =
        finding.agent.iter().map(|agent| format!("{}: ", style::bold(agent))).collect();
    let text = agent + &finding.message;
    let line = match finding.level {
        Level::Ok => style::done(text),
        Level::Warning => style::warning(text),
        Level::Error => style::failed(text),
    };
    format!("{line}\n{}", lines::commands("    try", &finding.advice))
}
