//! `ctx check`.

use serde_json::Value;

use crate::support::{Person, USE_PNPM, World, column, token};

/// Each problem as `file:line code`.
fn problems(person: &Person) -> Vec<String> {
    let run = person.ctx(&["check", "--json"]);
    run.error("check_failed", 9);
    assert!(!run.stdout.contains(&token()) && !run.stderr.contains(&token()));
    let doc: Value = serde_json::from_str(&run.stdout).unwrap();
    let problems = doc["problems"].as_array().unwrap().iter();
    let files = column(&doc["problems"], "file")
        .into_iter()
        .map(|file| file.trim_start_matches(".contexo/wiki/"));
    problems
        .zip(files)
        .map(|(problem, file)| {
            format!(
                "{file}:{} {}",
                problem["line"].as_u64().unwrap_or(0),
                problem["code"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn sound_pages_pass() {
    let ana = World::new().member("ana");
    ana.write("src/billing/tax rules.rs", "");
    ana.save_page("tax", "Tax rules\n=======\n\n`[[code]]`, [[ -f shell ]], [out](https://example.com), [up](#tax-rules), <a@example.com>\n");
    ana.save_page("prices", "---\nrelated: [tax]\npaths: [src/billing/**, '*.rs']\nrules: [{path: .env, action: block}]\nlinks: [{type: see, to: 'pr:12'}]\n---\n[[Tax rules|tax]], [tax](tax.md#top), [code](src/billing/tax%20rules.rs#L1)\n");
    ana.save_page("old", "---\nstatus: superseded\npaths: [gone/**]\n---\n[gone](gone/a.rs)\n");
    assert_eq!(ana.json(&["check"])["pages"], 3);
}

#[test]
fn each_fault_is_named_with_its_place() {
    let ana = World::new().member("ana");
    ana.save_page("invalid", "---\ntitle: Fix: x\n---\n");
    ana.save_page("twin", "One\n");
    ana.write(".contexo/wiki/entities/twin.md", "Other\n");
    ana.save_page("links", "---\nrelated: [nobody]\n---\n[[nowhere]]\n[code](src/gone.rs)\n");
    ana.save_page("leak", format!("# Deploy\n\nUse {}\n", token()));
    ana.save_page("merged", "# A\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n");
    ana.save_page("moved", "---\npaths: [src/old/**]\n---\n");
    ana.save_page("no slug", "Text\n");
    let expected = [
        "concepts/invalid.md:2 invalid_page",
        "concepts/leak.md:3 secret",
        "concepts/links.md:2 broken_link",
        "concepts/links.md:4 broken_link",
        "concepts/links.md:5 broken_link",
        "concepts/merged.md:2 conflict_marker",
        "concepts/moved.md:0 unmatched_path",
        "concepts/no slug.md:0 invalid_page",
        "entities/twin.md:0 duplicate_slug",
    ];
    assert_eq!(problems(&ana), expected);
    assert_eq!(ana.ctx(&["check"]).code, 1);
}

#[test]
fn a_block_drifts_when_it_or_a_page_is_edited() {
    let ana = World::new().member("ana");
    ana.save_page("use-pnpm", USE_PNPM);
    ana.ctx(&["check"]).ok();
    ana.ctx(&["render"]).ok();
    let rendered = ana.read("AGENTS.md");
    ana.write("AGENTS.md", format!("{rendered}My own line.\n").replace('\n', "\r\n"));
    ana.ctx(&["check"]).ok();

    ana.write("AGENTS.md", rendered.replace("Never", "Always"));
    assert_eq!(problems(&ana), ["AGENTS.md:1 render_drift"]);
    ana.write("AGENTS.md", rendered.replace("<!-- contexo:end -->", ""));
    assert_eq!(problems(&ana), ["AGENTS.md:0 render_drift"]);
    ana.write("AGENTS.md", &rendered);
    ana.save_page("use-pnpm", USE_PNPM.replace("block", "warn"));
    assert_eq!(problems(&ana), ["AGENTS.md:1 render_drift"]);
    ana.ctx(&["render"]).ok();
    ana.ctx(&["check"]).ok();
}

#[test]
fn only_the_projects_own_git_ignore_files_hide_its_code() {
    let world = World::new();
    let (in_git, outside_git) = (world.member("ana"), world.newcomer("ben"));
    for person in [in_git.at("~/shop"), outside_git.at("~/shop"), in_git] {
        if person.name == "ana" {
            person.git(&["init", "-q"]);
        } else {
            person.at("~/").git(&["init", "-q"]);
        }
        person.write("~/.gitignore", "*\n");
        person.write(".ignore", "src\n");
        person.write(".gitignore", "docs/mine.md\n");
        for file in ["src/a.rs", "docs/mine.md", "docs/setup.md"] {
            person.write(file, file);
        }
        person.save_page("code", "---\npaths: ['src/*.rs', '*.rs']\n---\n");
        person.ctx(&["check"]).ok();
        assert_eq!(column(&person.json(&["import", "--list"])["items"], "file"), ["docs/setup.md"]);
    }
}

#[test]
fn a_title_in_supersedes_is_a_problem() {
    let ana = World::new().member("ana");
    ana.save_page("old", "# Use npm");
    ana.save_page("new", "---\nsupersedes: [Use npm]\nrelated: [Use npm]\n---\n# Use bun");
    assert_eq!(problems(&ana), ["concepts/new.md:2 broken_link"]);
}

#[test]
fn near_duplicates_are_warned_of_until_one_is_superseded() {
    let ana = World::new().member("ana");
    let cents = "# Prices are kept in integer cents\n\nMoney must never touch floating point.";
    ana.save_page("a-prices", "# Prices are integer cents\n\nMoney never touches floating point.");
    ana.save_page("cents", cents);
    ana.save_page(
        "format",
        "# Prices are shown with the shop's currency\n\nThe symbol goes first.",
    );
    ana.write(".contexo/raw/sessions/why.md", cents);
    let warnings = ana.json(&["check"])["warnings"].clone();
    assert_eq!(column(&warnings, "file"), [".contexo/wiki/concepts/cents.md"]);
    assert!(column(&warnings, "message")[0].contains("a-prices.md"));
    ana.json(&["write", "cents", "--supersedes", "a-prices"]);
    assert_eq!(ana.json(&["check"])["warnings"], serde_json::json!([]));
}

#[test]
fn the_check_the_status_and_a_write_agree_on_which_globs_have_files() {
    let ana = World::new().member("ana");
    ana.write(".gitignore", "dist\n");
    for file in ["src/tracked.rs", "src/deleted.rs", "dist/built.js"] {
        ana.write(file, "");
    }
    ana.commit("Add files");
    std::fs::remove_file(ana.path("src/deleted.rs")).unwrap();
    ana.write("src/new/untracked.rs", "");
    ana.write("inner/nested.rs", "");
    ana.at("inner").git(&["init", "-q"]);
    for (glob, has_files) in [
        ("**/track*", true),
        ("src/**/untrack*", true),
        ("**/nested.*", true),
        ("dist/**", true),
        ("**/delet*", false),
        ("gone/*.rs", false),
    ] {
        let written = ana.json(&["write", "page", "--paths", glob, "--body", "# Page"]);
        assert_eq!(written["warnings"][0].is_null(), has_files, "{glob}");
        assert_eq!(ana.ctx(&["check"]).code == 0, has_files, "{glob}");
        assert_eq!(!ana.ctx(&["status", "--offline"]).ok().contains("stale"), has_files, "{glob}");
    }
}
