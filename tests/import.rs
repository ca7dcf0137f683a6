//! `ctx import`: rule files and other tools' records become pages.

use ctx_knowledge::page::Status;
use serde_json::json;

use crate::support::hooks::talk;
use crate::support::{World, column, token};

const CONSTRAINT: &str = "---\nid: c-1a2b3c4d\ntype: constraint\ntitle: Use pnpm\nscope: [\"**\"]\nstatus: active\nbindings:\n- kind: command\n  path: null\n  pattern: \"npm install\"\n  enforcement: block\ncreated: init\nsupersedes: null\n---\n\nTwo lock files broke the build.\n";

#[test]
fn each_agents_files_become_pages_once() {
    let ana = World::new().member("ana");
    ana.write("AGENTS.md", "# Working here\n\nRun make test.\n");
    ana.write("GEMINI.md", "# Working here\n\nRun make test.\n");
    ana.write("CLAUDE.md", "@AGENTS.md\n");
    ana.write("CLAUDE.local.md", "My own notes.\n");
    ana.write("web/AGENTS.md", "Components are functions.\n");
    ana.write(".cursor/rules/api.mdc", "---\r\ndescription: API: errors\r\nglobs: *.ts, api/**/*.{js,jsx}\r\nalwaysApply: false\r\n---\r\nReturn problem+json.\r\n");
    ana.write("web/.cursor/rules/api.mdc", "---\nglobs: *.tsx\n---\nFetch in loaders.\n");
    ana.write(
        ".github/instructions/sql.instructions.md",
        "---\napplyTo: \"db/**,*.sql\"\n---\nName every index.\n",
    );
    ana.write(".claude/rules/tests.md", "---\npaths:\n  - tests/**\n---\nNo sleeps.\n");
    let before = ana.tree();

    let first = ana.json(&["import", "--yes"]);
    let imported =
        column(&first["items"], "state").into_iter().filter(|state| *state == "imported");
    assert_eq!(imported.count(), 6, "{first}");
    let api = ana.parsed_page("api");
    assert_eq!((api.title.as_str(), api.body()), ("API: errors", "Return problem+json.\n"));
    assert_eq!(api.meta.reasoning_summary, None, "a brief would say the title twice");
    assert_eq!(api.meta.paths, ["*.ts", "api/**/*.{js,jsx}"]);
    assert!(api.front_matter().contains("alwaysApply: false"));
    assert_eq!(ana.parsed_page("rules-api").meta.paths, ["web/**/*.tsx"]);
    assert_eq!(ana.parsed_page("web-agents").meta.paths, ["web/**"]);
    assert_eq!(ana.parsed_page("sql-instructions").meta.paths, ["db/**", "*.sql"]);
    assert_eq!(ana.parsed_page("tests").meta.paths, ["tests/**"]);

    let second = ana.json(&["import", "--yes", "."]);
    assert_eq!(column(&second["items"], "state"), ["present"; 7]);
    assert_eq!(ana.tree(), before);
}

#[test]
fn decision_records_keep_their_status_and_successors() {
    let ana = World::new().member("ana");
    ana.write("doc/adr/0000-adr-template.md", "# Title\n\n* Status: proposed | accepted\n");
    ana.write("doc/adr/0001-cron.md", "# 1. Use cron\n\nDate: 2021-03-04\n\n## Status\n\nSuperceded by [2. Use a queue](0002-queue.md)\n\n## Decision\n\nCron.\n");
    ana.write("doc/adr/0002-queue.md", "# Use a queue\n\n* Status: accepted\n* Deciders: Ana, Ben\n\n## Decision Outcome\n\nA queue.\n");
    ana.write(
        "doc/adr/0003-rest.md",
        "---\nstatus: \"superseded by ADR-0004\"\ndate: 2023-01-02\n---\n# REST\n",
    );
    ana.write(
        "doc/adr/0004-grpc.md",
        "# ADR-0004: gRPC\n\n**Status:** Accepted\n**Supersedes:** ADR-3\n",
    );
    ana.write("doc/adr/20240101-cache.md", "# Cache\n\n- Status: draft\n- Tags: speed, redis\n");
    ana.ctx(&["import", "--yes", "doc/adr"]).ok();

    let statuses = ["0001-cron", "0002-queue", "0003-rest", "0004-grpc", "20240101-cache"]
        .map(|slug| ana.parsed_page(slug).meta.status);
    use Status::*;
    assert_eq!(statuses, [Superseded, Active, Superseded, Active, Proposed]);
    assert_eq!(ana.parsed_page("0002-queue").meta.supersedes, ["0001-cron"]);
    assert_eq!(ana.parsed_page("0004-grpc").meta.supersedes, ["0003-rest"]);
    assert_eq!(ana.parsed_page("20240101-cache").meta.tags, ["speed", "redis"]);
    let cron = ana.parsed_page("0001-cron");
    assert_eq!(cron.body(), ana.read("doc/adr/0001-cron.md"));
    assert_eq!(
        (cron.meta.kind.as_deref(), cron.meta.created.unwrap().date().as_str()),
        (Some("decision"), "2021-03-04")
    );
    let check = ana.json(&["check"]);
    assert_eq!((&check["pages"], &check["warnings"]), (&json!(5), &json!([])));
}

