//! The instruction to write pages, and the reminders.

use serde_json::json;

use crate::support::hooks::hook;
use crate::support::{Person, World};

fn reminds(person: &Person, session: &str, prompt: &str) -> bool {
    let reply = hook(
        person,
        "claude",
        "UserPromptSubmit",
        &json!({"session_id": session, "prompt": prompt}),
    );
    hook(
        person,
        "claude",
        "Stop",
        &json!({"session_id": session, "last_assistant_message": "Done."}),
    );
    assert!(reply.get("decision").is_none());
    reply.to_string().contains("ctx_write_page")
}

/// The numbers of the prompts that brought a reminder.
fn reminded_at(person: &Person, session: &str, prompts: &[&str]) -> Vec<usize> {
    let numbered = (1..).zip(prompts);
    numbered
        .filter_map(|(number, prompt)| reminds(person, session, prompt).then_some(number))
        .collect()
}

fn reminds_after(person: &Person, session: &str, event: &str, command: &str) -> bool {
    let call =
        json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}});
    hook(person, "claude", event, &call).to_string().contains("just committed")
}

#[test]
fn a_project_without_pages_gives_the_instruction_until_it_is_switched_off() {
    let ana = World::new().member("ana");
    let start = || hook(&ana, "claude", "SessionStart", &json!({"session_id": "s"})).to_string();
    assert!(start().contains("without being asked"));
    ana.json(&["injections", "--off", "reminder"]);
    assert_eq!(start(), "null");
    assert!(reminded_at(&ana, "s", &["no, never"; 7]).is_empty());
}

#[test]
fn a_correction_brings_a_reminder_but_on_average_one_in_five_prompts() {
    let ana = World::new().member("ana");
    let prompts = [
        "never mind, add a field",
        "run the tests",
        "No, that file is frozen",
        "don’t do it",
        "a",
        "b",
        "c",
        "d",
    ];
    assert_eq!(reminded_at(&ana, "s", &prompts), [3, 7]);
    assert_eq!(reminded_at(&ana, "t", &["that is wrong"; 12]), [2, 7, 12]);
    assert_eq!(ana.json(&["injections"])["injections"][0]["kind"], "reminder");
}

#[test]
fn an_explanation_in_any_language_brings_one_once_it_is_paid_for() {
    let ana = World::new().member("ana");
    let said = "Миграции после выкладки не меняем: стенд уже их применил.";
    let prompts = ["a", said, "b", "c", "d", said, "e", "f", "g", "h"];
    assert_eq!(reminded_at(&ana, "s", &prompts), [5, 10]);
    let command = format!("/review {said}");
    assert!(reminded_at(&ana, "t", &[said, &command, "a", "b", "c"]).is_empty());
}

#[test]
fn a_correction_may_borrow_what_later_prompts_pay_back() {
    let ana = World::new().member("ana");
    let prompts = [&["go on"; 6][..], &["no"; 11]].concat();
    assert_eq!(reminded_at(&ana, "s", &prompts), [6, 10, 14]);
    assert_eq!(reminded_at(&ana, "s", &["no"; 11]), [1, 5, 10]);
}

#[test]
fn several_prompts_bring_one_unless_a_page_was_written() {
    let ana = World::new().member("ana");
    assert_eq!(reminded_at(&ana, "s", &["go on"; 12]), [6, 12]);
    assert!(reminded_at(&ana, "t", &["go on"; 5]).is_empty());
    // Times are kept in seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    ana.ctx_with_input(&["write", "prices"], "# Prices are cents").ok();
    assert_eq!(reminded_at(&ana, "t", &["go on"; 6]), [6]);
}

#[test]
fn a_commit_brings_one_if_it_really_ran() {
    let ana = World::new().member("ana");
    reminds(&ana, "s", "ship it");
    assert!(!reminds_after(&ana, "s", "PostToolUse", "echo git commit; git log --grep commit"));
    assert!(!reminds_after(&ana, "s", "PostToolUseFailure", "git commit -m Fix"));
    assert!(reminds_after(&ana, "s", "PostToolUse", "git add . && git -C . commit -m Fix"));
    assert!(!reminds_after(&ana, "s", "PostToolUse", "git commit -m More"));
}

#[test]
fn many_short_conversations_share_the_limit() {
    let ana = World::new().member("ana");
    let each = (0..25).map(|number| reminded_at(&ana, &number.to_string(), &["go", "no"]).len());
    assert_eq!(each.sum::<usize>(), 20);
}

#[test]
fn a_courtesy_is_no_correction() {
    let ana = World::new().member("ana");
    let prompts = ["add a field", "No worries, looks good.", "Never mind, carry on."];
    assert!(reminded_at(&ana, "a", &prompts).is_empty());
    assert_eq!(reminded_at(&ana, "b", &["add a field", "You forgot the changelog."]).len(), 1);
}
