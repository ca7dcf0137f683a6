//! Many people at once, and several people in any order.

use std::collections::BTreeMap;
use std::fs;
use std::thread;

use proptest::prelude::*;

use super::harness::*;
use crate::support::{Person, World, seeded};

#[test]
fn of_eight_who_push_at_once_all_land_and_one_wins_the_shared_page() {
    let (world, ann, _) = pair();
    let people: Vec<_> = (0..8).map(|number| world.member(&format!("person-{number}"))).collect();
    for person in &people {
        person.json(&["pull"]);
        person.save_page(&person.name, "# Own\n");
        person.edit("prices", "Cents", &person.name);
    }
    let runs: Vec<_> = thread::scope(|scope| {
        let pushes: Vec<_> =
            people.iter().map(|person| scope.spawn(|| person.ctx(&["push", "--json"]))).collect();
        pushes.into_iter().map(|push| push.join().unwrap()).collect()
    });
    assert_eq!(ann.json(&["pull"])["written"].as_array().unwrap().len(), 9, "{runs:?}");
    assert_eq!(runs.iter().filter(|run| run.code == 0).count(), 1);
    for (person, run) in people.iter().zip(runs) {
        assert!(person.page("prices").contains(&person.name));
        assert_eq!(ann.page("prices").contains(&person.name), run.code == 0);
        if run.code != 0 {
            run.error("conflict", 6);
            assert_eq!(
                entry(&person.json(&["status", "--offline"]), "prices")["state"],
                "conflict"
            );
        }
    }
}

#[derive(Clone, Debug)]
enum Action {
    /// Adds a line that nobody else writes to one of three sections.
    Edit(usize),
    Push,
    Pull {
        merge: bool,
    },
    Resolve(&'static str),
    Status,
    Remove,
    Move,
    Purge,
}

fn actions() -> impl Strategy<Value = Vec<(usize, &'static str, Action)>> {
    let action = prop_oneof![
        5 => (0..3_usize).prop_map(Action::Edit),
        4 => Just(Action::Push),
        2 => any::<bool>().prop_map(|merge| Action::Pull { merge }),
        3 => prop::sample::select(&["--ours", "--theirs", "--merge"][..]).prop_map(Action::Resolve),
        1 => Just(Action::Status),
        1 => Just(Action::Remove),
        1 => Just(Action::Move),
        1 => Just(Action::Purge),
    ];
    prop::collection::vec((0..3_usize, prop::sample::select(&["one", "two"][..]), action), 50)
}

fn text_of(person: &Person, slug: &str) -> Option<String> {
    fs::read_to_string(person.path(&format!(".contexo/{}", path_of(slug)))).ok()
}

fn pages_of(person: &Person) -> BTreeMap<String, String> {
    let files =
        person.path(".contexo/wiki/concepts").read_dir().unwrap().map(|file| file.unwrap().path());
    files
        .map(|file| {
            (file.file_stem().unwrap().display().to_string(), fs::read_to_string(file).unwrap())
        })
        .collect()
}

fn backups_of(person: &Person) -> String {
    let backups =
        person.path(".contexo/.sync/backup/wiki/concepts").read_dir().into_iter().flatten();
    backups.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn purges_known_to(person: &Person) -> usize {
    fs::read_to_string(person.path(".contexo/.sync/ledger"))
        .unwrap_or_default()
        .matches(r#""id":"#)
        .count()
}

/// Does one thing, and gives the line that it wrote, if any.
fn act(person: &Person, slug: &str, action: &Action, step: usize) -> Option<String> {
    let (allowed, run) = match action {
        Action::Edit(section) => {
            let old = text_of(person, slug).unwrap_or("# T\n\n## 0\n\n## 1\n\n## 2\n".to_owned());
            let (heading, line) = (format!("## {section}\n"), format!("Edit {step}.\n"));
            person.save_page(slug, old.replace(&heading, &format!("{heading}{line}")));
            return Some(line);
        }
        Action::Push => (&[0, 6][..], person.ctx(&["push", "--json"])),
        Action::Pull { merge: true } => (&[0][..], person.ctx(&["pull", "--json", "--merge"])),
        Action::Pull { merge: false } => (&[0][..], person.ctx(&["pull", "--json"])),
        Action::Resolve(way) => {
            (&[0, 8, 9][..], person.ctx(&["resolve", "--json", way, &path_of(slug)]))
        }
        Action::Status => (&[0][..], person.ctx(&["status", "--json"])),
        Action::Remove => (&[0, 8][..], person.ctx(&["rm", "--json", "--yes", slug])),
        Action::Move => {
            (&[0, 8][..], person.ctx(&["mv", "--json", slug, &format!("{slug}-{step}")]))
        }
        Action::Purge => (&[0, 8][..], person.ctx(&["purge", "--json", "--yes", slug])),
    };
    assert!(allowed.contains(&run.code), "{run:?}");
    None
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(3) })]

