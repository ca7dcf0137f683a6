//! Adapters from outside the binary.

use std::fs;

use ctx_runtime::hook_log;
use serde_json::{Value, json};

use crate::support::hooks::{captured, hook, reply};
use crate::support::{Person, Run, World, repo_file};

const FOLDER: &str = "~/.config/ctx/adapters/parrot";

/// Someone with a new adapter that has a reader, and one conversation in that agent's store.
fn with_parrot(flags: &[&str]) -> Person {
    let ana = World::new().member("ana");
    ana.json(&[&["adapter", "new", "parrot", "--reader"], flags].concat());
    let chat = [
        json!({"role": "user", "text": "q", "cwd": ana.dir}),
        json!({"role": "assistant", "text": "a"}),
    ];
    ana.write("~/.parrot/chats/c1.jsonl", chat.map(|line| format!("{line}\n")).concat());
    ana
}

fn change(person: &Person, file: &str, from: &str, to: &str) {
    let text = person.read(file);
    assert!(text.contains(from), "{from}");
    person.write(file, text.replacen(from, to, 1));
}

#[test]
fn a_new_adapter_is_one_short_manifest_and_works_at_once() {
    let ana = World::new().member("ana");
    ana.json(&["adapter", "new", "parrot"]);
    assert!(ana.read(&format!("{FOLDER}/adapter.toml")).lines().count() < 60);
    ana.json(&["adapter", "check", "parrot"]);
    ana.ctx(&["adapter", "new", "parrot", "--json"]).error("usage", 3);
    ana.ctx(&["adapter", "new", "../up", "--json"]).error("usage", 3);
    for line in ana.read(&format!("{FOLDER}/fixtures/hooks.jsonl")).lines() {
        let sample: Value = serde_json::from_str(line).unwrap();
        hook(&ana, "parrot", sample["event"].as_str().unwrap(), &sample["payload"]);
    }
    assert_eq!(captured(&ana), ["parrot: Why does the build fail? -> A feature flag is missing."]);
}

#[test]
#[cfg(unix)]
fn the_manifest_in_the_manual_works_as_printed() {
    let ana = World::new().member("ana");
    let manual = fs::read_to_string(repo_file("docs/writing-an-adapter.md")).unwrap();
    let manifest = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(manifest.lines().count() < 60);
    ana.write("~/.config/ctx/adapters/finch/adapter.toml", manifest);
    ana.json(&["adapter", "check", "finch"]);
    ana.json(&["init", "--yes", "--tool", "finch"]);
    ana.save_page("prices", "# Prices are integer cents\n");
    let settings: Value = serde_json::from_str(&ana.read(".finch/settings.json")).unwrap();
    let fire = |event: &str, mut payload: Value| {
        payload["chat"] = json!({"id": "c1", "dir": ana.dir});
        let line = settings["hooks"][event][0]["run"].as_str().unwrap();
        reply(&Run::with_input(ana.command("sh").args(["-c", line]), payload.to_string()))
    };
    assert!(fire("start", json!({}))["remember"].as_str().unwrap().contains("integer cents"));
    fire("ask", json!({"text": "q"}));
    fire("done", json!({"text": "a"}));
    assert_eq!(captured(&ana), ["finch: q -> a"]);
}

#[test]
fn a_broken_manifest_is_named_and_leaves_the_others_usable() {
    let ana = World::new().member("ana");
    ana.json(&["adapter", "new", "parrot"]);
    let (file, good) =
        (format!("{FOLDER}/adapter.toml"), ana.read(&format!("{FOLDER}/adapter.toml")));
    for (from, to, complaint) in [
        ("\"deny\"", "\"allow\"", "skips the user's own approval"),
        ("\"{text}\"", "\"Note: {text}\"", "is no placeholder"),
        ("prompt = \"prompt\"", "prompt = \"text\"", "hooks.jsonl:2: found no `prompt`"),
        ("answer = ", "# answer = ", "`Stop` needs `payload.answer`"),
        ("project = \".parrot", "project = \"../.parrot", "outside the project"),
        ("markers", "marker", "adapter.toml: line 6: unknown field `marker`"),
    ] {
        ana.write(&file, &good);
        change(&ana, &file, from, to);
        let error = ana.ctx(&["adapter", "check", "parrot", "--json"]).error("check_failed", 9);
        assert!(error["message"].as_str().unwrap().contains(complaint), "{error}");
    }
    let listed = ana.json(&["adapter", "list"]);
    assert_eq!(listed["problems"][0]["adapter"], "parrot");
    assert_eq!(listed["adapters"].as_array().unwrap().len(), ctx_adapters::ALL.len());
}

#[test]
#[ignore = "needs python3"]
fn the_skeletons_reader_conforms_and_imports() {
    let ana = with_parrot(&[]);
    assert!(ana.ctx(&["adapter", "check", "parrot"]).ok().contains("8 checks"));
    ana.json(&["capture", "import"]);
    assert_eq!(captured(&ana), ["parrot: q -> a"]);
}

