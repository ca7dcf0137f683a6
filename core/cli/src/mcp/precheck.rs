//! `ctx_precheck`.

use std::path::PathBuf;

use ctx_base::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Call;
use crate::report;

/// Check a shell command or a file write against the team's rules first: allow, warn, ask (the user) or block.
#[derive(Deserialize, JsonSchema)]
pub struct PrecheckArgs {
    command: Option<String>,
    path: Option<PathBuf>,
    /// The new text of path
    content: Option<String>,
}

pub fn precheck(call: &Call, args: PrecheckArgs) -> Result<String> {
    let (project, command) = (&call.project, args.command.as_deref());
    let paths = Vec::from_iter(args.path);
    Ok(report::plain(&ctx_app::precheck::precheck(
        project,
        project.checkout(),
        command,
        paths,
        args.content,
    )?))
}