#[test]
fn a_vault_outside_the_project_comes_in_without_its_place() {
    let ana = World::new().member("ana");
    ana.write("~/vault/Billing/Price Rules.md", "---\ntags:\n  - money\ntype: moc\ncreated: last week\n---\nSee [[Tax|taxes]] and [[Nowhere]].\n");
    ana.write("~/vault/Tax.md", "VAT is rounded per line.\n");
    ana.write("~/vault/価格.md", "税込み\n");
    ana.write("~/vault/.trash/Old.md", "Gone.\n");
    ana.write("~/vault/latin.md", b"caf\xe9\n");
    let doc = ana.json(&["import", "--yes", "~/vault"]);
    assert_eq!(column(&doc["items"], "title"), ["Price Rules", "Tax", "価格"]);
    assert_eq!(column(&doc["skipped"], "file"), ["latin.md"]);
    let prices = ana.parsed_page("price-rules");
    assert_eq!(
        (prices.meta.tags, prices.meta.related),
        (vec!["money".to_owned()], vec!["tax".to_owned()])
    );
    assert!(prices.text.contains("last week") && !prices.text.contains(ana.home.to_str().unwrap()));
    assert_eq!(column(&ana.json(&["check"])["warnings"], "code"), ["broken_link"]);
    assert_eq!(
        column(&ana.json(&["import", "--yes", "~/vault/Billing"])["items"], "state"),
        ["present"]
    );
}

#[test]
fn the_stores_of_kontext_and_contextvc_keep_their_meaning() {
    let ana = World::new().member("ana");
    ana.write(".ai/README.md", "# Index\n");
    ana.write(
        ".ai/decisions/2026-01-02-floats.md",
        "---\nid: d-floats\nkind: decision\ntitle: Floats\nstatus: accepted\n---\nFloats.\n",
    );
    ana.write(".ai/decisions/2026-02-03-cents.md", "---\nkind: decision\ntitle: Prices: cents\nstatus: accepted  # agreed\npaths: [src/billing/**]\nsupersedes: [d-floats]\n---\nCents.\n");
    ana.write(".ai/learnings/locks.md", "---\nkind: learning\ntags: [pitfall]\n---\nLocks leak.\n");
    ana.write(".context/objects/constraints/use-pnpm.md", CONSTRAINT);
    ana.write(".context/objects/constraints/applied.md", "---\ntype: constraint\nscope: [db/applied/**]\nbindings: [{kind: file, path: db/applied/1.sql, enforcement: ask}]\n---\nThey have run.\n");
    assert_eq!(column(&ana.json(&["import", "--yes"])["items"], "detector"), ["kbtree"; 5]);

    let cents = ana.parsed_page("2026-02-03-cents");
    assert_eq!(
        (cents.title.as_str(), &cents.meta.paths[0]),
        ("Prices: cents", &"src/billing/**".to_owned())
    );
    assert_eq!(ana.parsed_page("2026-01-02-floats").meta.status, Status::Superseded);
    assert_eq!(ana.parsed_page("locks").meta.kind.as_deref(), Some("failure"));
    assert_eq!(ana.parsed_page("applied").meta.rules[0].path.as_deref(), Some("db/applied/**"));
    assert!(ana.page("use-pnpm").contains("- {command: npm install, action: block}"));
}

#[test]
fn no_page_is_overwritten_or_retired() {
    let ana = World::new().member("ana");
    ana.save_page("Prices", "# Ours\n");
    ana.save_page("safety", "# Also ours\n");
    ana.write("notes/prices.md", "---\nslug: safety\nsupersedes: [safety]\n---\nTheirs.\n");
    ana.ctx(&["import", "--yes", "notes"]).ok();
    assert_eq!(
        (ana.page("Prices"), ana.page("safety")),
        ("# Ours\n".into(), "# Also ours\n".into())
    );
    assert!(ana.parsed_page("notes-prices").meta.supersedes.is_empty());

    ana.json(&["write", "notes-prices", "--body", "Edited."]);
    ana.write("notes/prices.md", "Theirs, changed.\n");
    assert_eq!(column(&ana.json(&["import", "--yes", "notes"])["items"], "state"), ["changed"]);
    assert_eq!(ana.parsed_page("notes-prices").body(), "Edited.\n");
}

