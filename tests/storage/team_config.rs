//! The committed config reaches teammates, and can do little without their consent.

use ctx_knowledge::consent;

use super::*;

/// What a first start says, with the pull that the other tests switch off.
fn start(person: &Person) -> String {
    hook(&person.with("CONTEXO_AUTO_PULL", "1"), "SessionStart", "s")
}

#[test]
fn a_fresh_clone_needs_no_init() {
    let world = World::new();
    founder(&world);
    let ben = world.clone_for("ben");
    let said = start(&ben);
    assert!(said.contains("use-pnpm") || said.contains("still getting"), "{said}");
    crate::support::tools::wait_until("the rule holds", || rule_holds(&ben));
    assert_eq!(ben.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_first_start_gets_the_pages_whatever_ran_before() {
    let world = World::new();
    founder(&world);
    for command in [&["status"][..], &["push"], &["remote", "set", "origin"]] {
        let ben = world.clone_for(command[0]);
        ben.save_page(command[0], "# Mine\n");
        ben.json(command);
        let said = start(&ben);
        assert!(said.contains("use-pnpm") || said.contains("still getting"), "{command:?}: {said}");
    }
}

#[test]
fn the_first_start_does_not_take_a_running_pull_for_a_finished_one() {
    let world = World::new();
    founder(&world);
    let ben = world.clone_for("ben");
    ben.json(&["status"]);
    let running = std::fs::File::create(ben.path("~private/background-pull.lock")).unwrap();
    running.lock().unwrap();
    assert!(start(&ben).contains("still getting"));
}

#[test]
fn list_and_search_point_to_pull_until_one_has_run() {
    let world = World::new();
    let hints = |person: &Person| {
        [&["list"][..], &["search", "wombat"]].map(|it| person.ctx(it).ok().contains("`ctx pull`"))
    };
    assert_eq!(hints(&founder(&world)), [false; 2], "init pulled from the empty remote");
    let ben = world.clone_for("ben");
    ben.json(&["status"]);
    assert_eq!(hints(&ben), [true; 2]);
    ben.json(&["pull"]);
    assert_eq!(hints(&ben), [false; 2]);
}

#[test]
fn a_clone_that_cannot_set_itself_up_says_so() {
    let world = World::new();
    founder(&world);
    let ben = world.clone_for("ben");
    ben.git(&["remote", "set-url", "origin", "../gone.git"]);
    let said = start(&ben);
    assert!(said.contains("`ctx pull`") || said.contains("still getting"), "{said}");

    let eve = world.clone_for("eve");
    eve.git(&["rm", "-rq", ".contexo"]);
    assert!(start(&eve).contains("`ctx init`"));
    assert_eq!(start(&world.newcomer("unwired")).trim(), "");
}

#[test]
fn another_remote_needs_consent_and_origin_is_never_the_fallback() {
    let world = World::new();
    let ana = founder(&world);
    let with_origin = ana.read(".contexo/config.json");
    ana.git(&["init", "-q", "--bare", "../private.git"]);
    ana.json(&["remote", "set", "../private.git"]);
    publish(&ana);

    let ben = world.clone_for("ben");
    ben.save_page("margins", "# Margins\n");
    assert!(start(&ben).contains("`ctx init`"));
    for command in ["pull", "push"] {
        assert_eq!(ben.ctx(&["--json", command]).error("untrusted", 9)["advice"][0], "ctx init");
    }
    assert!(ben.ctx(&["init", "--tool", "claude"]).fails().contains("private.git"));
    init(&ben);
    ben.json(&["push"]);
    let pages = |remote: &str| ana.git(&["--git-dir", remote, "ls-tree", "-r", "contexo-pages"]);
    assert!(pages("../private.git").contains("margins"));

    ben.write(".contexo/config.json", with_origin);
    ben.ctx(&["--json", "push"]).error("untrusted", 9);
    assert!(!pages(world.remote.to_str().unwrap()).contains("margins"));
}

#[test]
fn sharing_unasked_needs_each_persons_consent() {
    let world = World::new();
    let ana = founder(&world);
    ana.write(".contexo/config.json", r#"{"remote": {"url": "origin"}, "share": "auto"}"#);
    ana.write(".contexo/.local/consent.json", r#"{"share": "auto"}"#);
    let shares = || consent::shares_unasked(&ana.project()).unwrap();
    assert!(!shares());
    assert!(ana.ctx(&["init", "--tool", "claude"]).fails().contains("without asking"));
    init(&ana);
    assert!(shares());
    ana.write("~private/settings.json", r#"{"share": "ask"}"#);
    assert!(!shares());
}

#[test]
fn a_persons_switches_stay_out_of_the_commits() {
    let ana = founder(&World::new());
    ana.json(&["injections", "--off", "start"]);
    assert!(!hook(&ana, "SessionStart", "s").contains("use-pnpm"));
    assert_eq!(ana.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_older_commit_keeps_the_remote_and_ignores_the_pages() {
    let ana = World::new().clone_for("ana");
    let older = ana.commit("Start");
    init(&ana);
    ana.commit("Set up ctx");
    ana.git(&["switch", "-q", "--detach", &older]);
    ana.save_page("prices", "# Prices\n");
    assert_eq!(column(&ana.json(&["push"])["pushed"], "path"), ["wiki/concepts/prices.md"]);
    assert_eq!(ana.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_unknown_setting_is_named() {
    let ana = founder(&World::new());
    ana.write(".contexo/config.json", r#"{"inject": {"hand_off": false}, "remot": null}"#);
    ana.write("~private/settings.json", r#"{"Share": "ask"}"#);
    assert!(ana.ctx(&["check"]).ok().contains(".contexo/config.json: `inject.hand_off`"));
    let said = ana.ctx(&["doctor", "--offline"]).stdout;
    assert!(
        ["`inject.hand_off`", "`remot`", "`Share`"].iter().all(|key| said.contains(key)),
        "{said}"
    );
}

#[test]
fn the_closing_list_of_init_is_short_with_five_agents() {
    let ana = World::new().clone_for("ana");
    let said = ana.ctx(&["init", "--yes", "--tool", "claude,codex,cursor,gemini,copilot"]).ok();
    assert!(said.split_once("Still to do\n").unwrap().1.lines().count() <= 3, "{said}");
}
