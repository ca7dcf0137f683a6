//! What a newcomer is told after a wrong guess.

use crate::support::World;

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
