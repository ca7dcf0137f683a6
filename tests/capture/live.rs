//! What hooks capture, and the commands that read and clear it.

use serde_json::{Value, json};

use crate::support::hooks::{
    captured, claude_line, fixture, hook, private_files, recorded_hooks, recorded_turns, reply,
    talk,
};
use crate::support::{World, token};

#[test]
fn a_real_recording_gives_its_turns_and_an_import_adds_nothing() {
    let world = World::new();
    for agent in crate::support::rig::AGENTS {
        let ana = world.member(agent);
        let hooks = recorded_hooks(&ana, agent);
        let named = hooks.iter().find_map(|(_, sent)| {
            sent["transcriptPath"].as_str().or(sent["transcript_path"].as_str())
        });
        let (transcript, sample) =
            named.map_or(("~/export.json", "recorded.json"), |path| (path, "recorded.jsonl"));
        ana.write(transcript, fixture(&ana, agent, sample));
        for (event, payload) in &hooks {
            hook(&ana, agent, event, payload);
        }
        assert_eq!(captured(&ana), recorded_turns(agent));
        let imported = ana.json(&[
            "capture",
            "import",
            "--tool",
            agent,
            ana.path(transcript).to_str().unwrap(),
        ]);
        assert_eq!((&imported["added"], &imported["known"]), (&json!(0), &json!(2)), "{agent}");
        assert_eq!(captured(&ana), recorded_turns(agent));
    }
}

#[test]
fn twenty_agents_at_once_lose_no_turn() {
    let ana = World::new().member("ana");
    std::thread::scope(|scope| {
        for agent in 0..20 {
            let ana = &ana;
            scope.spawn(move || {
                for turn in ["1", "2"] {
                    talk(ana, &format!("s{agent}"), turn, &format!("q{agent}"), turn);
                }
            });
        }
    });
    let (mut turns, mut expected) = (captured(&ana), Vec::new());
    expected
        .extend((0..20).flat_map(|agent| [1, 2].map(|turn| format!("claude: q{agent} -> {turn}"))));
    turns.sort();
    expected.sort();
    assert_eq!(turns, expected);
}

#[test]
fn a_repeated_event_is_one_turn_and_repeated_words_are_two() {
    let ana = World::new().member("ana");
    for turn in ["1", "2"] {
        let keyed = json!({"session_id": "a", "turn_id": turn, "prompt": "go", "last_assistant_message": "ok"});
        let keyless = json!({"session_id": "b", "prompt": "go", "prompt_response": "ok"});
        for (agent, events, payload) in [
            ("codex", ["UserPromptSubmit", "Stop"], keyed),
            ("gemini", ["BeforeAgent", "AfterAgent"], keyless),
        ] {
            for event in [events[0], events[0], events[1], events[1]] {
                hook(&ana, agent, event, &payload);
            }
        }
    }
    assert_eq!(
        captured(&ana),
        ["codex: go -> ok", "codex: go -> ok", "gemini: go -> ok", "gemini: go -> ok"]
    );
}

#[test]
fn a_turn_that_is_sent_back_to_work_keeps_both_answers() {
    let ana = World::new().member("ana");
    talk(&ana, "s", "1", "Fix it", "Fixed.");
    hook(
        &ana,
        "claude",
        "Stop",
        &json!({"session_id": "s", "prompt_id": "1", "last_assistant_message": "Tested too."}),
    );
    assert_eq!(captured(&ana), ["claude: Fix it -> Fixed.\n\nTested too."]);
}

#[test]
fn contexos_own_hook_entries_capture() {
    let ana = World::new().member("ana");
    let turn = |flags: &[&str], payload: Value| {
        reply(&ana.ctx_with_input(&[&["capture", "turn"], flags].concat(), payload.to_string()))
    };
    let mut transcript = claude_line("user", "u0", "Before the hook was wired")
        + &claude_line("assistant", "a0", "Old.");
    for id in ["1", "2"] {
        transcript += &(claude_line("user", id, "go") + &claude_line("assistant", "a", "ok"));
        ana.write("~/t.jsonl", &transcript);
        turn(
            &[],
            json!({"hook_event_name": "Stop", "session_id": "a", "transcript_path": ana.path("~/t.jsonl")}),
        );
        reply(&ana.ctx(&[
            "capture",
            "turn",
            "--session=a",
            "--transcript",
            ana.path("~/t.jsonl").to_str().unwrap(),
        ]));
    }
    turn(
        &["--agent", "codex"],
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "b", "prompt": "q"}),
    );
    turn(
        &["--agent", "codex"],
        json!({"hook_event_name": "Stop", "session_id": "b", "last_assistant_message": "a"}),
    );
    turn(
        &["--agent=cursor"],
        json!({"hook_event_name": "beforeSubmitPrompt", "conversation_id": "c", "prompt": "q"}),
    );
    turn(
        &["--agent=cursor"],
        json!({"hook_event_name": "afterAgentResponse", "conversation_id": "c", "text": "a"}),
    );
    assert_eq!(
        captured(&ana),
        ["claude: go -> ok", "claude: go -> ok", "codex: q -> a", "cursor: q -> a"]
    );
}

