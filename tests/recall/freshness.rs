//! Whether a page is still true: drift, confirm, challenge and verify.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use super::shop;
use crate::support::{Person, column};

fn change(person: &Person, file: &str, times: usize) {
    for _ in 0..times {
        person.write(file, person.read(file) + "more\n");
        person.commit("Change it");
    }
}

fn stale(person: &Person, slug: &str) -> Option<String> {
    let brief = person.json(&["brief"]);
    let page = brief["pages"].as_array().unwrap().iter().find(|page| page["slug"] == slug).unwrap();
    page["stale"].as_str().map(str::to_owned)
}

#[test]
fn twenty_commits_flag_a_page_until_it_is_confirmed() {
    let ana = shop();
    ana.ctx(&["confirm", "prices"]).ok();
    change(&ana, "src/billing/round.ts", 19);
    change(&ana, "db/1.sql", 1);
    assert_eq!(stale(&ana, "prices"), None);
    change(&ana, "src/billing/round.ts", 1);
    assert!(
        ana.ctx(&["brief"])
            .ok()
            .contains("[stale: 20 commits changed its paths since it was confirmed]")
    );
    assert!(ana.ctx(&["status", "--offline"]).ok().contains("prices may be stale: 20 commits"));
    ana.ctx(&["confirm", "prices"]).ok();
    assert_eq!(stale(&ana, "prices"), None);
}

