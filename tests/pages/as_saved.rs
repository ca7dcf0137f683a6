//! Pages as people save them, and the limits on them.

use serde_json::{Value, json};

use crate::support::{Person, World, cases};

fn status_of(person: &Person, slug: &str) -> Value {
    let status = person.json(&["status", "--offline"]);
    let path = format!("wiki/concepts/{slug}.md");
    let page = status["pages"].as_array().unwrap().iter().find(|page| page["path"] == path);
    page.unwrap_or_else(|| panic!("no {path} in {status}")).clone()
}

fn finds(person: &Person, question: &str, slug: &str) -> bool {
    let found = person.json(&["search", "--", question]);
    found["hits"].as_array().unwrap().iter().any(|hit| hit["slug"] == slug)
}

#[test]
fn every_case_reads_the_same_or_names_its_line() {
    let dev = World::new().member("dev");
    dev.save_page("other", "# Retries back off\n");
    for case in cases("pages")["cases"].as_array().unwrap() {
        let (name, text) = (&case["name"], case["text"].as_str().unwrap());
        let utf16 =
            || format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        dev.save_page(
            "prices",
            if case["encoding"] == "utf-16" { utf16() } else { text.as_bytes().to_vec() },
        );
        let page = status_of(&dev, "prices");
        if case["expect"] == "same" {
            let tags = case.get("tags").cloned().unwrap_or(json!(["billing", "money"]));
            assert_eq!(
                (&page["state"], &page["title"], &page["tags"]),
                (&json!("new"), &json!("Prices are integer cents"), &tags),
                "{name}"
            );
            assert!(finds(&dev, "floating point", "prices"), "{name}");
        } else {
            assert_eq!(page["state"], "invalid", "{name}");
            assert!(
                page["invalid"]["message"].as_str().unwrap().contains("line "),
                "{name}: {page}"
            );
            assert!(finds(&dev, "retries", "other"), "{name}");
        }
    }
}

#[test]
fn what_cannot_be_read_without_guessing_says_why() {
    let dev = World::new().member("dev");
    for (text, cause) in [
        (&b"---\ntags: [a]\ntitle: Fix: x\n---\n"[..], "line 3: the front matter is not YAML"),
        (b"---\nschema: ctx.page.v2\n---\n", "a newer page needs `ctx update`"),
        (b"---\ntags: [a]\nTags: [b]\n---\n", "line 3: tags: this key is given twice"),
        (b"---\ntype: entity\n---\n", "move the file to wiki/entities/odd.md"),
        (b"---\ntags: [a]\ntags: [b]\n---\n", "line 3: tags: this key is given twice; keep one"),
        (b"---\npaths: **/*.ts\n---\n", "put a value that starts with `*` in quotes"),
        (b"---\nrules:\n  - {path: *.sql, action: ask}\n---\n", "starts with `*` in quotes"),
        (b"---\ntags: [#a, #b]\n---\n", "put a value that starts with `#` in quotes"),
        (b"---\nverify: \"C:\\Users\"\n---\n", "put a value that holds `\\` in single quotes"),
        (b"---\n<<<<<<< HEAD\nkind: a\n=======\nkind: b\n>>>>>>> x\n---\n", "conflict markers"),
        (b"# Title\ncaf\xe9\n", "line 2: this is not UTF-8"),
    ] {
        dev.save_page("odd", text);
        let page = status_of(&dev, "odd");
        assert!(page["invalid"]["message"].as_str().unwrap().contains(cause), "{page}");
    }
    dev.save_page("My Notes", "# Notes\n");
    assert!(
        status_of(&dev, "My Notes")["invalid"]["message"].as_str().unwrap().contains("my-notes")
    );
}

#[test]
fn a_rule_holds_however_its_front_matter_is_fenced() {
    let dev = World::new().member("dev");
    let rule = "rules: [{command: npm install, action: block}]";
    for (opening, indent, closing) in [
        (" ---", "", "---"),
        ("  ---", "  ", "  ---"),
        ("----", "", "----"),
        ("---", "", "-----"),
        ("---yaml", "", "---"),
        ("\u{feff}\u{feff}---", "", "---"),
        ("\u{200b}---", "", "---"),
        ("<!-- SPDX-License-Identifier: MIT\n-->\n\n---", "", "---"),
    ] {
        let (head, tail) = (format!("{opening}\n{indent}{rule}\n"), format!("{closing}\n# Pnpm\n"));
        dev.save_page("pnpm", format!("{head}{tail}"));
        assert_eq!(status_of(&dev, "pnpm")["title"], "Pnpm", "{head}");
        dev.json(&["write", "pnpm", "--kind", "constraint"]);
        let edited = dev.page("pnpm");
        assert!(edited.starts_with(&head) && edited.ends_with(&tail), "{edited}");
        assert_eq!(dev.json(&["precheck", "--command", "npm install"])["verdict"], "block");
    }
    for prose in ["-----\nStatus: done\n-----\n", "<!-- x -->\n---\n\n# T\n", " ---\nnote: a\n"] {
        dev.save_page("pnpm", prose);
        assert_eq!(dev.parsed_page("pnpm").body(), prose);
    }
}

