//! How a tool call went.

use std::ops::ControlFlow;
use std::path::Path;

use ctx_base::Logged;
use ctx_plugin_api::events::Event;
use ctx_plugin_api::payload::{self, Fields};
use ctx_plugin_api::{json, lines};
use serde_json::Value;

use super::Outcome;

/// The record of a call that has just ended is in this much of a transcript's end.
const RECENT_BYTES: u64 = 256 << 10;

pub fn read(fields: &Fields, event: &Event, sent: &Value, transcript: Option<&Path>) -> Outcome {
    let exit_code = fields.exit_code(sent).or_else(|| {
        in_transcript(
            transcript?,
            &fields.call.text(sent)?,
            fields.exit_code_in_transcript.as_deref()?,
        )
    });
    let failed = event.failed
        || exit_code.is_some_and(|code| code != 0)
        || fields.success.text(sent).is_some_and(|success| success == "false");
    Outcome { exit_code, failed, output: fields.printed(sent) }
}

fn in_transcript(transcript: &Path, call: &str, path: &str) -> Option<i32> {
    let from = transcript.metadata().ok()?.len().saturating_sub(RECENT_BYTES);
    let names_call = memchr::memmem::Finder::new(call);
    let mut code = None;
    let read = lines::each(transcript, from, |_, line| {
        if names_call.find(line).is_some() {
            let record: Value = json::parse(line).unwrap_or_default();
            code = payload::find(&record, path).first().and_then(|code| code.as_i64()).or(code);
        }
        ControlFlow::Continue(())
    });
    read.logged().and(code)?.try_into().ok()
}
