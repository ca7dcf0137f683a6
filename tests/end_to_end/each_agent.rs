//! The real agent CLIs, wired by `ctx init`, against a scripted model.

use serde_json::json;

use crate::support::hooks::captured;
use crate::support::{World, rig};

const TITLE: &str = "Prices are integer cents";

/// Wiring, start context, an MCP call, a denied command, capture, import and detach.
fn whole_job(agent: &str, init: &[&str], flags: &[&str]) {
    let ana = World::new().clone_for("ana");
    ana.write("sub/keep.txt", "");
    ana.commit("Start");
    ana.json(&[&["init", "--yes", "--tool"], init].concat());
    ana.save_page(
        "prices",
        format!(
            "---\nrules: [{{command: mkfifo, action: block}}]\n---\n# {TITLE}\n\nFloats drift.\n"
        ),
    );
    let steps = json!([
        {"find": "contexo"},
        {"mcp": "ctx_write_page", "server": "contexo", "args": {"slug": "retries", "type": "concept", "body": "# Retry twice\n"}},
        {"shell": "mkfifo denied"},
        {"write": "note.txt", "content": "hello\n"},
        {"say": "I wrote the note."},
    ]);
    let turn = rig::turn(&ana, agent, "Write a note.", steps, flags);
    let first = turn.first_request();
    assert_eq!(first.matches(TITLE).count(), 1, "the page's title reaches the model once");
    assert!(ana.page("retries").contains("Retry twice"));
    let start = if flags.contains(&"--cwd=sub") { "sub/" } else { "" };
    assert!(
        !ana.path(&format!("{start}denied")).exists() && turn.results().concat().contains("prices")
    );

    let adapter = agent.trim_end_matches(char::is_numeric);
    let expected = [format!("{adapter}: Write a note. -> I wrote the note. [{start}note.txt]")];
    assert_eq!(captured(&ana), expected);
    assert!(!ana.path("~private/hook.log").exists(), "{}", ana.read("~private/hook.log"));
    // Qwen Code's transcripts have no reader.
    if agent != "qwen" {
        let imported = ana.json(&["capture", "import"]);
        assert_eq!((&imported["added"], &imported["known"]), (&json!(0), &json!(1)), "{imported}");
        ana.json(&["capture", "forget", "--yes"]);
        ana.json(&["capture", "import"]);
        assert_eq!(captured(&ana), expected);
    }

    ana.json(&["detach", "--yes"]);
    if agent == "qwen" {
        // It stamps every settings file that it reads.
        assert_eq!(ana.read(".qwen/settings.json").replace([' ', '\n'], ""), r#"{"$version":4}"#);
        std::fs::remove_file(ana.path(".qwen/settings.json")).unwrap();
    }
    // OpenCode and Kilo Code leave an ignore file of their own.
    let left = ana.git(&["status", "--porcelain", "--ignored", "-uall", "--", ":!.*/.gitignore"]);
    assert_eq!(left, format!("?? {start}note.txt"));
}

#[test]
#[ignore = "needs the real agents"]
fn claude_code_from_a_subfolder() {
    whole_job("claude", &["claude"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn claude_code_with_every_agent_wired() {
    whole_job("claude", &["all"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn codex_from_a_subfolder() {
    whole_job("codex", &["codex"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn gemini_cli() {
    whole_job("gemini", &["gemini"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn copilot_cli_from_a_subfolder() {
    whole_job("copilot", &["copilot"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn copilot_cli_with_every_agent_wired() {
    whole_job("copilot", &["all"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn copilot_cli_through_claudes_hooks_alone() {
    whole_job("copilot", &["claude"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn opencode_from_a_subfolder() {
    whole_job("opencode", &["opencode"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn opencode_2_from_a_subfolder() {
    whole_job("opencode2", &["opencode"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn kilo_code_from_a_subfolder() {
    whole_job("kilo", &["kilo"], &["--cwd=sub"]);
}

#[test]
#[ignore = "needs the real agents"]
fn pi() {
    whole_job("pi", &["pi"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn qwen_code() {
    whole_job("qwen", &["qwen"], &[]);
}

#[test]
#[ignore = "needs the real agents"]
fn factory_droid() {
    whole_job("droid", &["droid"], &[]);
}

/// A denial ends Cline's run, so it gets a turn of its own.
#[test]
#[ignore = "needs the real agents"]
fn cline() {
    let ana = World::new().clone_for("ana");
    ana.json(&["init", "--yes", "--tool", "cline"]);
    ana.json(&["mcp", "install", "--user", "--tool", "cline"]);
    let page = format!("---\nrules: [{{command: mkfifo, action: block}}]\n---\n# {TITLE}\n");
    ana.save_page("prices", page);
    let steps = json!([
        {"mcp": "ctx_search", "server": "contexo", "args": {"query": "cents"}},
        {"write": "note.txt", "content": "hello\n"},
        {"say": "I wrote the note."},
    ]);
    let turn = rig::turn(&ana, "cline", "Write a note.", steps, &[]);
    assert!(turn.first_request().contains(TITLE) && turn.results()[0].contains(TITLE));
    assert_eq!(captured(&ana), ["cline: Write a note. -> I wrote the note. [note.txt]"]);

    let steps = json!([{"shell": "touch allowed"}, {"shell": "mkfifo denied"}]);
    rig::turn(&ana, "cline", "Make a pipe.", steps, &[]);
    assert!(ana.path("allowed").exists() && !ana.path("denied").exists());
}

#[test]
#[ignore = "needs the real agents"]
fn claude_code_briefs_a_subagent_and_shows_the_main_tools() {
    let ana = World::new().clone_for("ana");
    ana.json(&["init", "--yes", "--tool", "claude"]);
    let page = format!("# {TITLE}\n");
    ana.save_page("prices", page);
    let task = json!({"description": "Count", "prompt": "Count the invoices.", "run_in_background": false});
    let steps = json!([{"tool": "Agent", "args": task}, {"say": "Three."}, {"say": "Done."}]);
    let turn = rig::turn(&ana, "claude", "Delegate.", steps, &[]);
    let subagent = turn.requests[1]["body"].to_string();
    assert!(!subagent.contains("Delegate.") && subagent.contains(TITLE));
    let offered = turn.requests.last().unwrap()["tools"].to_string();
    assert!(offered.contains("ctx_search") && !offered.contains("ctx_graph"), "{offered}");
}