    #[test]
    fn no_saved_edit_is_lost_and_all_converge(actions in actions()) {
        let world = World::new();
        let people = ["ann", "bob", "carol"].map(|name| world.member(name));
        people[0].share("seed", "# Seed\n");
        let mut lines = Vec::new();
        // What `--ours` or `rm` chose to take off the remote; nothing else may leave its head.
        let mut overruled = String::new();
        // The lines that a purge took out of the history.
        let mut purged = Vec::new();
        // A purge also takes the backups of its page, but no line that is only in its file.
        let mut erased = String::new();
        let head = || host(&world).git(&["grep", "-h", "", "contexo-pages"]) + "\n";
        let history = || remote_history(&world) + "\n";
        for (step, (who, slug, action)) in actions.iter().enumerate() {
            let before = match action {
                Action::Push | Action::Resolve("--ours") | Action::Remove => head(),
                Action::Purge => history(),
                _ => String::new(),
            };
            let person = &people[*who];
            let slug = pages_of(person).into_keys().find(|name| name.starts_with(slug)).unwrap_or(slug.to_string());
            let (backups, purges) = (backups_of(person), purges_known_to(person));
            lines.extend(act(person, &slug, action, step));
            if purges_known_to(person) != purges {
                erased += &backups;
            }
            let left = |after: String| lines.iter().filter(|line| before.contains(*line) && !after.contains(*line)).cloned().collect::<Vec<_>>();
            match action {
                Action::Push => prop_assert_eq!(left(head() + &overruled), [""; 0]),
                Action::Purge => purged.extend(left(history())),
                _ => overruled += &before,
            }
        }
        for person in &people {
            let (backups, purges) = (backups_of(person), purges_known_to(person));
            let pull = person.json(&["pull", "--merge"]);
            if purges_known_to(person) != purges {
                erased += &backups;
            }
            for skip in pull["skipped"].as_array().unwrap() {
                if skip["reason"] == "conflict" {
                    person.json(&["resolve", "--theirs", skip["path"].as_str().unwrap()]);
                }
            }
            // What only has the name of a page that was purged goes when it is named.
            for skip in person.json(&["push"])["skipped"].as_array().unwrap() {
                prop_assert_eq!(&skip["reason"], "missing_on_server");
                person.json(&["push", skip["path"].as_str().unwrap()]);
            }
        }
        for person in &people {
            prop_assert_eq!(person.json(&["pull"])["skipped"].as_array().unwrap().len(), 0);
            prop_assert_eq!(pages_of(person), pages_of(&people[0]));
        }
        let history = history();
        for line in lines {
            let traces: Vec<_> = people.iter().flat_map(|person| traces(person, &line)).collect();
            let is_kept = history.contains(&line) || people.iter().any(|person| backups_of(person).contains(&line));
            if purged.contains(&line) {
                prop_assert!(!is_kept && traces.is_empty(), "{line} is still in {traces:?}");
            } else {
                prop_assert!(is_kept || erased.contains(&line), "{line} is lost");
            }
        }
    }
}
