//! `ctx search`.

use std::fs;

use serde_json::json;

use super::shop;
use crate::support::{Person, column};

pub fn slugs(person: &Person, arguments: &[&str]) -> Vec<String> {
    let found = person.json(&[&["search"], arguments].concat());
    column(&found["hits"], "slug").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_whole_question_finds_its_page_and_shows_the_passage() {
    let ana = shop();
    let found = ana.json(&["search", "--limit", "1", "--", "Why was a customer charged twice?!"]);
    let hit = &found["hits"][0];
    assert_eq!(column(&found["hits"], "path"), ["wiki/concepts/webhook-retries.md"]);
    assert_eq!(hit["title"], "Stripe webhooks are delivered more than once");
    assert!(hit["score"].as_f64().unwrap() > 0.0);
    assert!(hit["snippet"].as_str().unwrap().contains("charged a customer twice"), "{hit}");
}

#[test]
fn an_abbreviation_is_found_by_its_plural_and_back() {
    let ana = shop();
    ana.save_page("edge", "# Edge\n\nThe CDN checks JWTs over HTTPS.");
    for question in ["jwt", "CDNs"] {
        assert!(slugs(&ana, &[question]).contains(&"edge".to_owned()), "{question}");
    }
}

#[test]
fn a_snippet_has_no_marks_of_markdown_and_keeps_those_of_code() {
    let ana = shop();
    let snippet = |body: &str| {
        ana.save_page("pet", format!("# Pet\n\n{body}"));
        ana.json(&["search", "quokka"])["hits"][0]["snippet"].take()
    };
    assert_eq!(
        snippet(
            "## Why\n**Never** feed a `quokka`:\n- [nuts](nuts.md)\n- *bread*\n\n> See [[prices]]."
        ),
        "Why: Never feed a quokka: nuts; bread; See prices."
    );
    let code = "The quokka has __init__.py, a*b*c, src/**/a and lib/**/b, and Vec<T>.";
    assert_eq!(snippet(code), code);
    let script = format!("```sh\n{}# quokka **/*.rs\n```", "make all\n".repeat(50));
    assert_eq!(snippet(&script), "# quokka **/*.rs");
    let after_blob = format!("![](data:{})\n\n{}\n\nA quokka.", "a".repeat(9000), "b".repeat(9000));
    assert_eq!(snippet(&after_blob), "A quokka.");
}

#[test]
fn no_text_is_a_syntax_error() {
    let ana = shop();
    for text in
        ["\"", "-- * ( NEAR", "a:b OR NOT", "'; DROP TABLE terms", "🦀", "", &"x ".repeat(30_000)]
    {
        ana.json(&["search", "--", text]);
    }
    assert_eq!(slugs(&ana, &["--", "-\"floating* (point"]), ["prices"]);
    assert!(slugs(&ana, &["zeppelin"]).is_empty());
}

#[test]
fn identifiers_and_other_scripts_are_found_in_any_spelling() {
    let ana = shop();
    ana.save_page("carrier", "# Carrier\n\nCall `parseRetryAfter` and MAX_LABEL_SIZE.");
    ana.save_page("decoy", "# Notes\n\nAfter a retry we parse the label, whatever its size.");
    ana.save_page("zh", "# 缓存\n\n数据库连接池不能超过二十个。");
    ana.save_page("ja", "# メモ\n\n決済のタイムアウトは三十秒です。");
    ana.save_page("ko", "# 메모\n\n결제를 취소하면 환불됩니다.");
    ana.save_page("ru", "# Заметка\n\nНовый заказ сохраняется в очереди. Café naïve.");
    for (text, slug) in [
        ("parse retry after", "carrier"),
        ("parse_retry_after", "carrier"),
        ("parseretryafter", "carrier"),
        ("maxLabelSize", "carrier"),
        ("连接池的大小是多少？", "zh"),
        ("池", "zh"),
        ("タイムアウトは?", "ja"),
        ("결제는", "ko"),
        ("новые заказы", "ru"),
        ("CAFE", "ru"),
        ("reconcil", "prices"),
    ] {
        assert_eq!(slugs(&ana, &["-n", "1", "--", text]), [slug], "{text}");
    }
}

#[test]
fn words_that_stand_together_beat_words_far_apart() {
    let ana = shop();
    let hay = "Nothing of note happened here. ".repeat(100);
    ana.save_page("together", format!("# A\n\n{hay}The ledger export stalls. {hay}"));
    ana.save_page("scattered", format!("# B\n\nledger ledger {hay} export export {hay} stalls"));
    let found = ana.json(&["search", "ledger export stalls"]);
    assert_eq!(column(&found["hits"], "slug"), ["together", "scattered"]);
    assert!(found["hits"][0]["snippet"].as_str().unwrap().starts_with("The ledger export stalls."));
}

#[test]
fn filters_narrow_and_can_stand_alone() {
    let ana = shop();
    ana.write(".contexo/wiki/entities/till.md", "# The till\n\nIt counts money.");
    assert_eq!(slugs(&ana, &["money"]), ["prices", "till"]);
    assert_eq!(slugs(&ana, &["--type", "entity", "money"]), ["till"]);
    assert_eq!(slugs(&ana, &["--kind", "Decision", "money"]), ["prices"]);
    assert_eq!(slugs(&ana, &["--tag", "billing", "--tag", "money"]), ["prices"]);
    assert_eq!(slugs(&ana.at("src"), &["--path", "billing/round.ts", "money"]), ["prices"]);
    assert_eq!(slugs(&ana, &["--path", "wiki/entities", "money"]), ["till"]);
    assert!(slugs(&ana, &["--tag", "auth", "money"]).is_empty());
    ana.ctx(&["search", "--json", "--type", "essay", "money"]).error("usage", 3);
}

#[test]
fn every_hand_edit_shows_in_the_next_search() {
    let ana = shop();
    for (old, new) in [("aardvark", "antelope"), ("antelope", "bluebird"), ("bluebird", "aardvark")]
    {
        ana.save_page("pet", format!("# Pet\n\n{new}"));
        assert_eq!(slugs(&ana, &[new]), ["pet"]);
        assert!(slugs(&ana, &[old]).is_empty());
    }
    fs::remove_file(ana.path(".contexo/wiki/concepts/pet.md")).unwrap();
    assert!(slugs(&ana, &["aardvark"]).is_empty());
}

#[test]
fn a_superseded_page_is_marked_and_comes_later() {
    let ana = shop();
    assert_eq!(slugs(&ana, &["cents"]), ["prices"]);
    ana.save_page(
        "minor",
        "---\nsupersedes: [prices]\n---\n# Prices are minor units, not cents\n\nYen have no cents.",
    );
    let found = ana.json(&["search", "cents"]);
    assert_eq!(column(&found["hits"], "status"), ["active", "superseded"]);
}

#[test]
fn a_damaged_index_rebuilds_itself() {
    let ana = shop();
    assert_eq!(slugs(&ana, &["cents"]), ["prices"]);
    let file = ana.cache_dir().join("search.db");
    let whole = fs::read(&file).unwrap();
    let zeroed = [&whole[..4096], &vec![0; whole.len() - 4096]].concat();
    for damage in
        [&b"not a database, but long enough to be read as one"[..], &whole[..5000], &zeroed, b""]
    {
        fs::write(&file, damage).unwrap();
        assert_eq!(slugs(&ana, &["cents"]), ["prices"]);
        assert!(fs::read(&file).unwrap() != damage);
    }
}

#[test]
fn many_first_searches_at_once_all_answer() {
    let ana = shop();
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| assert_eq!(slugs(&ana, &["cents"]), ["prices"]));
        }
    });
}

#[test]
fn an_agent_searches_by_tool_and_by_resource() {
    let ana = shop();
    let mut mcp = ana.mcp();
    let found = mcp.call("ctx_search", json!({"query": "floating point", "tag": ""}));
    assert!(found.starts_with("Prices are integer cents  (wiki/concepts/prices.md)\n"), "{found}");
    assert_eq!(mcp.resource("ctx://search?q=floating%20point&type=&tag="), found);
    assert!(mcp.resource("ctx://search?tag=auth").contains("sessions.md"));
    ana.save_page("pet", "# Pet\n\naardvark");
    assert!(mcp.call("ctx_search", json!({"query": "aardvark"})).contains("pet.md"));
}
