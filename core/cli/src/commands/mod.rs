//! The commands. Each has a module of its name, or shares one with its close relatives.

mod adapter;
mod arguments;
mod brief;
mod capture;
mod check;
pub mod completion;
mod confirm;
mod detach;
mod doctor;
mod drift;
mod follow;
mod generate;
mod git_hooks;
pub mod graph;
pub mod help;
pub mod history;
pub mod hook;
pub mod import;
mod init;
mod injections;
mod learn;
mod list;
mod manual;
mod mode;
pub mod personal;
mod pick;
mod precheck;
mod pull;
mod purge;
pub mod push;
mod read;
mod reindex;
mod remote;
mod remove;
mod rename;
mod render;
mod repair;
mod resolve;
mod review;
mod schema;
mod search;
mod show;
mod skips;
mod snooze;
mod stats;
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
use ctx_base::Result;
use ctx_knowledge::sync;
use ctx_server::admin;

use self::wiring::{HOOKS, INSTALL, MCP, UNINSTALL, WiringDoc};
use crate::cli::Cli;
use crate::report::{NamedSchema, schema_of};

/// Share what you and your coding agent learn with every teammate's agent
#[derive(Parser)]
#[command(name = "ctx", bin_name = "ctx", version)]
pub struct Arguments {
    /// The project's folder [default: the project around the current folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub root: Option<PathBuf>,
    /// Print one JSON document, and never ask
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

/// Declares each command once: its heading in the help, its arguments, and the documents that it
/// prints with `--json`.
macro_rules! commands {
    ($($heading:literal { $($(#[$attribute:meta])* $name:ident($arguments:ty) => [$($document:ty),*];)+ })+) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($($(#[$attribute])* $name($arguments),)+)+
        }

        impl Command {
            pub fn run(self, cli: &Cli) -> Result<()> {
                match self {
                    $($(Self::$name(arguments) => arguments.run(cli),)+)+
                }
            }
        }

        /// Each command's heading, in the order of [`Command`].
        pub const HEADINGS: &[&str] = &[$($({ stringify!($name); $heading },)+)+];

        pub fn schemas() -> Vec<NamedSchema> {
            vec![$($($(schema_of::<$document>(),)*)+)+]
        }
    };
}

commands! {
    "Every day" {
        Init(init::Args) => [ctx_app::init::InitDoc];
        Status(status::Args) => [sync::StatusDoc];
        Pull(pull::Args) => [sync::PullDoc];
        Push(push::Args) => [sync::PushDoc];
        Search(search::Args) => [ctx_app::search::Found];
        Brief(brief::Args) => [ctx_app::brief::Briefed];
        List(list::Args) => [ctx_app::pages::Pages];
        Read(read::Args) => [ctx_app::pages::PageText];
        Write(write::Args) => [ctx_app::pages::Saved];
        Review(review::Args) => [
            ctx_app::review::Proposals, ctx_app::review::Shown, review::Accepted, review::Rejected
        ];
        Resolve(resolve::Args) => [sync::ResolveDoc];
        Ui(team::ui::Args) => [team::ui::Opened];
        Stats(stats::Args) => [ctx_app::stats::Stats];
        Doctor(doctor::Args) => [ctx_app::doctor::DoctorDoc];
    }
    "Pages" {
        Rm(remove::Args) => [ctx_app::remove::RemoveDoc];
        Mv(rename::Args) => [ctx_app::rename::RenameDoc];
        Purge(purge::Args) => [sync::PurgeDoc];
        Why(why::Args) => [ctx_app::why::Why];
        Graph(graph::Args) => [ctx_app::graph::Answer];
        Import(import::Args) => [ctx_app::import::ImportDoc];
        Generate(generate::Args) => [ctx_app::generate::GenerateDoc];
        Learn(learn::Args) => [ctx_app::learn::Learned];
    }
    "History" {
        Log(history::LogArgs) => [ctx_app::history::LogDoc];
        History(history::HistoryArgs) => [ctx_app::history::HistoryDoc];
        Diff(history::DiffArgs) => [ctx_app::history::DiffDoc];
        Evolution(history::EvolutionArgs) => [ctx_app::history::EvolutionDoc];
        Show(show::Args) => [];
        Revert(history::RevertArgs) => [ctx_app::history::RevertDoc];
    }
    "Remotes" {
        Repair(repair::Args) => [sync::RepairDoc];
        Remote(remote::Args) => [sync::RemoteDoc];
        Follow(follow::FollowArgs) => [ctx_app::follow::FollowDoc];
        Unfollow(follow::UnfollowArgs) => [ctx_app::follow::UnfollowDoc];
        Mode(mode::Args) => [ctx_app::in_repo::ModeDoc];
    }
    "Keeping pages up to date" {
        Drift(drift::Args) => [ctx_app::drift::Drift];
        Confirm(confirm::ConfirmArgs) => [ctx_app::confirm::Confirmed];
        Challenge(confirm::ChallengeArgs) => [ctx_app::confirm::Assessed];
        Verify(verify::Args) => [ctx_app::verify::Verified];
        Check(check::Args) => [ctx_knowledge::check::CheckDoc];
        #[command(subcommand)]
        GitHooks(git_hooks::Command) => [ctx_app::in_repo::git_hooks::GitHooksDoc];
    }
    "Rules" {
        Precheck(precheck::Args) => [ctx_app::precheck::Precheck];
        Snooze(snooze::Args) => [ctx_app::snooze::Snoozes];
        Render(render::Args) => [ctx_runtime::render::RenderDoc];
        Trust(trust::Args) => [ctx_app::trust::Trusted];
    }
    "Agents" {
        Mcp(wiring::McpArgs) => [
            WiringDoc<MCP, INSTALL>, WiringDoc<MCP, UNINSTALL>, wiring::StatusDoc<MCP>, wiring::GuideDoc
        ];
        #[command(subcommand)]
        Hooks(wiring::Hooks) => [
            WiringDoc<HOOKS, INSTALL>, WiringDoc<HOOKS, UNINSTALL>, wiring::StatusDoc<HOOKS>
        ];
        #[command(subcommand)]
        Capture(capture::Command) => [
            ctx_app::capture::Status, ctx_app::capture::Shown, ctx_app::capture::Imported,
            ctx_app::capture::Forgotten
        ];
        Injections(injections::Args) => [ctx_app::inject::report::Injections];
        #[command(subcommand)]
        Adapter(adapter::Command) => [ctx_app::adapter::Listing, ctx_app::adapter::Created, ctx_app::adapter::Checked];
        Detach(detach::Args) => [ctx_app::detach::DetachDoc];
    }
    "Team server" {
        Serve(team::serve::Args) => [
            team::serve::Serving, admin::MintedToken, admin::Revoked, team::serve::BackedUp,
            team::serve::Restored
        ];
        Login(team::login::LoginArgs) => [team::login::SignedIn];
        Logout(team::login::LogoutArgs) => [team::login::SignedOut];
        #[command(subcommand)]
        Auth(team::login::Auth) => [team::login::Identity];
        #[command(subcommand)]
        Invite(team::invite::Command) => [
            ctx_server::api::MintedInvite, team::invite::Invites, team::invite::Revoked
        ];
        Join(team::invite::JoinArgs) => [team::invite::Joined];
        Members(team::members::Args) => [team::members::Members, team::members::Changed];
    }
    "ctx itself" {
        Update(update::Args) => [ctx_app::update::Update];
        Version(version::Args) => [ctx_app::version::Build];
        Completion(completion::Args) => [completion::Script];
        Manual(manual::Args) => [manual::Manual];
        Schema(schema::Args) => [schema::Names];
        Reindex(reindex::Args) => [];
    }
}
