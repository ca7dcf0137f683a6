//! What a newcomer is told after a wrong guess.

use crate::support::{World, column};

#[test]
fn a_command_of_other_tools_leads_to_ours() {
    let ana = World::new().newcomer("ana");
    let told = ana.ctx(&["delete", "status"]).fails();
    assert!(told.contains("--status superseded") && !told.contains("generate"), "{told}");
    assert!(ana.ctx(&["stauts"]).fails().contains("'status'"));
    assert!(!ana.ctx(&["graph", "delete"]).fails().contains("superseded"));
}

#[test]
fn a_misused_command_shows_its_examples() {
    let ana = World::new().newcomer("ana");
    assert_eq!(ana.ctx(&["show", "prices"]).error("usage", 3)["advice"][0], "ctx show --help");
    let told = ana.ctx(&["precheck", "git push"]).fails();
    assert!(told.contains("\n  ctx precheck --command 'npm install'\n"), "{told}");
}

#[test]
fn a_mistyped_slug_names_the_near_pages() {
    let ana = World::new().member("ana");
    ana.save_page("rehash-lock", "# Lock");
    ana.save_page("prices", "# Prices");
    for command in [["read", "Rehash"], ["history", "rehash-lokc"], ["push", "lock"]] {
        let told = ana.ctx(&command).fails();
        assert!(told.contains("did you mean wiki/concepts/rehash-lock.md?"), "{told}");
    }
    assert!(!ana.ctx(&["read", "origin"]).fails().contains("did you mean"));
}

#[test]
fn a_command_with_optional_subcommands_takes_yes_too() {
    let ana = World::new().member("ana");
    for command in ["remote", "review"] {
        ana.json(&[command, "--yes"]);
    }
}

#[test]
fn a_write_to_nearly_a_pages_slug_makes_no_second_page() {
    let ana = World::new().member("ana");
    ana.save_page("prices", "# Prices");
    let told = ana.ctx(&["write", "pricez", "--status", "superseded"]).fails();
    assert!(told.contains("did you mean wiki/concepts/prices.md?"), "{told}");
    if !ana.path(".contexo/wiki/concepts/Prices.md").exists() {
        assert!(ana.ctx(&["write", "Prices", "--body", "# P"]).fails().contains("letter case"));
    }
    assert_eq!(column(&ana.json(&["list"])["pages"], "slug"), ["prices"]);
    assert!(ana.ctx(&["write", "a", "--type", "decision"]).fails().contains("`kind`"));
}

#[test]
fn keys_that_do_nothing_are_named() {
    let ana = World::new().member("ana");
    ana.save_page("floats", "# Floats");
    let page = "---\nRule: [{command: npm, action: block}]\nsupersedes: [floats, flaots]\n---\n# A";
    let warnings = &ana.json(&["write", "a", "--body", page])["warnings"];
    assert_eq!(
        column(warnings, "message"),
        [
            "supersedes: there is no page `flaots`, so none is retired",
            "`rule` has no effect; did you mean `rules`?"
        ]
    );
}

#[test]
fn a_page_in_a_folder_of_ones_own_is_not_passed_over_in_silence() {
    let ana = World::new().member("ana");
    ana.save_page("prices", "# Prices");
    ana.write(".contexo/wiki/decisions/queue.md", "# Queue");
    ana.write(".contexo/wiki/cron.md", "# Cron");
    let status = ana.json(&["status", "--offline"]);
    assert_eq!((&status["counts"]["invalid"], &status["counts"]["new"]), (&2.into(), &1.into()));
}

#[test]
fn words_in_place_of_a_path_are_pointed_out() {
    let ana = World::new().member("ana");
    ana.write("src/a.rs", "");
    assert!(ana.ctx(&["brief", "refunds"]).stderr.contains("refunds; --task"));
    assert!(ana.ctx(&["why", "cents"]).stderr.contains("cents; `ctx search`"));
    assert_eq!(ana.at("src").ctx(&["brief", "a.rs", "src", ".", "..", "*.sql"]).stderr, "");
}
