//! Pages that follow branches, and the change of mode.

use serde_json::json;

use crate::support::{USE_PNPM, World, column};

#[test]
fn only_pages_and_settings_are_committed() {
    let ana = World::new().in_repo_member("ana");
    ana.ctx(&["write", "prices", "--body", "# Prices"]).ok();
    ana.write(".contexo/wiki/concepts/.prices.md.swp", "");
    ana.write(".contexo/credentials.json", "{}");
    ana.commit("Add a page");
    assert_eq!(
        ana.git(&["ls-files"]),
        ".contexo/.gitignore\n.contexo/config.json\n.contexo/wiki/concepts/prices.md"
    );
}

#[test]
fn private_files_stay_ignored_on_a_branch_from_before_the_switch() {
    let ana = World::new().member("ana");
    let before = ana.commit("Start");
    ana.ctx(&["mode", "in-repo"]).ok();
    ana.ctx(&["write", "prices", "--body", "# Prices"]).ok();
    ana.commit("Keep pages with the code");
    ana.git(&["switch", "-q", "--detach", &before]);
    let untracked = ana.git(&["status", "--porcelain", "-uall"]);
    assert!(ana.path(".contexo/.sync").exists() && !untracked.contains(".sync"), "{untracked}");
}

#[test]
fn rules_and_search_follow_the_branch() {
    let ana = World::new().in_repo_member("ana");
    let verdict = || ana.ctx(&["precheck", "--json", "--command", "npm install"]).stdout;
    ana.git(&["switch", "-q", "-c", "pnpm"]);
    ana.save_page("use-pnpm", USE_PNPM);
    ana.commit("Use pnpm");
    assert!(verdict().contains(r#""verdict":"block""#));
    assert_eq!(column(&ana.json(&["search", "lock files"])["hits"], "slug"), ["use-pnpm"]);
    assert!(ana.ctx(&["history", "use-pnpm"]).ok().contains("Use pnpm"));
    ana.git(&["switch", "-q", "main"]);
    assert!(verdict().contains(r#""verdict":"allow""#));
    assert_eq!(ana.json(&["search", "lock files"])["hits"], json!([]));
}

#[test]
#[cfg(unix)]
fn a_project_switches_both_ways_without_losing_a_page() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    ben.save_page("use-pnpm", USE_PNPM);
    ben.ctx(&["push", "--yes"]).ok();
    assert_eq!(ana.json(&["mode", "in-repo"])["changed"], true);
    assert_eq!(ana.page("use-pnpm"), USE_PNPM);
    ana.save_page("prices", "# Prices\n");
    ana.commit("Keep pages with the code");

    let back = ana.json(&["mode", "branch"]);
    for step in back["next_steps"].as_array().unwrap() {
        crate::support::Run::of(ana.command("sh").args(["-c", step.as_str().unwrap()])).ok();
    }
    assert_eq!(
        (ana.git(&["ls-files"]), ana.git(&["status", "--porcelain"])),
        (".contexo/config.json".to_owned(), String::new())
    );
    ben.ctx(&["pull"]).ok();
    assert_eq!(ben.page("prices"), "# Prices\n");
}

#[test]
fn an_ignore_line_of_the_projects_is_named_and_left() {
    let ana = World::new().member("ana");
    ana.write(".gitignore", "target/\n.contexo/\n");
    let doc = ana.json(&["mode", "in-repo"]);
    assert!(column(&doc["warnings"], "message")[0].contains(".gitignore:2"), "{doc}");
    assert_eq!(ana.read(".gitignore"), "target/\n.contexo/\n");
}

/// ContextVC's first workflow: init, adopt, render, check and install.
#[test]
fn an_existing_repository_is_bootstrapped() {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.write("api/orders.ts", "");
    ana.write("AGENTS.md", "# Working here\n\nRun make test.\n");
    ana.write("CLAUDE.md", "Answer briefly.\n");
    ana.write(
        ".cursor/rules/api.mdc",
        "---\ndescription: API errors\nglobs: api/**/*.ts\n---\nReturn problem+json.\n",
    );
    ana.commit("Start");
    let before = ana.tree();

    ana.ctx(&["init", "--in-repo", "--yes", "--no-hooks", "--no-mcp"]).ok();
    assert_eq!(ana.json(&["import", "--yes"])["items"].as_array().unwrap().len(), 3);
    ana.ctx(&["render"]).ok();
    assert_eq!(ana.json(&["check"])["pages"], 3);
    ana.ctx(&["mcp", "install", "--tool", "claude"]).ok();
    ana.ctx(&["hooks", "install", "--tool", "claude"]).ok();
    ana.ctx(&["git-hooks", "install"]).ok();
    assert!(ana.read("AGENTS.md").contains("For `api/**/*.ts`, follow `.cursor/rules/api.mdc`."));
    assert!(
        ana.read(".mcp.json").contains("contexo")
            && ana.read(".claude/settings.json").contains("ctx hooks run")
    );
    ana.commit("Adopt ctx");
    ana.git(&["push", "-q", "origin", "main"]);

    let ci = world.clone_for("ci");
    ci.ctx(&["check"]).ok();
    ci.save_page("use-pnpm", USE_PNPM);
    assert!(ci.ctx(&["check"]).stdout.contains("ctx render"));

    ana.ctx(&["detach", "--yes"]).ok();
    assert_eq!(ana.tree(), before);
    assert!(!ana.path(".git/hooks/pre-commit").exists());
}
