//! `ctx brief`.

use serde_json::json;

use super::shop;
use crate::support::column;

#[test]
fn a_focus_brings_its_pages_then_the_general_ones() {
    let ana = shop();
    ana.save_page("round", "---\npaths: [src/billing/round.ts]\n---\n# Round once");
    let brief = ana.at("src").json(&["brief", "--focus", "billing/round.ts"]);
    assert_eq!(column(&brief["pages"], "slug"), ["round", "prices", "pnpm", "webhook-retries"]);
    let text = ana.ctx(&["brief", "--focus", "src/billing"]).ok();
    assert!(
        text.contains("- Prices are integer cents (prices, decision, by bo)\n  Money never"),
        "{text}"
    );
    assert!(text.contains("ctx read") && !text.contains("Login"));
    ana.ctx(&["brief", "--json", "--focus", "../elsewhere"]).error("usage", 3);
}

#[test]
fn a_task_brings_the_pages_that_match_it() {
    let ana = shop();
    let brief = ana.json(&["brief", "--task", "switch the login to JWT"]);
    assert_eq!(column(&brief["pages"], "slug"), ["sessions", "pnpm"]);
    let text = ana.mcp().call("ctx_brief", json!({"focus": "db/2.sql"}));
    assert!(text.starts_with("- Never edit an applied migration"), "{text}");
}

#[test]
fn a_task_that_no_page_concerns_brings_nothing() {
    let brief =
        shop().json(&["brief", "--task", "add a dark theme to the settings page and test it"]);
    assert_eq!(brief["pages"], json!([]));
}

#[test]
fn superseded_and_proposed_pages_are_left_out() {
    let ana = shop();
    ana.save_page("minor", "---\nsupersedes: [prices]\n---\n# Minor units");
    ana.save_page("idea", "---\nstatus: proposed\nsupersedes: [pnpm]\n---\n# Use cents and yarn");
    ana.save_page("old", "---\nstatus: superseded\n---\n# Floats for cents");
    for arguments in
        [&["brief"][..], &["brief", "--task", "minor units in cents"], &["brief", "--focus", "src"]]
    {
        let brief = ana.json(arguments);
        let slugs = column(&brief["pages"], "slug");
        assert!(slugs.contains(&"pnpm"));
        assert!(["prices", "idea", "old"].iter().all(|slug| !slugs.contains(slug)), "{slugs:?}");
    }
}

#[test]
fn the_budget_holds_and_the_rest_is_counted() {
    let ana = shop();
    for number in 0..300 {
        ana.save_page(
            &format!("n{number}"),
            format!("# A note about topic {number}\n\n{}", "Words. ".repeat(90)),
        );
    }
    let text = ana.ctx(&["brief"]).ok();
    assert!((7800..=8000).contains(&text.len()), "{}", text.len());
    assert!(text.contains("Prices are integer cents") && text.contains("pages more did not fit"));
    assert!(ana.ctx(&["brief", "--budget", "500"]).ok().len() <= 500);
    assert!(ana.mcp().call("ctx_brief", json!({"budget": 500})).len() <= 500);
}

#[test]
fn why_joins_pages_and_blame() {
    let ana = shop();
    ana.write("src/billing/round.ts", "one\nhalf to even\n");
    let rounding = ana.commit("Round half to even");
    ana.write("src/billing/round.ts", "new\none\nhalf to even\n");
    let why = ana.at("src").json(&["why", "billing/round.ts:3"]);
    assert_eq!(column(&why["pages"], "slug"), ["prices"]);
    assert_eq!((&why["blame"]["sha"], &why["blame"]["author"]), (&json!(rounding), &json!("ana")));
    assert_eq!(column(&why["commits"], "message"), ["Round half to even", "Open the shop"]);
    assert!(ana.json(&["why", "src/billing/round.ts:1"]).get("blame").is_none());
    assert!(ana.ctx(&["why", "src/billing/round.ts:9"]).fails().contains("has 3 lines"));
    assert_eq!(ana.json(&["why", "unknown.txt"])["commits"], json!([]));
    let text = ana.mcp().call("ctx_why", json!({"path": "src/billing/round.ts:2"}));
    assert!(text.contains("Prices are integer cents") && text.contains("Last change to line 2"));
}

#[test]
fn the_disk_says_what_is_a_folder_and_what_is_in_it() {
    let ana = shop();
    ana.save_page("strict", "---\npaths: ['src/**/*.ts']\n---\n# No any");
    ana.write("src/Dockerfile", "FROM scratch");
    ana.write("src/v1.2/a.ts", "");
    for (place, pages) in
        [("src/Dockerfile", &[][..]), ("src/v1.2", &["strict"]), ("db", &["migrations"])]
    {
        assert_eq!(column(&ana.json(&["why", place])["pages"], "slug"), pages);
        assert_eq!(column(&ana.json(&["search", "--path", place])["hits"], "slug"), pages);
    }
}