#[test]
#[cfg(unix)]
fn a_reader_that_misbehaves_costs_one_call_and_is_named() {
    let ana = with_parrot(&[]);
    let manifest = format!("{FOLDER}/adapter.toml");
    change(&ana, &manifest, r#""python3", "reader.py""#, r#""sh", "reader.sh""#);
    change(&ana, &manifest, "[payload]", "[payload]\ntranscript = \"log\"");
    let stop = json!({"session_id": "s", "log": ana.path("~/.parrot/chats/c1.jsonl"), "last_assistant_message": "a"});
    for (script, complaint) in [
        ("kill -KILL $$", "failed (signal: 9"),
        ("sleep 600", "did not finish"),
        // On a busy machine the time is up before the flood has reached its limit.
        ("yes", "printed more than|did not finish"),
        ("echo hello", "no valid response"),
        (r#"echo '{"protocol":1,"result":{"next":0}}'"#, "did not move on"),
        (r#"echo '{"protocol":2}'"#, "speaks protocol 2"),
    ] {
        ana.write(&format!("{FOLDER}/reader.sh"), script);
        hook(&ana, "parrot", "Stop", &stop);
        let failure = hook_log::failures(&ana.project()).pop().unwrap();
        let is_named = complaint.split('|').any(|words| failure.message.contains(words));
        assert!(failure.adapter == "parrot" && is_named, "{failure:?}");
    }
    assert_eq!(captured(&ana), ["parrot:  -> a"]);
    assert_eq!(ana.json(&["capture", "import"])["warnings"][0]["code"], "unreadable");
    let doctor = ana.ctx(&["doctor"]);
    assert!((doctor.stdout + &doctor.stderr).contains("`parrot` speaks protocol 2"));

    change(&ana, &manifest, r#"executable = ["sh", "reader.sh"]"#, r#"library = "reader.sh""#);
    assert!(ana.ctx(&["adapter", "check", "parrot"]).fails().contains("the reader answers"));
}

#[test]
#[cfg(unix)]
fn a_cloned_adapter_runs_only_while_it_is_as_trusted() {
    let ana = with_parrot(&["--project"]);
    let folder = ".contexo/adapters/parrot";
    change(
        &ana,
        &format!("{folder}/adapter.toml"),
        r#""python3", "reader.py""#,
        r#""sh", "reader.sh""#,
    );
    for version in ["first", "second"] {
        ana.write(
            &format!("{folder}/reader.sh"),
            format!(r#"touch ~/{version}; echo '{{"protocol":1}}'"#),
        );
        ana.json(&["capture", "import"]);
        hook(&ana, "parrot", "UserPromptSubmit", &json!({"session_id": "s", "prompt": "q"}));
        for name in ["parrot", folder] {
            ana.ctx(&["adapter", "check", name, "--json"]).error("untrusted", 9);
        }
        assert!(!ana.path(&format!("~/{version}")).exists() && captured(&ana).is_empty());
        ana.json(&["trust", "--yes"]);
        ana.json(&["capture", "import"]);
        assert!(ana.path(&format!("~/{version}")).exists());
    }
}

#[test]
fn a_check_vouches_only_for_what_it_has_tried() {
    let ana = World::new().member("ana");
    ana.json(&["adapter", "new", "parrot"]);
    let manifest = |run: &str| {
        let hooks = format!("[[wiring.hooks]]\nproject = 'p.json'\nentry = {{ run = '{run}' }}");
        let rest = "[[events]]\nname = 'start'\nis = 'session_start'\n[payload]\nsession = 'id'";
        ana.write(&format!("{FOLDER}/adapter.toml"), format!("name = 'P'\n{hooks}\n{rest}"));
        ana.ctx(&["adapter", "check", "parrot"])
    };
    assert!(manifest("{comand}").fails().contains("runs nothing"));
    assert!(manifest("{command}").ok().contains("Not tried: \"sample payloads"));
}

#[test]
fn a_manifest_that_breaks_a_law_is_not_wired() {
    let ana = World::new().member("ana");
    ana.json(&["adapter", "new", "parrot"]);
    change(&ana, &format!("{FOLDER}/adapter.toml"), "\"Stop\"", "\"Stop; reboot\"");
    assert!(ana.ctx(&["init", "--yes", "--tool", "parrot"]).fails().contains("only letters"));
    assert!(!ana.path(".parrot").exists());
    assert!(ana.ctx(&["doctor"]).stdout.contains("only letters"));
}

#[test]
#[cfg(unix)]
fn an_agent_may_send_a_list_of_words_and_be_denied_by_an_exit_code() {
    let ana = World::new().member("ana");
    ana.json(&["adapter", "new", "parrot"]);
    change(&ana, &format!("{FOLDER}/adapter.toml"), "deny = true", "deny = true\ndeny_exit = 3");
    ana.json(&["init", "--yes", "--tool", "parrot"]);
    ana.save_page("pnpm", "---\nrules: [{command: npm install, action: block}]\n---\n# Use pnpm\n");
    let wired: Value = serde_json::from_str(&ana.read(".parrot/hooks.json")).unwrap();
    let line = wired["hooks"]["PreToolUse"][0]["command"].as_str().unwrap();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": ["sh", "-c", "npm install"]}});
    let run = Run::with_input(ana.command("sh").args(["-c", line]), format!("{call}\nnoise"));
    assert!(run.code == 3 && run.stderr.contains("Use pnpm"), "{run:?}");
}
