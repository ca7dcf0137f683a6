//! The README and getting started say what really happens.

use std::fs;
use std::path::Path;

use crate::support::{Person, Run, World, repo_file};

/// The content of a file's code blocks in one language.
fn blocks(file: &str, language: &str) -> String {
    let text = fs::read_to_string(repo_file(file)).unwrap();
    let opening = format!("{language}\n");
    text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(&opening)).collect()
}

fn run(person: &Person, script: &str) -> String {
    Run::of(person.command("sh").args(["-ec", script])).ok()
}

#[test]
fn the_tour_gives_a_teammate_the_page_and_prints_what_the_readme_quotes() {
    let visitor = World::new().newcomer("visitor");
    let tour = Run::of(visitor.command("sh").arg(repo_file("docs/tour.sh"))).ok();
    let given = tour.rsplit("\n== ").next().unwrap();
    assert!(
        given.contains("Prices are integer cents") && !given.contains("off by a cent"),
        "{given}"
    );
    let mut printed = tour.lines();
    for quoted in blocks("README.md", "text").lines() {
        assert!(printed.any(|line| line == quoted), "{quoted}\n{tour}");
    }
}

/// cargo is a stand-in here. `.ci/run` runs the real one with the same arguments.
#[test]
fn the_readmes_commands_wire_a_project() {
    let dev = World::new().clone_for("dev");
    dev.write_script("~/bin/cargo", r#"echo "$*" >> ~/cargo-calls"#);
    run(&dev, &format!("PATH=~/bin:$PATH\n{}", blocks("README.md", "sh")));
    assert_eq!(dev.read("~/cargo-calls"), "install --locked --path .\ntest --locked\n");
    assert!(dev.ctx(&["mcp", "status"]).ok().contains("wired"));
    assert!(dev.path(".contexo/config.json").exists());
}

#[test]
fn getting_started_runs_from_top_to_bottom() {
    let world = World::new();
    let dev = world.clone_for("dev");
    dev.write("src/billing/total.rs", "// cents\n");
    dev.commit("Start");
    let printed = run(&dev, &blocks("docs/getting-started.md", "sh"));
    assert!(
        printed.contains("- Prices are integer cents") && printed.contains("block: npm i"),
        "{printed}"
    );
    assert_eq!(
        dev.at(&world.remote).git(&["ls-tree", "-r", "--name-only", "contexo-pages"]),
        "wiki/concepts/prices.md"
    );
    assert_eq!(dev.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn every_link_between_pages_of_the_manual_leads_somewhere() {
    let in_docs = fs::read_dir(repo_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = in_docs.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(repo_file)) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(
                link.contains("://") || (target.exists() && has_heading(&target, anchor)),
                "{}: {link}",
                page.display()
            );
        }
    }
}

fn has_heading(file: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| c != '-' && !c.is_alphanumeric(), "")
    };
    anchor.is_empty()
        || fs::read_to_string(file)
            .unwrap()
            .lines()
            .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}
