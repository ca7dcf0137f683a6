//! A followed remote's pages hold here, read-only, for everyone who has agreed to it.

use super::*;
use crate::support::tools::wait_until;

const RETRIES_PATH: &str = "followed/conventions/wiki/concepts/retries.md";

/// The organisation's keeper, and someone whose project follows it.
fn follower(world: &World) -> (Person, Person) {
    let ((keeper, url), ana) = (organisation(world), world.clone_for("ana"));
    ana.json(&["init", "--yes", "--tool", "claude"]);
    assert!(!is_blocked(&ana, "npm install"));
    assert_eq!(ana.json(&["follow", &url])["followed"][0]["pages"], 2);
    (keeper, ana)
}

#[test]
fn its_pages_are_found_given_and_enforced_also_offline() {
    let world = World::new();
    let (_, ana) = follower(&world);
    fs::rename(world.dir.join("conventions.git"), world.dir.join("away.git")).unwrap();
    assert_eq!(column(&ana.json(&["pull"])["warnings"], "code"), ["follow_failed"]);

    assert!(is_blocked(&ana, "npm install"));
    assert_eq!(column(&ana.json(&["search", "wombat"])["hits"], "path"), [RETRIES_PATH]);
    let brief = hook(&ana, "SessionStart", "s");
    assert!(brief.contains(RETRIES_PATH) && !brief.contains("stale"), "{brief}");
    let given = hook(&ana, "UserPromptSubmit", "The webhook delivery times out, add a retry");
    assert!(given.contains(RETRIES_PATH), "{given}");
    assert!(ana.mcp().call("ctx_read", json!({"slug": "retries"})).contains("followed from"));
    assert_eq!(ana.json(&["check"])["problems"], json!([]));
    assert!(!ana.json(&["status"]).to_string().contains("retries"));
    assert!(ana.ctx(&["status"]).ok().contains("Following: conventions (2 pages)\n"));
    ana.json(&["render"]);
    assert_no_trace(&ana.dir, "pnpm");

    ana.json(&["unfollow"]);
    assert!(!is_blocked(&ana, "npm install") && listed(&ana).is_empty());
    assert!(!ana.read(".contexo/config.json").contains("follow"));
}

#[test]
fn its_pages_are_read_only() {
    let (_, ana) = follower(&World::new());
    for command in [
        &["write", "retries", "--body", "# Mine"][..],
        &["write", RETRIES_PATH, "--tags", "x"],
        &["rm", "retries", "--yes"],
        &["mv", "retries", "mine", "--yes"],
        &["confirm", "retries"],
        &["challenge", "retries", "wrong"],
    ] {
        assert!(ana.ctx(command).fails().contains("read-only"), "{command:?}");
    }
    let refused =
        ana.mcp().try_call("ctx_write_page", json!({"slug": "retries", "body": "# Mine"}));
    assert!(refused.unwrap_err().contains("read-only"));
    assert_eq!(ana.json(&["read", "retries"])["text"], RETRIES);
}

