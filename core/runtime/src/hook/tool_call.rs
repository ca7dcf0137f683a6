//! What a tool call does, and how it went.

use std::path::{Path, PathBuf};

use ctx_plugin_api::events::Moment;
use ctx_plugin_api::json;
use ctx_plugin_api::payload::{self, Edit, ToolCall, ToolKind};
use serde_json::Value;

use super::{Event, as_path, log};

/// `cwd` is the folder that the tool runs in. An edit's `paths` are absolute.
#[derive(Debug)]
pub enum Action {
    Shell { command: String, cwd: PathBuf },
    Edit { edit: Edit, cwd: PathBuf },
}

pub struct Outcome {
    /// Not every agent tells it.
    pub exit_code: Option<i32>,
    pub failed: bool,
    /// Both streams, not yet masked or shortened.
    pub output: String,
}

impl Action {
    pub(super) fn kind(&self) -> ToolKind {
        if matches!(self, Self::Shell { .. }) { ToolKind::Shell } else { ToolKind::Edit }
    }
}

impl Event<'_> {
    /// Whether the agent takes text for the model only after such a tool, and not before it.
    pub fn warns_late(&self, action: &Action) -> bool {
        let events_at = |moment| self.adapter.manifest.events_at(moment);
        let for_tool = |tool| events_at(Moment::BeforeTool).find(|event| event.tool == tool);
        let before = for_tool(Some(action.kind())).or_else(|| for_tool(None));
        before.is_none_or(|event| event.context == 0)
            && events_at(Moment::AfterTool).any(|event| event.context > 0)
    }

    /// `None` for a tool that neither runs a command nor writes a file.
    pub fn action(&self, cwd: &Path) -> Option<Action> {
        let workdir = self.fields().workdir.text(self.sent).unwrap_or_default();
        let cwd: PathBuf = cwd.join(as_path(&workdir)).components().collect();
        let call =
            self.fields().tool_call(&self.adapter.manifest.tools, &self.native, self.sent)?;
        Some(match call {
            ToolCall::Shell { command } => Action::Shell { command, cwd },
            ToolCall::Edit(edit) => {
                let paths =
                    edit.paths.iter().map(|path| cwd.join(as_path(&path.to_string_lossy())));
                Action::Edit { edit: Edit { paths: paths.collect(), ..edit }, cwd }
            }
        })
    }

    pub fn outcome(&self, cwd: &Path) -> Outcome {
        let (fields, sent) = (self.fields(), self.sent);
        let exit_code = fields.exit_code(sent).or_else(|| {
            let path = fields.exit_code_in_transcript.as_deref()?;
            in_transcript(&self.transcript(cwd)?, &fields.call.text(sent)?, path)
        });
        let failed = self.native.failed
            || exit_code.is_some_and(|code| code != 0)
            || fields.success.text(sent).is_some_and(|success| success == "false");
        Outcome { exit_code, failed, output: fields.printed(sent) }
    }
}

fn in_transcript(transcript: &Path, call: &str, path: &str) -> Option<i32> {
    let names_call = memchr::memmem::Finder::new(call);
    let mut code = None;
    log::each_recent(transcript, |line| {
        if names_call.find(line).is_some() {
            let record: Value = json::parse(line).unwrap_or_default();
            code = payload::find(&record, path).first().and_then(|code| code.as_i64()).or(code);
        }
    });
    code?.try_into().ok()
}