#[test]
fn tags_read_the_same_in_each_spelling_and_comments_are_none() {
    let dev = World::new().member("dev");
    for (lines, tags) in [
        ("tags: #billing #money", json!(["billing", "money"])),
        ("tags:\n  - #billing\n  - #money\nkind: x", json!(["billing", "money"])),
        ("tags: '#billing #money'", json!(["billing", "money"])),
        ("tags: '[billing, money]'", json!(["billing", "money"])),
        ("tags: [“billing”, “money”]", json!(["billing", "money"])),
        ("tags: billing，money", json!(["billing", "money"])),
        ("tags: [C#, '#F#', 'int[]', '[old] api']", json!(["C#", "F#", "int[]", "[old] api"])),
        ("tags: # none yet", json!([])),
        ("tags: #fill these in", json!([])),
        ("tags: [billing] #money", json!(["billing"])),
    ] {
        dev.save_page("prices", format!("---\n{lines}\n---\n# Prices <!-- omit in toc -->\n"));
        let page = status_of(&dev, "prices");
        assert_eq!((&page["tags"], &page["title"]), (&tags, &json!("Prices")), "{lines}");
    }
}

#[test]
fn a_value_keeps_its_spelling() {
    let dev = World::new().member("dev");
    dev.save_page("007", "---\nslug: 007\ntitle: é 1\ntags: [1.10, no, 12e45, True, 0x1F]\n---\n");
    assert_eq!(status_of(&dev, "007")["tags"], json!(["1.10", "no", "12e45", "True", "0x1F"]));
}

#[test]
fn the_limits_hold_from_both_sides() {
    let dev = World::new().member("dev");
    let nested =
        |depth: usize| format!("---\nx: {}{}\n---\n", "[".repeat(depth), "]".repeat(depth));
    let values = |count: usize| format!("---\nx: [{}]\n---\n", "a,".repeat(count));
    let sized = |bytes: usize| format!("# T\n\n{}", "a".repeat(bytes - 5));
    let doubling: String =
        (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (text, state) in [
        (nested(31), "new"),
        (nested(32), "invalid"),
        (nested(100_000), "invalid"),
        (values(49_990), "new"),
        (values(50_001), "invalid"),
        (sized(4 << 20), "new"),
        (sized((4 << 20) + 1), "invalid"),
        (format!("---\nk0: &a0 x\n{doubling}---\n"), "invalid"),
    ] {
        dev.save_page("big", &text);
        let page = status_of(&dev, "big");
        assert_eq!(page["state"], state, "{} bytes: {page}", text.len());
        assert!(
            state == "new" || page["invalid"]["message"].as_str().unwrap().contains("limit"),
            "{page}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_no_page() {
    let dev = World::new().member("dev");
    dev.write("~/diary.md", "# Private\n");
    std::os::unix::fs::symlink(dev.path("~/diary.md"), dev.path(".contexo/wiki/concepts/diary.md"))
        .unwrap();
    assert_eq!(status_of(&dev, "diary")["state"], "invalid");
    assert!(dev.ctx(&["read", "diary"]).fails().contains("regular file"));
}

#[test]
fn a_value_that_cannot_be_read_costs_its_key_and_a_warning() {
    let dev = World::new().member("dev");
    for (line, warning) in [
        ("created: 03/11/2026", Some("line 2: created: `03/11/2026` may put the day")),
        ("updated: TBD", Some("line 2: updated: `TBD` is not a date")),
        ("status: green", Some("counts as active")),
        ("type: decision", Some("is not a page type")),
        ("slug: /docs/zebra", Some("is not a valid slug")),
        ("title: [a, b]", Some("expected a single string")),
        ("paths: {a: b}", Some("expected a list")),
        ("status: published", None),
        ("created: 2026-11-03 09:14:07 +01:00", None),
    ] {
        dev.save_page("zebra", format!("---\n{line}\ntags: [road]\n---\n# Zebra crossings\n"));
        assert!(finds(&dev, "zebra", "zebra"), "{line}");
        assert_eq!(status_of(&dev, "zebra")["tags"], json!(["road"]), "{line}");
        let status = dev.json(&["status", "--offline"])["warnings"].to_string();
        assert_eq!(status.contains("unreadable_value"), warning.is_some(), "{status}");
        assert!(status.contains(warning.unwrap_or_default()), "{status}");
        assert_eq!(dev.json(&["check"])["warnings"][0].is_object(), warning.is_some(), "{line}");
    }
    dev.save_page("zebra", "---\ncreated: last week\n---\n# Zebra crossings\n");
    assert!(dev.ctx(&["write", "zebra", "--tags", "road"]).ok().contains("is not a date"));
    assert!(dev.page("zebra").contains("created: last week\n"));
}

#[test]
fn an_unreadable_status_or_rule_lifts_nothing() {
    let dev = World::new().member("dev");
    let page = |status: &str, action: &str| {
        format!(
            "---\nstatus: {status}\nsupersedes: [old]\nrules:\n  - {{command: yarn, action: {action}}}\n  \
             - {{command: bun, action: block}}\n---\n# One tool\n"
        )
    };
    dev.save_page("old", "---\nrules: [{command: npm, action: block}]\n---\n# Old\n");
    dev.save_page("tool", page("green", "stop"));
    assert_eq!(["npm", "yarn", "bun"].map(|it| dev.verdict(it)), ["block", "allow", "block"]);
    assert!(dev.ctx(&["check"]).stdout.contains("a rule's action is"));
    for action in ["ask", "aks"] {
        dev.save_page("tool", page("active", action));
        dev.json(&["list"]);
        assert_eq!(dev.verdict("yarn"), "ask", "{action}");
    }
    dev.ctx(&["check"]).fails();
}
