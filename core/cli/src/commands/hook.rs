//! `ctx hooks run` and `ctx capture turn`. They run before the command tree is built: that takes
//! longer than a whole hook, and a usage error would be read as "block this".

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use ctx_app::hook;
use ctx_base::{Logged, Result};
use ctx_runtime::hook::Call;

use crate::cli::Cli;

/// The arguments of `ctx hooks run`, for its help.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx hooks run claude Stop < payload.json")]
pub struct RunArgs {
    /// The adapter whose hooks these are
    adapter: String,
    /// The agent's name for the event [default: the one in the payload]
    event: Option<String>,
}

/// The arguments of `ctx capture turn`, for its help.
#[derive(clap::Args)]
pub struct TurnArgs {
    /// The adapter whose hooks these are
    #[arg(long, visible_alias = "tool", default_value = ctx_adapters::CAPTURE_TURN_DEFAULT)]
    agent: String,
    /// The session's id [default: the payload's]
    #[arg(long)]
    session: Option<String>,
    /// The session's transcript [default: the payload's]
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// The agent's folder [default: the payload's]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

/// For a call that had options in front of its command.
pub fn run_hook(cli: &Cli, RunArgs { adapter, event }: RunArgs) -> Result<()> {
    finish(Call { adapter, event, root: cli.root.clone(), ..Call::default() })
}

pub fn run_turn(cli: &Cli, TurnArgs { agent, session, transcript, cwd }: TurnArgs) -> Result<()> {
    finish(Call { adapter: agent, event: None, root: cli.root.clone(), session, transcript, cwd })
}

fn finish(call: Call) -> Result<()> {
    std::process::exit(answer(&call).into())
}

/// Runs a hook, if that is what the arguments ask for.
pub fn hook_fast_path(arguments: &[OsString]) -> Option<ExitCode> {
    let [_, group, command, rest @ ..] = arguments else { return None };
    let is_hook =
        (group == "hooks" && command == "run") || (group == "capture" && command == "turn");
    let wants_help = rest.iter().any(|word| word == "--help" || word == "-h");
    (is_hook && !wants_help).then(|| answer(&parse(rest)).into())
}

/// What it does not know it passes over: a teammate's newer ctx may have written the line.
fn parse(arguments: &[OsString]) -> Call {
    let mut call = Call { adapter: ctx_adapters::CAPTURE_TURN_DEFAULT.into(), ..Call::default() };
    let mut names = Vec::new();
    let mut words = arguments.iter().map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = words.next() {
        let (flag, attached) = word
            .split_once('=')
            .map_or((&*word, None), |(flag, value)| (flag, Some(value.to_owned())));
        let value = || attached.or_else(|| words.next());
        match flag {
            "--agent" | "--tool" => call.adapter = value().unwrap_or_default(),
            "--session" => call.session = value(),
            "--transcript" => call.transcript = value().map(PathBuf::from),
            "--cwd" => call.cwd = value().map(PathBuf::from),
            "--root" => call.root = value().map(PathBuf::from),
            _ if word.starts_with('-') => {}
            _ => names.push(word),
        }
    }
    let mut names = names.into_iter();
    Call { adapter: names.next().unwrap_or(call.adapter), event: names.next(), ..call }
}

fn answer(call: &Call) -> u8 {
    // Some agents show a hook's stderr, or hand it to the model.
    std::panic::set_hook(Box::new(|_| {}));
    let reply = std::panic::catch_unwind(|| hook::run(ctx_adapters::ALL, call)).unwrap_or_default();
    crate::report::print_bytes(reply.stdout.as_bytes()).logged();
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    reply.exit_code
}
