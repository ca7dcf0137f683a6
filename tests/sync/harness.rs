//! Short ways to say what people do with pages.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Person, Run, World, files_below};

pub const PRICES: &str = "wiki/concepts/prices.md";
pub const TEXT: &str =
    "---\ntags: [billing]\n---\n# Prices\n\n## Decision\nCents.\n\n## Limits\nNone.\n";

/// Ann and Bob, who both have the page `prices` as it is on the remote.
pub fn pair() -> (World, Person, Person) {
    let world = World::new();
    let (ann, bob) = (world.member("ann"), world.member("bob"));
    ann.share("prices", TEXT);
    bob.json(&["pull"]);
    (world, ann, bob)
}

pub fn path_of(slug: &str) -> String {
    format!("wiki/concepts/{slug}.md")
}

pub fn entry<'a>(status: &'a Value, slug: &str) -> &'a Value {
    let pages = status["pages"].as_array().unwrap();
    pages.iter().find(|page| page["path"] == path_of(slug)).unwrap_or_else(|| panic!("{status}"))
}

pub trait Teammate {
    /// Saves and pushes a page, and gives the commit.
    fn share(&self, slug: &str, text: &str) -> String;
    fn edit(&self, slug: &str, from: &str, to: &str);
    /// Edits and pushes a page, and gives the commit.
    fn share_edit(&self, slug: &str, from: &str, to: &str) -> String;
    fn state(&self, slug: &str) -> String;
    fn remove_page(&self, slug: &str);
    /// Has git sign with a program that first runs this line.
    fn sign_with(&self, line: &str);
    /// Runs a command that an error advised.
    fn follow(&self, advice: &Value) -> String;
}

impl Teammate for Person {
    #[track_caller]
    fn share(&self, slug: &str, text: &str) -> String {
        self.save_page(slug, text);
        self.json(&["push", &path_of(slug)])["new_head"].as_str().unwrap().to_owned()
    }

    fn edit(&self, slug: &str, from: &str, to: &str) {
        self.save_page(slug, self.page(slug).replace(from, to));
    }

    #[track_caller]
    fn share_edit(&self, slug: &str, from: &str, to: &str) -> String {
        self.share(slug, &self.page(slug).replace(from, to))
    }

    #[track_caller]
    fn state(&self, slug: &str) -> String {
        entry(&self.json(&["status"]), slug)["state"].as_str().unwrap().to_owned()
    }

    fn remove_page(&self, slug: &str) {
        std::fs::remove_file(self.path(&format!(".contexo/{}", path_of(slug)))).unwrap();
    }

    fn sign_with(&self, line: &str) {
        let sign = r"printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
        self.write_script("~/sign", &format!("cat >/dev/null; {line}; {sign}"));
        self.git(&["config", "commit.gpgSign", "true"]);
        self.git(&["config", "gpg.program", self.path("~/sign").to_str().unwrap()]);
    }

    #[track_caller]
    fn follow(&self, advice: &Value) -> String {
        Run::of(self.command("sh").args(["-c", advice.as_str().unwrap()])).ok()
    }
}

/// Someone who runs git inside the bare remote.
pub fn host(world: &World) -> Person {
    world.newcomer("host").at(&world.remote)
}

/// Someone who has the pages branch checked out, and uses plain git on it.
pub fn git_user(world: &World) -> Person {
    let person = world.clone_for("plain");
    person.git(&["checkout", "-q", "contexo-pages"]);
    person
}

/// All that a clone of the remote could read.
pub fn remote_history(world: &World) -> String {
    host(world).git(&["log", "--all", "-p"])
}

/// Each page's slug and state, and its notes after a `+`.
pub fn states(person: &Person) -> Vec<String> {
    let line = |page: &Value| {
        let slug =
            page["path"].as_str().unwrap().rsplit('/').next().unwrap().trim_end_matches(".md");
        let notes = page["notes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|note| format!("+{}", note.as_str().unwrap()));
        format!("{slug} {}{}", page["state"].as_str().unwrap(), notes.collect::<String>())
    };
    person.json(&["status"])["pages"].as_array().unwrap().iter().map(line).collect()
}

/// Runs git in the private repository that holds the pages' history.
pub fn pages_git(person: &Person, arguments: &[&str]) -> String {
    person.git(&[&["--git-dir", pages_repo(person).to_str().unwrap()], arguments].concat())
}

pub fn pages_repo(person: &Person) -> PathBuf {
    person.path("~private/pages.git")
}

/// The files of this person that hold a word, and "git" if an object of the pages' history does.
pub fn traces(person: &Person, word: &str) -> Vec<PathBuf> {
    let files = [&person.home, &person.dir].into_iter().flat_map(|folder| files_below(folder));
    let holds =
        |file: &PathBuf| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(word);
    let mut objects = person.command("git");
    objects.arg("--git-dir").arg(pages_repo(person)).args([
        "cat-file",
        "--batch",
        "--batch-all-objects",
    ]);
    let in_git = String::from_utf8_lossy(&objects.output().unwrap().stdout).contains(word);
    files.filter(holds).chain(in_git.then(|| "git".into())).collect()
}
