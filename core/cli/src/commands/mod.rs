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
use crate::report::{Named, NamedSchema, schema_of};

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
/// prints with `--json`, each with the NAME of its schema `ctx.NAME.v1`.
macro_rules! commands {
    ($($heading:literal { $($(#[$attribute:meta])* $name:ident($arguments:ty) => [$($schema:literal: $document:ty),*];)+ })+) => {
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

        $($($(impl Named for $document {
            const SCHEMA: &str = concat!("ctx.", $schema, ".v1");
        })*)+)+

        pub fn schemas() -> Vec<NamedSchema> {
            vec![$($($(schema_of::<$document>(),)*)+)+]
        }
    };
}

commands! {
    "Every day" {
        Init(init::Args) => ["init": ctx_app::init::InitDoc];
        Status(status::Args) => ["status": sync::StatusDoc];
        Pull(pull::Args) => ["pull": sync::PullDoc];
        Push(push::Args) => ["push": sync::PushDoc];
        Search(search::Args) => ["search": ctx_app::search::Found];
        Brief(brief::Args) => ["brief": ctx_app::brief::Briefed];
        List(list::Args) => ["list": ctx_app::pages::Pages];
        Read(read::Args) => ["read": ctx_app::pages::PageText];
        Write(write::Args) => ["write": ctx_app::pages::Saved];
        Review(review::Args) => [
            "review.list": ctx_app::review::Proposals, "review.show": ctx_app::review::Shown,
            "review.accept": review::Accepted, "review.reject": review::Rejected
        ];
        Resolve(resolve::Args) => ["resolve": sync::ResolveDoc];
        Ui(team::ui::Args) => ["ui": team::ui::Opened];
        Stats(stats::Args) => ["stats": ctx_app::stats::Stats];
        Doctor(doctor::Args) => ["doctor": ctx_app::doctor::DoctorDoc];
    }
    "Pages" {
        Rm(remove::Args) => ["rm": ctx_app::remove::RemoveDoc];
        Mv(rename::Args) => ["mv": ctx_app::rename::RenameDoc];
        Purge(purge::Args) => ["purge": sync::PurgeDoc];
        Why(why::Args) => ["why": ctx_app::why::Why];
        Graph(graph::Args) => ["graph": ctx_app::graph::Answer];
        Import(import::Args) => ["import": ctx_app::import::ImportDoc];
        Generate(generate::Args) => ["generate": ctx_app::generate::GenerateDoc];
        Learn(learn::Args) => ["learn": ctx_app::learn::Learned];
    }
    "History" {
        Log(history::LogArgs) => ["log": ctx_app::history::LogDoc];
        History(history::HistoryArgs) => ["history": ctx_app::history::HistoryDoc];
        Diff(history::DiffArgs) => ["diff": ctx_app::history::DiffDoc];
        Evolution(history::EvolutionArgs) => ["evolution": ctx_app::history::EvolutionDoc];
        Show(show::Args) => [];
        Revert(history::RevertArgs) => ["revert": ctx_app::history::RevertDoc];
    }
    "Remotes" {
        Repair(repair::Args) => ["repair": sync::RepairDoc];
        Remote(remote::Args) => ["remote": sync::RemoteDoc];
        Follow(follow::FollowArgs) => ["follow": ctx_app::follow::FollowDoc];
        Unfollow(follow::UnfollowArgs) => ["unfollow": ctx_app::follow::UnfollowDoc];
        Mode(mode::Args) => ["mode": ctx_app::in_repo::ModeDoc];
    }
    "Keeping pages up to date" {
        Drift(drift::Args) => ["drift": ctx_app::drift::Drift];
        Confirm(confirm::ConfirmArgs) => ["confirm": ctx_app::confirm::Confirmed];
        Challenge(confirm::ChallengeArgs) => ["challenge": ctx_app::confirm::Assessed];
        Verify(verify::Args) => ["verify": ctx_app::verify::Verified];
        Check(check::Args) => ["check": ctx_knowledge::check::CheckDoc];
        #[command(subcommand)]
        GitHooks(git_hooks::Command) => ["git-hooks": ctx_app::in_repo::git_hooks::GitHooksDoc];
    }
    "Rules" {
        Precheck(precheck::Args) => ["precheck": ctx_app::precheck::Precheck];
        Snooze(snooze::Args) => ["snooze": ctx_app::snooze::Snoozes];
        Render(render::Args) => ["render": ctx_runtime::render::RenderDoc];
        Trust(trust::Args) => ["trust": ctx_app::trust::Trusted];
    }
    "Agents" {
        Mcp(wiring::McpArgs) => [
            "mcp.install": WiringDoc<MCP, INSTALL>, "mcp.uninstall": WiringDoc<MCP, UNINSTALL>,
            "mcp.status": wiring::StatusDoc<MCP>, "mcp.guide": wiring::GuideDoc
        ];
        #[command(subcommand)]
        Hooks(wiring::Hooks) => [
            "hooks.install": WiringDoc<HOOKS, INSTALL>,
            "hooks.uninstall": WiringDoc<HOOKS, UNINSTALL>,
            "hooks.status": wiring::StatusDoc<HOOKS>
        ];
        #[command(subcommand)]
        Capture(capture::Command) => [
            "capture.status": ctx_app::capture::Status, "capture.show": ctx_app::capture::Shown,
            "capture.import": ctx_app::capture::Imported,
            "capture.forget": ctx_app::capture::Forgotten
        ];
        Injections(injections::Args) => ["injections": ctx_app::inject::report::Injections];
        #[command(subcommand)]
        Adapter(adapter::Command) => [
            "adapter.list": ctx_app::adapter::Listing, "adapter.new": ctx_app::adapter::Created,
            "adapter.check": ctx_app::adapter::Checked
        ];
        Detach(detach::Args) => ["detach": ctx_app::detach::DetachDoc];
    }
    "Team server" {
        Serve(team::serve::Args) => [
            "serve": team::serve::Serving, "serve.token": admin::MintedToken,
            "serve.revoke": admin::Revoked, "serve.backup": team::serve::BackedUp,
            "serve.restore": team::serve::Restored
        ];
        Login(team::login::LoginArgs) => ["login": team::login::SignedIn];
        Logout(team::login::LogoutArgs) => ["logout": team::login::SignedOut];
        #[command(subcommand)]
        Auth(team::login::Auth) => ["auth.status": team::login::Identity];
        #[command(subcommand)]
        Invite(team::invite::Command) => [
            "invite.mint": ctx_server::api::MintedInvite, "invite.list": team::invite::Invites,
            "invite.revoke": team::invite::Revoked
        ];
        Join(team::invite::JoinArgs) => ["join": team::invite::Joined];
        Members(team::members::Args) => [
            "members": team::members::Members, "members.change": team::members::Changed
        ];
    }
    "ctx itself" {
        Update(update::Args) => ["update": ctx_app::update::Update];
        Version(version::Args) => ["version": ctx_app::version::Build];
        Completion(completion::Args) => ["completion": completion::Script];
        Manual(manual::Args) => ["manual": manual::Manual];
        Schema(schema::Args) => ["schema": schema::Names];
        Reindex(reindex::Args) => [];
    }
}
