//! A kill or a full disk in the middle of a sync.

use std::process::Stdio;

use serde_json::Value;

use super::harness::*;
use crate::support::{Person, Run, column};

/// The person with a `git` that kills ctx at its `step`: 1 is just before the first git command,
/// 2 is just after it, and so on.
fn killed_at(person: &Person, step: usize) -> Person {
    let real = Run::of(person.command("sh").args(["-c", "command -v git"])).ok();
    let script = format!(
        "tick() {{ echo >> \"$HOME/steps\"; [ $(wc -l < \"$HOME/steps\") -ne {step} ] || {{ kill -9 $PPID; exit 1; }}; }}\n\
         tick; '{}' \"$@\"; status=$?; tick; exit $status",
        real.trim()
    );
    person.write("~/steps", "");
    person.write_script("~/bin/git", &script);
    person.with(
        "PATH",
        format!("{}:{}", person.path("~/bin").display(), std::env::var("PATH").unwrap()),
    )
}

#[track_caller]
fn is_sound(person: &Person) -> Value {
    let status = person.json(&["status"]);
    let troubles = ["conflict", "unverified", "invalid"].map(|state| &status["counts"][state]);
    assert!(
        troubles == [0; 3] && status["warnings"].as_array().unwrap().is_empty(),
        "{}",
        status["counts"]
    );
    status
}

#[test]
fn a_push_killed_at_each_step_is_never_taken_for_a_teammate_s() {
    let (_world, ann, _) = pair();
    let ann = ann.with("CONTEXO_LOCK_TIMEOUT", "0");
    for step in 1.. {
        ann.save_page("prices", format!("# Killed at {step}\n"));
        let survived = killed_at(&ann, step).ctx(&["push", "--json"]).code == 0;
        ann.save_page("prices", format!("# Edited after {step}\n"));
        assert_eq!(is_sound(&ann)["counts"]["modified"], 1);
        assert_eq!(column(&ann.json(&["push"])["pushed"], "path"), [PRICES]);
        if survived {
            return assert!(step > 6);
        }
    }
}

#[test]
fn a_pull_killed_among_its_writes_knows_which_were_made() {
    const PAGES: usize = 150;
    let (_world, ann, bob) = pair();
    let slug = |number: usize| format!("page-{number:03}");
    let save_all = |text: &str| {
        (0..PAGES).for_each(|number| ann.save_page(&slug(number), format!("# {number} {text}\n")));
        ann.json(&["push"]);
    };
    save_all("at first");
    bob.json(&["pull"]);
    let staged = bob.path(".contexo/.sync/staged/1");
    let moments: [&dyn Fn(&str) -> bool; 3] =
        [&|_| staged.exists(), &|text| bob.page(&slug(0)).contains(text), &|text| {
            bob.page(&slug(PAGES - 1)).contains(text)
        }];
    for (round, has_come) in moments.iter().enumerate() {
        let text = format!("in round {round}");
        save_all(&text);
        let mut pull = bob.ctx_command(&["pull"]).stdout(Stdio::null()).spawn().unwrap();
        while !has_come(&text) && pull.try_wait().unwrap().is_none() {}
        pull.kill().unwrap();
        pull.wait().unwrap();

        // An edit on top of a page that did arrive is an ordinary edit.
        let arrived = bob.page(&slug(0)).contains(&text);
        if arrived {
            bob.edit(&slug(0), "#", "# Bob's");
        }
        assert_eq!(is_sound(&bob)["counts"]["modified"], usize::from(arrived));
        bob.with("CONTEXO_LOCK_TIMEOUT", "0").json(&["pull"]);
        bob.json(&["push"]);
        ann.json(&["pull"]);
        assert_eq!(is_sound(&bob)["counts"]["unchanged"], PAGES + 1);
    }
}

