//! `ctx adapter list`, `new` and `check`.

use std::path::PathBuf;

use ctx_app::adapter::{self, Checked, Created, Listing, Skeleton};
use ctx_base::{Error, Result};
use ctx_runtime::registry::Origin;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// List the agents that ctx knows, or add one
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctx adapter list")]
pub enum Command {
    /// List the adapters and what each can do
    #[command(after_help = "Example:\n  ctx adapter list")]
    List,
    /// Write a working adapter to start from
    #[command(after_help = "Examples:\n  ctx adapter new parrot\n  ctx adapter new wren --plugin")]
    New {
        /// Its id, which --tool will take
        name: String,
        /// Put it in .contexo/adapters/, for the team, and not in your config folder
        #[arg(long)]
        project: bool,
        /// Start from a plugin script, for an agent that runs no command lines as hooks
        #[arg(long)]
        plugin: bool,
        /// Add a transcript reader in Python
        #[arg(long)]
        reader: bool,
    },
    /// Run the conformance checks that the built-in adapters pass
    #[command(
        after_help = "Examples:\n  ctx adapter check parrot\n  ctx adapter check ./adapters/codex"
    )]
    Check {
        /// Ids or folders [default: every adapter]
        #[arg(value_name = "ADAPTER")]
        names: Vec<String>,
    },
    /// Run a reader that is a dynamic library, in a process of its own
    #[command(hide = true)]
    Host { library: PathBuf },
}

impl Command {
    pub fn run(self, cli: &Cli) -> Result<()> {
        match self {
            Self::List => cli.emit(&adapter::list(&cli.registry())),
            Self::New { name, project, plugin, reader } => {
                let project = project.then(|| cli.project()).transpose()?;
                cli.emit(&adapter::create(&name, project.as_ref(), Skeleton { plugin, reader })?)
            }
            Self::Check { names } => {
                cli.emit(&adapter::check(ctx_adapters::ALL, cli.project().ok().as_ref(), &names)?)
            }
            Self::Host { library } => std::process::exit(
                ctx_plugin_host::library::run(&library).map_err(Error::internal)?,
            ),
        }
    }
}

impl Report for Listing {
    fn human(&self) -> String {
        let heading = ["TOOL", "AGENT", "FROM", "FACTS", "CAN"].map(String::from);
        let rows = self.adapters.iter().map(|adapter| {
            let origin = match adapter.origin {
                Origin::BuiltIn => "built in",
                Origin::User => "user",
                Origin::Project => "project",
            };
            [
                adapter.id.clone(),
                adapter.name.clone(),
                origin.into(),
                adapter.evidence.to_string(),
                adapter.capabilities.join(" "),
            ]
        });
        let mut lines =
            vec![style::table(std::iter::once(heading).chain(rows)).trim_end().to_owned()];
        for problem in &self.problems {
            let advice = problem.error.advice.iter().map(|command| format!("; run `{command}`"));
            lines.push(style::warning(problem.error.message.clone() + &advice.collect::<String>()));
        }
        lines.join("\n")
    }
}

impl Report for Created {
    fn human(&self) -> String {
        let mut lines = vec![style::done(format!("Created {}", self.folder.display()))];
        lines.extend(self.files.iter().map(style::bullet));
        lines.push("\nEdit these files to match your agent, then run:".into());
        let trust = (self.origin == Origin::Project).then_some("ctx trust");
        let steps = trust.into_iter().chain(["ctx adapter check", "ctx init --tool"]);
        let steps = steps.map(|step| format!("{step} {}", self.id));
        lines.extend(steps.map(|step| format!("  {}", style::accent(step))));
        if self.origin == Origin::Project {
            let add = format!("git add -f .contexo/adapters/{}", self.id);
            lines
                .push(format!("\nGit ignores that folder. To share it:\n  {}", style::accent(add)));
        }
        lines.join("\n")
    }
}

impl Report for Checked {
    fn human(&self) -> String {
        let mut lines = Vec::new();
        for adapter in &self.adapters {
            let kept = format!("{} passes {} checks", adapter.id, adapter.laws.len());
            let untried = adapter.untried.iter().map(|it| format!("\"{}\": {}", it.law, it.why));
            lines.push(style::done(kept));
            if self.adapters.len() == 1 {
                lines.extend(adapter.laws.iter().map(|law| style::bullet(law.law)));
            }
            lines.extend(untried.map(|law| format!("  Not tried: {law}")));
        }
        lines.join("\n")
    }
}
