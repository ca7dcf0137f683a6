//! A personal page holds in all of one person's projects, and reaches no team.

use super::*;

const PATH: &str = "personal/wiki/concepts/terse.md";

fn write_terse(person: &Person) {
    person.json(&["write", "terse", "--personal", "--body", TERSE]);
}

#[test]
fn it_holds_in_every_project_of_that_person() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    let other = ana.at("../other");
    other.json(&["init", "--yes", "--tool", "claude"]);
    // The hooks' tables exist before the page does.
    assert!(!hook(&other, "SessionStart", "before").contains("quokka"));
    write_terse(&ana);

    let brief = hook(&other, "SessionStart", "after");
    assert!(brief.contains("quokka") && brief.contains(PATH), "{brief}");
    assert_eq!(column(&other.json(&["search", "quokka"])["hits"], "path"), [PATH]);
    assert!(other.mcp().call("ctx_read", json!({"slug": "terse"})).contains("is personal"));
    assert!(listed(&ben).is_empty());

    assert_eq!(other.json(&["write", "terse", "--paths", "no/such/**"])["path"], PATH);
    assert_eq!(ana.json(&["check"])["problems"], json!([]));
    assert!(!ana.json(&["status"]).to_string().contains("terse"));
    ana.json(&["mv", "terse", "brief", "--yes"]);
    assert_eq!(listed(&other), ["personal/wiki/concepts/brief.md"]);
    ana.ctx(&["mv", "brief", "wiki/concepts/brief.md", "--yes"]).fails();
    other.json(&["rm", "brief", "--yes"]);
    assert!(listed(&ana).is_empty());

    write_terse(&ana.at("../no-project"));
    assert_eq!(listed(&ana), [PATH]);
}

#[test]
fn nothing_of_it_is_in_the_project_or_its_remote() {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.write(".contexo/config.json", r#"{"remote": {"url": "origin"}, "share": "auto"}"#);
    ana.json(&["init", "--yes", "--tool", "claude"]);
    ana.save_page("use-pnpm", USE_PNPM);
    let page = json!({
        "slug": "quokka", "personal": true, "body": TERSE, "kind": "constraint",
        "tags": ["quokka"], "reasoning_summary": "A quokka is brief.",
    });
    ana.mcp().call("ctx_write_page", page);
    let rewritten =
        ana.json(&["write", "quokka", "--body", "# Be a quokka", "--supersedes", "use-pnpm"]);
    assert!(
        fs::read_to_string(rewritten["backup_file"].as_str().unwrap()).unwrap().contains("waste")
    );
    assert!(is_blocked(&ana, "npm install"));

    ana.json(&["render"]);
    ana.json(&["push"]);
    hook(&ana, "Stop", "done");
    ana.ctx(&["--json", "push", "personal/wiki/concepts/quokka.md"]).error("invalid_path", 3);
    assert!(ana.ctx(&["push", "quokka"]).ok().contains("Nothing was pushed"));
    assert_no_trace(&ana.dir, "quokka");
    ana.json(&["rm", "quokka", "--yes"]);
    assert_no_trace(&ana.dir, "quokka");
    let history = ana.git(&["--git-dir", world.remote.to_str().unwrap(), "log", "-p", "--all"]);
    assert!(history.contains("pnpm") && !history.contains("quokka"), "{history}");
}

#[test]
fn the_projects_page_of_that_slug_stays_apart() {
    let ana = World::new().member("ana");
    ana.save_page("terse", "# Commit subjects are short\n");
    write_terse(&ana);
    assert_eq!(listed(&ana), [PATH, "wiki/concepts/terse.md"]);
    assert_eq!(ana.page("terse"), "# Commit subjects are short\n");
    assert_eq!(ana.json(&["read", "terse"])["path"], "wiki/concepts/terse.md");
    assert!(ana.ctx(&["read", PATH]).ok().contains("quokka"));
    ana.json(&["check"]);
}

#[test]
fn an_agents_rule_waits_for_the_person() {
    let ana = World::new().member("ana");
    let rules = json!([{"command": "git stash", "action": "block"}]);
    let page = json!({"slug": "no-stash", "personal": true, "body": "# No stash", "rules": rules});
    ana.mcp().call("ctx_write_page", page);
    assert!(!is_blocked(&ana, "git stash"));
    ana.json(&["review", "accept", "no-stash", "--yes"]);
    assert!(is_blocked(&ana, "git stash"));

    ana.save_page("no-stash", "# Another page\n");
    assert!(is_asked(&ana, "ctx rm --personal no-stash --yes"));
    assert!(is_asked(&ana, "ctx write no-stash --personal --status superseded"));
    assert!(!is_asked(&ana, "ctx write terse --personal --body '# Terse'"));
}

#[test]
fn it_syncs_through_a_remote_of_the_persons_own() {
    let world = World::new();
    let (laptop, desktop) = (world.member("laptop"), world.member("desktop"));
    let own = world.dir.join("own.git");
    laptop.git(&["init", "-q", "--bare", own.to_str().unwrap()]);
    write_terse(&laptop);
    assert!(
        laptop.ctx(&["push", "--personal"]).fails().contains("ctx remote --personal set <url>")
    );
    for machine in [&laptop, &desktop] {
        machine.json(&["remote", "set", own.to_str().unwrap(), "--personal"]);
    }
    assert!(!laptop.read(".contexo/config.json").contains("own.git"));
    assert!(laptop.ctx(&["status", "--personal"]).ok().contains("ctx push --personal"));
    laptop.json(&["push", "--personal"]);
    desktop.json(&["pull"]);
    assert_eq!(listed(&desktop), [PATH]);

    desktop.json(&["rm", "terse", "--yes"]);
    desktop.json(&["push", "--personal"]);
    laptop.ctx(&["pull", "--background"]).ok();
    assert!(listed(&laptop).is_empty());
}
