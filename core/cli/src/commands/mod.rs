//! The commands. Each has a module of its name, or shares one with its close relatives.

mod adapter;
mod arguments;
mod brief;
mod capture;
mod check;
pub mod completion;
pub mod confirm;
mod detach;
mod doctor;
mod drift;
mod generate;
mod git_hooks;
pub mod graph;
pub mod history;
pub mod hook;
pub mod import;
mod init;
mod injections;
mod list;
mod manual;
mod mode;
mod pick;
mod precheck;
mod pull;
mod push;
mod read;
mod remote;
mod render;
mod repair;
mod resolve;
mod review;
mod schema;
mod search;
mod show;
mod skips;
mod snooze;
mod status;
mod team;
mod trust;
pub mod update;
mod verify;
mod version;
mod why;
mod wiring;
pub mod write;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use ctx_knowledge::Result;

use crate::app::App;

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
    Init(init::Args),
    Status(status::Args),
    Pull(pull::Args),
    Push(push::Args),
    Search(search::Args),
    Brief(brief::Args),
    List(list::Args),
    Read(read::Args),
    Write(write::Args),
    Why(why::Args),
    #[command(subcommand)]
    Graph(graph::Request),
    Import(import::Args),
    Generate(generate::Args),
    Log(history::LogArgs),
    History(history::HistoryArgs),
    Diff(history::DiffArgs),
    Evolution(history::EvolutionArgs),
    Show(show::Args),
    Revert(history::RevertArgs),
    Resolve(resolve::Args),
    Repair(repair::Args),
    Remote(remote::Args),
    Mode(mode::Args),
    Drift(drift::Args),
    Confirm(confirm::ConfirmArgs),
    Challenge(confirm::ChallengeArgs),
    Verify(verify::Args),
    Check(check::Args),
    #[command(subcommand)]
    GitHooks(git_hooks::Command),
    Review(review::Args),
    Precheck(precheck::Args),
    Snooze(snooze::Args),
    Render(render::Args),
    Trust(trust::Args),
    Doctor(doctor::Args),
    Mcp(wiring::McpArgs),
    #[command(subcommand)]
    Hooks(wiring::Hooks),
    #[command(subcommand)]
    Capture(capture::Command),
    Injections(injections::Args),
    #[command(subcommand)]
    Adapter(adapter::Command),
    Detach(detach::Args),
    #[command(flatten)]
    Team(team::Command),
    Update(update::Args),
    Version(version::Args),
    Completion(completion::Args),
    Manual(manual::Args),
    Schema(schema::Args),
    /// Bring the search index up to date; hooks start this in the background
    #[command(hide = true)]
    Reindex,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Init(args) => args.run(app),
            Self::Status(args) => args.run(app),
            Self::Pull(args) => args.run(app),
            Self::Push(args) => args.run(app),
            Self::Search(args) => args.run(app),
            Self::Brief(args) => args.run(app),
            Self::List(args) => args.run(app),
            Self::Read(args) => args.run(app),
            Self::Write(args) => args.run(app),
            Self::Why(args) => args.run(app),
            Self::Graph(args) => args.run(app),
            Self::Import(args) => args.run(app),
            Self::Generate(args) => args.run(app),
            Self::Log(args) => args.run(app),
            Self::History(args) => args.run(app),
            Self::Diff(args) => args.run(app),
            Self::Evolution(args) => args.run(app),
            Self::Show(args) => args.run(app),
            Self::Revert(args) => args.run(app),
            Self::Resolve(args) => args.run(app),
            Self::Repair(args) => args.run(app),
            Self::Remote(args) => args.run(app),
            Self::Mode(args) => args.run(app),
            Self::Drift(args) => args.run(app),
            Self::Confirm(args) => args.run(app),
            Self::Challenge(args) => args.run(app),
            Self::Verify(args) => args.run(app),
            Self::Check(args) => args.run(app),
            Self::GitHooks(args) => args.run(app),
            Self::Review(args) => args.run(app),
            Self::Precheck(args) => args.run(app),
            Self::Snooze(args) => args.run(app),
            Self::Render(args) => args.run(app),
            Self::Trust(args) => args.run(app),
            Self::Doctor(args) => args.run(app),
            Self::Mcp(args) => args.run(app),
            Self::Hooks(args) => args.run(app),
            Self::Capture(args) => args.run(app),
            Self::Injections(args) => args.run(app),
            Self::Adapter(args) => args.run(app),
            Self::Detach(args) => args.run(app),
            Self::Team(args) => args.run(app),
            Self::Update(args) => args.run(app),
            Self::Version(args) => args.run(app),
            Self::Completion(args) => args.run(app),
            Self::Manual(args) => args.run(app),
            Self::Schema(args) => args.run(),
            Self::Reindex => ctx_runtime::inject::upkeep::reindex(&app.project()?),
        }
    }
}
