//! Bad disks, damaged files, mangled or awkward input, and projects that earlier versions wrote.

mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod earlier_versions;
#[cfg(unix)]
mod foreign_links;
mod fuzz;
mod shapes;

use serde_json::json;

use crate::support::{Person, Run, USE_PNPM, World, column};

const JOURNAL: &str = "~private/journal.db";

/// Someone with two pushed pages, one of them with a rule, and one captured turn.
fn at_work() -> Person {
    let ana = World::new().member("ana");
    ana.save_page("prices", "# Prices are integer cents\n");
    ana.save_page("use-pnpm", USE_PNPM);
    ana.json(&["push"]);
    talk(&ana, "first");
    ana
}

fn payload(person: &Person, prompt: &str) -> String {
    let all_fields = json!({
        "session_id": "s", "cwd": person.dir, "prompt_id": prompt, "prompt": prompt,
        "last_assistant_message": "Done.",
        "tool_name": "Bash", "tool_input": {"command": "npm install"},
    });
    all_fields.to_string()
}

/// The reply of a hook, which must succeed in silence on stderr.
#[track_caller]
fn reply(run: &Run) -> String {
    assert_eq!(run.stderr, "", "{run:?}");
    run.ok()
}

#[track_caller]
fn hook(person: &Person, event: &str, prompt: &str) -> String {
    reply(&person.ctx_with_input(&["hooks", "run", "claude", event], payload(person, prompt)))
}

#[track_caller]
fn talk(person: &Person, prompt: &str) {
    hook(person, "UserPromptSubmit", prompt);
    hook(person, "Stop", prompt);
}

#[track_caller]
fn prompts(person: &Person) -> Vec<String> {
    let shown = person.json(&["capture", "show"]);
    column(&shown["sessions"][0]["turns"], "user").into_iter().map(str::to_owned).collect()
}
