//! Pages that hold in a project without being its own: personal ones, and followed ones.

mod followed;
mod personal;
mod real_agents;

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Person, USE_PNPM, World, column, files_below};

const TERSE: &str = "# Answer tersely, like a quokka\n\nLong answers waste my time.";
const RETRIES: &str = "---\nkind: convention\npaths: [services/**]\nwhen: [the webhook delivery times out]\n---\n# Retry webhook delivery with backoff\n\nA wombat flood followed fixed delays.\n";

/// The keeper of a remote with two pages, and that remote's URL.
fn organisation(world: &World) -> (Person, String) {
    let (keeper, url) = (world.newcomer("keeper"), world.dir.join("conventions.git"));
    let url = url.to_str().unwrap().to_owned();
    keeper.git(&["init", "-q", "--bare", &url]);
    keeper.git(&["clone", "-q", &url, "."]);
    keeper.json(&["init", "--yes", "--tool", "claude"]);
    keeper.save_page("use-pnpm", USE_PNPM);
    keeper.save_page("retries", RETRIES);
    keeper.json(&["push"]);
    (keeper, url)
}

/// What a hook of Claude Code answers. `text` is the prompt, or the shell command.
#[track_caller]
fn hook(person: &Person, event: &str, text: &str) -> String {
    let payload = json!({
        "session_id": text, "cwd": person.dir, "prompt": text, "source": "startup",
        "tool_name": "Bash", "tool_input": {"command": text},
    });
    person.ctx_with_input(&["hooks", "run", "claude", event], payload.to_string()).ok()
}

fn is_blocked(person: &Person, command: &str) -> bool {
    hook(person, "PreToolUse", command).contains("\"deny\"")
}

fn is_asked(person: &Person, command: &str) -> bool {
    hook(person, "PreToolUse", command).contains("\"ask\"")
}

fn listed(person: &Person) -> Vec<String> {
    column(&person.json(&["list"])["pages"], "path").into_iter().map(str::to_owned).collect()
}

#[track_caller]
fn assert_no_trace(folder: &Path, word: &str) {
    for file in files_below(folder) {
        let content = fs::read(&file).unwrap_or_default();
        let text = format!("{} {}", file.display(), String::from_utf8_lossy(&content));
        assert!(!text.contains(word), "{} holds {word}", file.display());
    }
}
