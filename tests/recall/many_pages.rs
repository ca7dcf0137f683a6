//! Hooks in a project so large that they leave work to the background.

use std::fs::{self, File};

use serde_json::json;

use super::inject::claude;
use super::shop;
use crate::support::Person;
use crate::support::tools::wait_until;

const ABOUT_PRICES: &str = "Round the price of a discount";

fn large_shop() -> Person {
    shop_with(450)
}

fn shop_with(pages: usize) -> Person {
    let ana = shop();
    for number in 0..pages {
        ana.save_page(&format!("n{number}"), format!("# Note {number}"));
    }
    ana
}

#[test]
fn a_prompt_never_waits_for_the_index() {
    let ana = large_shop();
    let conversation = claude(&ana, "s");
    fs::create_dir_all(ana.cache_dir()).unwrap();
    let builder = File::create(ana.cache_dir().join("search.lock")).unwrap();
    builder.lock().unwrap();
    assert_eq!(conversation.prompt(ABOUT_PRICES), "");
    assert!(conversation.start("startup").contains("(prices, "));
    builder.unlock().unwrap();
    wait_until("the index is built", || conversation.prompt(ABOUT_PRICES).contains("(prices, "));

    builder.lock().unwrap();
    ana.save_page("pet", "# The quokka");
    assert!(conversation.prompt(ABOUT_PRICES).contains("(prices, "));
    fs::write(ana.cache_dir().join("search.db"), "damaged ".repeat(99)).unwrap();
    builder.unlock().unwrap();
    wait_until("the index is built again", || conversation.prompt("quokka").contains("(pet)"));
}

#[test]
fn a_start_shows_the_stale_pages_that_the_background_found() {
    let ana = large_shop();
    fs::remove_file(ana.path("db/1.sql")).unwrap();
    ana.commit("Drop the database");
    let conversation = claude(&ana, "s");
    wait_until("the page is flagged", || {
        conversation.start("startup").contains("[stale: its paths")
    });
    ana.save_page("migrations", "---\nkind: constraint\npaths: [src]\n---\n# No more SQL");
    ana.ctx(&["list"]).ok();
    let given = conversation.start("startup");
    assert!(given.contains("No more SQL") && !given.contains("[stale"), "{given}");
}

#[test]
fn a_new_page_fits_the_very_next_prompt() {
    let ana = large_shop();
    ana.ctx(&["search", "note"]).ok();
    ana.save_page("pet", "# The quokka");
    assert!(claude(&ana, "s").prompt("quokka").contains("(pet)"));
}

#[test]
fn a_rule_edited_in_place_holds_from_the_next_prompt() {
    // A prompt scans the first number of pages itself, and only requests a scan of the second.
    for pages in [450, 4100] {
        let ana = shop_with(pages);
        let conversation = claude(&ana, "s");
        for program in ["yarn", "bun", "deno"] {
            let rule =
                format!("---\nrules: [{{command: {program}, action: warn}}]\n---\n# Not that");
            ana.save_page("n1", rule);
            conversation.prompt("go ahead");
            let call = json!({"tool_name": "Bash", "tool_input": {"command": program}});
            assert!(
                conversation.send("PreToolUse", call).contains("Not that"),
                "{pages} {program}"
            );
        }
    }
}
