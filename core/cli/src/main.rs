//! The `ctx` binary: arguments, output and the MCP server. It is the only code that prints or
//! prompts, and it leaves every decision to the libraries below it.

mod cli;
mod commands;
mod lines;
mod mcp;
mod report;
mod style;
mod usage;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::FromArgMatches;
use cli::Cli;
use commands::{Arguments, help, personal};
use ctx_app::request;
use ctx_knowledge::Project;

fn main() -> ExitCode {
    commands::completion::complete_if_asked();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(status) = commands::hook::hook_fast_path(&arguments) {
        return status;
    }
    if let Some(text) = help::of_all_commands(&arguments) {
        return ExitCode::from(u8::from(report::print_text(&text).is_err()));
    }
    let parsed = help::command()
        .try_get_matches_from(&arguments)
        .and_then(|matches| Ok((Arguments::from_arg_matches(&matches)?, matches)));
    let reader = usage::reader(&arguments);
    let cli_at = |root, json| Cli { tool_list_bytes: mcp::tool_list_bytes, ..Cli::new(root, json) };
    let outcome = match parsed {
        Ok((Arguments { json, command, .. }, matches)) if personal::is_chosen(&matches) => {
            let run = |project: Project| {
                let mut cli = cli_at(Some(project.root().to_owned()), json);
                // These two print the person's own words.
                if !matches!(matches.subcommand_name(), Some("read" | "list")) {
                    cli.advise = Some(personal::with_flag);
                }
                request::serve(ctx_adapters::ALL, &project, || command.run(&cli))
            };
            Project::personal().and_then(run).map_err(personal::in_advice)
        }
        Ok((Arguments { root, json, command }, matches)) => {
            let cli = cli_at(root, json);
            // The MCP server is a front end of its own, and makes a request for each call.
            let is_server =
                matches!(matches.subcommand(), Some(("mcp", rest)) if rest.subcommand().is_none());
            let outcome = match cli.project().ok() {
                _ if is_server => mcp::serve(&cli),
                Some(project) => request::serve(ctx_adapters::ALL, &project, || command.run(&cli)),
                None => command.run(&cli),
            };
            outcome.inspect(|()| commands::update::note_newer_version(&cli, &matches))
        }
        Err(error) if error.use_stderr() && reader != report::Reader::Person => {
            Err(usage::as_error(&error, &arguments))
        }
        Err(error) => {
            let error = usage::with_hints(error, &arguments);
            let _ = error.print();
            // Not clap's 2, which an agent would take for "block this".
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => report::failure(&error, reader),
    }
}
