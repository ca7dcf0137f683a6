//! Many people at once, and several people in any order.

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
}

fn actions() -> impl Strategy<Value = Vec<(usize, &'static str, Action)>> {
    let action = prop_oneof![
        5 => (0..3_usize).prop_map(Action::Edit),
        4 => Just(Action::Push),
        2 => any::<bool>().prop_map(|merge| Action::Pull { merge }),
        3 => prop::sample::select(&["--ours", "--theirs", "--merge"][..]).prop_map(Action::Resolve),
        1 => Just(Action::Status),
    ];
    prop::collection::vec((0..3_usize, prop::sample::select(&["one", "two"][..]), action), 40)
}

fn text_of(person: &Person, slug: &str) -> Option<String> {
    fs::read_to_string(person.path(&format!(".contexo/{}", path_of(slug)))).ok()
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
        // What `--ours` chose to replace on the remote; nothing else may leave its head.
        let mut overruled = String::new();
        let head = || host(&world).git(&["grep", "-h", "", "contexo-pages"]) + "\n";
        for (step, (who, slug, action)) in actions.iter().enumerate() {
            let before = matches!(action, Action::Push | Action::Resolve("--ours")).then(head);
            lines.extend(act(&people[*who], slug, action, step));
            match (action, before) {
                (Action::Push, Some(before)) => {
                    let after = head() + &overruled;
                    prop_assert!(lines.iter().all(|line| !before.contains(line) || after.contains(line)));
                }
                (_, before) => overruled.extend(before),
            }
        }
        for person in &people {
            for skip in person.json(&["pull", "--merge"])["skipped"].as_array().unwrap() {
                if skip["reason"] == "conflict" {
                    person.json(&["resolve", "--theirs", skip["path"].as_str().unwrap()]);
                }
            }
            person.json(&["push"]);
        }
        let mut kept = host(&world).git(&["log", "-p", "contexo-pages"]) + "\n";
        for person in &people {
            prop_assert_eq!(person.json(&["pull"])["skipped"].as_array().unwrap().len(), 0);
            for slug in ["one", "two"] {
                prop_assert_eq!(text_of(person, slug), text_of(&people[0], slug));
            }
            let backups = person.path(".contexo/.sync/backup/wiki/concepts").read_dir();
            kept.extend(backups.into_iter().flatten().map(|file| fs::read_to_string(file.unwrap().path()).unwrap()));
        }
        for line in lines {
            prop_assert!(kept.contains(&line), "{line} is lost");
        }
    }
}
