//! Rules on the text that an edit adds.

use serde_json::{Value, json};

use super::commands::assert_verdicts;
use super::page_with;
use crate::support::{Person, World};

const IMPORT: &str = "import _ from \"lodash\"\n";

/// `src/old.ts` has the import already, and `src/a.ts` has another.
fn without_lodash(action: &str) -> Person {
    let person = World::new().member("ana");
    let rules = json!([
        {"path": "src/**", "content": "from \"lodash\"", "action": action, "unless": "src/legacy/**"},
        {"content_regex": r"^\s*console\.(log|debug)\(", "action": "ask"},
    ]);
    person.save_page("no-lodash", page_with(&rules));
    person.write("src/old.ts", format!("{IMPORT}const a = 1\n").replace('\n', "\r\n"));
    person.write("src/a.ts", "import _ from \"ramda\"\n");
    person
}

fn decision(person: &Person, tool: &str, file: &str, mut input: Value) -> String {
    input["file_path"] = json!(person.path(file));
    let reply = person.tool_hook("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
    reply["permissionDecision"].as_str().unwrap_or("none").into()
}

#[test]
fn only_text_that_an_edit_adds_is_a_hit() {
    let person = without_lodash("block");
    let write = |file, text: &str| decision(&person, "Write", file, json!({"content": text}));
    let edit = |file, old: &str, new: &str| {
        decision(&person, "Edit", file, json!({"old_string": old, "new_string": new}))
    };
    assert_eq!(write("src/new.ts", IMPORT), "deny");
    assert_eq!(write("src/old.ts", &IMPORT.repeat(2)), "deny");
    assert_eq!(edit("src/a.ts", "ramda", "lodash"), "deny");
    assert_eq!(edit("src/a.ts", "matched loosely", IMPORT), "deny");
    assert_eq!(write("tools/a.js", "if (a)\r\n  console.debug(a)\r\n"), "ask");

    assert_eq!(write("src/new.ts", "const x = 1 // console.log(x)"), "none");
    assert_eq!(write("test/new.ts", IMPORT), "none");
    assert_eq!(write("src/legacy/new.ts", IMPORT), "none");
    assert_eq!(write("src/old.ts", &format!("const a = 2\n{IMPORT}")), "none");
    assert_eq!(edit("src/old.ts", IMPORT, ""), "none");
    assert_eq!(edit("src/old.ts", &format!("{IMPORT}const a"), &format!("{IMPORT}let a")), "none");
    assert_eq!(write(".contexo/wiki/concepts/logs.md", "# Logs\n\nconsole.log(1)"), "none");
    let moved = json!({"edits": [
        {"old_string": IMPORT, "new_string": ""}, {"old_string": "const a = 1\n", "new_string": IMPORT},
    ]});
    assert_eq!(decision(&person, "MultiEdit", "src/old.ts", moved), "none");
}

#[test]
fn a_shell_write_is_a_hit_where_its_text_can_be_seen() {
    let diff =
        |file, lines| format!("git apply <<'E'\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n{lines}E");
    let patch = |body| format!("apply_patch <<'E'\n*** Begin Patch\n{body}*** End Patch\nE");
    let cases = [
        ("block", format!("cat > src/b.ts <<'E'\n{IMPORT}E")),
        ("block", format!("cd src && echo '{IMPORT}' >> old.ts")),
        ("block", format!("printf '%s' '{IMPORT}' | sudo tee -a src/a.ts")),
        ("block", format!("echo '{IMPORT}' > /tmp/x.ts && mv /tmp/x.ts src/b.ts")),
        ("block", "sed -i 's/ramda/lodash/' src/*.ts".into()),
        ("block", "sed -i -e '1i import _ from \"lodash\"' src/a.ts".into()),
        ("block", "perl -pi -e 's|from \".*\"|from \"lodash\"|' src/a.ts".into()),
        ("block", "python3 - <<'E'\nopen('src/b.ts', 'w').write('import _ from \"lodash\"')\nE".into()),
        ("block", diff("src/a.ts", format!("-import _ from \"ramda\"\n+{IMPORT}"))),
        ("block", patch(format!("*** Add File: src/b.ts\n+{IMPORT}"))),
        ("allow", format!("echo '{IMPORT}' > notes.txt; echo x > src/b.ts")),
        ("allow", format!("echo '{IMPORT}' > src/old.ts")),
        ("allow", "grep -rl 'from \"lodash\"' src > src/list.txt".into()),
        ("allow", "sed -i 's/from \"lodash\"/from \"ramda\"/' src/*.ts".into()),
        ("allow", "sed -i '/from \"lodash\"/d' src/a.ts src/old.ts".into()),
        ("allow", "git mv src/old.ts src/b.ts && rm -r src".into()),
        ("allow", "python3 - <<'E'\np = 'src/old.ts'\ns = open(p).read()\nopen(p, 'w').write(s.replace('from \"lodash\"', ''))\nE".into()),
        ("allow", diff("src/old.ts", format!(" {IMPORT}-const a = 1\n+const a = 2\n"))),
        ("allow", patch(format!("*** Update File: src/old.ts\n@@\n-{IMPORT}*** Add File: b.ts\n+{IMPORT}"))),
    ];
    assert_verdicts(&without_lodash("block"), cases.into_iter());
}

#[test]
fn every_agents_edit_tools_are_read() {
    let person = without_lodash("block");
    let file = person.path("src/a.ts");
    let tool = |name: &str, input: Value| json!({"tool_name": name, "tool_input": input});
    let pair = |name, [path, old, new]: [&str; 3]| {
        tool(name, json!({path: file, old: "ramda", new: "NEW"}))
    };
    let usual = ["file_path", "old_string", "new_string"];
    let patch = "*** Begin Patch\n*** Update File: src/a.ts\n@@\n-import _ from \"ramda\"\n+import _ from \"NEW\"\n*** End Patch";
    let cline = |name, input| json!({"preToolUse": {"toolName": name, "parameters": input}});
    let opencode = json!({"input": {"tool": "edit"}, "output": {"args": {"filePath": file, "oldString": "ramda", "newString": "NEW"}}});
    let edits = json!([{"old_string": "ramda", "new_string": "NEW"}]);
    let payloads = [
        ("claude", pair("Edit", usual)),
        ("cline", cline("editor", json!({"path": file, "old_text": "ramda", "new_text": "NEW"}))),
        (
            "cline",
            cline(
                "replace_in_file",
                json!({"path": file, "diff": "------- SEARCH\nramda\n=======\nNEW\n+++++++ REPLACE"}),
            ),
        ),
        ("codex", tool("apply_patch", json!({"command": patch}))),
        (
            "copilot",
            json!({"toolName": "edit", "toolArgs": {"path": file, "old_str": "ramda", "new_str": "NEW"}}),
        ),
        ("cursor", tool("Write", json!({"file_path": file, "content": "from \"NEW\""}))),
        ("droid", pair("Edit", ["file_path", "old_str", "new_str"])),
        ("gemini", pair("replace", usual)),
        ("goose", pair("edit", ["path", "before", "after"])),
        ("hermes", pair("patch", ["path", "old_string", "new_string"])),
        ("junie", pair("Edit", usual)),
        ("kilo", opencode.clone()),
        ("kiro", pair("write", ["path", "oldStr", "newStr"])),
        ("opencode", opencode),
        (
            "pi",
            json!({"toolName": "edit", "input": {"path": file, "edits": [{"oldText": "ramda", "newText": "NEW"}]}}),
        ),
        ("qwen", pair("edit", usual)),
        (
            "vscode",
            tool(
                "multi_replace_string_in_file",
                json!({"replacements": [
                    {"filePath": "notes.txt", "oldString": "a", "newString": "from \"lodash\""},
                    {"filePath": file, "oldString": "ramda", "newString": "NEW"},
                ]}),
            ),
        ),
        (
            "windsurf",
            json!({"event": "pre_write_code", "tool_info": {"file_path": file, "edits": edits}}),
        ),
    ];
    for adapter in ctx_adapters::ALL {
        let manifest: ctx_plugin_api::Manifest = serde_json::from_str(adapter.manifest).unwrap();
        let Some(event) = manifest.events.iter().find(|event| event.deny) else { continue };
        let own: Vec<_> = payloads.iter().filter(|(agent, _)| *agent == adapter.id).collect();
        assert_eq!(own.is_empty(), manifest.tools.edit.is_empty(), "{}", adapter.id);
        for ((agent, payload), new) in own.iter().flat_map(|it| [(it, "lodash"), (it, "remeda")]) {
            let event = payload["event"].as_str().unwrap_or(&event.name);
            let payload = payload.to_string().replace("NEW", new);
            let run = person.ctx_with_input(&["hooks", "run", agent, event], payload);
            let is_stopped = format!("{}{}", run.stdout, run.stderr).contains("ctx blocked this");
            assert_eq!(is_stopped, new == "lodash", "{agent}: {run:?}");
        }
    }
}

#[test]
fn a_warning_that_must_wait_for_the_write_still_knows_what_was_new() {
    let person = without_lodash("warn");
    for (file, warns) in [("src/new.ts", true), ("src/old.ts", false)] {
        let call = json!({"tool_name": "write_file", "tool_input": {"file_path": file, "content": IMPORT}});
        let hook = |event| {
            person.ctx_with_input(&["hooks", "run", "gemini", event], call.to_string()).ok()
        };
        hook("BeforeTool");
        person.write(file, IMPORT);
        assert_eq!(hook("AfterTool").contains("warns against it"), warns, "{file}");
    }
}

#[test]
fn check_finds_what_a_branch_adds() {
    let person = without_lodash("block");
    person
        .write("src/moved.ts", format!("{IMPORT}export const long = 'enough to be known again'\n"));
    person.commit("Start");
    person.git(&["switch", "--quiet", "--create", "topic"]);
    person.git(&["mv", "src/moved.ts", "src/renamed.ts"]);
    person.write("src/old.ts", format!("const a = 2\n{IMPORT}"));
    person.json(&["render"]);
    person.commit("Tidy");
    assert_eq!(person.json(&["check", "--base", "main"])["problems"], json!([]));

    person.write("src/old.ts", format!("import {{ map }} from \"lodash\"\n{IMPORT}"));
    person.commit("Use map");
    person.write("src/untracked.ts", format!("\n{IMPORT}"));
    let run = person.ctx(&["check", "--base", "main"]);
    assert!(run.stderr.contains("2 problems"), "{run:?}");
    insta::assert_snapshot!(run.stdout, @r#"
    ✖ src/old.ts:1: adds `from "lodash"`, which breaks the rule "Rules" (wiki/concepts/no-lodash.md): Because.
    ✖ src/untracked.ts:2: adds `from "lodash"`, which breaks the rule "Rules" (wiki/concepts/no-lodash.md): Because.
    "#);
    assert!(person.ctx(&["check", "--base", "mian"]).stderr.contains("`mian`"));
}

#[test]
fn a_rule_that_cannot_be_understood_is_named_and_blocks_nothing() {
    for (key, value, cause) in
        [("contains", "lodash", "`contains`"), ("content_regex", "(a", "unclosed group")]
    {
        let person = World::new().member("ana");
        let rules = json!([{"path": "src/**", key: value, "action": "block"}]);
        person.save_page("odd", page_with(&rules));
        assert_eq!(decision(&person, "Write", "src/a.ts", json!({"content": "lodash (a"})), "none");
        for command in ["check", "doctor"] {
            assert!(person.ctx(&[command]).stdout.contains(cause), "{command}");
        }
    }
}

#[test]
fn buns_names_for_adding_a_package_are_one() {
    let person = World::new().member("ana");
    let rules = json!([{"command": "bun add lodash", "action": "block"}, {"command": "bun install moment", "action": "ask"}]);
    person.save_page("bun", page_with(&rules));
    let cases = [
        ("block", "bun i lodash@4"),
        ("block", "bun install -d ramda lodash"),
        ("block", "bun a lodash"),
        ("ask", "bun add moment@2"),
        ("allow", "bun install"),
        ("allow", "bun rm lodash"),
        ("allow", "bun i lodash-es"),
    ];
    assert_verdicts(&person, cases.into_iter().map(|(verdict, command)| (verdict, command.into())));
}
