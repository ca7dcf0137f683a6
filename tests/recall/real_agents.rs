//! What real agents send to their model.

use serde_json::json;

use super::shop;
use crate::support::{column, rig};

const OF_THE_BRIEF: &str = "Install dependencies with pnpm";
/// The ends of two pages, which a brief leaves out.
const OF_THE_PROMPT: &str = "A duplicate once charged a customer twice";
const OF_THE_EDIT: &str = "in reconciliation before this";

#[test]
#[ignore = "needs the agent CLIs"]
fn a_task_begun_in_claude_code_is_handed_over_to_gemini_and_both_get_each_kind() {
    let ana = shop();
    ana.ctx(&["init", "--yes", "--tool", "claude", "--tool", "gemini"]).ok();
    let work = |agent: &str, answer: &str| {
        let steps =
            json!([{"write": format!("src/billing/{agent}.ts"), "content": "x"}, {"say": answer}]);
        let turn = rig::turn(&ana, agent, "Handle the Stripe webhook for refunds", steps, &[]);
        let first = turn.first_request();
        assert!(first.contains(OF_THE_BRIEF) && first.contains(OF_THE_PROMPT), "{agent}");
        assert!(
            !first.contains(OF_THE_EDIT) && turn.last_request().contains(OF_THE_EDIT),
            "{agent}"
        );
        first
    };
    work("claude", "The handler is written; the quokka mailer is left to do.");
    let handed_over = work("gemini", "Done.");
    assert!(handed_over.contains("the quokka mailer is left to do"));
    assert!(handed_over.contains("src/billing/claude.ts"));

    let captured = ana.json(&["capture", "show"]);
    assert_eq!(column(&captured["sessions"], "agent"), ["gemini", "claude"]);
    assert!(
        !captured.to_string().contains("team-notes")
            && !captured.to_string().contains(OF_THE_BRIEF)
    );
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_other_agents_get_each_kind_too() {
    for agent in ["codex", "copilot", "opencode", "opencode2", "pi", "qwen", "kilo", "cline"] {
        let ana = shop();
        ana.ctx(&["init", "--yes", "--tool", agent]).ok();
        let steps = json!([{"write": "src/billing/new.ts", "content": "x"}, {"say": "Done."}]);
        let sent = rig::turn(&ana, agent, "Handle the Stripe webhook for refunds", steps, &[])
            .last_request();
        for part in [OF_THE_BRIEF, OF_THE_PROMPT, OF_THE_EDIT] {
            assert!(sent.contains(part), "{agent}: {part}");
        }
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_gets_its_own_last_turn_back_after_a_compaction() {
    let ana = shop();
    ana.ctx(&["init", "--yes", "--tool", "claude"]).ok();
    let say = |text: &str| json!([{"say": text}]);
    rig::turn(&ana, "claude", "Begin", say("The quokka mailer is left."), &[]);
    rig::turn(&ana, "claude", "/compact", say("<summary>Work began.</summary>"), &["--resume"]);
    let sent = rig::turn(&ana, "claude", "Go on", say("Done."), &["--resume"]).first_request();
    assert!(sent.contains(OF_THE_BRIEF) && sent.contains("Agent: The quokka mailer is left."));
}