#[test]
fn a_subfolder_a_worktree_and_a_path_with_spaces_reach_one_project() {
    let world = World::new();
    let ana = world.newcomer("ana").at("my shop");
    ana.git(&["init", "-q"]);
    ctx_knowledge::Project::create(&ana.dir).unwrap();
    ana.commit("Start");
    ana.git(&["worktree", "add", "-q", "--detach", "../side tree"]);
    for (session, place) in [("1", ana.at("src/deep")), ("2", ana.at("../side tree/src"))] {
        talk(&place, session, "t", "q", "a");
        let edit = json!({"session_id": session, "cwd": place.dir, "tool_name": "Edit", "tool_input": {"file_path": "x.rs"}});
        // A user's own hooks may run in HOME.
        hook(&ana.at(&ana.home), "claude", "PostToolUse", &edit);
    }
    talk(&world.newcomer("bo"), "3", "t", "outside", "a");
    talk(&ana.at(&ana.home).with("CLAUDE_PROJECT_DIR", &ana.dir), "4", "t", "after cd", "a");
    assert_eq!(
        captured(&ana),
        ["claude: q -> a [src/deep/x.rs]", "claude: q -> a [src/x.rs]", "claude: after cd -> a"]
    );
    assert!(!world.dir.join("bo/shop/.contexo").exists());
    assert_eq!(ana.git(&["status", "--porcelain"]), "");
}

#[test]
fn secrets_and_our_own_notes_never_reach_the_disk() {
    let ana = World::new().member("ana");
    let (key, password) = (token(), "tr0ub4dor-x9");
    let kept =
        "commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904 in 0bf330ca-4b44-46d7-8958-64bdff055147";
    let prompt = format!("<team-notes>\nA teammate's page\n</team-notes>\nUse {key} for {kept}");
    talk(&ana, "s", "1", &prompt, &format!("Try postgres://ana:{password}@db/shop"));
    let disk = private_files(&ana);
    assert!(disk.contains(kept));
    for private in [&key, password, "teammate's page"] {
        assert!(!disk.contains(private), "{private}");
    }
    talk(&ana.with("CONTEXO_CAPTURE_DISABLE", "1"), "s", "2", "off", "off");
    assert_eq!(captured(&ana).len(), 1);
}

#[test]
fn forget_leaves_no_trace_of_the_sessions_it_names() {
    let ana = World::new().member("ana");
    talk(&ana, "alpha-1", "1", "the merger with Initech", "Noted.");
    talk(&ana, "alpha-2", "1", "kept", "Yes.");
    assert_eq!(ana.json(&["capture", "status"])["pending"], 2);
    ana.ctx(&["capture", "forget", "alpha", "--json"]).error("usage", 3);
    ana.ctx(&["capture", "forget", "beta", "--json"]).error("not_found", 8);
    for everything in [&[][..], &["--all"]] {
        ana.ctx(&[&["capture", "forget", "--json"], everything].concat()).error("usage", 3);
    }
    for empty in [&[""][..], &["--session="], &["", "--yes"]] {
        ana.ctx(&[&["capture", "forget", "--json"], empty].concat()).error("not_found", 8);
    }
    assert_eq!(ana.json(&["capture", "forget", "--dry-run"])["turns"], 2);
    assert_eq!(ana.json(&["capture", "forget", "--before", "2020-01-01"])["turns"], 0);
    assert_eq!(ana.json(&["capture", "forget", "alpha-1"])["turns"], 1);
    assert!(!private_files(&ana).contains("Initech"));
    assert!(ana.ctx(&["capture", "show"]).ok().contains("> kept\nYes."));
    ana.ctx(&["capture", "forget", "--yes"]).ok();
    assert_eq!(ana.json(&["capture", "status"])["sessions"], json!([]));
}
