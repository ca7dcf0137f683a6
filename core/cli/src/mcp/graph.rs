//! `ctx_graph`, which takes the words of `ctx graph` so that both stay one command.

use clap::Parser;
use ctx_app::graph::Request;
use ctx_base::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Call;
use crate::report;

/// Private graph of sessions, notes, topics, files and pages. args: e.g. ["schema"], ["search","auth"], ["walk","Topic:auth","*"], ["help"].
#[derive(Deserialize, JsonSchema)]
pub struct GraphArgs {
    args: Vec<String>,
}

#[derive(Parser)]
#[command(name = "ctx_graph", no_binary_name = true, about = None)]
struct Words {
    #[command(subcommand)]
    request: Request,
}

pub fn run(call: &Call, GraphArgs { args }: GraphArgs) -> Result<String> {
    match Words::try_parse_from(args) {
        Ok(words) => Ok(report::plain(&words.request.answer(&call.project)?)),
        Err(refusal) if refusal.use_stderr() => Err(Error::usage(refusal.render().to_string())),
        Err(help) => Ok(help.render().to_string()),
    }
}
