//! A cloud agent whose host lets it push only to its own branch, set up as the manual says.

use std::fs;

use serde_json::json;

use super::harness::host;
use crate::support::{Person, Run, World, repo_file, token};

const PRICES: &str = "# Prices\n\n## Decision\n\nCents.\n\n## Limits\n\nNone.\n";
const CARRIED: &str = ".contexo-outbox/wiki/concepts";

/// Runs the manual's lines under a heading. Here ctx is installed already.
fn follow_manual(person: &Person, heading: &str) -> Run {
    let manual = fs::read_to_string(repo_file("docs/cloud-agents.md")).unwrap();
    let block = manual.split_once(heading).unwrap().1.split("```").nth(1).unwrap();
    let lines: Vec<_> = block.lines().skip(1).filter(|line| !line.starts_with("npm ")).collect();
    Run::of(person.command("sh").args(["-ec", &lines.join("\n")]))
}

/// Ana, who has shared a page and the wiring, and the agent in a fresh clone.
fn team() -> (World, Person, Person) {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.json(&["init", "--yes", "--tool", "claude"]);
    ana.save_page("prices", PRICES);
    ana.json(&["push"]);
    ana.commit("Start");
    ana.git(&["push", "-q", "origin", "main"]);
    let only_own_branch = r#"[ -z "$CLOUD" ] || [ "$1" = refs/heads/agent/task ] || exit 1"#;
    host(&world).write_script("hooks/update", only_own_branch);
    let agent = world.clone_for("agent").with("CLOUD", "1");
    agent.git(&["switch", "-qc", "agent/task"]);
    follow_manual(&agent, "## Setup").ok();
    (world, ana, agent)
}

fn hand_in(agent: &Person, ana: &Person) {
    agent.commit("Do the task");
    agent.git(&["push", "-q", "origin", "agent/task"]);
    ana.git(&["pull", "-q", "origin", "agent/task"]);
    ana.git(&["push", "-q", "origin", "main"]);
}

#[test]
fn pages_come_back_through_the_agents_branch_and_a_job_shares_them() {
    let (world, ana, agent) = team();
    agent.save_page("prices", agent.page("prices").replace("None.", "No refunds."));
    let mut tools = agent.mcp();
    tools.call(
        "ctx_write_page",
        json!({"slug": "retries", "type": "concept", "body": "# Retry twice"}),
    );
    assert!(tools.try_call("ctx_push", json!({})).unwrap_err().contains("ctx push --outbox"));
    assert_eq!(agent.json(&["push", "--outbox"])["pushed"].as_array().unwrap().len(), 2);
    assert_eq!(agent.json(&["pull"])["warnings"], json!([]));

    ana.save_page("prices", PRICES.replace("Cents.", "Integer cents."));
    ana.json(&["push", "--yes"]);
    hand_in(&agent, &ana);
    assert_eq!(ana.json(&["pull"])["warnings"][0]["code"], "outbox_waiting");
    let job = world.clone_for("job");
    for _ in 0..2 {
        follow_manual(&job, "### Sharing them after the merge").ok();
    }

    ana.git(&["pull", "-q", "origin", "main"]);
    assert_eq!(ana.json(&["pull"])["warnings"], json!([]));
    assert_eq!(
        ana.page("prices"),
        PRICES.replace("Cents.", "Integer cents.").replace("None.", "No refunds.")
    );
    assert!(ana.page("retries").contains("Retry twice") && !ana.path(".contexo-outbox").exists());
}

#[test]
fn a_page_that_clashes_or_was_removed_stays_in_the_outbox() {
    let (_world, ana, agent) = team();
    agent.save_page("prices", PRICES.replace("Cents.", "Floats."));
    agent.save_page("retries", "# Retry twice\r\n");
    agent.json(&["push", "--outbox"]);
    hand_in(&agent, &ana);
    let edited = PRICES.replace("Cents.", "Decimals.");
    ana.save_page("prices", &edited);

    let pull = ana.json(&["pull", "--outbox"]);
    assert_eq!(pull["from_outbox"], json!(["wiki/concepts/retries.md"]));
    assert_eq!(pull["warnings"][0]["code"], "left_in_outbox");
    assert_eq!((ana.page("prices"), ana.page("retries")), (edited, "# Retry twice\r\n".into()));

    ana.json(&["rm", "prices", "--yes"]);
    ana.json(&["push", "--yes"]);
    assert!(ana.ctx(&["pull", "--outbox"]).ok().contains("has been removed"));
    assert!(ana.read(&format!("{CARRIED}/prices.md")).contains("Floats."));
}

#[test]
fn no_secret_and_no_page_of_a_private_remote_travels_with_the_code() {
    let (world, _, agent) = team();
    agent.save_page("key", format!("# Key\n\n{}\n", token()));
    assert!(agent.ctx(&["push", "--outbox"]).fails().contains("secret"));
    agent.save_page("key", "# Key\n");
    agent.json(&["push", "--outbox", "--dry-run"]);

    let private = world.dir.join("private.git");
    agent.git(&["init", "-q", "--bare", private.to_str().unwrap()]);
    agent.json(&["remote", "set", private.to_str().unwrap()]);
    assert!(agent.ctx(&["push", "--outbox", "--yes"]).fails().contains("apart from the code"));
    assert!(!agent.path(".contexo-outbox").exists());
}

#[test]
fn a_link_in_the_outbox_is_not_followed() {
    let (_world, ana, _) = team();
    ana.write("~/diary.md", "# Private\n");
    fs::create_dir_all(ana.path(CARRIED)).unwrap();
    std::os::unix::fs::symlink(ana.path("~/diary.md"), ana.path(&format!("{CARRIED}/diary.md")))
        .unwrap();
    assert!(ana.ctx(&["pull", "--outbox"]).ok().contains("this is a link"));
    assert!(!ana.path(".contexo/wiki/concepts/diary.md").exists());
    ana.save_page("diary", "# Diary\n");
    ana.ctx(&["push", "--outbox"]).fails();
    assert_eq!(ana.read("~/diary.md"), "# Private\n");
}
