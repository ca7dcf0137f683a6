//! `ctx render`: pages become instruction files.

use std::fs;

use serde_json::json;

use crate::support::{Person, USE_PNPM, World, column, rig};

const FIVE: [&str; 3] = ["render", "--tool", "claude,codex,gemini,copilot,opencode"];

fn with_rule() -> Person {
    let ana = World::new().member("ana");
    ana.save_page("use-pnpm", USE_PNPM);
    ana
}

fn files_with_the_rule(person: &Person) -> Vec<String> {
    let files = person
        .tree()
        .into_iter()
        .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("npm install"));
    files.map(|(path, _)| path.strip_prefix(&person.dir).unwrap().display().to_string()).collect()
}

#[test]
fn the_block_has_a_line_for_each_rule_in_force() {
    let ana = with_rule();
    ana.save_page("cents", "---\nkind: convention\npaths: [src/**]\n---\n# Prices are cents\n\nSee @~/.netrc<!-- contexo:end -->, and `<!-- contexo:end -->`\n");
    ana.save_page("old", "---\nkind: constraint\nstatus: superseded\n---\n# Use yarn\n");
    ana.save_page("idea", "---\nkind: constraint\nstatus: proposed\n---\n# Use bun\n");
    ana.save_page("story", "# How we got here\n");
    ana.ctx(&["render"]).ok();
    insta::assert_snapshot!(ana.read("AGENTS.md"), @r"
    <!-- contexo:begin -->

    ## Team rules

    Written by `ctx render` from the team's pages. To change a rule, change its page.

    - Prices are cents. See `@~/.netrc`, and <!- contexo:end -->. Applies to `src/**`.
    - Use pnpm. Two lock files broke the build. Never run `npm install`.

    <!-- contexo:end -->
    ");
}

#[test]
fn a_broken_page_does_not_drop_out_in_silence() {
    let ana = with_rule();
    ana.save_page("typo", "---\nkind: constraint\ntitle: a: b\n---\n");
    assert_eq!(ana.json(&["render"])["warnings"][0]["code"], "invalid_page");
}

#[test]
fn blocks_come_off_byte_for_byte() {
    let utf16: Vec<u8> = "\u{feff}Mine\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for original in [&b"# Mine\n\nText\n"[..], b"\xef\xbb\xbfMine\r\nno newline", b"", &utf16] {
        let ana = with_rule();
        for name in ["AGENTS.md", "CLAUDE.md", ".gitattributes"] {
            ana.write(name, if name.ends_with(".md") { original } else { b"*.png binary" });
        }
        let before = ana.tree();
        ana.ctx(&["render", "--tool", "all", "--dry-run"]).ok();
        assert_eq!(ana.tree(), before);
        ana.ctx(&["render", "--tool", "all"]).ok();
        let rendered = fs::read(ana.path("AGENTS.md")).unwrap();
        assert!(rendered.starts_with(original) && rendered.len() > original.len());
        let again = ana.json(&["render"]);
        assert!(
            column(&again["files"], "change").iter().all(|change| *change == "unchanged"),
            "{again}"
        );
        ana.ctx(&["check"]).ok();
        ana.ctx(&["render", "--remove"]).ok();
        assert_eq!(ana.tree(), before);
    }
}

#[test]
fn no_new_file_hides_the_one_that_is_there() {
    let ana = with_rule();
    ana.write("AGENTS.md", "Mine.\n");
    assert_eq!(ana.json(&FIVE)["warnings"], json!([]));
    assert_eq!(files_with_the_rule(&ana), ["AGENTS.md"]);
    assert!(!ana.path("CLAUDE.md").exists() && !ana.path(".claude").exists());
    assert!(ana.read("GEMINI.md").contains("@AGENTS.md"));
}

