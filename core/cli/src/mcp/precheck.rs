//! `ctx_precheck`.

use std::path::PathBuf;

use ctx_base::{Error, Result};
use ctx_rules::gate::{self, Subject};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Call, Tool};
use crate::report;

pub fn tools() -> Vec<Tool> {
    let description = "Check a shell command or a file write against the team's rules first: allow, warn, ask (the user) or block.";
    vec![Tool::new("ctx_precheck", description, Access::Reads, precheck)]
}

#[derive(Deserialize, JsonSchema)]
struct PrecheckArgs {
    command: Option<String>,
    path: Option<PathBuf>,
}

fn precheck(call: &Call, args: PrecheckArgs) -> Result<String> {
    if args.command.is_none() && args.path.is_none() {
        return Err(Error::usage("give a command or a path"));
    }
    let command = args.command.as_deref().map(Subject::Command);
    let subjects: Vec<_> =
        command.into_iter().chain([Subject::Paths(args.path.as_slice())]).collect();
    Ok(report::plain(&gate::precheck(&call.project, call.project.checkout(), &subjects)?))
}
