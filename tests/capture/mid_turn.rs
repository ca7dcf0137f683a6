//! What people say while an agent works, plans and explanations are kept. Rewound turns are not.

use serde_json::{Value, json};

use crate::support::hooks::{captured, hook};
use crate::support::{Person, World};

const REFUSED: &str = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

/// Writes records as a transcript. Claude Code's messages are chained as u0, u1 and so on.
fn write(person: &Person, records: &[Value]) {
    let (mut text, mut parent) = (String::new(), Value::Null);
    for (number, mut record) in records.iter().cloned().enumerate() {
        if record["message"]["role"].is_string() {
            record["uuid"] = format!("u{number}").into();
            record["parentUuid"] = record.get("parentUuid").cloned().unwrap_or(parent);
            parent = record["uuid"].clone();
        }
        text += &format!("{record}\n");
    }
    person.write("~/s.jsonl", text);
}

fn import(person: &Person, agent: &str) -> Vec<String> {
    person.json(&[
        "capture",
        "import",
        "--tool",
        agent,
        person.path("~/s.jsonl").to_str().unwrap(),
    ]);
    turns(person)
}

fn turns(person: &Person) -> Vec<String> {
    captured(person).iter().map(|turn| turn.split_once(": ").unwrap().1.to_owned()).collect()
}

fn imported(agent: &str, records: &[Value]) -> Vec<String> {
    let ana = World::new().member("ana");
    write(&ana, records);
    import(&ana, agent)
}

fn send(person: &Person, agent: &str, event: &str, mut payload: Value) -> Value {
    payload["session_id"] = "s".into();
    payload["transcript_path"] = json!(person.path("~/s.jsonl"));
    hook(person, agent, event, &payload)
}

fn message(role: &str, content: Value) -> Value {
    json!({"type": role, "message": {"role": role, "content": content}})
}

fn user(text: &str) -> Value {
    message("user", text.into())
}

fn agent(text: &str) -> Value {
    message("assistant", text.into())
}

fn call(name: &str, input: Value) -> Value {
    message("assistant", json!([{"type": "tool_use", "id": "t", "name": name, "input": input}]))
}

fn result(text: &str, is_error: bool) -> Value {
    message(
        "user",
        json!([{"type": "tool_result", "tool_use_id": "t", "content": text, "is_error": is_error}]),
    )
}

fn queue(operation: &str, text: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": text})
}

/// Plays one turn of Claude Code, which ends with "Done.". Hooks and an import must each give
/// `expected`, and an import after the hooks must change nothing.
#[track_caller]
fn assert_kept(middle: &[Value], expected: &[&str]) {
    let records = [&[user("Go")], middle, &[agent("Done.")]].concat();
    assert_eq!(imported("claude", &records), expected);
    // The last message may reach the transcript only after the hook has run.
    for written in [records.len(), records.len() - 1] {
        let ana = World::new().member("ana");
        send(&ana, "claude", "UserPromptSubmit", json!({"prompt": "Go"}));
        write(&ana, &records[..written]);
        send(&ana, "claude", "Stop", json!({"last_assistant_message": "Done."}));
        assert_eq!(turns(&ana), expected);
        write(&ana, &records);
        send(&ana, "claude", "Stop", json!({"last_assistant_message": "Done."}));
        assert_eq!(import(&ana, "claude"), expected);
    }
}

#[test]
fn words_given_with_a_refusal_or_an_approval_are_kept_and_the_refused_file_is_not() {
    let edit = call("Edit", json!({"file_path": "1.sql"}));
    let refusal = result(&format!("{REFUSED}never edit applied migrations"), true);
    assert_kept(&[edit.clone(), refusal], &["Go -> ", "never edit applied migrations -> Done."]);
    let quoted = result(&format!("Exit code 1\n{REFUSED}from a log"), true);
    assert_kept(&[edit, quoted], &["Go -> Done."]);
    for (text, expected) in [
        ("and paginate", &["Go -> ", "and paginate -> Done."][..]),
        ("Tool loaded.", &["Go -> Done."]),
    ] {
        let mut allowed = result("ok", false);
        allowed["message"]["content"]
            .as_array_mut()
            .unwrap()
            .push(json!({"type": "text", "text": text}));
        assert_kept(&[call("Bash", json!({})), allowed], expected);
    }
}

