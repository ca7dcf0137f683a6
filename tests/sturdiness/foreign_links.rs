//! Links in `.contexo/` that lead to the user's other files.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Person, World};

fn link(person: &Person, place: &str, target: &str) -> String {
    let link = format!(".contexo/{place}");
    let _ = fs::remove_file(person.path(&link)).or_else(|_| fs::remove_dir(person.path(&link)));
    symlink(person.path(target), person.path(&link)).unwrap();
    link
}

#[test]
fn pages_go_through_a_linked_folder_only_if_the_user_made_the_link() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    ben.save_page("from-ben", "# From Ben\n");
    ben.json(&["push"]);
    ana.write("~/notes/diary.md", "# Diary\n");
    let link = link(&ana, "wiki/concepts", "~/notes");
    ana.git(&["add", "--force", &link]);
    for command in [&["push"][..], &["pull"], &["confirm", "diary"]] {
        ana.ctx(&[&["--json"], command].concat()).error("untrusted", 9);
    }
    assert_eq!(fs::read_dir(ana.path("~/notes")).unwrap().count(), 1);

    ana.git(&["rm", "--quiet", "--cached", &link]);
    ana.json(&["pull"]);
    assert_eq!(ana.read("~/notes/from-ben.md"), "# From Ben\n");
}

#[test]
fn settings_are_not_written_through_a_link_of_the_repository() {
    for place in ["config.json", ".gitignore"] {
        let ana = World::new().member("ana");
        ana.write("~/other.json", "{}\n");
        ana.git(&["add", "--force", &link(&ana, place, "~/other.json")]);
        ana.ctx(&["--json", "mode", "in-repo"]).error("untrusted", 9);
        assert_eq!(ana.read("~/other.json"), "{}\n");
    }
}

#[test]
fn no_lock_or_log_is_written_through_a_link() {
    let ana = World::new().member("ana");
    ana.write("~/.profile", "Mine.\n");
    for place in [".sync/lock", ".sync/pages.lock", ".sync/id"] {
        ana.write(&format!(".contexo/{place}"), "");
        link(&ana, place, "~/.profile");
    }
    assert!(ana.ctx(&["pull"]).fails().contains(".sync/lock"));
    ana.ctx_with_input(&["hooks", "run", "claude", "Stop"], "no payload").ok();
    assert_eq!(ana.read("~/.profile"), "Mine.\n");
}

#[test]
fn a_cache_that_is_a_link_is_replaced() {
    let ana = World::new().member("ana");
    ana.save_page("rounding", "# Rounding\n\nHalf to even.\n");
    let found = ana.json(&["search", "even"]);
    ana.write("~/empty.db", "");
    fs::remove_file(ana.cache_dir().join("search.lock")).unwrap();
    for cache in crate::support::files_below(&ana.cache_dir()) {
        fs::remove_file(&cache).unwrap();
        std::os::unix::fs::symlink(ana.path("~/empty.db"), cache).unwrap();
    }
    assert_eq!(ana.json(&["search", "even"]), found);
    assert_eq!(fs::metadata(ana.path("~/empty.db")).unwrap().len(), 0);
}

#[test]
fn settings_that_are_a_link_to_a_device_are_not_read() {
    let ana = World::new().member("ana");
    link(&ana, "config.json", "/dev/null");
    let refusal = ana.ctx(&["status", "--offline"]).fails();
    assert!(refusal.contains("config.json: not a regular file"), "{refusal}");
}
