//! Search, briefs, injection, freshness and external sources.

mod brief;
mod external_sources;
mod freshness;
mod inject;
mod many_pages;
mod real_agents;
mod records;
mod search;
mod stats;

use serde_json::Value;

use crate::support::{Person, World, cases};

/// Someone in a project with a little code and five pages.
fn shop() -> Person {
    let ana = World::new().member("ana");
    for file in ["src/billing/round.ts", "src/auth/login.ts", "db/1.sql"] {
        ana.write(file, "one\ntwo\n");
    }
    ana.commit("Open the shop");
    let keys = [
        "kind: decision\npaths: [src/billing/**]\n",
        "kind: failure\n",
        "kind: convention\n",
        "kind: constraint\npaths: ['*.sql']\n",
        "kind: decision\npaths: [src/auth]\n",
    ];
    for (page, keys) in labelled()["pages"].as_array().unwrap().iter().zip(keys) {
        save(&ana, page, keys);
    }
    ana
}

fn labelled() -> Value {
    cases("prompts")
}

fn save(person: &Person, page: &Value, keys: &str) {
    let [slug, title, body] = ["slug", "title", "body"].map(|key| page[key].as_str().unwrap());
    let tags = &page["tags"];
    person.save_page(
        slug,
        format!("---\nauthor: bo\ntags: {tags}\n{keys}---\n# {title}\n\n{body}\n"),
    );
}