#[cfg(unix)]
#[test]
fn secrets_and_links_out_of_the_project_stay_out() {
    let ana = World::new().member("ana");
    ana.write("~/diary.md", "Private.\n");
    std::os::unix::fs::symlink(ana.path("~/diary.md"), ana.path("AGENTS.md")).unwrap();
    ana.write("docs/deploy.md", format!("Log in with {}.\n", token()));
    let doc = ana.json(&["import", "--yes"]);
    assert_eq!(
        (column(&doc["skipped"], "file"), &doc["items"][0]["masked"]),
        (vec!["AGENTS.md"], &json!(1))
    );
    assert!(!ana.page("deploy").contains(&token()));
    ana.ctx(&["import", "--yes", "--json", "AGENTS.md"]).error("invalid_path", 3);
}

#[test]
fn without_a_terminal_only_a_yes_or_a_pick_writes() {
    let ana = World::new().member("ana");
    for name in ["a", "b", "c"] {
        ana.write(&format!("docs/{name}.md"), name);
    }
    assert!(ana.ctx(&["import", "docs"]).fails().contains("ctx import docs --yes"));
    ana.ctx(&["import", "--json", "--pick", "2-4"]).error("usage", 3);
    ana.ctx(&["import", "--json", "--yes", "missing"]).error("not_found", 8);
    assert_eq!(column(&ana.json(&["migrate", "--list"])["items"], "state"), ["new"; 3]);
    assert_eq!(
        column(&ana.json(&["import", "--pick", "1,3"])["items"], "state"),
        ["imported", "new", "imported"]
    );
}

#[test]
fn a_repository_is_imported_by_its_url() {
    let world = World::new();
    let ben = world.clone_for("ben");
    ben.write("handbook/releases.md", "# Releases\n\nOn Tuesdays.\n");
    ben.commit("Add the handbook");
    ben.git(&["push", "-q", "origin", "main"]);
    let ana = world.newcomer("ana");
    ctx_knowledge::Project::create(&ana.dir).unwrap();
    let url = format!("file://{}", world.remote.display());
    assert_eq!(column(&ana.json(&["import", "--yes", &url])["items"], "state"), ["imported"]);
    assert_eq!(column(&ana.json(&["import", "--yes", &url])["items"], "state"), ["present"]);
}

