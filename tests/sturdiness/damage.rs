//! A damaged or newer journal, and damaged caches.

use std::fs;

use rusqlite::Connection;

use super::*;
use crate::support;
use crate::support::files_below;

const PAGE_BYTES: usize = 4096;

/// Runs SQL on the journal and closes it, which moves its log into the file. Gives the file.
fn journal_after(person: &Person, sql: &str) -> Vec<u8> {
    let journal = Connection::open(person.path(JOURNAL)).unwrap();
    journal.execute_batch(&format!("{sql}; PRAGMA wal_checkpoint(TRUNCATE)")).unwrap();
    drop(journal);
    fs::read(person.path(JOURNAL)).unwrap()
}

fn is_kept_aside(person: &Person, bytes: &[u8]) -> bool {
    let private = files_below(&person.path("~private"));
    let mut aside = private.iter().filter(|file| file.to_str().unwrap().contains(".damaged-"));
    aside.any(|file| fs::read(file).unwrap() == bytes)
}

#[test]
fn a_journal_that_cannot_be_opened_is_set_aside_each_time() {
    let ana = at_work();
    let whole = journal_after(&ana, "");
    let without_schema = [&whole[..100], &[0xff; 3000], &whole[3100..]].concat();
    let damages = [&[b'x'; 5000][..], &whole[..PAGE_BYTES + 10], &without_schema];
    for damaged in damages {
        journal_after(&ana, "");
        ana.write(JOURNAL, damaged);
        talk(&ana, "next");
        assert_eq!(prompts(&ana), ["next"]);
    }
    assert!(damages.iter().all(|damaged| is_kept_aside(&ana, damaged)));
}

#[test]
fn no_damaged_page_of_the_journal_stops_capture() {
    let ana = at_work();
    let whole = journal_after(&ana, "");
    for start in (PAGE_BYTES..whole.len()).step_by(PAGE_BYTES) {
        let mut damaged = whole.clone();
        damaged[start..start + PAGE_BYTES].fill(0xff);
        journal_after(&ana, "");
        ana.write(JOURNAL, &damaged);
        talk(&ana, "next");
        // A page that no hook needs is met by the first reader.
        ana.ctx(&["capture", "show"]);
        assert_eq!(prompts(&ana).last().unwrap(), "next", "damage at {start}");
    }
}

#[test]
fn a_reader_that_meets_damage_says_so_and_the_rest_is_carried_over() {
    let ana = at_work();
    ana.json(&["graph", "add", "Topic", "name=rounding"]);
    let mut damaged = journal_after(
        &ana,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 100)
         INSERT INTO turns (session, at, user, assistant)
         SELECT 1, unixepoch() + i, 'turn ' || i || '.', hex(zeroblob(500)) FROM n",
    );
    let middle = damaged.windows(8).position(|bytes| bytes == b"turn 50.").unwrap();
    damaged.chunks_mut(PAGE_BYTES).nth(middle / PAGE_BYTES).unwrap().fill(0);
    for reader in [&["search", "cents"][..], &["capture", "show"]] {
        journal_after(&ana, "");
        ana.write(JOURNAL, &damaged);
        let error = ana.ctx(&[&["--json"], reader].concat()).error("busy", 12);
        assert!(error["message"].as_str().unwrap().contains("journal.db.damaged-"), "{error}");
        ana.json(reader);
    }
    assert!(is_kept_aside(&ana, &damaged));
    let kept = prompts(&ana);
    assert!((95..101).contains(&kept.len()), "{kept:?}");
    assert_eq!([&kept[0], kept.last().unwrap()], ["first", "turn 100."]);
    assert!(ana.ctx(&["graph", "get", "Topic:1"]).ok().contains("rounding"));
}

