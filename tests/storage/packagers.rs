//! Tools that read only the ignore files at the top of a project.

use super::*;
#[cfg(unix)]
use crate::support::{Run, tools};

#[test]
fn ignore_lines_go_out_as_they_came_in() {
    let world = World::new();
    let saved = ["build\n", "build", "", "\u{feff}a\r\nb\r\n", "# .contexo\n\n", ".contexo\n"];
    for (number, before) in saved.into_iter().enumerate() {
        let ana = world.clone_for(&format!("ana{number}"));
        let names = [".gitignore", ".dockerignore", "web.Dockerfile.dockerignore"];
        names.iter().for_each(|name| ana.write(name, before));
        init(&ana);
        let once = names.map(|name| ana.read(name));
        assert!(
            once.iter()
                .all(|text| text.starts_with(before) && text[before.len()..].contains(".contexo"))
        );
        init(&ana);
        assert_eq!(names.map(|name| ana.read(name)), once);
        ana.json(&["detach", "--yes"]);
        assert_eq!(names.map(|name| ana.read(name)), [before; 3]);
    }
}

#[test]
fn a_created_ignore_file_goes_unless_the_user_added_to_it() {
    let ana = World::new().clone_for("ana");
    init(&ana);
    ana.write("Dockerfile", "FROM scratch\n");
    assert!(ana.ctx(&["doctor", "--offline"]).stdout.contains("missing from .dockerignore"));
    init(&ana);
    assert!(ana.read(".dockerignore").contains("\n.contexo\n"));
    ana.write(".gitignore", ana.read(".gitignore") + "target\n");
    ana.json(&["detach", "--yes"]);
    assert!(!ana.path(".dockerignore").exists() && ana.read(".gitignore") == "target\n");
}

#[cfg(unix)]
#[test]
#[cfg(unix)]
fn the_lines_follow_the_mode() {
    let ana = founder(&World::new());
    for (mode, is_committed) in [("in-repo", true), ("branch", false)] {
        for step in ana.json(&["mode", mode])["next_steps"].as_array().unwrap() {
            Run::of(ana.command("sh").args(["-c", step.as_str().unwrap()])).ok();
        }
        assert_eq!(ana.git(&["ls-files"]).contains("use-pnpm"), is_committed);
        assert_eq!(ana.git(&["status", "--porcelain"]), "");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "installs hatchling"]
fn an_sdist_holds_no_page_and_no_turn() {
    let hatchling = tools::conda("hatchling", &["hatchling=1.32.4"]).join("bin/hatchling");
    let ana = founder(&World::new());
    ana.write("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n");
    ana.write("shop.py", "# okapi\n");
    ana.save_page("margins", "# The zebra margins\n");
    talk(&ana, "the zebra merger");
    ana.json(&["search", "zebra"]);
    Run::of(ana.command(hatchling).args(["build", "-t", "sdist"])).ok();
    let packed = Run::of(ana.command("tar").args(["xzOf", "dist/shop-1.tar.gz"])).ok();
    assert!(packed.contains("okapi") && !packed.contains("zebra") && !packed.contains("pnpm"));
}

#[cfg(unix)]
#[test]
#[ignore = "installs Prettier and markdownlint"]
fn prettier_and_markdownlint_have_nothing_to_say_after_init() {
    let programs = tools::npm("linters", &["prettier@3.10.3", "markdownlint-cli2@0.22.1"]);
    let world = World::new();
    let ana = world.member("ana");
    ana.save_page("untidy", "#  Untidy\n* one\n\n\n+ two  \n");
    ana.json(&["push"]);
    for (name, style) in
        [("ben", None), ("eve", Some("{ \"semi\": false, \"singleQuote\": true }\n"))]
    {
        let person = world.clone_for(name);
        person.write("README.md", "# Shop\n");
        style.iter().for_each(|style| person.write(".prettierrc", style));
        person.ctx(&["init", "--yes", "--tool", "all"]).ok();
        assert!(person.page("untidy").contains("two"));
        let program = |name| person.command(programs.join("node_modules/.bin").join(name));
        Run::of(program("prettier").args(["--check", "."])).ok();
        Run::of(program("markdownlint-cli2").arg("**/*.md")).ok();
    }
}