#[test]
fn an_agent_lists_then_imports_and_its_rules_wait_for_review() {
    let ana = World::new().member("ana");
    ana.write("AGENTS.md", "# Working here\n");
    ana.write(".context/objects/constraints/use-pnpm.md", CONSTRAINT);
    let mut mcp = ana.mcp();
    let catalog = mcp.call("ctx_migrate", json!({}));
    assert!(
        catalog.contains("<MIGRATE_CATALOG count=2>") && catalog.contains("Working here"),
        "{catalog}"
    );
    assert!(!ana.path(".contexo/wiki/concepts/agents.md").exists());

    assert!(mcp.call("ctx_migrate", json!({"pick": [1, 2]})).contains("ctx review"));
    assert_eq!(ana.parsed_page("agents").title, "Working here");
    let verdict = || ana.ctx(&["precheck", "--json", "--command", "npm install"]).stdout;
    assert!(verdict().contains(r#""verdict":"allow""#));
    ana.ctx(&["review", "accept", "use-pnpm"]).ok();
    assert!(verdict().contains(r#""verdict":"block""#));
}

#[test]
fn a_rule_that_cannot_be_read_is_counted_and_costs_no_other() {
    let ana = World::new().member("ana");
    ana.write("docs/tools.md", "---\nrules:\n  - {command: npm i, action: blok}\n  - {command: yarn, action: block, unless: yarn why}\nbindings: [{pattern: x}, {kind: command, pattern: bun}]\n---\n# Tools\n");
    let item = &ana.json(&["import", "--yes", "docs/tools.md"])["items"][0];
    assert_eq!([&item["rules"], &item["unreadable_rules"]], [2, 2]);
    assert_eq!(ana.parsed_page("tools").meta.rules[0].unless, ["yarn why"]);
}

#[test]
fn several_paths_are_imported_together_and_a_file_only_once() {
    let ana = World::new().member("ana");
    ana.write("MAINTENANCE.md", "# Releases\n\nTag it.\n");
    ana.write("guides/style.md", "# Style\n\nShort.\n");
    let doc = ana.json(&["import", "--yes", "MAINTENANCE.md", "guides", "guides/style.md"]);
    assert_eq!(column(&doc["items"], "file"), ["MAINTENANCE.md", "guides/style.md"]);
}

#[test]
fn imported_and_generated_pages_owe_nothing_to_a_conversation() {
    let ana = World::new().member("ana");
    ana.write("AGENTS.md", "# Working here\n\nRun make test.\n");
    ana.write("README.md", "# Shop\n\nIt sells.\n");
    ana.write("src/jobs.rs", "");
    ana.commit(
        "Switch to a queue instead of cron\n\nWe decided so because cron ran each job twice.",
    );
    ana.json(&["import", "--yes"]);
    ana.json(&["generate", "--yes"]);
    assert!(ana.ctx(&["list"]).ok().contains("[proposed]"));
    talk(&ana, "s", "1", "Why cents?", "Floats drift.");
    assert_eq!(ana.json(&["status"])["captures"]["blocks_push"], false);

    let file = ".contexo/wiki/concepts/agents.md";
    ana.write(file, ana.read(file) + "\nPrices are cents.\n");
    let refusal = ana.ctx(&["push", "--json"]).error("distill_required", 9);
    assert_eq!(refusal["details"]["pages"], json!(["wiki/concepts/agents.md"]));
    ana.json(&["write", "why", "--type", "source", "--body", "# Why cents"]);
    ana.mcp().call("ctx_push", json!({"distill_done": true, "source_slug": "why"}));
    assert_eq!(ana.parsed_page("agents").meta.sources, ["why"]);
    assert_eq!(ana.parsed_page("readme").meta.sources, [""; 0]);
}

#[cfg(unix)]
#[test]
fn nothing_personal_is_imported_unless_it_is_named() {
    let ana = World::new().member("ana");
    for file in [".claude/rules/me.local.md", "adr/idea.local.md", ".env", "docs/real.md"] {
        ana.write(file, file);
    }
    ana.write(".gitignore", ".env\n");
    std::os::unix::fs::symlink("../.env", ana.path("docs/setup.md")).unwrap();
    let found = ana.json(&["import", "--list"]);
    assert_eq!(column(&found["items"], "file"), ["docs/real.md"]);
    assert_eq!(column(&found["skipped"], "file"), ["docs/setup.md"]);
    let named = ana.json(&["import", "--list", "adr/idea.local.md"]);
    assert_eq!(column(&named["items"], "file"), ["adr/idea.local.md"]);
}

#[test]
fn a_status_may_run_over_several_lines() {
    let ana = World::new().member("ana");
    ana.write("adr/1-cron.md", "---\nstatus: |\n  superseded by 9\n  ééééééééééé\n---\n# Cron\n");
    assert_eq!(column(&ana.json(&["import", "--list"])["items"], "status"), ["superseded"]);
}

#[test]
fn the_advised_command_imports_only_what_was_listed() {
    let ana = World::new().member("ana");
    ana.write("adr/1-cron.md", "# Cron\n");
    let advice = ana.ctx(&["import", "--detector", "decisions", "--type", "concept"]).fails();
    assert!(advice.contains("ctx import --detector decisions --type concept --yes\n"), "{advice}");
}

#[test]
fn a_rule_governs_a_folder_with_brackets_in_its_name() {
    let ana = World::new().member("ana");
    ana.write("app/[id]/edit/page.tsx", "");
    ana.write(".cursor/rules/routes.mdc", "---\nglobs: app/[id]/**/*.tsx\n---\nLoad first.\n");
    ana.ctx(&["import", "--yes"]).ok();
    assert_eq!(column(&ana.json(&["why", "app/[id]/edit/page.tsx"])["pages"], "slug"), ["routes"]);
}

#[test]
fn a_decision_that_was_undone_or_put_aside_is_not_in_force() {
    let ana = World::new().member("ana");
    ana.write("adr/1-mail.md", "# Mail\n\n## Status\n\nAccepted\n");
    ana.write("adr/2-fax.md", "# Fax\n\n## Status\n\nReverted in May.\n\nSupersedes 1\n");
    ana.write("adr/3-telex.md", "---\nstatus: shelved\nsupersedes: [1]\n---\n# Telex\n");
    ana.write("adr/rejected/4-pigeons.md", "# Pigeons\n");
    ana.json(&["import", "--yes"]);
    let statuses = ["active", "superseded", "rejected", "rejected"];
    assert_eq!(column(&ana.json(&["list"])["pages"], "status"), statuses);
}

#[test]
fn rules_and_skills_say_when_they_apply() {
    let ana = World::new().member("ana");
    ana.write(".cursor/rules/small.mdc", "---\ndescription: Any change, large or small\nglobs: *.tsx\nalwaysApply: true\n---\nChange little.\n");
    ana.write(".claude/skills/pdf/SKILL.md", "---\nname: fill-pdf\ndescription: Fills forms. Use when a PDF has fields.\n---\n## Steps\n\n# Example\n");
    ana.write("docs/locks.md", "---\ndescription: On locks\napplies_when:\n  - a job hangs, or times out\n  - adding a worker\n---\n# Locks\n");
    ana.json(&["import", "--yes", ".cursor", ".claude/skills", "docs"]);
    let small = ana.parsed_page("small").meta;
    assert_eq!((small.paths, small.when), (vec![], vec!["Any change, large or small".to_owned()]));
    let skill = ana.parsed_page("pdf");
    assert_eq!((skill.title.as_str(), skill.meta.kind.as_deref()), ("fill-pdf", Some("howto")));
    assert_eq!(skill.meta.when, ["Fills forms", "Use when a PDF has fields"]);
    assert_eq!(
        ana.parsed_page("locks").meta.when,
        ["a job hangs, or times out", "adding a worker"]
    );
}

#[test]
fn a_page_follows_its_file_until_its_text_is_edited() {
    let ana = World::new().member("ana");
    ana.write("adr/1-cron.md", "---\ntags: [jobs]\n---\n# Cron\n\nStatus: accepted\n");
    ana.json(&["import", "--yes"]);
    ana.json(&["write", "1-cron", "--tags", "ours"]);
    let rule = "rules: [{command: cron, action: block}]";
    ana.write("adr/1-cron.md", format!("---\ntags: [time]\n{rule}\n---\n# Timers\n\nHourly.\n"));
    talk(&ana, "s", "1", "Hello", "Hello");
    let page = ana.parsed_page("1-cron");
    assert_eq!((page.title.as_str(), page.body()), ("Timers", "# Timers\n\nHourly.\n"));
    assert_eq!((page.meta.tags, page.meta.rules), (vec!["ours".to_owned()], vec![]));
    assert!(ana.ctx(&["review", "list"]).ok().contains("1-cron"));

    ana.json(&["write", "1-cron", "--body", "# Ours"]);
    ana.write("adr/1-cron.md", "# Theirs\n");
    assert!(ana.ctx(&["read", "1-cron"]).ok().ends_with("# Ours\n"));
}

#[test]
fn a_pulled_page_follows_only_a_tracked_file_that_changed_here() {
    let ana = World::new().member("ana");
    ana.write(".gitignore", "ignored.md\n");
    ana.write("tracked.md", "Tracked\n");
    ana.commit("Add a note");
    for file in ["ignored.md", "untracked.md", "../outside.md"] {
        ana.write(file, "Private\n");
    }
    let pull = |file: &str, text: &str| {
        let hash = ctx_knowledge::page::body_hash(text);
        let keys = format!("imported_from: {file}\nimported_hash: x\nimported_text: '{hash}'");
        std::fs::remove_file(ana.path(".contexo/wiki/concepts/note.md")).ok();
        ana.save_page("note", format!("---\n{keys}\n---\n{text}"));
        ana.json(&["list"]);
        ana.parsed_page("note").body().to_owned()
    };
    for file in ["ignored.md", "untracked.md", "../outside.md"] {
        assert_eq!(pull(file, "Theirs\n"), "Theirs\n", "{file}");
    }
    assert_eq!(pull("tracked.md", "Older\n"), "Tracked\n");
    assert_eq!(pull("tracked.md", "Newer\n"), "Newer\n");
}

#[test]
fn a_memory_index_becomes_a_page_only_if_it_has_notes_of_its_own() {
    let ana = World::new().member("ana");
    let index = "# Memory\n\n- [Database](database.md) — tests use a real one\n";
    ana.write("~/memory/database.md", "# Tests use a real database\n");
    let files = |text: &str| {
        ana.write("~/memory/MEMORY.md", text);
        let found = ana.json(&["import", "--dry-run", ana.path("~/memory").to_str().unwrap()]);
        column(&found["items"], "file").len()
    };
    assert_eq!((files(index), files(&format!("{index}- Deploy on Mondays.\n"))), (1, 2));
}