#[test]
fn only_forgetting_everything_deletes_a_journal_that_was_set_aside() {
    let ana = at_work();
    talk(&ana, "the surprise party");
    let holds_it = || support::hooks::private_files(&ana).contains("surprise party");
    let whole = journal_after(&ana, "");
    ana.write(JOURNAL, [&whole[..100], &[0xff; 3000], &whole[3100..]].concat());
    talk(&ana, "next");

    journal_after(&ana, "UPDATE sessions SET started_at = started_at + 60");
    assert_eq!(ana.json(&["capture", "forget", "s", "--dry-run"])["warnings"], json!([]));
    journal_after(&ana, "UPDATE sessions SET started_at = started_at - 120");
    let one = ana.json(&["capture", "forget", "s"]);
    assert_eq!((&one["sessions"], &one["damaged_journals"]), (&json!(1), &json!([])));
    assert_eq!(one["warnings"][0]["code"], "damaged_journal_kept");
    assert!(ana.ctx(&["capture", "forget", "--dry-run"]).ok().contains("1 damaged journal"));
    assert!(holds_it());
    ana.json(&["capture", "forget", "--yes"]);
    assert!(!holds_it());
}

#[test]
fn forgetting_reaches_the_search_index_of_each_worktree() {
    let ana = at_work();
    ana.json(&["mode", "in-repo"]);
    ana.commit("Keep the pages here");
    ana.git(&["worktree", "add", "--quiet", "../side"]);
    talk(&ana, "the surprise party");
    let side = ana.at("../side");
    side.json(&["search", "party"]);
    let holds_it = || {
        let caches = support::files_below(&side.path("~private/worktrees"));
        caches.iter().any(|file| {
            String::from_utf8_lossy(&fs::read(file).unwrap()).contains("surprise party")
        })
    };
    assert!(holds_it());
    ana.json(&["capture", "forget", "--yes"]);
    assert!(!holds_it());
}

#[test]
fn a_newer_journal_is_left_as_it_is() {
    let ana = at_work();
    let newer = journal_after(&ana, "PRAGMA user_version = 99");
    talk(&ana, "next");
    assert!(hook(&ana, "PreToolUse", "").contains("deny"));
    assert!(ana.ctx(&["search", "cents"]).ok().contains("prices"));
    for command in [&["capture", "forget"][..], &["graph", "add", "Topic", "name=a"]] {
        let error = ana.ctx(&[&["--json"], command].concat()).error("internal", 1);
        assert_eq!(error["advice"], json!(["ctx update"]));
    }
    assert!(journal_after(&ana, "") == newer);
}

#[test]
fn no_damaged_cache_changes_an_answer() {
    let ana = at_work();
    let answers = || {
        let commands = [&["search", "cents"][..], &["brief"], &["status", "--offline"]];
        (hook(&ana, "PreToolUse", ""), commands.map(|command| ana.ctx(command).ok()))
    };
    // A catalog does not rely on the stamps of files that are this new.
    for page in files_below(&ana.path(".contexo/wiki")) {
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
        fs::File::options().write(true).open(page).unwrap().set_modified(long_ago).unwrap();
    }
    let expected = answers();
    assert!(expected.0.contains("deny"));
    type Damage = fn(&mut Vec<u8>);
    let damages: [(&str, Damage); 4] = [
        ("emptied", Vec::clear),
        ("cut short", |bytes| bytes.truncate(bytes.len() / 2)),
        ("zeroed at the start", |bytes| {
            let half = bytes.len() / 2;
            bytes[..half].fill(0);
        }),
        ("garbled in the middle", |bytes| {
            let third = bytes.len() / 3;
            bytes[third..2 * third].fill(b'z');
        }),
    ];
    let mut wrong = Vec::new();
    for file in files_below(&ana.path("~private/cache")) {
        let whole = fs::read(&file).unwrap();
        for (how, damage) in damages.iter().filter(|_| !whole.is_empty()) {
            let mut bytes = whole.clone();
            damage(&mut bytes);
            fs::write(&file, bytes).unwrap();
            let given = answers();
            if given != expected {
                wrong.push(format!("{} {how}: {given:?}", file.display()));
            }
            fs::write(&file, &whole).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}\nexpected {expected:?}");
}

#[test]
fn the_caches_of_an_earlier_release_are_deleted() {
    let ana = World::new().member("ana");
    let folders = ["0.1.0", "99.0.0"].map(|version| ana.cache_dir().with_file_name(version));
    for folder in &folders {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("catalog"), "").unwrap();
    }
    ana.json(&["list"]);
    assert_eq!(folders.map(|folder| folder.exists()), [false, true]);
}