#[test]
fn a_resolve_killed_at_each_stage_keeps_the_local_text() {
    let (_world, ann, bob) = pair();
    let backups = bob.path(".contexo/.sync/backup/wiki/concepts");
    let is_saved = |text: &str| {
        let mut files = backups.read_dir().into_iter().flatten().flatten();
        files.any(|file| std::fs::read_to_string(file.path()).is_ok_and(|saved| saved == text))
    };
    let moments: [&dyn Fn(&str) -> bool; 3] =
        [&is_saved, &|_| bob.path(".contexo/.sync/staged/0").exists(), &|mine| {
            bob.page("prices") != mine
        }];
    for (round, has_come) in moments.iter().enumerate() {
        ann.share("prices", &format!("# Ann {round}\n"));
        let mine = format!("# Bob {round}\n");
        bob.save_page("prices", &mine);
        let mut resolve = bob
            .ctx_command(&["resolve", PRICES, "--theirs"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while !has_come(&mine) && resolve.try_wait().unwrap().is_none() {}
        resolve.kill().unwrap();
        resolve.wait().unwrap();
        assert_eq!(
            bob.state("prices"),
            if bob.page("prices") == mine { "conflict" } else { "unchanged" }
        );
        bob.json(&["resolve", PRICES, "--theirs"]);
        assert!(is_saved(&mine));
    }
}

#[test]
fn the_lock_of_a_killed_git_is_cleared() {
    let (_world, ann, bob) = pair();
    let tracking = pages_git(&bob, &["for-each-ref", "--format=%(refname)", "refs/contexo"]);
    std::fs::write(pages_repo(&bob).join(format!("{tracking}.lock")), "").unwrap();
    ann.share_edit("prices", "None", "Some");
    assert_eq!(column(&bob.json(&["pull"])["written"], "path"), [PRICES]);
}

#[test]
fn a_write_that_finds_no_room_loses_nothing() {
    let (_world, ann, bob) = pair();
    let long = |who: &str, round: usize| format!("# {who} {round}\n{}", "Words.\n".repeat(600));
    // A limit on the size of files fails a write halfway, as a full disk does, and needs no mount.
    let cramped = |blocks: usize, command: &str| {
        let line = format!("trap '' XFSZ; ulimit -f {blocks}; exec ctx {command} --json");
        Run::of(bob.command("sh").args(["-c", &line])).code
    };
    for blocks in [0, 1, 3] {
        ann.share("prices", &long("Ann", blocks));
        bob.save_page("own", long("Bob", blocks));
        let before = bob.page("prices");
        assert_ne!(cramped(blocks, "pull"), 0);
        assert_ne!(cramped(blocks, &format!("resolve {PRICES} --theirs")), 0);
        cramped(blocks, "push");
        assert_eq!(cramped(blocks, "status"), 0);
        assert_eq!([bob.page("prices"), bob.page("own")], [before, long("Bob", blocks)]);
        is_sound(&bob);
        bob.json(&["pull"]);
        bob.json(&["push"]);
        assert_eq!(is_sound(&bob)["counts"]["unchanged"], 2);
    }
}

#[test]
fn pages_that_a_power_cut_tore_are_pulled_again_and_never_pushed() {
    let (_world, ann, bob) = pair();
    let slugs: Vec<_> = (0..12).map(|number| format!("page-{number}")).collect();
    slugs.iter().for_each(|slug| ann.save_page(slug, TEXT));
    ann.json(&["push"]);
    bob.json(&["pull"]);
    // A power cut loses a file's data, and keeps the time that it was given.
    let replace_unseen = |slug: &str, text: &str| {
        let file = bob.path(&format!(".contexo/{}", path_of(slug)));
        let time = file.metadata().unwrap().modified().unwrap();
        std::fs::write(&file, text).unwrap();
        std::fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
    };
    let (shortened, _) = TEXT.split_once("\n## Limits").unwrap();
    let remnants = ["", &TEXT[..8], shortened, &"\0".repeat(TEXT.len())];
    slugs.iter().zip(remnants).for_each(|(slug, remnant)| replace_unseen(slug, remnant));
    bob.save_page("page-4", shortened);
    replace_unseen("page-5", "# Saved by a tool that keeps the time\n");

    assert_eq!(column(&bob.json(&["push"])["pushed"], "path"), ["page-4", "page-5"].map(path_of));
    assert_eq!(is_sound(&bob)["counts"]["incoming"], remnants.len());
    bob.json(&["pull"]);
    slugs[..remnants.len()].iter().for_each(|slug| assert_eq!(bob.page(slug), TEXT));
    assert_eq!(is_sound(&bob)["counts"]["unchanged"], slugs.len() + 1);
}

#[test]
fn a_page_that_a_failed_save_emptied_does_not_replace_the_team_s() {
    let (_world, ann, bob) = pair();
    for nothing in ["", "\u{feff}\r\n"] {
        bob.save_page("prices", nothing);
        assert_eq!(column(&bob.json(&["push"])["skipped"], "reason"), ["invalid"]);
    }
    assert_eq!(ann.state("prices"), "unchanged");
    bob.json(&["resolve", PRICES, "--theirs"]);
    assert_eq!(bob.page("prices"), TEXT);
}
