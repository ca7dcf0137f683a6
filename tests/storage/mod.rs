//! Where private things are kept, what survives git's cleaning, and what a clone's config may do.

mod copies;
mod layouts;
mod packagers;
mod team_config;

use serde_json::json;

use crate::support::{Person, USE_PNPM, World, column, files_below};

fn init(person: &Person) -> String {
    person.ctx(&["init", "--yes", "--tool", "claude"]).ok()
}

/// Someone who has run init, committed its files, and pushed them and a rule.
fn founder(world: &World) -> Person {
    let ana = world.clone_for("ana");
    init(&ana);
    ana.save_page("use-pnpm", USE_PNPM);
    ana.json(&["push"]);
    publish(&ana);
    ana
}

fn publish(person: &Person) {
    person.commit("Set up ctx");
    person.git(&["push", "-q", "origin", "main"]);
}

#[track_caller]
fn hook(person: &Person, event: &str, prompt: &str) -> String {
    let payload = json!({
        "session_id": prompt, "cwd": person.dir, "prompt": prompt, "last_assistant_message": "Done.",
        "tool_name": "Bash", "tool_input": {"command": "npm install"},
    });
    person.ctx_with_input(&["hooks", "run", "claude", event], payload.to_string()).ok()
}

fn talk(person: &Person, prompt: &str) {
    hook(person, "UserPromptSubmit", prompt);
    hook(person, "Stop", prompt);
}

#[track_caller]
fn rule_holds(person: &Person) -> bool {
    hook(person, "PreToolUse", "s").contains("deny")
}

#[track_caller]
fn prompts(person: &Person) -> Vec<String> {
    let mut prompts: Vec<_> =
        column(&person.json(&["capture", "status"])["sessions"], "session_id")
            .into_iter()
            .map(str::to_owned)
            .collect();
    prompts.sort();
    prompts
}

#[test]
fn no_file_in_the_project_holds_a_turn() {
    let ana = founder(&World::new());
    talk(&ana, "the zebra merger");
    assert!(ana.ctx(&["search", "zebra"]).ok().contains("merger"));
    for file in files_below(&ana.dir) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("zebra"),
            "{file:?}"
        );
    }
}

#[test]
fn turns_expire_only_by_the_persons_own_setting() {
    let ana = founder(&World::new());
    talk(&ana, "old");
    let journal = rusqlite::Connection::open(ana.path("~private/journal.db")).unwrap();
    journal.execute("UPDATE sessions SET updated_at = updated_at - 40 * 86400", []).unwrap();
    drop(journal);
    talk(&ana, "new");
    ana.write(".contexo/config.json", r#"{"keep_turns_days": 30}"#);
    ana.write("~private/settings.json", "{}");
    assert_eq!(prompts(&ana), ["new", "old"]);
    let said = ana.ctx(&["doctor", "--offline"]).stdout;
    assert!(said.contains("the journal takes") && said.contains("`keep_turns_days`"), "{said}");

    ana.write("~private/settings.json", r#"{"keep_turns_days": 30}"#);
    assert_eq!(prompts(&ana), ["new"]);
}

#[test]
fn without_a_usable_data_folder_pages_are_read_and_rules_hold() {
    let ana = founder(&World::new());
    ana.write("~/a-file", "");
    let unusable = ana.path("~/a-file/data");
    let confined = ana.with("XDG_DATA_HOME", &unusable).with("LOCALAPPDATA", &unusable);
    assert!(rule_holds(&confined) && hook(&confined, "SessionStart", "s").contains("pnpm"));
    confined.ctx(&["write", "prices", "--body", "# Integer cents"]).ok();
    assert!(confined.ctx(&["search", "cents"]).ok().contains("prices"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and mount namespaces"]
fn a_sandbox_that_cannot_write_to_home_reads_searches_and_keeps_rules() {
    let ana = founder(&World::new());
    talk(&ana, "the zebra merger");
    assert!(rule_holds(&ana));
    let confined = |line: &str| {
        let script = format!(r#"mount --bind -o ro "$HOME" "$HOME" && {line}"#);
        let arguments = ["--map-root-user", "--mount", "sh", "-c", &script];
        crate::support::Run::of(ana.command("unshare").args(arguments)).stdout
    };
    assert!(confined("ctx read use-pnpm").contains("pnpm"));
    assert!(confined("ctx search zebra").contains("merger"));
    assert!(confined("ctx write prices --body '# Cents' && ctx search cents").contains("prices"));
    ana.save_page("use-pnpm", USE_PNPM.replace("npm install", "yarn"));
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": "yarn"}});
    assert!(
        confined(&format!("echo '{payload}' | ctx hooks run claude PreToolUse")).contains("deny")
    );
}
