//! The commands, one module for each job.

pub mod adopt;
pub mod capture;
pub mod completion;
pub mod graph;
pub mod manual;
pub mod pages;
pub mod recall;
pub mod rules;
pub mod schema;
pub mod setup;
pub mod sync;
pub mod team;
pub mod update;
pub mod version;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use ctx_knowledge::Result;

use crate::app::App;
use crate::report::{NamedSchema, schema_of};

/// Shares what you work out with your coding agent with every teammate's agent
#[derive(Parser)]
#[command(name = "ctx", bin_name = "ctx", version)]
pub struct Cli {
    /// The project's folder [default: the project around the current folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub root: Option<PathBuf>,
    /// Print one JSON document, and never ask
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Pages(Box<pages::Command>),
    #[command(flatten)]
    Setup(Box<setup::Command>),
    #[command(flatten)]
    Sync(Box<sync::Command>),
    #[command(flatten)]
    Recall(Box<recall::Command>),
    #[command(flatten)]
    Graph(Box<graph::Command>),
    #[command(flatten)]
    Rules(Box<rules::Command>),
    #[command(flatten)]
    Adopt(Box<adopt::Command>),
    #[command(flatten)]
    Capture(Box<capture::Command>),
    #[command(flatten)]
    Team(Box<team::Command>),
    Update(update::Args),
    Version(version::Args),
    Completion(completion::Args),
    Manual(manual::Args),
    Schema(schema::Args),
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Pages(command) => command.run(app),
            Self::Setup(command) => command.run(app),
            Self::Sync(command) => command.run(app),
            Self::Recall(command) => command.run(app),
            Self::Graph(command) => command.run(app),
            Self::Rules(command) => command.run(app),
            Self::Adopt(command) => command.run(app),
            Self::Capture(command) => command.run(app),
            Self::Team(command) => command.run(app),
            Self::Update(args) => args.run(app),
            Self::Version(args) => args.run(app),
            Self::Completion(args) => args.run(app),
            Self::Manual(args) => args.run(app),
            Self::Schema(args) => args.run(),
        }
    }
}

/// Every document that a command prints.
fn schemas() -> Vec<NamedSchema> {
    [
        pages::schemas(),
        setup::schemas(),
        sync::schemas(),
        recall::schemas(),
        graph::schemas(),
        rules::schemas(),
        adopt::schemas(),
        capture::schemas(),
        team::schemas(),
        vec![
            schema_of::<update::Update>(),
            schema_of::<version::Build>(),
            schema_of::<completion::Script>(),
            schema_of::<manual::Manual>(),
        ],
    ]
    .concat()
}
