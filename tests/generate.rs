//! `ctx generate`.

use ctx_knowledge::page::Status;
use serde_json::json;

use crate::support::{Person, World, column, token};

const DECISION: &str = "replace-floats-with-cents";

fn with_history() -> Person {
    let ana = World::new().member("ana");
    ana.write("Cargo.toml", "");
    ana.write("src/mail/send.rs", "");
    ana.write("vendor/zlib/zlib.c", "");
    ana.commit("Start");
    for (content, message) in [
        ("a", "Add prices".to_owned()),
        ("b", format!("Replace floats with cents\n\nBecause VAT was off. See [[x]], {}", token())),
        ("c", "Fix a typo".to_owned()),
    ] {
        ana.write("src/billing/price.rs", content);
        ana.commit(&message);
    }
    ana
}

#[test]
fn drafts_come_from_the_code_and_its_history_once() {
    let ana = with_history();
    assert_eq!(ana.json(&["generate", "--list"])["tasks"], json!([]));
    let doc = ana.json(&["generate"]);
    assert_eq!(
        column(&doc["drafts"], "title"),
        [
            "Project overview",
            "The code in `src/billing`",
            "The code in `src/mail`",
            "Replace floats with cents"
        ]
    );
    assert!(
        ana.parsed_page("code-src-billing").body().contains("`src/billing/price.rs`: 3 commits")
    );
    let decision = ana.parsed_page(DECISION);
    assert!(decision.body().contains("Because VAT was off"));
    assert_eq!(
        (decision.meta.status, decision.meta.paths),
        (Status::Proposed, vec!["src/billing/price.rs".to_owned()])
    );
    ana.ctx(&["check"]).ok();
    let again = ana.json(&["generate"]);
    assert_eq!((&again["drafts"], &again["tasks"]), (&json!([]), &doc["tasks"]));
}

#[test]
fn tasks_are_resumed_in_another_conversation() {
    let ana = with_history();
    let mut first = ana.mcp();
    assert!(
        first
            .call("ctx_generate", json!({"backend": "any", "install": false}))
            .contains("`project-overview`")
    );
    first.call("ctx_write_page", json!({"slug": "project-overview", "body": "# The shop"}));
    drop(first);

    let mut second = ana.mcp();
    let task = second.call("ctx_generate", json!({}));
    assert!(
        task.contains("`code-src-billing`") && task.contains("Tasks left: 3") && task.len() < 2000,
        "{task}"
    );
    assert!(second.try_call("ctx_generate", json!({"skip": "project-overview"})).is_err());
    let answers = ["code-src-billing", "code-src-mail", DECISION]
        .map(|slug| second.call("ctx_generate", json!({"skip": slug})));
    assert!(answers[2].contains("No task is left"));
    assert_eq!(ana.json(&["generate"])["drafts"], json!([]));
    assert_eq!(ana.json(&["generate", "--rescan"])["tasks"].as_array().unwrap().len(), 3);
    assert_eq!(ana.parsed_page("project-overview").title, "The shop");
}

#[cfg(unix)]
#[test]
fn the_users_agent_deepens_drafts_and_a_failure_loses_none() {
    let ana = with_history();
    let agent = |script: &str| {
        ana.write_script("~/bin/claude", script);
        ana.with(
            "PATH",
            format!("{}:{}", ana.path("~/bin").display(), std::env::var("PATH").unwrap()),
        )
    };
    let error = agent("echo Please log in; exit 1").ctx(&["generate", "--with", "claude"]).fails();
    assert!(error.contains("Please log in"), "{error}");

    let working = agent(
        r#"case "$2" in *'`code-src-mail`'*) echo SKIP;; *) printf 'Done:\n# Deepened\n\nText.\n';; esac"#,
    );
    assert_eq!(
        working.json(&["generate", "--with", "claude", "--limit", "1"])["deepened"],
        json!(["wiki/entities/project-overview.md"])
    );
    let doc = working.json(&["generate", "--with", "claude"]);
    assert_eq!(
        (&doc["skipped"], &doc["tasks"]),
        (&json!(["wiki/entities/code-src-mail.md"]), &json!([]))
    );
    let decision = ana.parsed_page(DECISION);
    assert_eq!((decision.body(), decision.meta.status), ("# Deepened\n\nText.\n", Status::Active));
}

#[test]
fn the_prompts_name_only_tools_that_exist() {
    let ana = World::new().member("ana");
    let mut mcp = ana.mcp();
    let tools = mcp.request("tools/list", json!({}));
    let tools = column(&tools["result"]["tools"], "name");
    let prompts = mcp.request("prompts/list", json!({}));
    let names = column(&prompts["result"]["prompts"], "name");
    assert_eq!(names, ["bootstrap", "distill", "reflect", "commit"]);
    for name in names {
        let prompt =
            mcp.request("prompts/get", json!({"name": name, "arguments": {"focus": "billing"}}));
        let text = prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap();
        assert!(text.contains("billing") && !text.contains("{{"), "{text}");
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .filter(|word| word.starts_with("ctx_"))
            .for_each(|word| assert!(tools.contains(&word), "{word}"));
    }
}

#[test]
fn a_script_without_an_ending_is_code() {
    let ana = World::new().member("ana");
    ana.write("libexec/rehash", "#!/usr/bin/env bash\n");
    ana.write("libexec/latest", "#!/usr/bin/python3.12 -u\n");
    ana.write("libexec/NOTES", "Run it with bash\n");
    ana.json(&["generate"]);
    let page = ana.read(".contexo/wiki/entities/code-libexec.md");
    assert!(page.contains("has 2 code files: Python (1), Shell (1).\n"), "{page}");
}

#[test]
fn an_agent_is_asked_for_the_phrases_that_pages_lack() {
    let ana = World::new().member("ana");
    ana.save_page("prices", "# Prices are integer cents");
    ana.save_page("retries", "---\nwhen: [a call times out]\n---\n# Retries back off");
    let mut mcp = ana.mcp();
    let task = mcp.call("ctx_generate", json!({}));
    assert!(task.contains("=== wiki/concepts/prices.md") && !task.contains("Retries"), "{task}");
    mcp.call(
        "ctx_write_page",
        json!({"slug": "wiki/concepts/prices.md", "when": ["off by a cent"]}),
    );
    assert!(mcp.call("ctx_generate", json!({})).contains("No task is left"));
}

#[cfg(unix)]
#[test]
fn the_users_agent_fills_in_when_and_changes_nothing_else() {
    let ana = World::new().member("ana");
    ana.write("src/a.rs", "");
    ana.save_page("prices", "# Prices are integer cents\n");
    ana.write_script(
        "~/bin/claude",
        r"printf '# Deepened\n\nWHEN: where to start\n'; case $(cat) in *PAGES*) echo '- WHEN wiki/concepts/prices.md: off by a cent | add a tax';; esac",
    );
    let path = format!("{}:{}", ana.path("~/bin").display(), std::env::var("PATH").unwrap());
    let doc = ana.with("PATH", path).json(&["generate", "--with", "claude"]);
    assert_eq!(
        (&doc["when_filled"], &doc["lacking_when"]),
        (&json!(["wiki/concepts/prices.md"]), &json!(0))
    );
    assert_eq!(
        ana.page("prices"),
        "---\nwhen: [off by a cent, add a tax]\n---\n# Prices are integer cents\n"
    );
    let overview = ana.parsed_page("project-overview");
    assert_eq!(
        (overview.body(), &overview.meta.when[0]),
        ("# Deepened\n", &"where to start".to_owned())
    );
}
