//! VS Code's own chat agent, on its Local engine. The editor is slow to start, so one chat does it all.

use serde_json::{Value, json};

use crate::support::hooks::captured;
use crate::support::{World, rig};

const OF_THE_BRIEF: &str = "Prices are integer cents";
const OF_THE_PROMPT: &str = "A duplicate once charged a customer twice";
const OF_THE_EDIT: &str = "The totals differed in reconciliation";
const REASON: &str = "Pipes hang the build.";

fn task(folder: &std::path::Path, command: &str, args: &[&str]) -> Value {
    let task = json!({"label": "make", "type": "shell", "command": command, "args": args});
    json!({"tool": "create_and_run_task", "args": {"workspaceFolder": folder, "task": task}})
}

#[test]
#[ignore = "needs code-server and Chromium"]
fn a_chat_is_briefed_guarded_and_captured() {
    let ana = World::new().clone_for("ana");
    ana.json(&["init", "--yes", "--tool", "vscode"]);
    let rules = json!([
        {"command": "mkfifo", "action": "block", "reason": REASON},
        {"command": "git push --force", "action": "block", "reason": REASON},
        {"path": "*.sql", "action": "block", "reason": REASON},
    ]);
    ana.save_page("prices", format!("---\nrules: {rules}\n---\n# {OF_THE_BRIEF}\n"));
    let body = |title: &str, end: &str| format!("# {title}\n\nAlways do.\n\n## Why\n\n{end}.\n");
    ana.save_page("webhooks", body("Check the id of a Stripe webhook for refunds", OF_THE_PROMPT));
    let ledger = body("Round once", OF_THE_EDIT);
    ana.save_page("ledger", format!("---\npaths: [billing/**]\n---\n{ledger}"));

    let subagent = json!({"prompt": "Count the invoices.", "description": "Count"});
    let terminal =
        json!({"id": "0b0e7a52-5d1c-4c5e-9a43-1f2d3c4b5a69", "command": "mkfifo denied"});
    let steps = json!([
        {"mcp": "ctx_write_page", "server": "contexo", "args": {"slug": "retries", "type": "concept", "body": "# Retry twice\n"}},
        {"shell": "mkfifo denied"},
        {"tool": "send_to_terminal", "args": terminal},
        task(&ana.dir, "git", &["push", "--force"]),
        {"write": "one.sql", "content": "x\n"},
        {"shell": "git no-such-command"},
        {"shell": "git no-such-command"},
        // The editor saves exit codes every five seconds.
        {"shell": "git --no-pager gc && sleep 6"},
        {"write": "billing/new.ts", "content": "x\n"},
        {"tool": "runSubagent", "args": subagent},
        {"say": "There are three."},
        {"say": "I wrote the handler."},
        {"prompt": "/compact"},
        {"say": "<summary>Work began.</summary>"},
        {"prompt": "Go on"},
        {"say": "That is all."},
    ]);
    let prompt = "Handle the Stripe webhook for refunds";
    let chat = rig::turn(&ana, "vscode", prompt, steps, &[]);
    let request = |index: usize| chat.requests[index]["body"].to_string();

    assert_eq!(request(0).matches(OF_THE_BRIEF).count(), 1);
    assert!(request(0).contains(OF_THE_PROMPT));
    assert!(!request(8).contains(OF_THE_EDIT) && request(9).contains(OF_THE_EDIT));
    assert!(ana.page("retries").contains("Retry twice"));
    let results = &chat.requests[5]["results"];
    assert!((1..5).all(|step| results[step].as_str().unwrap().contains(REASON)), "{results}");
    assert!(!ana.path("denied").exists() && !ana.path("one.sql").exists());
    assert_eq!(ana.proposals()[0]["title"], "git no-such-command keeps failing");
    assert!(request(10).contains("Count the invoices.") && request(10).contains(OF_THE_BRIEF));
    assert!(chat.last_request().contains(OF_THE_BRIEF), "the brief returns after /compact");

    let expected = [
        format!("vscode: {prompt} -> I wrote the handler. [billing/new.ts]"),
        "vscode: Go on -> That is all.".to_owned(),
    ];
    assert_eq!(captured(&ana), expected);
    ana.json(&["capture", "forget", "--yes"]);
    ana.json(&["capture", "import"]);
    assert_eq!(captured(&ana), expected);

    ana.json(&["detach", "--yes"]);
    assert_eq!(ana.git(&["status", "--porcelain", "--ignored", "-uall"]), "?? billing/new.ts");
}

#[test]
#[ignore = "needs code-server and Chromium"]
fn the_wiring_in_the_home_folder_serves_the_open_project() {
    let ana = World::new().member("ana");
    ana.at(&ana.home).json(&["init", "--yes", "--user", "--tool", "vscode"]);
    // code-server keeps the user's files in a folder of its own.
    ana.write("~/.local/share/code-server/User/mcp.json", ana.read("~/.config/Code/User/mcp.json"));
    ana.save_page("prices", format!("---\nkind: constraint\n---\n# {OF_THE_BRIEF}\n"));
    let page = json!({"slug": "retries", "type": "concept", "body": "# Retry twice\n"});
    let steps =
        json!([{"mcp": "ctx_write_page", "server": "contexo", "args": page}, {"say": "Noted."}]);
    let chat = rig::turn(&ana, "vscode", "Note the retries", steps, &[]);
    assert!(chat.first_request().contains(OF_THE_BRIEF));
    assert!(ana.page("retries").contains("Retry twice"), "{:?}", chat.results());
    let tools = chat.requests[0]["body"]["tools"].to_string();
    assert_eq!(tools.matches("_ctx_write_page\"").count(), 1, "two files give one server");
}
