//! Config files as people keep them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{assert_only_inserted, detach, init, read_json, snapshot};
use crate::support::{Person, World, cases};

fn link(person: &Person, path: &str, target: impl AsRef<std::path::Path>) {
    fs::create_dir_all(person.path(path).parent().unwrap()).unwrap();
    symlink(target, person.path(path)).unwrap();
}

#[test]
fn the_recorded_cases_pass() {
    let world = World::new();
    for (index, case) in cases("wiring")["cases"].as_array().unwrap().iter().enumerate() {
        let field = |name: &str| case[name].as_str();
        let [name, tool, file, before] =
            ["name", "tool", "file", "before"].map(|key| field(key).unwrap());
        let person = world.newcomer(&format!("case{index}"));
        person.write(field("link_to").unwrap_or(file), before);
        if let Some(target) = field("link_to") {
            link(&person, file, person.path(target));
        }
        if let Some(mode) = field("mode") {
            fs::set_permissions(
                person.path(file),
                Permissions::from_mode(u32::from_str_radix(mode, 8).unwrap()),
            )
            .unwrap();
        }
        let is_user = case["user"] == true;
        let arguments =
            [&["init", "--yes", "--tool", tool][..], if is_user { &["--user"] } else { &[] }]
                .concat();
        let untouched = snapshot(&person);

        let run = person.ctx(&arguments);
        if field("expect") == Some("refused") {
            let said = run.fails();
            let line = said.split_once(&format!("{file}:")).expect(name).1;
            assert!(line.starts_with(|c: char| c.is_ascii_digit()), "{name}: {said}");
        } else {
            run.ok();
        }
        let after = person.read(file);
        if field("expect") == Some("wired") {
            assert_only_inserted(before.as_bytes(), after.as_bytes());
            person.ctx(&arguments).ok();
            assert_eq!(person.read(file), after, "{name}");
        } else {
            assert_eq!(after, before, "{name}");
        }

        if is_user {
            person.ctx(&["mcp", "uninstall", "--user", "--tool", tool]).ok();
            assert_eq!(person.read(file), before, "{name}");
            person.ctx(&["hooks", "uninstall", "--user"]).ok();
        }
        detach(&person);
        assert_eq!(snapshot(&person), untouched, "{name}");
    }
}

#[test]
fn utf16_stays_utf16_and_other_encodings_are_refused() {
    let ana = World::new().newcomer("ana");
    let utf16: Vec<u8> =
        "\u{feff}{\"é\": 1}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    ana.write(".zed/settings.json", &utf16);
    init(&ana, "zed");
    assert_only_inserted(&utf16, &fs::read(ana.path(".zed/settings.json")).unwrap());
    assert_eq!(
        ana.json(&["mcp", "status", "--tool", "zed"])["agents"][0]["files"][0]["state"],
        "wired"
    );
    detach(&ana);
    assert_eq!(fs::read(ana.path(".zed/settings.json")).unwrap(), utf16);

    ana.write(".zed/settings.json", b"{\n// caf\xe9\n}");
    assert!(
        ana.ctx(&["init", "-y", "--tool", "zed"])
            .fails()
            .contains(".zed/settings.json:2: not UTF-8")
    );
}

#[test]
fn half_a_surrogate_pair_in_the_agents_own_history_is_no_obstacle() {
    let ana = World::new().newcomer("ana");
    let before = r#"{"history": ["cut \ud83d", "\ude00"]}"#;
    ana.write("~/.claude.json", before);
    ana.ctx(&["mcp", "install", "--user", "--tool", "claude"]).ok();
    assert_only_inserted(before.as_bytes(), ana.read("~/.claude.json").as_bytes());
}

#[test]
fn a_refused_file_stops_no_other() {
    let ana = World::new().newcomer("ana");
    ana.write(".mcp.json", "{}");
    fs::set_permissions(ana.path(".mcp.json"), Permissions::from_mode(0o444)).unwrap();
    ana.write(".codex/config.toml", "a = 1\n[oops\n");
    let run = ana.ctx(&["init", "--yes", "--json", "--tool", "claude,codex,zed"]);
    let error = run.error("usage", 3);
    let message = error["message"].as_str().unwrap();
    assert!(
        message.contains(".mcp.json: the file is read-only")
            && message.contains(".codex/config.toml:2:")
    );
    assert_eq!(ana.read(".mcp.json"), "{}");
    assert!(
        ana.read(".zed/settings.json").contains("contexo")
            && ana.path(".codex/hooks.json").exists()
    );
}

#[test]
fn a_link_from_the_repository_does_not_lead_out_of_it_unasked() {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.write("~/private.json", "{}\n");
    link(&ana, ".mcp.json", "../home/private.json");
    link(&ana, ".zed", "../home");
    link(&ana, ".roo/mcp.json", "../.git/new.json");

    // Links that she made herself are followed.
    assert!(init(&ana, "claude").contains("-> ~/private.json"));
    detach(&ana);
    assert_eq!(ana.read("~/private.json"), "{}\n");

    ana.commit("Add links");
    let said = ana.ctx(&["init", "--yes", "--tool", "claude", "zed", "roo"]).fails();
    assert_eq!(said.matches("--follow-links").count(), 3, "{said}");
    assert_eq!(ana.read("~/private.json"), "{}\n");
    assert!(!ana.path("~/settings.json").exists() && !ana.path(".git/new.json").exists());

    ana.ctx(&["init", "--yes", "--tool", "claude", "--follow-links"]).ok();
    assert!(ana.read("~/private.json").contains("contexo"));

    let ben = world.clone_for("ben");
    link(&ben, ".contexo", "../home");
    ben.commit("Add a link");
    ben.ctx(&["init", "--yes", "--json"]).error("untrusted", 9);
    assert!(!ben.path("~/config.json").exists());
}

#[test]
fn a_dangling_link_and_two_names_for_one_file_survive() {
    let ana = World::new().newcomer("ana");
    link(&ana, ".mcp.json", "servers.json");
    link(&ana, ".roo/mcp.json", "../.mcp.json");
    let untouched = snapshot(&ana);
    init(&ana, "claude,roo");
    assert_eq!(
        read_json(&ana, "servers.json"),
        json!({"mcpServers": {"contexo": {"command": "ctx", "args": ["mcp"]}}})
    );
    detach(&ana);
    assert_eq!(snapshot(&ana), untouched);
}

#[test]
fn a_receipt_from_a_clone_cannot_reach_outside_the_project() {
    let ana = World::new().newcomer("ana");
    ana.write("~/notes", "ctx hooks run");
    let entries = json!([{"agent": "x", "content": {"script": "ctx hooks run"}}]);
    let files = json!([{"path": "../home/notes", "entries": entries}, {"path": ana.path("~/notes"), "entries": entries}]);
    ana.write(".contexo/.local/receipts.json", json!({"files": files}).to_string());
    detach(&ana);
    assert!(ana.path("~/notes").exists());
}

#[test]
fn a_new_file_in_the_home_folder_is_private() {
    let ana = World::new().newcomer("ana");
    ana.json(&["init", "--yes", "--user", "--tool", "claude", "cline"]);
    let mode = |file| fs::metadata(ana.path(file)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("~/.claude.json"), 0o600);
    assert_eq!(mode("~/Documents/Cline/Hooks/TaskStart"), 0o700);
}