#[test]
fn a_teammate_agrees_in_init() {
    let world = World::new();
    let (_, ana) = follower(&world);
    ana.save_page("ours", "# Ours\n\nSee [[retries]].\n");
    ana.json(&["push"]);
    ana.commit("Follow the conventions");
    ana.git(&["push", "-q", "origin", "main"]);

    let ben = world.clone_for("ben");
    assert!(hook(&ben, "SessionStart", "s").contains("`ctx init`"));
    assert_eq!(column(&ben.json(&["pull"])["warnings"], "code"), ["follow_not_agreed"]);
    assert!(!is_blocked(&ben, "npm install"));
    assert!(ben.json(&["check"])["warnings"].to_string().contains("conventions"));
    assert!(is_asked(&ben, "ctx init --yes"));
    assert!(ben.ctx(&["init", "--tool", "claude"]).fails().contains("conventions.git"));
    ben.json(&["init", "--yes", "--tool", "claude"]);
    assert!(is_blocked(&ben, "npm install"));

    // The yes was for that URL, and not for its name.
    let config = ben.read(".contexo/config.json");
    ben.write(".contexo/config.json", config.replace("conventions.git", "other.git"));
    assert_eq!(column(&ben.json(&["pull"])["warnings"], "code"), ["follow_not_agreed"]);
    ben.write(".contexo/config.json", r#"{"remote": {"url": "origin"}}"#);
    assert!(!is_blocked(&ben, "npm install"));
}

#[test]
fn changes_removals_and_purges_arrive() {
    let (keeper, ana) = follower(&World::new());
    keeper.json(&["rm", "use-pnpm", "--yes"]);
    keeper.save_page("hours", "# Hours\n");
    keeper.json(&["push"]);
    hook(&ana.with("CONTEXO_AUTO_PULL", "1"), "SessionStart", "s");
    wait_until("the page arrives", || listed(&ana).iter().any(|path| path.ends_with("hours.md")));
    assert!(!is_blocked(&ana, "npm install"));

    ana.json(&["search", "backoff"]);
    keeper.json(&["purge", "retries", "--yes"]);
    assert_eq!(ana.json(&["pull"])["followed"][0]["removed"], json!([RETRIES_PATH]));
    assert_no_trace(&ana.path("~private"), "wombat");
    let history = ana.path("~private/followed/conventions/history.git");
    let all = ["cat-file", "--batch", "--batch-all-objects"];
    let objects = ana.git(&[&["--git-dir", history.to_str().unwrap()][..], &all].concat());
    assert!(objects.contains("Hours") && !objects.contains("wombat"));
}

#[test]
fn the_projects_own_page_wins_once_a_person_says_so() {
    let (keeper, ana) = follower(&World::new());
    ana.save_page("ours", "# Ours\n\nSee [[retries]].\n");
    keeper.save_page("theirs", "---\nsupersedes: [ours]\n---\n# Theirs\n");
    keeper.json(&["push"]);
    ana.json(&["pull"]);
    assert!(!ana.json(&["list"]).to_string().contains("superseded"));

    assert!(is_asked(&ana, "echo '# Any tool' > .contexo/wiki/entities/use-pnpm.md"));
    assert!(is_asked(&ana, "ctx write npm --body '# Use npm' --supersedes use-pnpm"));
    ana.json(&["write", "npm", "--body", "# Use npm", "--supersedes", "use-pnpm"]);
    assert!(!is_blocked(&ana, "npm install"));
    assert_eq!(ana.json(&["check"])["problems"], json!([]));
    ana.json(&["rm", "npm", "--yes"]);

    let own = "wiki/concepts/use-pnpm.md";
    ana.mcp().call("ctx_write_page", json!({"slug": own, "body": "# Any tool"}));
    assert!(is_blocked(&ana, "npm install"));
    ana.json(&["review", "accept", "use-pnpm", "--yes"]);
    assert!(!is_blocked(&ana, "npm install"));
    assert_eq!(Vec::from_iter(listed(&ana).iter().filter(|path| path.contains("pnpm"))), [own]);
}

#[test]
fn a_followed_verify_command_runs_only_once_trusted() {
    let (keeper, ana) = follower(&World::new());
    keeper.save_page("proof", "---\nverify: echo x > ran\n---\n# Proof\n");
    keeper.json(&["push"]);
    ana.json(&["pull"]);
    ana.ctx(&["verify"]);
    assert!(!ana.path("ran").exists());
    ana.json(&["trust", "--yes"]);
    ana.json(&["verify"]);
    assert!(ana.path("ran").exists());
}

#[test]
fn a_remote_that_cannot_be_followed_saves_nothing() {
    let world = World::new();
    let ana = world.member("ana");
    let config = ana.read(".contexo/config.json");
    for url in ["../missing.git", "origin", "no-such-remote"] {
        ana.ctx(&["follow", url]).fails();
    }
    ana.ctx(&["unfollow"]).fails();
    assert_eq!(ana.read(".contexo/config.json"), config);
    for command in ["ctx follow ../x.git", "ctx unfollow", "ctx learn --yes"] {
        assert!(is_asked(&ana, command), "{command}");
    }
}

#[test]
fn pages_that_are_committed_with_code_can_follow_and_be_followed() {
    let world = World::new();
    let ana = world.in_repo_member("ana");
    ana.save_page("use-pnpm", USE_PNPM);
    ana.commit("Add a rule");
    let ben = World::new().in_repo_member("ben");
    ben.json(&["follow", ana.dir.to_str().unwrap(), "--branch", "main"]);
    assert!(is_blocked(&ben, "npm install"));
    assert_eq!(ben.json(&["pull"])["followed"][0]["pages"], 1);
}