#[test]
fn a_page_never_confirmed_counts_from_when_it_was_written() {
    let ana = shop();
    ana.write(".contexo/config.json", r#"{"stale_after_commits": 3}"#);
    ana.save_page("later", "---\nupdated: 2200-01-01\npaths: [src]\n---\n# Later");
    change(&ana, "src/auth/login.ts", 3);
    assert!(stale(&ana, "sessions").unwrap().ends_with("since it was written"));
    assert_eq!((stale(&ana, "later"), stale(&ana, "prices")), (None, None));
}

#[test]
fn a_page_whose_code_is_gone_is_flagged() {
    let ana = shop();
    assert_eq!(stale(&ana, "migrations"), None);
    for file in ["src/billing/round.ts", "db/1.sql"] {
        fs::remove_file(ana.path(file)).unwrap();
    }
    assert_eq!(stale(&ana, "prices").unwrap(), "its paths match no file (src/billing/**)");
    assert!(stale(&ana, "migrations").is_some() && stale(&ana, "sessions").is_none());
    assert!(ana.ctx(&["status", "--offline"]).ok().contains("correct its `paths`"));
}

#[test]
fn among_many_pages_just_those_without_tracked_or_untracked_files_are_flagged() {
    let ana = shop();
    for number in 0..150 {
        ana.save_page(
            &format!("p{number}"),
            format!("---\npaths: ['src/**/n{number}-*']\n---\n# Page"),
        );
        if number % 3 > 0 {
            ana.write(&format!("src/billing/n{number}-a.ts"), "");
        }
        if number == 100 {
            ana.commit("Add some of the files");
        }
    }
    let why = ana.json(&["why", "src"]);
    let numbered = why["pages"].as_array().unwrap().iter().filter_map(|page| {
        let number: usize = page["slug"].as_str()?.strip_prefix('p')?.parse().ok()?;
        Some((number, page["stale"].is_string()))
    });
    let expected = (0..150).map(|number| (number, number % 3 == 0));
    assert_eq!(BTreeMap::from_iter(numbered), BTreeMap::from_iter(expected));
}

#[test]
fn drift_lists_what_a_branch_changed_and_did_not_confirm() {
    let ana = shop();
    assert_eq!(ana.json(&["drift"])["pages"], json!([]));
    ana.git(&["switch", "-qc", "refunds"]);
    change(&ana, "src/billing/round.ts", 2);
    ana.git(&["switch", "-q", "main"]);
    change(&ana, "db/1.sql", 1);
    ana.git(&["switch", "-q", "refunds"]);
    ana.git(&["merge", "-q", "--no-edit", "main"]);
    let drift = ana.json(&["drift"]);
    assert_eq!(column(&drift["pages"], "slug"), ["prices"]);
    assert_eq!(drift["pages"][0]["files"], json!(["src/billing/round.ts"]));
    ana.ctx(&["drift", "--check", "--json"]).error("check_failed", 9);
    ana.ctx(&["confirm", "prices"]).ok();
    ana.ctx(&["drift", "--check"]).ok();
    ana.git(&["rebase", "-q", "main"]);
    ana.ctx(&["drift", "--check"]).ok();
    ana.ctx(&["confirm", "prices"]).ok();
    change(&ana, "src/billing/round.ts", 1);
    assert_eq!(ana.json(&["drift"])["pages"][0]["commits"].as_array().unwrap().len(), 1);
    ana.ctx(&["drift", "--json", "--base", "nowhere"]).error("sha_not_found", 8);
}

#[test]
fn a_challenge_shows_until_it_is_answered_and_keeps_the_rest_of_the_page() {
    let ana = shop();
    ana.save_page("tax", "---\r\nmine: 1 # kept\r\n---\r\n# Tax\r\n");
    ana.ctx(&["challenge", "tax", "rates: changed"]).ok();
    assert!(ana.ctx(&["brief"]).ok().contains("Tax (tax) [challenged: rates: changed (ana, "));
    assert!(ana.mcp().call("ctx_confirm", json!({"slug": "tax"})).contains("Confirmed tax"));
    let page = ana.page("tax");
    assert!(page.starts_with("---\r\nmine: 1 # kept\r\n") && !page.contains("challenge"), "{page}");
    assert!(page.contains(&ana.git(&["rev-parse", "HEAD"])));
}

#[test]
fn no_answer_puts_a_proposal_in_force() {
    let ana = shop();
    let proposal = "---\nstatus: proposed\n---\n# Idea\n";
    ana.save_page("idea", proposal);
    assert!(ana.mcp().try_call("ctx_confirm", json!({"slug": "idea", "challenge": "no"})).is_err());
    ana.ctx(&["confirm", "idea"]).fails();
    assert_eq!(ana.page("idea"), proposal);
}

#[test]
fn verify_runs_only_the_exact_text_that_was_trusted() {
    let ana = shop();
    let prove =
        |command: &str| ana.save_page("proof", format!("---\nverify: {command}\n---\n# Proof\n"));
    prove("echo 1 > ran");
    ana.ctx(&["verify", "--json"]).error("untrusted", 9);
    assert!(ana.ctx(&["trust"]).fails().contains("echo 1 > ran"));
    ana.ctx(&["verify", "proof"]).fails();
    assert!(!ana.path("ran").exists());

    ana.ctx(&["trust", "--yes", "proof"]).ok();
    assert_eq!(column(&ana.at("src").json(&["verify"])["pages"], "outcome"), ["passed"]);
    assert!(ana.path("ran").exists() && ana.page("proof").contains("verified"));

    prove("echo broken && exit 4");
    ana.ctx(&["verify", "--json"]).error("untrusted", 9);
    ana.ctx(&["trust", "--verify", "--yes"]).ok();
    let failed = ana.ctx(&["verify", "--json"]);
    failed.error("check_failed", 9);
    assert!(failed.stdout.contains("4\\nbroken") && !ana.page("proof").contains("verified"));

    prove("echo another");
    ana.ctx(&["trust", "--revoke"]).ok();
    prove("echo broken && exit 4");
    ana.ctx(&["verify", "--json"]).error("untrusted", 9);
}

#[test]
fn confirming_before_the_commit_is_pointed_out() {
    let ana = shop();
    ana.write("db/1.sql", "other code");
    assert_eq!(ana.json(&["confirm", "prices"])["warnings"], json!([]));
    ana.write("src/billing/round.ts", "changed");
    let told = ana.ctx(&["confirm", "prices"]).ok();
    assert!(told.contains("src/billing/round.ts has changes that are not committed"), "{told}");
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_a_verify_command_and_challenges_nothing() {
    use crate::support::tools;
    let ana = shop();
    let command = "trap 'touch ended' TERM; touch begun; sleep 60";
    ana.save_page("proof", format!("---\nverify: {command}\n---\n# Proof\n"));
    ana.json(&["trust", "--yes"]);
    let mut verify = tools::Background::start(&mut ana.ctx_command(&["verify"]));
    tools::wait_until("the command runs", || ana.path("begun").exists());
    crate::support::Run::of(
        ana.command("sh").args(["-c", &format!("kill -INT {}", verify.0.id())]),
    )
    .ok();
    assert_eq!(verify.0.wait().unwrap().code(), Some(130));
    assert!(ana.path("ended").exists() && !ana.page("proof").contains("challenge"));
}
