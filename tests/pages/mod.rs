//! Pages through the CLI and MCP.

mod as_saved;
mod as_sent;

use serde_json::json;

use crate::support::{World, column};

#[test]
fn a_written_page_is_read_back_and_indexed() {
    let dev = World::new().member("dev");
    let written =
        dev.json(&["write", "prices", "--tags", "billing, money", "--body", "# Prices are cents"]);
    assert_eq!(written["path"], "wiki/concepts/prices.md");
    let page = dev.at("src/deep").ctx(&["read", "prices"]).ok();
    assert!(
        page.contains("tags: [billing, money]\nauthor: dev\n")
            && page.ends_with("---\n# Prices are cents\n"),
        "{page}"
    );
    assert!(dev.read(".contexo/index.md").contains("[Prices are cents](wiki/concepts/prices.md)"));
    assert!(dev.read(".contexo/tags.md").contains("- money: [prices]"));
    assert_eq!(dev.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_agents_edit_keeps_unknown_keys_and_comments() {
    let dev = World::new().member("dev");
    dev.save_page("prices", "---\r\n# reviewed\r\ncssclass: wide\r\ntags: [a]\r\n---\r\nOld\r\n");
    let mut mcp = dev.mcp();
    mcp.call(
        "ctx_write_page",
        json!({"slug": "prices", "body": "# New", "kind": "decision", "tags": null}),
    );
    let page = dev.page("prices");
    assert!(
        page.starts_with("---\r\n# reviewed\r\ncssclass: wide\r\ntags: [a]\r\nkind: decision\r\n"),
        "{page}"
    );
    assert!(mcp.resource("ctx://wiki/prices").ends_with("---\n# New\n"));
    assert!(mcp.resource("ctx://index").contains("[New]"));
}

#[test]
fn errors_have_one_form_for_people_and_one_for_programs() {
    let world = World::new();
    let outside = world.newcomer("outside");
    let human = outside.ctx(&["read", "x"]);
    assert!(human.code == 1 && human.stderr.contains("try  ctx init"), "{human:?}");
    assert_eq!(
        outside.ctx(&["read", "x", "--json"]).error("not_initialized", 5)["advice"],
        json!(["ctx init"])
    );
    outside.ctx(&["read", "--nonsense", "--json"]).error("usage", 3);
    assert_eq!(outside.ctx(&["--nonsense"]).code, 1);
    let dev = world.member("dev");
    dev.ctx(&["read", "x", "--json", "--yes"]).error("page_not_found", 8);
    dev.ctx(&["write", "../x", "--body", "y", "--json"]).error("invalid_path", 3);
    dev.ctx(&["read", "x", "--json", "--root", dev.at("sub").dir.to_str().unwrap()])
        .error("not_initialized", 5);
}

#[test]
fn the_server_is_dormant_outside_a_project() {
    let mut mcp = World::new().newcomer("outside").mcp();
    assert_eq!(mcp.info["serverInfo"]["name"], "contexo");
    assert!(mcp.info.get("instructions").is_none());
    assert_eq!(mcp.request("tools/list", json!({}))["result"]["tools"], json!([]));
    assert_eq!(mcp.request("resources/list", json!({}))["result"]["resources"], json!([]));
}

#[test]
fn the_list_has_every_valid_page_with_its_standing() {
    let dev = World::new().member("dev");
    dev.save_page("old", "# Floats");
    dev.save_page("new", "---\nkind: decision\nsupersedes: [old]\n---\n# Cents");
    dev.save_page("broken", "---\ntitle: a: b\n---\n");
    assert_eq!(
        dev.ctx(&["ls"]).ok(),
        "  wiki/concepts/new.md  decision  Cents\n  wiki/concepts/old.md            Floats [superseded]\n"
    );
    assert_eq!(column(&dev.json(&["list"])["pages"], "status"), ["active", "superseded"]);
}

#[test]
fn paths_given_in_a_subfolder_govern_its_files() {
    let dev = World::new().member("dev");
    for file in ["bin/rehash", "bin/lib/a.sh", "bin/Makefile", "Makefile", "db/1.sql"] {
        dev.write(file, "");
    }
    let paths = "rehash, lib/**, ../db, Makefile, *.sql, .";
    let written = dev.at("bin").json(&["write", "lock", "--paths", paths, "--body", "# Lock"]);
    assert_eq!(written["warnings"], json!([]));
    assert_eq!(
        dev.parsed_page("lock").meta.paths,
        ["bin/rehash", "bin/lib/**", "db", "Makefile", "*.sql", "bin"]
    );
}

#[test]
fn a_writer_hears_of_keys_that_would_hide_the_page() {
    let dev = World::new().member("dev");
    let written = dev.ctx(&["write", "a", "--kind", "convension", "--body", "# A"]).ok();
    assert!(written.contains("did you mean `convention`?"), "{written}");
    assert_eq!(dev.json(&["write", "a", "--kind", "runbook"])["warnings"], json!([]));
    let mut mcp = dev.mcp();
    let written = mcp.call("ctx_write_page", json!({"slug": "a", "paths": ["scr/**"]}));
    assert!(written.contains("`scr/**` matches no file"), "{written}");
    assert_eq!(dev.parsed_page("a").title, "A");
    assert!(mcp.try_call("ctx_write_page", json!({"slug": "b", "body": " "})).is_err());
}

#[test]
fn an_agent_hears_which_arguments_had_no_effect() {
    let dev = World::new().member("dev");
    dev.save_page("a", "# A");
    let mut mcp = dev.mcp();
    let mut note = |tool: &str, arguments| {
        let reply = mcp.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["content"][1]["text"].as_str().map(str::to_owned)
    };
    let ignored = note("ctx_generate", json!({"backend": "any", "install": true, "rescan": true}));
    assert!(ignored.unwrap().ends_with("no such argument: backend, install"));
    assert_eq!(note("ctx_read", json!({"path": "a", "other": null})), None);
    assert_eq!(note("ctx_history", json!({"slug": "a", "type": "concept", "limit": 1})), None);
}

#[test]
fn badges_are_not_a_pages_excerpt() {
    let dev = World::new().member("dev");
    dev.save_page("readme", "# Shop\n\n[![Join the chat](a.svg)](b) ![CI](c.svg)\n\nIt sells.\n");
    assert_eq!(dev.json(&["brief"])["pages"][0]["gist"], "It sells.");
}

#[test]
fn a_records_excerpt_is_its_decision() {
    let dev = World::new().member("dev");
    for (body, excerpt) in [
        (
            "Date: 2021-03-04\n\n## Status\n\nAccepted\n\n## Context\n\nSlow.\n\n## Decision\n\nA queue.",
            "A queue.",
        ),
        (
            "* Status: accepted\n* Deciders: Ana\n\n## Decision Drivers\n\n* Cost\n\n## Decision Outcome\n\nA queue.",
            "A queue.",
        ),
        ("| Status | Accepted |\n|---|---|\n| Date | Today |\n\n## Context\n\nSlow.", "Slow."),
        (
            "**Status:** Accepted\n\nNote: cron is gone.\n\n## Decision\n\nA queue.",
            "Note: cron is gone.",
        ),
    ] {
        dev.save_page("queue", format!("# Jobs\n\n{body}\n"));
        assert_eq!(dev.json(&["brief"])["pages"][0]["gist"], excerpt);
    }
}

#[test]
fn a_proposal_that_is_turned_down_retires_no_page() {
    let dev = World::new().member("dev");
    dev.save_page("old", "# Use npm");
    dev.save_page("by-hand", "---\nstatus: rejected\nsupersedes: [old]\n---\n# Use yarn");
    dev.save_page("idea", "---\nstatus: proposed\nsupersedes: [old]\n---\n# Use bun");
    dev.json(&["write", "idea", "--status", "superseded"]);
    assert!(dev.ctx(&["brief"]).ok().contains("Use npm"));
}

#[test]
fn a_loop_s_own_input_does_not_replace_a_page() {
    let dev = World::new().member("dev");
    dev.save_page("prices", "# Cents\n");
    let write = |flags: &[&str]| {
        dev.ctx_with_input(&[&["write", "prices", "--tags", "money"], flags].concat(), "taxes\n")
    };
    assert!(write(&[]).fails().contains("< /dev/null"));
    assert_eq!(dev.page("prices"), "# Cents\n");
    write(&["--file", "-"]).ok();
    let file = dev.path(".contexo/wiki/concepts/prices.md");
    assert!(dev.ctx(&["read", file.to_str().unwrap()]).ok().ends_with("taxes\n"));
}

#[test]
fn a_path_into_another_project_names_no_page_of_this_one() {
    let world = World::new();
    let (dev, other) = (world.member("dev"), world.member("other"));
    dev.save_page("prices", "# Cents\n");
    dev.write("src/a.rs", "");
    let file = ".contexo/wiki/concepts/prices.md";
    assert_eq!(dev.at("src").ctx(&["read", &format!("../{file}")]).ok(), "# Cents\n");
    dev.ctx(&["write", other.path(file).to_str().unwrap(), "--body", "# Floats"]).fails();
    assert_eq!(dev.page("prices"), "# Cents\n");
}

#[test]
fn the_list_the_index_and_the_graph_agree_on_a_status() {
    let dev = World::new().member("dev");
    dev.save_page("old", "# Npm\n[gone](gone.rs)");
    dev.json(&["list"]);
    dev.save_page("new", "---\nsupersedes: [old]\n---\n# Pnpm");
    dev.save_page("refused", "---\nstatus: rejected\nsupersedes: [new]\n---\n# Yarn");
    let expected = ["active", "superseded", "rejected"];
    assert_eq!(column(&dev.json(&["list"])["pages"], "status"), expected);
    let nodes = dev.json(&["graph", "find", "Page"])["nodes"].clone();
    assert_eq!([0, 1, 2].map(|at| nodes[at]["properties"]["status"].clone()), expected);
    assert!(dev.read(".contexo/index.md").contains("old.md) (superseded)"));
    dev.ctx(&["check"]).ok();
}

#[test]
fn a_write_from_the_shell_loses_no_key_and_no_text() {
    let dev = World::new().member("dev");
    dev.save_page(
        "prices",
        "---\ntags: [money]\n---\n# Cents\n\nFloats lose a cent now and then.\n",
    );
    let saved = dev.json(&["write", "prices", "--body", "---\nkind: decision\n---\n# Short"]);
    assert_eq!(dev.parsed_page("prices").meta.tags, ["money"]);
    let backup = dev.path(".contexo").join(saved["backup_file"].as_str().unwrap());
    assert!(std::fs::read_to_string(backup).unwrap().contains("Floats lose"));
    dev.ctx(&["write", "prices", "--body", r"# Cents\n\nText"]).fails();
}

#[test]
fn a_link_leads_to_the_same_page_for_the_check_and_the_graph() {
    let dev = World::new().member("dev");
    dev.write("src/ledger/a.rs", "");
    for slug in ["checkout", "ledger", "tax"] {
        dev.save_page(slug, format!("# About {slug}"));
    }
    dev.write(".contexo/wiki/entities/auth.md", "# The service");
    dev.save_page(
        "from",
        "---\nlinks: [{type: see, to: 'https://example.test/docs/checkout'}, {type: see, to: src/ledger}]\n---\n\
         [[entities/auth]] [[About tax#Rates]] [code](src/ledger) [[concepts/auth]]",
    );
    let edges = dev.json(&["graph", "edges", "Page:from"])["edges"].clone();
    let targets: Vec<_> = edges.as_array().unwrap().iter().map(|edge| &edge["to"]["ref"]).collect();
    assert_eq!(
        targets,
        [
            "Page:auth",
            "Page:tax",
            "Artifact:https://example.test/docs/checkout",
            "Artifact:src/ledger"
        ]
    );
    let check = dev.ctx(&["check"]);
    assert!(
        check.stdout.contains("`concepts/auth`") && check.stderr.contains("1 problem"),
        "{check:?}"
    );
}

#[test]
fn when_keeps_each_phrase_whole() {
    let dev = World::new().member("dev");
    dev.json(&[
        "write",
        "a",
        "--body",
        "# A",
        "--when",
        "slow, or stuck",
        "--when",
        "E42: no lock",
    ]);
    assert_eq!(dev.parsed_page("a").meta.when, ["slow, or stuck", "E42: no lock"]);
    dev.mcp().call("ctx_write_page", json!({"slug": "a", "when": ["add a job, or a task"]}));
    assert_eq!(dev.parsed_page("a").meta.when, ["add a job, or a task"]);
    dev.json(&["write", "a", "--when", ""]);
    assert!(!dev.page("a").contains("when"));
}

#[test]
fn a_write_names_the_pages_that_it_may_repeat_or_contradict() {
    let dev = World::new().member("dev");
    dev.save_page("prices", "# Prices are integer cents\n\nMoney never touches floating point.");
    dev.save_page("retries", "# Retries back off\n\nWe wait twice as long after each failure.");
    let body = "# Prices are floats\n\nMoney is stored in floating point, not in cents.";
    let said = dev.mcp().call("ctx_write_page", json!({"slug": "money", "body": body}));
    assert!(said.contains("- prices (Prices are integer") && !said.contains("retries"), "{said}");
    let settled =
        dev.json(&["write", "money", "--supersedes", "prices", "--body", &format!("{body}!")]);
    assert_eq!(settled["similar"], json!([]));
}

#[test]
fn a_write_names_a_page_in_other_words_that_answers_the_same_request() {
    let dev = World::new().member("dev");
    let frozen = "# crons.json is frozen\n\nOld desktop builds drop whatever they do not know.";
    dev.save_page("crons", format!("---\nwhen: [add a field to scheduled tasks]\n---\n{frozen}"));
    let body = "# Keep the last error\n\nSupport needs it, so each entry has one now.";
    let similar = |when| {
        dev.json(&["write", "errors", "--when", when, "--body", &format!("{body} {when:.3}")])
    };
    assert_eq!(similar("support asks why a sync broke")["similar"], json!([]));
    assert_eq!(
        column(&similar("a new field on scheduled tasks")["similar"], "title"),
        ["crons.json is frozen"]
    );
}

#[test]
fn an_agent_that_leaves_out_when_is_asked_for_it() {
    let dev = World::new().member("dev");
    let write = |arguments| dev.mcp().call("ctx_write_page", arguments);
    assert!(write(json!({"slug": "a", "body": "# Cents"})).contains("when: add"));
    assert!(
        !write(json!({"slug": "b", "body": "# Yarn", "when": ["add a package"]})).contains("when:")
    );
}

#[test]
fn a_long_answer_comes_in_parts_that_add_up() {
    let dev = World::new().member("dev");
    let text = format!("# Long\n{}", "Ünë line of the page.\n".repeat(4000));
    dev.save_page("long", &text);
    let (mut mcp, mut read) = (dev.mcp(), String::new());
    while read.len() < text.len() {
        let answer = mcp.call("ctx_read", json!({"slug": "long", "offset": read.len()}));
        let (part, note) = answer.split_once("\n[Cut at").unwrap_or((&answer, ""));
        read += part;
        assert!(answer.len() < 33_000 && !part.is_empty());
        assert_eq!(note.contains(&format!("offset={}.", read.len())), read.len() < text.len());
    }
    assert_eq!(read, text);
    assert!(mcp.resource("ctx://wiki/long").len() < 41_000);
    (0..100).for_each(|n| dev.save_page(&format!("p{n}"), format!("# {}", "word ".repeat(39))));
    assert!(mcp.call("ctx_read", json!({})).len() < 13_000);
}
