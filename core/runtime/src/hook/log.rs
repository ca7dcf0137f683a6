//! What an agent tells no hook, but saves in a log of its own some time later.

use std::ops::ControlFlow;
use std::path::Path;

use ctx_base::{Logged, Result, files, text};
use ctx_knowledge::Project;
use ctx_plugin_api::payload::Log;
use ctx_plugin_api::{json, lines};
use serde_json::Value;

use super::{Event, Outcome};

/// A record that a hook looks for is in this much of a file's end.
const RECENT_BYTES: u64 = 256 << 10;
/// More calls than fit into that, for several conversations at once.
const REMEMBERED_CALLS: usize = 2000;

impl Event<'_> {
    pub fn has_log(&self) -> bool {
        self.fields().log.is_some()
    }

    /// The commands that have ended since the last look, oldest first. Each is given once.
    pub fn logged_commands(&self, project: &Project, cwd: &Path) -> Result<Vec<(String, Outcome)>> {
        let mut ended: Vec<(String, (String, Outcome))> = Vec::new();
        self.each_logged(cwd, |log, record| {
            let exit_code = log.exit_code.text(record)?.parse().ok()?;
            let (call, command) = (log.call.text(record)?, log.command.text(record)?);
            let output = log.output.text(record).unwrap_or_default();
            let outcome = Outcome { exit_code: Some(exit_code), failed: exit_code != 0, output };
            // A call is written again as more is known of it.
            let call = text::short_hash(format!("{} {call}", self.session), 16);
            ended.retain(|(other, _)| *other != call);
            ended.push((call, (command, outcome)));
            Some(())
        });
        let file = project.local_dir().join("logged-calls.json");
        let mut seen: Vec<String> = files::read_json(&file).logged().unwrap_or_default();
        ended.retain(|(call, _)| !seen.contains(call));
        let (calls, commands): (Vec<_>, Vec<_>) = ended.into_iter().unzip();
        if !calls.is_empty() {
            seen.extend(calls);
            let recent = &seen[seen.len().saturating_sub(REMEMBERED_CALLS)..];
            files::write_derived(&file, serde_json::to_vec(recent)?)?;
        }
        Ok(commands)
    }

    /// Whether the person compacted the conversation just before they typed this.
    pub fn follows_compaction(&self, cwd: &Path, typed: &str) -> bool {
        let mut prompts = Vec::new();
        self.each_logged(cwd, |log, record| {
            let prompt = log.prompt.text(record)?;
            let compacts = prompt.split_whitespace().next() == Some(&log.compact);
            prompts.push((prompt, compacts));
            Some(())
        });
        prompts.pop_if(|(prompt, _)| prompt.trim() == typed);
        prompts.pop().is_some_and(|(_, compacts)| compacts)
    }

    /// `take` gives `Some` for an object that it has used, whose insides are then passed over.
    fn each_logged(&self, cwd: &Path, mut take: impl FnMut(&Log, &Value) -> Option<()>) {
        let (Some(log), Some(transcript)) = (&self.fields().log, self.transcript(cwd)) else {
            return;
        };
        let name = transcript.file_name().unwrap_or_default();
        each_recent(&transcript.with_file_name(&log.folder).join(name), |line| {
            let line: Value = json::parse(line).unwrap_or_default();
            let mut pending = vec![&line];
            while let Some(value) = pending.pop() {
                match value {
                    Value::Array(items) => pending.extend(items.iter().rev()),
                    Value::Object(members) if take(log, value).is_none() => {
                        pending.extend(members.values().rev());
                    }
                    _ => {}
                }
            }
        });
    }
}

/// Visits the last lines of a file. The first may be cut, and a missing file has none.
pub(super) fn each_recent(path: &Path, mut visit: impl FnMut(&[u8])) {
    let from = path.metadata().map_or(0, |file| file.len().saturating_sub(RECENT_BYTES));
    let read = lines::each(path, from, |_, line| {
        visit(line);
        ControlFlow::Continue(())
    });
    read.logged();
}