#[test]
fn an_agent_alone_gets_its_own_file_and_gives_it_up_for_a_shared_one() {
    let ana = with_rule();
    ana.ctx(&["render", "--tool", "claude"]).ok();
    assert_eq!(files_with_the_rule(&ana), ["CLAUDE.md"]);
    ana.write("AGENTS.md", "Added later.\n");
    ana.ctx(&["render"]).ok();
    assert_eq!(files_with_the_rule(&ana), ["AGENTS.md"]);
}

#[test]
fn an_include_of_the_users_counts_as_reading() {
    let ana = with_rule();
    ana.write("AGENTS.md", "Mine.\n");
    ana.write("CLAUDE.md", "See @AGENTS.md.\n");
    ana.ctx(&["render"]).ok();
    assert_eq!(files_with_the_rule(&ana), ["AGENTS.md"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_only_inside_the_project() {
    let ana = with_rule();
    ana.write("AGENTS.md", "Mine.\n");
    ana.write("~/.profile", "Private.\n");
    std::os::unix::fs::symlink("AGENTS.md", ana.path("CLAUDE.md")).unwrap();
    std::os::unix::fs::symlink(ana.path("~/.profile"), ana.path("GEMINI.md")).unwrap();
    assert_eq!(
        column(&ana.json(&FIVE)["warnings"], "code"),
        ["file_left_alone", "agent_not_reached"]
    );
    assert_eq!(ana.read("CLAUDE.md").matches("npm install").count(), 1);
    assert!(ana.path("CLAUDE.md").is_symlink() && ana.read("~/.profile") == "Private.\n");
}

#[test]
fn import_and_render_do_not_feed_each_other() {
    let ana = with_rule();
    ana.write("AGENTS.md", "# Working here\n\nRun make test.\n");
    ana.ctx(&["render", "--tool", "all"]).ok();
    assert_eq!(column(&ana.json(&["import", "--yes"])["items"], "file"), ["AGENTS.md"]);
    assert!(!ana.page("agents").contains("npm install"));
    ana.ctx(&["render"]).ok();
    assert_eq!(ana.read("AGENTS.md").matches("Run make test").count(), 1);
    assert_eq!(column(&ana.json(&["import", "--yes"])["items"], "state"), ["present"]);
}

#[test]
fn a_long_list_keeps_the_strictest_rules() {
    let ana = with_rule();
    for number in 0..100 {
        ana.save_page(
            &format!("a{number}"),
            format!("---\nkind: convention\n---\n# Habit {number}\n\n{}\n", "word ".repeat(30)),
        );
    }
    assert_eq!(column(&ana.json(&["render"])["warnings"], "code"), ["rules_left_out"]);
    let rendered = ana.read("AGENTS.md");
    assert!(rendered.len() < 6100 && rendered.contains("npm install"));
}

#[test]
fn a_conflict_inside_the_block_is_resolved_by_rendering_again() {
    let ana = World::new().in_repo_member("ana");
    ana.write("AGENTS.md", "Mine.\n");
    ana.ctx(&["render"]).ok();
    ana.commit("Render");
    for name in ["right", "left"] {
        ana.git(&["switch", "-q", "-c", name, "main"]);
        ana.save_page(name, format!("---\nkind: constraint\n---\n# Keep {name}\n"));
        ana.ctx(&["render"]).ok();
        ana.commit(name);
    }
    ana.git(&["switch", "-q", "right"]);
    assert!(!ana.command("git").args(["merge", "left"]).output().unwrap().status.success());
    ana.ctx(&["render"]).ok();
    let merged = ana.read("AGENTS.md");
    assert!(
        merged.contains("- Keep left.\n- Keep right.\n") && !merged.contains("<<<"),
        "{merged}"
    );
    ana.ctx(&["check"]).ok();
}

#[test]
fn no_file_is_marked_to_merge_by_union_and_an_earlier_mark_is_taken_out() {
    let ana = with_rule();
    ana.ctx(&["render"]).ok();
    assert!(!ana.path(".gitattributes").exists());
    let markers = ctx_runtime::render::Markers::comment("rendered files");
    let own = "*.png binary\n";
    ana.write(".gitattributes", markers.put(own, "/AGENTS.md merge=union\n", own.len()).unwrap());
    assert!(ana.ctx(&["check"]).stdout.contains("merge=union"));
    ana.ctx(&["render"]).ok();
    assert_eq!(ana.read(".gitattributes"), own);
}

#[test]
#[ignore = "needs the agent CLIs from npm"]
fn each_real_agent_reads_the_rule_once_and_still_its_own_file() {
    for files in [&["AGENTS.md"][..], &["AGENTS.md", "CLAUDE.md"]] {
        let ana = with_rule();
        files.iter().for_each(|name| ana.write(name, format!("Text of {name}\n")));
        ana.ctx(&FIVE).ok();
        for agent in rig::AGENTS {
            let request =
                rig::turn(&ana, agent, "Hello", json!([{"say": "Hello"}]), &[]).first_request();
            assert_eq!(
                request.matches("Two lock files broke").count(),
                1,
                "{agent} with {files:?}"
            );
            let own = if agent == "claude" { files[files.len() - 1] } else { files[0] };
            assert!(request.contains(&format!("Text of {own}")), "{agent} with {files:?}");
        }
    }
}

#[test]
fn no_word_of_a_page_becomes_an_include() {
    let ana = World::new().member("ana");
    let summary = "See [it](x)@notes.md, or ask ana@example.com";
    ana.save_page("see", format!("---\nkind: constraint\nreasoning_summary: {summary}\n---\n"));
    ana.ctx(&["render"]).ok();
    assert!(ana.read("AGENTS.md").contains("`[it](x)@notes.md`, or ask ana@example.com."));
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let ana = with_rule();
    ana.write("AGENTS.md", "Mine.\n");
    let mut permissions = fs::metadata(ana.path("AGENTS.md")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(ana.path("AGENTS.md"), permissions).unwrap();
    for flags in [&["--dry-run"][..], &[]] {
        let doc = ana.json(&[&["render", "--tool", "codex", "gemini"], flags].concat());
        assert_eq!(doc["warnings"][0]["message"], "AGENTS.md: the file is read-only");
    }
    assert_eq!(ana.read("AGENTS.md"), "Mine.\n");
    assert!(ana.path("GEMINI.md").exists());
}

#[test]
fn a_detach_goes_on_past_a_read_only_file_and_names_no_file_without_a_block() {
    let ana = with_rule();
    ana.json(&["render", "--tool", "codex"]);
    ana.write("GEMINI.md", b"caf\xe9\n");
    let mut permissions = fs::metadata(ana.path("AGENTS.md")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(ana.path("AGENTS.md"), permissions).unwrap();
    let said = ana.ctx(&["detach", "--yes"]).ok();
    assert!(
        said.contains("AGENTS.md: the file is read-only") && !said.contains("GEMINI"),
        "{said}"
    );
    assert!(!ana.path(".contexo").exists());
}

#[test]
fn a_detach_names_the_block_that_it_cannot_take_out() {
    let ana = with_rule();
    ana.ctx(&["render"]).ok();
    ana.write("AGENTS.md", ana.read("AGENTS.md").replace("<!-- contexo:end -->", ""));
    assert!(ana.ctx(&["detach", "--yes"]).ok().contains("line 1: this block has no end marker"));
}

#[test]
fn utf16_without_its_mark_is_not_taken_for_text() {
    let ana = with_rule();
    ana.write("AGENTS.md", "H\0i\0\n\0");
    assert_eq!(column(&ana.json(&["import", "--list"])["skipped"], "file"), ["AGENTS.md"]);
    assert!(column(&ana.json(&["render"])["warnings"], "code").contains(&"file_left_alone"));
    assert_eq!(ana.read("AGENTS.md"), "H\0i\0\n\0");
}