#[test]
fn a_queued_message_is_kept_once_unless_it_was_taken_back() {
    let (queued, removed) = (queue("enqueue", Some("use semicolons")), queue("remove", None));
    let attached = json!({"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "use semicolons"}});
    let expected = ["Go -> ", "use semicolons -> Done."];
    assert_kept(&[queued.clone(), removed.clone()], &expected);
    assert_kept(&[queued.clone(), removed.clone(), attached.clone()], &expected);
    assert_kept(&[queued.clone(), attached, removed.clone()], &expected);
    let notice = queue("enqueue", Some("<task-notification>done</task-notification>"));
    assert_kept(&[queued, queue("popAll", None), notice, removed], &["Go -> Done."]);
}

#[test]
fn notes_about_background_tasks_are_not_kept_and_hide_nothing() {
    let task = queue("enqueue", Some(r#"{"task_id":"b1","task_type":"local_bash"}"#));
    let (queued, removed) = (queue("enqueue", Some("use tabs")), queue("remove", None));
    let expected = ["Go -> ", "use tabs -> Done."];
    for ending in ["Read the output file to retrieve the result", "Full transcript available at"] {
        let done = user(&format!("<task-notification>b1</task-notification>\n{ending}: /tmp/b1"));
        assert_kept(&[task.clone(), done, queued.clone(), removed.clone()], &expected);
    }
    let records = [user("Go"), task, queued, removed, user("use tabs"), agent("Done.")];
    assert_eq!(imported("claude", &records), expected);
}

#[test]
fn a_message_that_is_named_as_it_leaves_the_queue_is_kept_once() {
    let removed = queue("remove", Some("use tabs"));
    let attached = json!({"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "use tabs"}});
    let expected = ["Go -> ", "use tabs -> Done."];
    assert_kept(&[call("Bash", json!({})), removed.clone()], &expected);
    assert_kept(&[queue("enqueue", Some("use tabs")), attached, removed], &expected);
}

#[test]
fn an_answer_is_kept_with_its_question() {
    let text = r#"User has answered your questions: "Where?"="Cookies". You can now continue."#;
    assert_kept(&[result(text, false)], &["Go -> ", r#""Where?"="Cookies" -> Done."#]);
    let mut reply = result("User has answered your questions.", false);
    reply["toolUseResult"] = json!({"questions": [{"question": "Where?"}], "answers": {"Where?": "Cookies"}, "annotations": {"Where?": {"notes": "guests have no account"}}});
    assert_kept(
        &[call("AskUserQuestion", json!({})), reply],
        &["Go -> ", "Q: Where?\nA: Cookies; guests have no account -> Done."],
    );
}

#[test]
fn an_approved_plan_and_an_explanation_stay_before_the_last_message() {
    let long = "Tax is rounded on each line. ".repeat(20) + "So totals drift.";
    let (plan, kept) =
        (call("ExitPlanMode", json!({"plan": long})), format!("Go -> {long}\n\nDone."));
    assert_kept(&[plan.clone(), result("User has approved your plan.", false)], &[&kept]);
    assert_kept(&[plan, result("The user doesn't want to proceed.", true)], &["Go -> Done."]);
    assert_kept(&[agent("Let me look."), agent(&long), call("TodoWrite", json!({}))], &[&kept]);
}

#[test]
fn a_refusal_in_an_interrupted_turn_is_kept_at_the_next_prompt_or_the_end() {
    for (event, expected) in [
        ("UserPromptSubmit", &["Go -> ", "use pnpm -> ", "Next -> "][..]),
        ("SessionEnd", &["Go -> ", "use pnpm -> "]),
    ] {
        let ana = World::new().member("ana");
        send(&ana, "claude", "UserPromptSubmit", json!({"prompt": "Go"}));
        write(
            &ana,
            &[user("Go"), call("Bash", json!({})), result(&format!("{REFUSED}use pnpm"), true)],
        );
        send(&ana, "claude", event, json!({"prompt": "Next"}));
        assert_eq!(turns(&ana), expected);
    }
}

#[test]
fn a_refusal_brings_a_reminder_after_the_next_tool_call() {
    let ana = World::new().member("ana");
    let ran = || {
        send(
            &ana,
            "claude",
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}),
        )
    };
    send(&ana, "claude", "UserPromptSubmit", json!({"prompt": "Go"}));
    write(&ana, &[user("Go")]);
    assert_eq!(ran(), Value::Null);
    write(
        &ana,
        &[user("Go"), call("Bash", json!({})), result(&format!("{REFUSED}use pnpm"), true)],
    );
    assert!(ran().to_string().contains("stepped in"));
    assert_eq!(ran(), Value::Null);
}

#[test]
fn a_rewound_turn_is_left_out_and_deleted_if_hooks_had_captured_it() {
    let mut again = user("sans");
    again["parentUuid"] = "u1".into();
    let records =
        [user("font"), agent("Which?"), user("serif"), agent("Walrus."), again, agent("Heron.")];
    let expected = ["font -> Which?", "sans -> Heron."];
    assert_eq!(imported("claude", &records), expected);
    let ana = World::new().member("ana");
    for end in [2, 4, 6] {
        let text = |index: usize| &records[index]["message"]["content"];
        send(&ana, "claude", "UserPromptSubmit", json!({"prompt": text(end - 2)}));
        write(&ana, &records[..end]);
        send(&ana, "claude", "Stop", json!({"last_assistant_message": text(end - 1)}));
    }
    assert_eq!(turns(&ana), expected);
    assert_eq!(
        imported("claude", &[user("test"), user("Operation stopped by hook: locked")]),
        ["test -> "]
    );
}

#[test]
fn codex_keeps_answers_and_plans_and_drops_rollbacks_and_a_forks_replay() {
    let record = |payload: Value| json!({"type": "event_msg", "payload": payload});
    let id = |time: u8| format!("01a2cb12-000{time}-7000-8000-000000000000");
    let prompt = |time, text: &str| {
        record(json!({"type": "user_message", "turn_id": id(time), "message": text}))
    };
    let questions = json!({"questions": [{"id": "a", "question": "Where?"}, {"id": "b", "question": "PIN?", "isSecret": true}]});
    let answers = json!({"answers": {"a": {"answers": ["Cache", "user_note: for a day"]}, "b": {"answers": ["1234"]}}});
    let records = [
        record(json!({"id": id(2), "forked_from_id": id(0), "cwd": "/shop"})),
        prompt(1, "Replayed"),
        prompt(3, "Taken back"),
        record(json!({"type": "thread_rolled_back", "num_turns": 1})),
        prompt(4, "Go"),
        record(
            json!({"type": "function_call", "name": "request_user_input", "call_id": "c", "arguments": questions.to_string()}),
        ),
        record(
            json!({"type": "function_call_output", "call_id": "c", "output": answers.to_string()}),
        ),
        record(json!({"type": "item_completed", "item": {"type": "Plan", "text": "Poll."}})),
        record(json!({"type": "agent_message", "message": "Done."})),
    ];
    assert_eq!(
        imported("codex", &records),
        ["Go -> ", "Q: Where?\nA: Cache; for a day -> Poll.\n\nDone."]
    );
}

#[test]
fn gemini_keeps_feedback_hints_and_plans_and_drops_a_rewind() {
    let said = |id: &str, kind: &str, text: &str| json!({"id": id, "type": kind, "content": text});
    let called = |id: &str, name: &str, shown: &str| {
        let args = json!({"file_path": "/plans/a.md", "content": "Poll."});
        json!({"id": id, "type": "gemini", "toolCalls": [{"id": id, "name": name, "args": args, "resultDisplay": shown}]})
    };
    let records = [
        json!({"sessionId": "s"}),
        said("1", "user", "Taken back"),
        json!({"$rewindTo": "1"}),
        said("2", "user", "Go"),
        called("3", "ask_user", "**User answered:**\n  Where → Cookies"),
        called("3", "ask_user", "**User answered:**\n  Where → Cookies"),
        called("4", "exit_plan_mode", "Feedback: no webhooks"),
        called("5", "write_file", ""),
        called("6", "exit_plan_mode", "Plan approved: /plans/a.md"),
        said("7", "user", "User steering update:\n<user_input>\nhourly\n</user_input>\nRe-plan."),
        said("8", "gemini", "Done."),
    ];
    assert_eq!(
        imported("gemini", &records),
        ["Go -> ", "Where → Cookies -> ", "no webhooks -> Poll.", "hourly -> Done."]
    );
}

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

fn request(name: &str, arguments: Value) -> Value {
    event(
        "assistant.message",
        json!({"toolRequests": [{"toolCallId": name, "name": name, "arguments": arguments}]}),
    )
}

fn completed(name: &str, content: &str) -> Value {
    event(
        "tool.execution_complete",
        json!({"toolCallId": name, "success": true, "result": {"content": content}}),
    )
}

#[test]
fn copilot_keeps_refusals_answers_and_plans() {
    let error =
        json!({"message": "The user rejected this tool call. User feedback: not that file"});
    let records = [
        event("user.message", json!({"content": "Go"})),
        request("create", json!({"path": "a.txt"})),
        event(
            "tool.execution_complete",
            json!({"toolCallId": "create", "success": false, "error": error}),
        ),
        request("ask_user", json!({"question": "Where?"})),
        completed("ask_user", "User responded: Cookies"),
        request("exit_plan_mode", json!({"summary": "Poll."})),
        completed("exit_plan_mode", "Plan approved! Exited plan mode."),
        event("assistant.message", json!({"content": "Done."})),
    ];
    assert_eq!(
        imported("copilot", &records),
        ["Go -> ", "not that file -> ", "Q: Where?\nA: Cookies -> Poll.\n\nDone."]
    );
}

#[test]
fn opencode_keeps_refusals_and_answers_and_cursor_its_plan() {
    let error = "The user rejected permission to use this specific tool call with the following feedback: not that file";
    let parts = json!([
        {"type": "tool", "tool": "write", "state": {"status": "error", "input": {"filePath": "a.txt"}, "error": error}},
        {"type": "tool", "tool": "question", "state": {"input": {"questions": [{"question": "Where?"}]}, "metadata": {"answers": [["Cookies"]]}}},
    ]);
    let export = json!({"messages": [
        {"info": {"id": "1", "role": "user"}, "parts": [{"type": "text", "text": "Go"}]},
        {"info": {"id": "2", "role": "assistant"}, "parts": parts},
    ]});
    assert_eq!(
        imported("opencode", &[export]),
        ["Go -> ", "not that file -> ", "Q: Where?\nA: Cookies -> "]
    );

    let said = |role: &str, content: Value| json!({"role": role, "message": {"content": content}});
    let plan = json!([{"name": "CreatePlan", "input": {"plan": "Poll."}}]);
    let records =
        [said("user", "Go".into()), said("assistant", plan), said("assistant", "Done.".into())];
    assert_eq!(imported("cursor", &records), ["Go -> Poll.\n\nDone."]);
}

#[test]
fn in_vs_code_a_subagents_prompt_is_no_turn_and_a_denied_write_no_file() {
    let ana = World::new().member("ana");
    let records = [
        event("session.start", json!({"sessionId": "s", "vscodeVersion": "1.151.0"})),
        event("user.message", json!({"content": "Go"})),
        request("create_file", json!({"filePath": "locked.txt"})),
        completed("create_file", ""),
        request("runSubagent", json!({"prompt": "Add a file"})),
        event("user.message", json!({"content": "Add a file"})),
        event("assistant.message", json!({"content": "Added."})),
        completed("runSubagent", ""),
        event("assistant.message", json!({"content": "Done."})),
    ];
    send(&ana, "vscode", "UserPromptSubmit", json!({"prompt": "Go"}));
    write(&ana, &records[..5]);
    send(&ana, "vscode", "UserPromptSubmit", json!({"prompt": "Add a file"}));
    send(
        &ana,
        "vscode",
        "PostToolUse",
        json!({"tool_name": "create_file", "tool_input": {"filePath": "sub.ts"}}),
    );
    write(&ana, &records);
    send(&ana, "vscode", "Stop", json!({}));
    assert_eq!(turns(&ana), ["Go -> Done. [sub.ts]"]);
    assert_eq!(import(&ana, "vscode"), ["Go -> Done. [sub.ts]"]);
}

#[test]
fn a_stored_transcript_of_this_project_without_a_turn_is_named() {
    let ana = World::new().member("ana");
    ana.write("~/.claude/projects/a/ours.jsonl", json!({"cwd": ana.dir}).to_string());
    ana.write("~/.claude/projects/b/theirs.jsonl", json!({"cwd": "/elsewhere"}).to_string());
    let warnings = ana.json(&["capture", "import"])["warnings"].to_string();
    assert!(warnings.contains("ours.jsonl") && !warnings.contains("theirs"), "{warnings}");
}

#[test]
fn a_vs_code_chat_gives_answers_but_no_compact_and_no_stray_fence() {
    let response = json!([
        {"kind": "questionCarousel", "questions": [{"id": "a", "title": "Where?"}], "data": {"a": {"freeformValue": "Cookies"}}},
        {"value": "Editing.\n```\n"}, {"kind": "codeblockUri"}, {"kind": "textEditGroup", "uri": {"path": "a.ts"}},
        {"value": "\n```\n"}, {"value": "Run:\n```sh\nmake\n```"},
    ]);
    let requests = json!([
        {"message": {"text": "Go"}, "response": response},
        {"message": {"text": "/compact"}, "response": [{"value": "Compacted."}]},
    ]);
    assert_eq!(
        imported("vscode", &[json!({"kind": 0, "v": {"requests": requests}})]),
        ["Go -> ", "Q: Where?\nA: Cookies -> Run:\n```sh\nmake\n``` [a.ts]"]
    );
}
